"""Stretches of a signal over time."""

import numpy as np
from numpy.typing import NDArray


def runs(mask: NDArray[np.bool_], bridge: int = 0, shortest: int = 1) -> list[tuple[int, int]]:
    """Half-open index ranges where `mask` holds, joined across gaps shorter than `bridge`."""
    edges = np.flatnonzero(np.diff(np.concatenate([[False], mask, [False]])))
    joined: list[tuple[int, int]] = []
    for first, last in edges.reshape(-1, 2).tolist():
        if joined and first - joined[-1][1] < bridge:
            first = joined.pop()[0]
        joined.append((first, last))
    return [(first, last) for first, last in joined if last - first >= shortest]
