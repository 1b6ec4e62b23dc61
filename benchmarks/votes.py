"""How far alpha's interval and Dawid-Skene's probabilities can be believed."""

import resource
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import click
import numpy as np
import polars as pl

from curation.agreement.alpha import alpha_of
from curation.agreement.consensus import label_clips
from curation.agreement.thresholds import apply_thresholds
from curation.core.workspace.settings import AgreementSettings
from curation.core.workspace.sources import Method, Question

main = click.Group(help=__doc__)


SHAPES = ["even", "skewed", "ordinal", "interval", "multi"]


def simulated_table(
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
        true = (
            alpha_of(*simulated_table(chance, shape, 50_000, 3, reliability))["alpha"] if shape == "ordinal" else None
        )
        for clips, raters, _ in product([20, 50], [2, 3, 8], range(tables)):
            if interval := alpha_of(*simulated_table(chance, shape, clips, raters, reliability))["interval"]:
                covers = interval[0] <= (true or reliability) <= interval[1]
                yield shape, reliability, clips, raters, covers, interval[1] - interval[0]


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


@main.command()
@click.argument("tables", default=20)
@click.argument("seed", default=1)
def alpha(tables: int, seed: int) -> None:
    """How often the 95% interval holds the true alpha, on so many simulated TABLES for each case."""
    pl.Config(tbl_rows=-1, float_precision=3)
    cases = ["shape", "reliability", "clips", "raters"]
    shown = pl.DataFrame(coverage(tables, seed), [*cases, "covers", "width"], orient="row")
    for by in (["shape", "reliability"], "shape", "clips", "raters"):
        print(shown.group_by(by).agg(pl.len().alias("intervals"), pl.mean("covers", "width")).sort(by))
    print(shown.select(pl.len().alias("intervals"), pl.mean("covers")))


@main.command()
@click.argument("crowd_truth", type=Path)
def dawid_skene(crowd_truth: Path) -> None:
    """Against gold labels and random votes. Each folder in CROWD_TRUTH has a label.csv and a truth.csv."""
    pl.Config(tbl_rows=-1, tbl_cols=-1, float_precision=3, tbl_width_chars=200)
    folders = sorted(path.parent for path in crowd_truth.glob("*/label.csv"))
    print(pl.DataFrame({"set": folder.name, **crowd_set(folder)} for folder in folders))
    print(pl.DataFrame(random_votes(seed=1)))
    votes, started = simulated(1, 20_000, 200, 5, 5_000, 0), time.process_time()
    labelled(votes, "dawid_skene")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"200 labels, 5,000 raters, {len(votes):,} votes: {time.process_time() - started:.1f} s, {peak:.2f} GB")


if __name__ == "__main__":
    main()
