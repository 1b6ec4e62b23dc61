"""Raters who mark their own times never mark quite the same ones. This says which stretches are one clip."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from curation.corpora.rated_spans import span_name

Stretch = tuple[float, float]
# More than a half, so that two stretches that do not overlap are never one clip.
_SAME = 0.5 + 1e-9


def name_stretches(recording: str, stretches: Sequence[Stretch], clips: Mapping[str, Stretch]) -> list[str]:
    """For each stretch, the one of `clips` that it shares most with, or else a new clip's name."""
    names = _nearest(stretches, clips)
    left = [stretch for stretch, name in zip(stretches, names, strict=True) if name is None]
    new = iter(_nearest(left, {span_name(recording, *span): span for span in _common_spans(left)}))
    return [name or str(next(new)) for name in names]


def _nearest(stretches: Sequence[Stretch], clips: Mapping[str, Stretch]) -> list[str | None]:
    names = sorted(clips)
    spans = np.array([clips[name] for name in names]).reshape(-1, 2)
    overlaps = (_overlap(stretch, spans) for stretch in stretches)
    return [names[shares.argmax()] if shares.max(initial=0) > _SAME else None for shares in overlaps]


def _common_spans(stretches: Sequence[Stretch]) -> list[Stretch]:
    """From the earliest on: the median start and end of a stretch and of those that are the same as it."""
    left, spans = np.array(sorted(stretches)).reshape(-1, 2), []
    while len(left):
        first = (float(left[0, 0]), float(left[0, 1]))
        start, end = np.median(left[_overlap(first, left) > _SAME], axis=0).round(3).tolist()
        spans.append((start, end) if _overlap((start, end), left[:1])[0] > _SAME else first)
        left = left[_overlap(spans[-1], left) <= _SAME]
    return spans


def _overlap(stretch: Stretch, others: NDArray[np.float64]) -> NDArray[np.float64]:
    """The time that both cover, as a share of the time that either covers."""
    both = np.minimum(stretch[1], others[:, 1]) - np.maximum(stretch[0], others[:, 0])
    return both / (np.maximum(stretch[1], others[:, 1]) - np.minimum(stretch[0], others[:, 0]))
