"""Find the faces in one frame with MediaPipe's Face Landmarker."""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from curation.errors import MachineError
from curation.media.frames import Image


@dataclass(frozen=True)
class Face:
    # In frame heights.
    x: float
    y: float
    size: float
    shapes: dict[str, float]  # blendshape scores, from 0 to 1
    angles: tuple[float, float, float]  # turn, nod and tilt, in degrees

    def is_near(self, other: "Face") -> bool:
        return math.hypot(self.x - other.x, self.y - other.y) < 0.6 * max(self.size, other.size)


@cache
def landmarker(model: Path) -> Any:
    from mediapipe.tasks.python import BaseOptions, vision

    options = vision.FaceLandmarkerOptions(
        base_options=BaseOptions(model_asset_buffer=model.read_bytes()),
        num_faces=4,
        output_face_blendshapes=True,
        output_facial_transformation_matrixes=True,
    )
    try:
        return vision.FaceLandmarker.create_from_options(options)
    except OSError as error:
        raise MachineError(
            f"MediaPipe cannot start ({error}). Run `make setup`, or install Debian's libegl1 and libgles2."
        ) from error


def find_faces(model: Path, frame: Image) -> list[Face]:
    """The detector misses faces that are small in its input, so it looks at overlapping square tiles."""
    height, width = frame.shape[:2]
    faces = _search(model, frame, min(height, width))
    return faces or _search(model, frame, min(height, width) // 2, down_to=0.75)


def _search(model: Path, frame: Image, side: int, down_to: float = 1) -> list[Face]:
    import mediapipe

    height, width = frame.shape[:2]
    seen: list[tuple[float, Face]] = []
    for top in _tile_starts(round(height * down_to), side):
        for left in _tile_starts(width, side):
            tile = np.ascontiguousarray(frame[top : top + side, left : left + side])
            result = landmarker(model).detect(mediapipe.Image(mediapipe.ImageFormat.SRGB, tile))
            for marks, shapes, pose in zip(
                result.face_landmarks, result.face_blendshapes, result.facial_transformation_matrixes, strict=True
            ):
                points = np.array([(mark.x, mark.y) for mark in marks])
                x, y = points.mean(axis=0)
                face = Face(
                    x=(left + x * side) / height,
                    y=(top + y * side) / height,
                    size=np.ptp(points[:, 1]) * side / height,
                    shapes={shape.category_name: shape.score for shape in shapes},
                    angles=_angles(pose),
                )
                seen.append((math.hypot(x - 0.5, y - 0.5), face))
    faces: list[Face] = []
    for _, face in sorted(seen, key=lambda sighting: sighting[0]):  # a face cut by a tile's edge reads worst
        if not any(face.is_near(other) for other in faces):
            faces.append(face)
    return faces


def _tile_starts(length: int, side: int) -> list[int]:
    count = 1 + math.ceil((length - side) / (0.7 * side)) if length > 1.05 * side else 1
    return [round(start) for start in np.linspace(0, length - side, count)]


def _angles(pose: Any) -> tuple[float, float, float]:
    turn = math.atan2(pose[0][2], pose[2][2])
    nod = math.atan2(-pose[1][2], math.hypot(pose[0][2], pose[2][2]))
    tilt = math.atan2(pose[1][0], pose[1][1])
    return math.degrees(turn), math.degrees(nod), math.degrees(tilt)
