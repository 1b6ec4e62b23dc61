"""A clip as one vector, from an encoder of sound, pictures or words. Written as a plug-in would be."""

import json
import math
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from curation.core.errors import InputError
from curation.measures.cues.clip import Clip
from curation.measures.cues.declaration import Need, cue

VERSION = 2
LIBRARIES = ["transformers", "torch"]
_WINDOW = 30  # seconds that an encoder hears at once; Whisper takes no more
_SHORTEST = 0.1  # seconds; less is shorter than the convolutions of wav2vec2
_MOST_TOKENS = 512  # that an encoder reads at once
Layers = Literal["mean", "last"]
Vector = NDArray[np.float32]


@cue(version=VERSION, columns=["embedding"], libraries=LIBRARIES, models=["model"], uses_gpu=True)
def embedding(clip: Clip, model: str, layers: Layers = "mean") -> dict[str, Vector | None]:
    """The encoder's hidden states, averaged over time, over the frames or over the words."""
    encoder = load_encoder(str(model))
    if encoder.takes == "sound":
        return {"embedding": None if clip.samples is None else encoder.of_sound(clip.samples, clip.sample_rate, layers)}
    if encoder.takes == "picture":
        return {"embedding": encoder.of_frames(clip.frames, layers) if clip.frames else None}
    return {"embedding": encoder.of_words(clip.transcript, layers) if clip.transcript else None}


def encoder_takes(folder: Path) -> Need:
    """What the model in `folder` encodes. A model of words has a tokenizer alone."""
    settings = folder / "preprocessor_config.json"
    if not settings.is_file():
        return "transcript"
    return "sound" if "sampling_rate" in json.loads(settings.read_bytes()) else "picture"


class Encoder:
    def __init__(self, folder: str) -> None:
        import torch
        from transformers import AutoFeatureExtractor, AutoImageProcessor, AutoModel, AutoTokenizer

        processors = {"sound": AutoFeatureExtractor, "picture": AutoImageProcessor, "transcript": AutoTokenizer}
        try:
            self.takes = encoder_takes(Path(folder))
            whole = AutoModel.from_pretrained(folder, trust_remote_code=False, dtype=torch.float32)
            self._processor = processors[self.takes].from_pretrained(folder, trust_remote_code=False)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{folder} holds no encoder of speech, images or text that Transformers can load. Name one such as "
                "openai/whisper-small, facebook/dinov2-small or sentence-transformers/all-MiniLM-L6-v2."
            ) from error
        part = whole.get_encoder() if whole.config.is_encoder_decoder else getattr(whole, "vision_model", whole)
        self._model = part.eval().to("cuda" if torch.cuda.is_available() else "cpu")
        self._positions = part.embed_positions.weight if whole.config.model_type == "whisper" else None

    def of_sound(self, samples: Vector, rate: int, layers: Layers) -> Vector:
        from scipy.signal import resample_poly

        wanted = self._processor.sampling_rate
        samples = np.pad(samples, (0, max(0, round(_SHORTEST * rate) - len(samples))))
        samples = samples if wanted == rate else resample_poly(samples, wanted, rate)
        pieces = np.array_split(samples, math.ceil(len(samples) / wanted / _WINDOW))
        return np.asarray(np.concatenate([self._states(self._heard(piece), layers) for piece in pieces]).mean(axis=0))

    def _heard(self, piece: Vector) -> Any:
        """Whisper would pad every piece to 30 s, and spend its time on the padding. Its window is cut to the piece."""
        from torch.nn import Embedding

        options = {"sampling_rate": self._processor.sampling_rate, "return_tensors": "pt"}
        if self._positions is None:
            return self._processor(piece, **options)
        step = self._processor.n_samples // len(self._positions)
        count = math.ceil(len(piece) / step)
        self._model.config.max_source_positions = count
        self._model.embed_positions = Embedding.from_pretrained(self._positions[:count])
        return self._processor(piece, max_length=count * step, **options)

    def of_words(self, text: str, layers: Layers) -> Vector:
        from transformers import BatchEncoding

        longest = min(self._processor.model_max_length, _MOST_TOKENS)
        pieces = self._processor([text], truncation=True, max_length=longest, return_overflowing_tokens=True)
        inputs = (BatchEncoding({"input_ids": [piece]}, tensor_type="pt") for piece in pieces["input_ids"])
        return np.asarray(np.concatenate([self._states(piece, layers) for piece in inputs]).mean(axis=0))

    def of_frames(self, frames: list[Any], layers: Layers) -> Vector:
        seen = [self._states(self._processor(frame, return_tensors="pt"), layers).mean(axis=0) for frame in frames]
        return np.asarray(np.mean(seen, axis=0))

    def _states(self, inputs: Any, layers: Layers) -> Vector:
        """A row for each moment of a sound, each patch of an image, or each token."""
        import torch

        with torch.inference_mode():
            output = self._model(**inputs.to(self._model.device), output_hidden_states=True)
        last = output.last_hidden_state
        if last.ndim == 4:  # a convolutional network, whose layers differ in size
            return np.asarray(last[0].flatten(1).T.cpu())
        alike = [state for state in output.hidden_states if state.shape == last.shape]
        return np.asarray((torch.stack(alike).mean(0) if layers == "mean" else last)[0].cpu())


load_encoder = cache(Encoder)
