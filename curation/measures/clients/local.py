"""A Transformers model in this process: one for text alone, for video, or for sound."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from io import BytesIO
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import (
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoModelForSeq2SeqLM,
    AutoProcessor,
    AutoTokenizer,
)
from transformers.video_utils import VideoMetadata

from curation.core.engine.models import Checkpoint
from curation.core.errors import InputError, MachineError
from curation.measures.clients.exchange import Client, NoReplyError, Reply, Request, lacks_media
from curation.media.sound import SPEECH_RATE, read_wav

_TICKS = 100  # a second; processors work out a frame's time from its number and a rate


class LocalModel(Client):
    def __init__(self, checkpoint: Checkpoint, options: Mapping[str, Any]) -> None:
        self._found = checkpoint
        shown = self._found.folder.resolve().name if self._found.folder else self._found.name
        self.about = {"model": shown, "revision": self._found.revision, "options": dict(options)}
        self.place = "local"

    @cached_property
    def takes(self) -> set[str]:
        """Which of `video` and `audio` it can be shown beside text. Its weights are not loaded for this."""
        sees = type(self._config) in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
        hears = any(hasattr(self._config, key) for key in ("audio_config", "audio_token_index", "audio_token_id"))
        return {kind for kind, able in (("video", sees), ("audio", hears)) if able}

    def require(self, media: Collection[str]) -> None:
        if lacking := [kind for kind in media if kind not in self.takes]:
            raise InputError(lacks_media(f"'{self._found.label}' takes no {' and no '.join(lacking)}", media, *lacking))

    @cached_property
    def _config(self) -> Any:
        with self._loading():
            return self._pretrained(AutoConfig)

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        on_gpu = torch.cuda.is_available()
        family: Any = AutoModelForCausalLM
        if "video" in self.takes:
            family = AutoModelForImageTextToText
        elif type(self._config) in MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING:  # where audio-language models are listed
            family = AutoModelForSeq2SeqLM
        with self._loading():
            processor = self._pretrained(AutoProcessor if self.takes else AutoTokenizer)
            if not processor.chat_template:
                raise ValueError("it has no chat template; choose its instruction-tuned version")
            model = self._pretrained(family, dtype="auto" if on_gpu else torch.float32)
        return processor, model.to("cuda" if on_gpu else "cpu")

    def _pretrained(self, part: Any, **options: Any) -> Any:
        found = self._found
        location, pinned = (found.folder, {}) if found.folder else (found.name, {"revision": found.revision})
        return part.from_pretrained(location, trust_remote_code=False, **pinned, **options)

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise InputError(
                f"'{self._found.name}' is no chat model that Transformers can load ({str(error).splitlines()[0]}). "
                "Serve it and use --endpoint, or wrap it with --function."
            ) from error
        except OSError as error:
            raise MachineError(f"'{self._found.name}' could not be loaded: {str(error).splitlines()[0]}") from error

    def _inputs(self, request: Request) -> Any:
        """What the model cannot take is refused. Dropped in silence, it would seem to have been heard or seen."""
        shown = [kind for kind, content in (("video", request.video), ("audio", request.audio)) if content]
        for kind in shown:
            if kind not in self.takes or (kind == "video" and not hasattr(self._loaded[0], "video_processor")):
                raise InputError(
                    f"'{self._found.label}' takes no {kind}. Choose a model that does, or leave {kind} out of "
                    "--modalities."
                )
        processor, model = self._loaded
        frames = [Image.open(BytesIO(frame)) for frame in request.frames()]
        parts, media = ([{"type": "video"}], _as_video(frames, request.times)) if frames else ([], {})
        if request.audio:
            parts.append({"type": "audio", "audio": ""})  # some templates look for the key, and some for the type
            media |= {"audio": [read_wav(request.audio)], "sampling_rate": SPEECH_RATE}
        content = [*parts, {"type": "text", "text": request.text}] if self.takes else request.text
        turns = [{"role": "user", "content": content}]
        prompt = processor.apply_chat_template(turns, add_generation_prompt=True, tokenize=False)
        # A text model's template has already written its special tokens.
        plain = {} if self.takes else {"add_special_tokens": False, "return_token_type_ids": False}
        try:
            inputs = processor(text=[prompt], return_tensors="pt", **media, **plain)
        except ValueError as error:  # such as a corpus's text that holds the model's own image token
            raise NoReplyError(str(error).splitlines()[0], passing=False) from error
        return inputs.to(model.device, model.dtype) if self.takes else inputs.to(model.device)

    def answer(self, request: Request) -> Reply:
        inputs = self._inputs(request)
        processor, model = self._loaded
        options = dict(self.about["options"])
        most, temperature = options.pop("max_tokens", 1024), options.pop("temperature", 0)
        torch.manual_seed(options.pop("seed", 0))
        sampling = {"do_sample": True, "temperature": float(temperature)} if temperature else {"do_sample": False}
        asked = inputs["input_ids"].shape[1]
        echoed = 0 if model.config.is_encoder_decoder else asked
        try:
            written = model.generate(**inputs, **{"max_new_tokens": most, **sampling, **options})[0, echoed:]
        except ValueError as error:
            raise InputError(f"{self.about['model']} refuses its options: {error}") from error
        except torch.OutOfMemoryError as error:
            raise MachineError("The GPU is out of memory. Lower --frames or --frame-size and run again.") from error
        text = processor.decode(written, skip_special_tokens=True).strip()
        return Reply(text, asked, len(written), cut_off=len(written) >= most)


def _as_video(frames: list[Any], times: tuple[float, ...]) -> dict[str, Any]:
    ticks = [round(time * _TICKS) for time in times[: len(frames)]]
    length = times[0] + times[-1]  # the times are the middles of equal stretches
    timing = VideoMetadata(round(length * _TICKS), fps=_TICKS, duration=length, frames_indices=ticks)
    return {"videos": [[np.stack(frames)]], "video_metadata": [timing], "do_sample_frames": False}
