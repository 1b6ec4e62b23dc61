"""How well a mouth's opening follows the loudness of the speech, and at what lag."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import ndimage, signal

from curation.core.engine.jobs import Step, StepResult
from curation.core.errors import ClipError
from curation.generation.reply_media.picture import picture_of
from curation.generation.reply_media.playback import playback_step, read_speech
from curation.media.sound import SPEECH_RATE, Samples

if TYPE_CHECKING:
    from curation.measures.cues.faces import Face

_RATE = 100  # values a second, in both curves
_LAGS = np.arange(-50, 51)  # of the sound behind the mouth
_IN_SYNC = (_LAGS >= -5) & (_LAGS <= 12)  # a mouth opens before its sound, so late sound is the more natural
_JITTER, _DRIFT = 2, 20  # what is quicker or slower than these is no syllable
_STILL = 1e-3  # a jaw that varies less does not move
_SHORTEST = 1.0  # seconds for which the face must be seen
_LOST = 0.3  # seconds after which a face that comes back is another
_HEIGHT = 360  # pixels; more shows the face model nothing new
Track = list[tuple[float, "Face"]]


def lip_sync_step(models_folder: Path | None) -> Step:
    from curation.measures.cues.face_model import SHA256, face_model_path, fetch_face_model

    return Step(
        "lip-sync",
        {"face_model": SHA256},
        partial(_measure, face_model_path(models_folder)),
        prepare=partial(fetch_face_model, models_folder),
        libraries=["mediapipe", "decord2"],
        needs=[playback_step()],
    )


def _measure(model: Path, video: Path, sound: Path) -> StepResult:
    return synchrony(*mouth_openings(model, video), read_speech(sound))


def mouth_openings(model: Path, video: Path) -> tuple[list[float], list[float]]:
    """The times at which the main face is seen, and how open its jaw is. The sound has no say in which face that is."""
    from curation.measures.cues.faces import FaceFinder
    from curation.media.frames import read_frames

    picture, _ = picture_of(video)
    shrink = min(1, _HEIGHT / min(picture.width, picture.height))
    finder, tracks = FaceFinder(model), list[Track]()
    for time, frame in read_frames(video, (round(picture.width * shrink), round(picture.height * shrink))):
        for face in finder.find(time, frame):
            followed = (track for track in tracks if 0 < time - track[-1][0] < _LOST and face.is_near(track[-1][1]))
            if track := next(followed, None):
                track.append((time, face))
            else:
                tracks.append([(time, face)])
    main = max(tracks, key=lambda track: sum(face.size for _, face in track), default=[])
    if not main or main[-1][0] - main[0][0] < _SHORTEST:
        raise ClipError("no_face", f"no face is seen for {_SHORTEST:g} s")
    return [time + picture.offset for time, _ in main], [face.shapes["jawOpen"] for _, face in main]


def synchrony(times: list[float], openings: list[float], samples: Samples) -> StepResult:
    """`lip_sync` is the best correlation at a lag that looks in sync. `correlation` is the best of all, at `lag`."""
    grid = np.arange(max(0, round(times[0] * _RATE)), round(times[-1] * _RATE))
    mouth = _syllables(np.interp((grid + 0.5) / _RATE, times, openings))
    margin = _LAGS[-1]
    loudness = np.pad(_syllables(_loudness(samples, grid[-1] + 1 + margin)), (margin, 0))
    if mouth.std() < _STILL or not loudness.any():
        return {"lip_sync": 0.0, "lag": None, "correlation": 0.0}
    with np.errstate(invalid="ignore"):
        correlations = np.nan_to_num([np.corrcoef(mouth, loudness[grid + margin + lag])[0, 1] for lag in _LAGS])
    return {
        "lip_sync": float(correlations[_IN_SYNC].max()),
        "lag": float(_LAGS[correlations.argmax()] / _RATE),
        "correlation": float(correlations.max()),
    }


def _loudness(samples: Samples, length: int) -> Any:
    hop = SPEECH_RATE // _RATE
    fitted = np.pad(samples, (0, max(0, length * hop - len(samples))))[: length * hop]
    voice = signal.sosfiltfilt(signal.butter(4, (100, 7000), "band", fs=SPEECH_RATE, output="sos"), fitted)
    return (voice**2).reshape(-1, hop).mean(axis=1) ** 0.25  # about as the ear hears it


def _syllables(curve: Any) -> Any:
    return ndimage.gaussian_filter1d(curve, _JITTER) - ndimage.gaussian_filter1d(curve, _DRIFT)
