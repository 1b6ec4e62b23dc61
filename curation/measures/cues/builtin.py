"""The toolkit's own cues. Each imports its libraries when it first runs, in a worker."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from curation.core.tables import AUDIO_MEASURES, FACE_MEASURES, SOUND_LEVELS
from curation.measures.cues import description, embedding, face_model  # noqa: F401  (importing a cue registers it)
from curation.measures.cues.clip import Clip
from curation.measures.cues.declaration import cue
from curation.media.programs import DECORD


@cue(
    version=f"2 with {face_model.SHA256}",
    needs=["picture"],
    columns=[*FACE_MEASURES, "visual_cues"],  # the other measures are among every clip's levels
    libraries=[DECORD, "mediapipe"],
)
def visual(clip: Clip, faces: bool = True, frames_per_second: float = 5) -> Mapping[str, Any]:
    from curation.measures.cues.visual import measure_frames

    landmarker = _face_model(clip._models_folder) if faces and clip.faces else None
    return measure_frames(clip.every_frame(), landmarker, frames_per_second)


@cue(
    version=1,
    needs=["sound"],
    columns=[*(name for name in AUDIO_MEASURES if name not in SOUND_LEVELS), "audio_cues"],
    libraries=["praat-parselmouth"],
)
def audio(clip: Clip) -> Mapping[str, Any]:
    from curation.measures.cues.audio import measure_audio

    assert clip.samples is not None
    return measure_audio(clip.samples)


@cache
def _face_model(models_folder: Path | None) -> Path:
    """Asked for in the worker, whose machine may not be the one that started the build."""
    face_model.fetch_face_model(models_folder)
    return face_model.face_model_path(models_folder)
