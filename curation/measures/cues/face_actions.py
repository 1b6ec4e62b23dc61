"""Follow the main face through each shot, and name what it does."""

from bisect import bisect_right
from itertools import groupby, pairwise

import numpy as np

from curation.core.tables import FACE_ACTIONS
from curation.measures.cues.faces import Face
from curation.measures.cues.measured import Measured
from curation.media.signals import runs

# The blendshapes that make each action, and the mean score from which it is plainly visible.
ACTIONS = {
    "smile": (["mouthSmileLeft", "mouthSmileRight"], 0.45),
    "mouth_open": (["jawOpen"], 0.35),
    "lips_pressed": (["mouthPressLeft", "mouthPressRight"], 0.35),
    "brows_raised": (["browInnerUp", "browOuterUpLeft", "browOuterUpRight"], 0.45),
    "brows_lowered": (["browDownLeft", "browDownRight"], 0.45),
    "eyes_wide": (["eyeWideLeft", "eyeWideRight"], 0.25),
    "eyes_closed": (["eyeBlinkLeft", "eyeBlinkRight"], 0.55),
}
_HEAD_MOVES = [("head_turn", 25), ("head_nod", 15), ("head_tilt", 15)]  # degrees within a second
_PROFILE = 50  # degrees of turn beyond which the model guesses at the hidden half of the face
_SHORTEST = 0.35  # seconds; shorter is a blink or a syllable
Sighting = tuple[float, list[Face]]
Track = list[tuple[float, Face]]


def describe_faces(found: Measured, sightings: list[Sighting], cuts: list[float], step: float, end: float) -> None:
    counts = [len(faces) for _, faces in sightings if faces]
    found.record(face_share=len(counts) / len(sightings), face_count=np.percentile(counts or [0], 75, method="lower"))
    shots = groupby(sightings, key=lambda sighting: bisect_right(cuts, sighting[0]))
    tracks = [(track, [*cuts, end][shot]) for shot, frames in shots if (track := _main_track(list(frames)))]
    if not tracks:
        found.skip(["face_size", "head_movement", *FACE_ACTIONS], "no face was found")
        return
    faces = [face for track, _ in tracks for _, face in track]
    speeds = [
        np.linalg.norm(np.subtract(after.angles, before.angles)) / (later - earlier)
        for track, _ in tracks
        for (earlier, before), (later, after) in pairwise(track)
    ]
    found.record(face_size=np.median([face.size for face in faces]))
    found.record("the face is in a single frame", head_movement=np.mean(speeds) if speeds else None)
    frontal = [face for face in faces if _is_frontal(face)]
    for action in ACTIONS:
        mean = np.mean([_strength(face, action) for face in frontal]) if frontal else None
        found.record("the face is seen only in profile", **{action: mean})
    for track, shot_end in tracks:
        _add_actions(found, track, step, shot_end)
        _add_head_moves(found, track)


def _main_track(shot: list[Sighting]) -> Track:
    """The face that is largest for longest; among similar ones, the one whose jaw moves as in speech."""
    tracks: list[Track] = []
    for time, faces in shot:
        for face in faces:
            following = (track for track in tracks if track[-1][0] < time and track[-1][1].is_near(face))
            if (track := next(following, None)) is None:
                tracks.append(track := [])
            track.append((time, face))

    def prominence(track: Track) -> float:
        jaw = np.std([face.shapes["jawOpen"] for _, face in track])
        return float(sum(face.size for _, face in track) * (1 + min(1, 10 * jaw)))

    return max(tracks, key=prominence, default=[])


def _strength(face: Face, action: str) -> float:
    return float(np.mean([face.shapes[shape] for shape in ACTIONS[action][0]]))


def _is_frontal(face: Face) -> bool:
    return abs(face.angles[0]) < _PROFILE


def _add_actions(found: Measured, track: Track, step: float, shot_end: float) -> None:
    first_time = track[0][0]
    slots = [round((time - first_time) / step) for time, _ in track]
    for action, (_, threshold) in ACTIONS.items():
        shown = np.zeros(slots[-1] + 1, bool)
        shown[slots] = [_is_frontal(face) and _strength(face, action) >= threshold for _, face in track]
        for first, last in runs(shown, bridge=1 if action == "eyes_closed" else round(_SHORTEST / step)):
            if (last - first) * step >= _SHORTEST:
                found.event(action, first_time + first * step, min(first_time + last * step, shot_end))


def _add_head_moves(found: Measured, track: Track) -> None:
    """The widest movement about each axis, where it is wide enough to notice."""
    for axis, (kind, threshold) in enumerate(_HEAD_MOVES):
        moves = [
            (abs(after.angles[axis] - before.angles[axis]), start, end)
            for index, (start, before) in enumerate(track)
            for end, after in track[index + 1 : index + 61]
            if end - start <= 1.05
        ]
        if moves and max(moves)[0] >= threshold:
            found.event(kind, *max(moves)[1:])
