"""Statistics that raters and models are both measured by.

Those of two series of numbers come from sums, so that items can be weighted or left out.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def clopper_pearson(hits: float, misses: float, level: float = 0.05) -> tuple[float, float]:
    """The exact interval of a share. The counts may be fractions, which SciPy's `binomtest` does not take."""
    from scipy.special import betaincinv  # most stages import this module, and never get here

    low = betaincinv(hits, misses + 1, level / 2) if hits > 0 else 0.0
    high = betaincinv(hits + 1, misses, 1 - level / 2) if misses > 0 else 1.0
    return float(low), float(high)


def moments(one: Floats, other: Floats) -> Floats:
    """A row for each pair. `concordance` and `correlation` take the sum of any rows, as their last axis."""
    # Shifting and scaling both alike changes neither figure, and keeps the squares exact enough.
    both = np.concatenate([one, other])
    x, y = ((side - both.mean()) / (both.std() or 1) for side in (one, other))
    return np.column_stack([np.ones(len(x)), x, y, x * x, y * y, x * y])


def concordance(sums: Floats) -> Any:
    """Lin's concordance correlation coefficient. 1 where both sides are the same constant."""
    gap, of_one, of_other, shared = _spreads(sums)
    total = of_one + of_other + gap**2
    return np.clip(np.divide(2 * shared, total, out=np.ones_like(total), where=total != 0), -1, 1)


def correlation(sums: Floats) -> Any:
    """Pearson's. 0 where a side is constant."""
    _, of_one, of_other, shared = _spreads(sums)
    scale = np.sqrt(of_one * of_other)
    return np.clip(np.divide(shared, scale, out=np.zeros_like(scale), where=scale != 0), -1, 1)


def _spreads(sums: Floats) -> list[Floats]:
    """The gap between the means, both variances, and the covariance. What is only rounding error becomes 0."""
    _, x, y, xx, yy, xy = np.moveaxis(sums / sums[..., :1], -1, 0)
    return [np.where(np.abs(part) < 1e-10, 0.0, part) for part in (x - y, xx - x * x, yy - y * y, xy - x * y)]
