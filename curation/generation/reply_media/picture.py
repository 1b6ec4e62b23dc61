"""How sharp a reply's picture is, and how like the reference reply's."""

from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from curation.core.engine.jobs import Step, StepResult
from curation.core.errors import ClipError
from curation.generation.reply_media.playback import playback_step
from curation.media.cut import steady_frames
from curation.media.probe import Picture, probe
from curation.media.programs import run_ffmpeg

_FRAMES = 12  # of each video
_SMALLEST = 64  # pixels; CPBD needs one whole block


def sharpness_step() -> Step:
    return Step("cpbd", {"frames": _FRAMES}, _sharpness, libraries=["scikit-image"], needs=[playback_step()])


def similarity_step() -> Step:
    return Step("ssim", {"frames": _FRAMES}, _similarity, libraries=["scikit-image"], needs=[playback_step()])


def _sharpness(video: Path) -> StepResult:
    from curation.generation.reply_media.cpbd import cpbd

    return {"cpbd": fmean(map(cpbd, _grey_frames(video, _size(video))))}


def _similarity(video: Path, reference: Path) -> StepResult:
    """Two replies differ in length, so frames at the same share of each are compared."""
    from skimage.metrics import structural_similarity

    as_published = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 255}
    pairs = zip(_grey_frames(video, _size(reference)), _grey_frames(reference, _size(reference)), strict=True)
    return {"ssim": fmean(structural_similarity(ours, theirs, **as_published) for ours, theirs in pairs)}


def picture_of(video: Path) -> tuple[Picture, float]:
    """With the time at which it ends."""
    media = probe(video)
    if not (picture := media.picture):
        raise ClipError("no_picture", "the file has no moving picture")
    return picture, picture.offset + picture.duration if picture.duration else media.duration


def _size(video: Path) -> tuple[int, int]:
    picture, _ = picture_of(video)
    if min(picture.width, picture.height) < _SMALLEST:
        raise ClipError("too_small", f"the picture is under {_SMALLEST} pixels")
    return picture.width, picture.height


def _grey_frames(video: Path, size: tuple[int, int]) -> Any:
    """Spread evenly over the video."""
    picture, end = picture_of(video)
    count = max(1, round(end * picture.rate))
    wanted = [int((index + 0.5) * count / _FRAMES) for index in range(_FRAMES)]
    numbers = sorted(set(wanted))
    chosen = steady_frames(video, picture, 0, end).filter("select", "+".join(f"eq(n,{n})" for n in numbers))
    raw = run_ffmpeg(
        chosen.filter("scale", *size).output("pipe:", f="rawvideo", pix_fmt="gray", fps_mode="passthrough")
    )
    if not len(frames := np.frombuffer(raw, np.uint8).reshape(-1, size[1], size[0])):
        raise ClipError("no_picture", "the file has no moving picture")
    return frames[np.searchsorted(numbers, wanted).clip(max=len(frames) - 1)]
