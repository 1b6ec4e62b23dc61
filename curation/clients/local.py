"""A Transformers video model in this process."""

from collections.abc import Mapping
from functools import cached_property
from io import BytesIO
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor
from transformers.video_utils import VideoMetadata

from curation.clients.exchange import NoReplyError, Reply, Request
from curation.core.errors import InputError, MachineError
from curation.engine.models import Checkpoint

_TICKS = 100  # a second; processors work out a frame's time from its number and a rate


class LocalModel:
    def __init__(self, checkpoint: Checkpoint, options: Mapping[str, Any]) -> None:
        self._found = checkpoint
        shown = self._found.folder.resolve().name if self._found.folder else self._found.name
        self.about: dict[str, Any] = {"model": shown, "revision": self._found.revision, "options": dict(options)}
        self.place = "local"

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        found, on_gpu = self._found, torch.cuda.is_available()
        location, pinned = (found.folder, {}) if found.folder else (found.name, {"revision": found.revision})
        options = {**pinned, "trust_remote_code": False}
        try:
            processor = AutoProcessor.from_pretrained(location, **options)
            if not hasattr(processor, "video_processor"):
                raise ValueError("it has no video processor")
            model = AutoModelForImageTextToText.from_pretrained(
                location, dtype="auto" if on_gpu else torch.float32, **options
            )
        except ValueError as error:
            raise InputError(
                f"'{found.name}' is no video model that Transformers can load ({str(error).splitlines()[0]}). Serve it "
                "and use --endpoint, or wrap it with --function."
            ) from error
        except OSError as error:
            raise MachineError(f"'{found.name}' could not be loaded: {str(error).splitlines()[0]}") from error
        return processor, model.to("cuda" if on_gpu else "cpu")

    def answer(self, request: Request) -> Reply:
        processor, model = self._loaded
        frames = [Image.open(BytesIO(frame)) for frame in request.frames()]
        content = [*([{"type": "video"}] if frames else []), {"type": "text", "text": request.text}]
        prompt = processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
        video = _as_video(frames, request.times) if frames else {}
        try:
            inputs = processor(text=[prompt], return_tensors="pt", **video).to(model.device, model.dtype)
        except ValueError as error:  # such as a corpus's text that holds the model's own image token
            raise NoReplyError(str(error).splitlines()[0], passing=False) from error
        options = dict(self.about["options"])
        most, temperature = options.pop("max_tokens", 1024), options.pop("temperature", 0)
        torch.manual_seed(options.pop("seed", 0))
        sampling = {"do_sample": True, "temperature": float(temperature)} if temperature else {"do_sample": False}
        asked = inputs["input_ids"].shape[1]
        try:
            written = model.generate(**inputs, **{"max_new_tokens": most, **sampling, **options})[0, asked:]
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
