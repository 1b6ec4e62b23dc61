"""A clip as one vector, from a speech or image encoder. Written as a plug-in would be."""

import math
from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from curation.core.errors import InputError
from curation.cues.clip import Clip
from curation.cues.declaration import cue

_WINDOW = 30  # seconds that an encoder hears at once; Whisper takes no more
_SHORTEST = 0.1  # seconds; less is shorter than the convolutions of wav2vec2
Layers = Literal["mean", "last"]
Vector = NDArray[np.float32]


@cue(version=1, libraries=["transformers", "torch"], models=["model"], uses_gpu=True)
def embedding(clip: Clip, model: str, layers: Layers = "mean") -> dict[str, Vector | None]:
    """The encoder's hidden states, averaged over time or over the frames."""
    encoder = load_encoder(str(model))
    if encoder.hears:
        return {"embedding": None if clip.samples is None else encoder.of_sound(clip.samples, clip.sample_rate, layers)}
    return {"embedding": None if clip.frames is None else encoder.of_frames(clip.frames, layers)}


class Encoder:
    def __init__(self, folder: str) -> None:
        import torch
        from transformers import AutoConfig, AutoFeatureExtractor, AutoImageProcessor, AutoModel
        from transformers.feature_extraction_utils import FeatureExtractionMixin

        try:
            AutoConfig.from_pretrained(folder, trust_remote_code=False)
            self.hears = "sampling_rate" in FeatureExtractionMixin.get_feature_extractor_dict(folder)[0]
            processor = AutoFeatureExtractor if self.hears else AutoImageProcessor
            self._processor = processor.from_pretrained(folder, trust_remote_code=False)
            whole = AutoModel.from_pretrained(folder, trust_remote_code=False, dtype=torch.float32)
        except (OSError, ValueError) as error:
            raise InputError(
                f"{folder} holds no speech or image encoder that Transformers can load. Name one such as "
                "openai/whisper-small or facebook/dinov2-small."
            ) from error
        part = whole.get_encoder() if whole.config.is_encoder_decoder else getattr(whole, "vision_model", whole)
        self._model = part.eval().to("cuda" if torch.cuda.is_available() else "cpu")

    def of_sound(self, samples: Vector, rate: int, layers: Layers) -> Vector:
        from scipy.signal import resample_poly

        wanted = self._processor.sampling_rate
        samples = np.pad(samples, (0, max(0, round(_SHORTEST * rate) - len(samples))))
        samples = samples if wanted == rate else resample_poly(samples, wanted, rate)
        states = []
        for piece in np.array_split(samples, math.ceil(len(samples) / wanted / _WINDOW)):
            heard = self._states(self._processor(piece, sampling_rate=wanted, return_tensors="pt"), layers)
            # Whisper pads every piece to its whole window, and the padding says nothing about the clip.
            share = len(piece) / getattr(self._processor, "n_samples", len(piece))
            states.append(heard[: math.ceil(share * len(heard))])
        return np.asarray(np.concatenate(states).mean(axis=0))

    def of_frames(self, frames: list[Any], layers: Layers) -> Vector:
        seen = [self._states(self._processor(frame, return_tensors="pt"), layers).mean(axis=0) for frame in frames]
        return np.asarray(np.mean(seen, axis=0))

    def _states(self, inputs: Any, layers: Layers) -> Vector:
        """A row for each moment of a sound, or each patch of an image."""
        import torch

        with torch.inference_mode():
            output = self._model(**inputs.to(self._model.device), output_hidden_states=True)
        last = output.last_hidden_state
        if last.ndim == 4:  # a convolutional network, whose layers differ in size
            return np.asarray(last[0].flatten(1).T.cpu())
        alike = [state for state in output.hidden_states if state.shape == last.shape]
        return np.asarray((torch.stack(alike).mean(0) if layers == "mean" else last)[0].cpu())


load_encoder = cache(Encoder)
