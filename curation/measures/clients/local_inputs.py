"""From a request to the tensors that a Transformers model takes. Each family's processor wants another form."""

import math
from base64 import b64encode
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image
from transformers.video_utils import VideoMetadata

from curation.measures.clients.exchange import Request
from curation.media.sound import SPEECH_RATE, Samples, read_wav

_TICKS = 100  # a second; processors work out a frame's time from its number and a rate
_GEMMA_SAMPLES = 30 * SPEECH_RATE  # where Gemma 3n's extractor cuts. It has no attribute that says so


@dataclass(frozen=True)
class Inputs:
    processor: Any  # a tokenizer, for a text model
    config: Any

    @property
    def tokenizer(self) -> Any:
        return getattr(self.processor, "tokenizer", self.processor)

    @property
    def has_template(self) -> bool:
        return self._is_voxtral or bool(self._template)

    @cached_property
    def takes(self) -> set[str]:
        """Which of `video` and `audio` the model can be shown beside text."""
        hears = any(hasattr(self.processor, name) for name in ("feature_extractor", "audio_processor"))
        hears = self._is_voxtral or (hears and self._has_place_for("audio"))
        return {kind for kind, able in (("video", self._picture_form), ("audio", hears)) if able}

    def of(self, request: Request) -> tuple[Any, dict[str, Any]]:
        """The tensors, and what else `generate` must be told of them."""
        if self._is_voxtral:  # its tokenizer has no template, and reads the sound itself, however long
            sound = [{"type": "audio", "base64": b64encode(request.audio).decode()}] if request.audio else []
            turn = {"role": "user", "content": [*sound, {"type": "text", "text": request.text}]}
            return self.processor.apply_chat_template([turn]), {}
        frames = [Image.open(BytesIO(frame)) for frame in request.frames()]
        sounds = self._pieces(read_wav(request.audio)) if request.audio else []
        parts: list[str] = []
        media: dict[str, Any] = {}
        if frames and self._picture_form == "video":
            parts, media = ["video"], _as_video(frames, request.times)
        elif frames:
            parts, media = ["image"] * len(frames), {"images": frames}
        # Qwen's omni models lay the sound beside the frames, moment by moment.
        in_step = hasattr(self.config, "thinker_config") and "videos" in media and len(sounds) == 1
        told = {"use_audio_in_video": True} if in_step else {}
        if sounds:
            parts += [] if in_step else ["audio"] * len(sounds)
            media |= {"audio": sounds, "sampling_rate": SPEECH_RATE}
        prompt = self._prompt(parts, request.text)
        if self._is_tokenizer:
            media = {"add_special_tokens": False, "return_token_type_ids": False}
        elif self.tokenizer.bos_token and prompt.startswith(self.tokenizer.bos_token):
            media["add_special_tokens"] = False  # or it would begin twice
        return self.processor(text=[prompt], return_tensors="pt", **media, **told), told

    @property
    def _template(self) -> Any:
        """Phi-4's processor does not load its own, which its tokenizer has too."""
        return self.processor.chat_template or self.tokenizer.chat_template

    @property
    def _is_tokenizer(self) -> bool:
        return self.tokenizer is self.processor

    @property
    def _is_voxtral(self) -> bool:
        return bool(self.config.model_type == "voxtral")

    @cached_property
    def _picture_form(self) -> str | None:
        """`video`, or `image` for a model that takes each frame by itself."""
        forms = [form for form in ("video", "image") if getattr(self.processor, f"{form}_processor", None)]
        return next(filter(self._has_place_for, forms), None)

    def _has_place_for(self, part: str) -> bool:
        """A template passes over a part that it does not know, and the model would never get it."""
        return self._prompt([part], "?") != self._prompt([], "?")

    def _prompt(self, parts: list[str], text: str) -> str:
        # Some templates look for a part's type, and some for a key of that name.
        content = [*({"type": part, part: ""} for part in parts), {"type": "text", "text": text}]
        turn = {"role": "user", "content": text if self._is_tokenizer else content}
        own = {} if self.processor.chat_template else {"chat_template": self._template}
        return str(self.processor.apply_chat_template([turn], add_generation_prompt=True, tokenize=False, **own))

    def _pieces(self, samples: Samples) -> list[Samples]:
        """An extractor cuts a long sound without a word, so it gets several shorter ones, in their order."""
        most = getattr(getattr(self.processor, "feature_extractor", None), "n_samples", None)
        if self.config.model_type == "gemma3n":
            most = _GEMMA_SAMPLES
        return np.array_split(samples, math.ceil(len(samples) / most)) if most else [samples]


def _as_video(frames: list[Any], times: tuple[float, ...]) -> dict[str, Any]:
    ticks = [round(time * _TICKS) for time in times[: len(frames)]]
    length = max(times[0] + times[-1], 1 / _TICKS)  # the times are the middles of equal stretches
    timing = VideoMetadata(round(length * _TICKS), fps=_TICKS, duration=length, frames_indices=ticks)
    rate = len(frames) / length  # Qwen2.5's processors read this in place of the timing
    return {"videos": [[np.stack(frames)]], "video_metadata": [timing], "fps": rate, "do_sample_frames": False}
