"""Dawid-Skene's probabilities against gold labels, its filter on simulated random votes, and its cost.

python benchmarks/dawid_skene.py CROWD_TRUTH

Each folder in CROWD_TRUTH has a label.csv (item, worker, label) and a truth.csv (item, truth).
"""

import resource
import sys
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from curation.agreement.consensus import label_clips
from curation.agreement.thresholds import apply_thresholds
from curation.core.workspace.settings import AgreementSettings
from curation.core.workspace.sources import Method, Question


def labelled(votes: pl.DataFrame, method: Method) -> pl.DataFrame:
    rules = AgreementSettings()
    rows = apply_thresholds(label_clips(votes, Question(label_by=method), rules, method), rules)
    return rows.with_columns(pl.col("answer").list.first(), passes=pl.col("reason").is_null())


def crowd_set(folder: Path) -> dict[str, float]:
    votes = pl.read_csv(folder / "label.csv", infer_schema=False, new_columns=["clip_id", "rater", "value"])
    truth = pl.read_csv(folder / "truth.csv", infer_schema=False, new_columns=["clip_id", "truth"])
    rows = labelled(votes.with_columns(count=1), "dawid_skene").join(truth, on="clip_id")
    right, passes = pl.col("answer") == pl.col("truth"), pl.col("passes")
    return rows.select(
        stated=pl.mean("sureness"),
        right=right.mean(),
        passes=passes.mean(),
        stated_of_those=pl.col("sureness").filter(passes).mean(),
        right_of_those=right.filter(passes).mean(),
    ).row(0, named=True)


def simulated(seed: int, clips: int, labels: int, per_clip: int, raters: int, random_share: float) -> pl.DataFrame:
    """The first clips get random votes. On the others, a rater knows the label from 50% to 90% of the time."""
    chance = np.random.RandomState(seed)
    clip = np.repeat(np.arange(clips), per_clip)
    rater = np.concatenate([chance.choice(raters, per_clip, replace=False).copy() for _ in range(clips)])
    knows = (chance.rand(len(clip)) < chance.uniform(0.5, 0.9, raters)[rater]) & (clip >= random_share * clips)
    value = np.where(knows, chance.randint(labels, size=clips)[clip], chance.randint(labels, size=len(clip)))
    return pl.DataFrame({"clip_id": clip, "rater": rater, "value": value.astype(str), "count": 1})


def random_votes(seed: int) -> Iterator[dict[str, float]]:
    for share, labels, per_clip, raters in product([1, 0.2], [2, 4, 7], [3, 5, 10], [10, 200]):
        votes = simulated(seed, 1000, labels, per_clip, raters, share)
        row = {"random_share": share, "labels": labels, "per_clip": per_clip, "raters": raters}
        for method in ("majority", "dawid_skene"):
            rows, random = labelled(votes, method), pl.col("clip_id") < share * 1000
            row[f"{method}_random"] = rows.filter(random).select(pl.mean("passes")).item()
            row[f"{method}_others"] = rows.filter(~random).select(pl.mean("passes")).item()
        yield row


if __name__ == "__main__":
    pl.Config(tbl_rows=-1, tbl_cols=-1, float_precision=3, tbl_width_chars=200)
    folders = sorted(path.parent for path in Path(sys.argv[1]).glob("*/label.csv"))
    print(pl.DataFrame({"set": folder.name, **crowd_set(folder)} for folder in folders))
    print(pl.DataFrame(random_votes(seed=1)))
    votes, started = simulated(1, 20_000, 200, 5, 5000, 0), time.process_time()
    labelled(votes, "dawid_skene")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"200 labels, 5,000 raters, {len(votes):,} votes: {time.process_time() - started:.1f} s, {peak:.2f} GB")
