"""How often alpha's 95% interval holds the true alpha, on simulated votes.

python benchmarks/alpha_coverage.py [TABLES_FOR_EACH_CASE] [SEED]
"""

import sys
from collections.abc import Iterator
from itertools import product

import numpy as np
import polars as pl

from curation.agreement.alpha import alpha_of

SHAPES = ["even", "skewed", "ordinal", "interval", "multi"]


def simulated(
    chance: np.random.RandomState, shape: str, clips: int, raters: int, reliability: float
) -> tuple[pl.DataFrame, str]:
    """The votes, and their level."""
    if shape in ("ordinal", "interval"):
        own, noise = chance.randn(clips, 1), chance.randn(clips, raters)
        number = np.sqrt(reliability) * own + np.sqrt(1 - reliability) * noise
        number = number.round().clip(-2, 2) + 0.0 if shape == "ordinal" else number
    else:
        shares = [0.8, 0.15, 0.05] if shape == "skewed" else [0.25] * 4
        label, guess = (chance.choice(len(shares), (clips, width), p=shares) for width in (1, raters))
        number = np.where(chance.rand(clips, raters) < np.sqrt(reliability), label, guess)
    value = np.array(["a", "a;b", "b;c", "c"])[number] if shape == "multi" else number.astype(str)
    clip = np.repeat(np.arange(clips), raters)
    votes = pl.DataFrame({"clip_id": clip, "number": number.ravel() * 1.0, "value": value.ravel(), "count": 1})
    return votes, shape if shape in ("ordinal", "interval", "multi") else "nominal"


def coverage(tables: int, seed: int) -> Iterator[tuple[str, float, int, int, bool, float]]:
    chance = np.random.RandomState(seed)
    for shape, reliability in product(SHAPES, [0.2, 0.6, 0.9]):
        # A rater repeats the clip's label or guesses, so that alpha is the reliability; rounding to steps lowers it.
        true = alpha_of(*simulated(chance, shape, 50_000, 3, reliability))["alpha"] if shape == "ordinal" else None
        for clips, raters, _ in product([20, 50], [2, 3, 8], range(tables)):
            if interval := alpha_of(*simulated(chance, shape, clips, raters, reliability))["interval"]:
                covers = interval[0] <= (true or reliability) <= interval[1]
                yield shape, reliability, clips, raters, covers, interval[1] - interval[0]


if __name__ == "__main__":
    pl.Config(tbl_rows=-1, float_precision=3)
    tables, seed = [*map(int, sys.argv[1:]), *[20, 1][len(sys.argv) - 1 :]]
    cases = ["shape", "reliability", "clips", "raters"]
    shown = pl.DataFrame(coverage(tables, seed), [*cases, "covers", "width"], orient="row")
    for by in (["shape", "reliability"], "shape", "clips", "raters"):
        print(shown.group_by(by).agg(pl.len().alias("intervals"), pl.mean("covers", "width")).sort(by))
    print(shown.select(pl.len().alias("intervals"), pl.mean("covers")))
