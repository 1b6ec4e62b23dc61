"""Measure a clip's picture in one pass over its frames."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from curation.core.tables import FACE_MEASURES
from curation.measures.cues.face_actions import describe_faces
from curation.measures.cues.faces import Face, FaceFinder
from curation.measures.cues.measured import Measured
from curation.media.frames import Image
from curation.media.shots import LEAST_CHANGE, THUMBNAIL, shot_changes


def measure_frames(
    frames: Iterable[tuple[float, Image]], face_model: Path | None, frames_per_second: float
) -> dict[str, Any]:
    times, changes, light, contrast, still = [], [], [], [], []
    sharpness: list[float] = []
    sightings: list[tuple[float, list[Face]]] = []
    previous, finder, last_looked = None, face_model and FaceFinder(face_model), 0
    for time, frame in frames:
        small = _thumbnail(frame)
        difference = np.abs(small - (small if previous is None else previous))
        previous = small
        grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
        times.append(time)
        changes.append(difference.mean())
        still.append(difference.max() < 0.01)
        light.append(grey.mean())
        contrast.append(grey.std())
        if time >= len(sharpness) / frames_per_second - 1e-3:
            sharpness.append(_sharpness(frame))
            if finder:
                sightings.append((time, finder.find(time, frame, max(changes[last_looked:]) > LEAST_CHANGE)))
                last_looked = len(changes)

    found = Measured()
    change = np.array(changes)
    cuts = shot_changes(change)
    steady = np.delete(change, [0, *cuts])
    found.record(
        "a single frame",
        shot_changes=len(cuts),
        motion=steady.mean() * (len(times) - 1) / times[-1] if len(steady) else None,
        brightness=np.mean(light),
        contrast=np.mean(contrast),
        sharpness=np.median(sharpness),
        frozen_share=np.mean(still),
        black_share=np.mean((np.array(light) < 0.03) & (np.array(contrast) < 0.015)),
    )
    for index in cuts:
        found.event("shot_change", times[index], times[index])
    if face_model:
        describe_faces(found, sightings, [times[index] for index in cuts], 1 / frames_per_second, times[-1])
    else:
        found.skip(FACE_MEASURES, "faces are turned off")
    return found.result()


def _thumbnail(frame: Any) -> Any:
    """Sixteen samples for each of its pixels are enough, and far less work than averaging the whole frame."""
    sampled = cv2.resize(frame, (4 * THUMBNAIL[0], 4 * THUMBNAIL[1]), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(sampled, THUMBNAIL, interpolation=cv2.INTER_AREA).astype(np.float32) / 255


def _sharpness(frame: Any) -> float:
    """Variance of the Laplacian, at one height so that clips of different sizes compare."""
    height, width = frame.shape[:2]
    grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
    scaled = cv2.resize(grey, (max(1, round(width * 360 / height)), 360), interpolation=cv2.INTER_AREA)
    return float(cv2.Laplacian(scaled, cv2.CV_32F).var())
