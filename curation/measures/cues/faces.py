"""Find the faces in one frame with MediaPipe's Face Landmarker."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from curation.core.errors import MachineError
from curation.media.frames import Image

_SEARCH_EVERY = 1.0  # seconds
Tile = tuple[int, int, int]  # top, left and side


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


class FaceFinder:
    """Searches a whole frame once a second, and in between looks only where the faces were."""

    def __init__(self, model: Path) -> None:
        self._model = model
        self._known: list[Face] = []
        self._searched = -math.inf

    def find(self, time: float, frame: Image, new_shot: bool = False) -> list[Face]:
        height, width = frame.shape[:2]
        side = min(height, width)
        due = new_shot or time - self._searched >= _SEARCH_EVERY - 1e-3
        faces = [] if due else self._look(frame, [_around(face, height, width) for face in self._known])
        if not faces:
            # The detector misses faces that are small in its input, so it looks at overlapping square tiles.
            faces = self._look(frame, _tiles(height, width, side))
            if not faces and (due or self._known):
                faces = self._look(frame, _tiles(round(height * 0.75), width, side // 2))
            if due or faces:
                self._searched = time
        self._known = faces
        return faces

    def _look(self, frame: Image, tiles: list[Tile]) -> list[Face]:
        seen = [sighting for tile in tiles for sighting in _faces_in(self._model, frame, tile)]
        faces: list[Face] = []
        for _, face in sorted(seen, key=lambda sighting: sighting[0]):  # a face cut by a tile's edge reads worst
            if not any(face.is_near(other) for other in faces):
                faces.append(face)
        return faces


def _faces_in(model: Path, frame: Image, tile: Tile) -> Iterator[tuple[float, Face]]:
    """Each face with its distance from the tile's middle."""
    import mediapipe

    (top, left, side), height = tile, frame.shape[0]
    pixels = np.ascontiguousarray(frame[top : top + side, left : left + side])
    result = landmarker(model).detect(mediapipe.Image(mediapipe.ImageFormat.SRGB, pixels))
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
        yield math.hypot(x - 0.5, y - 0.5), face


def _around(face: Face, height: int, width: int) -> Tile:
    side = min(round(3 * face.size * height), height, width)
    top, left = (round(middle * height - side / 2) for middle in (face.y, face.x))
    return max(0, min(top, height - side)), max(0, min(left, width - side)), side


def _tiles(height: int, width: int, side: int) -> list[Tile]:
    return [(top, left, side) for top in _tile_starts(height, side) for left in _tile_starts(width, side)]


def _tile_starts(length: int, side: int) -> list[int]:
    count = 1 + math.ceil((length - side) / (0.7 * side)) if length > 1.05 * side else 1
    return [round(start) for start in np.linspace(0, length - side, count)]


def _angles(pose: Any) -> tuple[float, float, float]:
    turn = math.atan2(pose[0][2], pose[2][2])
    nod = math.atan2(-pose[1][2], math.hypot(pose[0][2], pose[2][2]))
    tilt = math.atan2(pose[1][0], pose[1][1])
    return math.degrees(turn), math.degrees(nod), math.degrees(tilt)
