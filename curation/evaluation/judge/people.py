"""Compare a judge's ratings with people's."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.stats import spearmanr
from sklearn.metrics import cohen_kappa_score

from curation.agreement import ratings
from curation.agreement.fields import Field
from curation.agreement.table_layouts import Layout
from curation.core.errors import InputError
from curation.core.io.guarded_csv import write_csv
from curation.core.io.numbers import read_number
from curation.core.tables import Row
from curation.evaluation.judge.rubric import Rubric
from curation.release.reader import Release

Ratings = dict[tuple[str, str], list[float]]  # by item and aspect: a dimension, "step 2", rea_s or rec_s
_WHOLE_RESPONSE = ["rea_s", "rec_s"]
_SHOWN = ["task", "prompt", "answer", "response", "step", "step_text"]  # by `write_sheet`
_FEWEST = 3


def read_ratings(path: Path, release: Release, rubrics: Mapping[str, Rubric]) -> Ratings:
    """`id`, perhaps `rater`, and a column for each dimension; or `step` and `rating`; or `rea_s` and `rec_s`."""
    labels = dict(release.items.select("id", pl.col("answer").list.len().fill_null(1).clip(1)).rows())
    scales: dict[str, tuple[float, float]] = {}
    for rubric in rubrics.values():
        scales |= dict.fromkeys(rubric.dimensions, rubric.scale)
        if rubric.steps:
            scales |= {"rating": (0, max(labels.values())), **dict.fromkeys(_WHOLE_RESPONSE, (0, 1))}
    fields = {name: Field(name, scale=scale) for name, scale in scales.items()}
    rated = ratings.read_ratings([path], fields.values(), Layout(item_names=["id", "clip"]), beside=_SHOWN)
    if not rated:
        raise InputError(f"{path} holds no rating. Fill in {' or '.join(fields)}.")
    ratings.require_once(rated, lambda rating: (str(rating.item).lower(), rating.row.get("step")))
    given = defaultdict(list)
    for rating in rated:
        if (id_ := (rating.item or "").lower()) not in labels:
            raise InputError(
                f"{rating.place}: the release has no item {id_!r}. If a spreadsheet took the id for a number, format "
                "that column as text."
            )
        for name, cells in rating.answers.items():
            # A step scores at most one for each of its item's labels.
            field = Field(name, scale=(0, labels[id_])) if name == "rating" else fields[name]
            if vote := field.vote(field.labels(cells), rating.place):
                given[id_, _step(rating) if name == "rating" else name].append(float(vote))
    return dict(given)


def _step(rating: ratings.Rating) -> str:
    if "step" not in rating.row:
        raise InputError(f"{rating.place}: 'rating' needs a column 'step' to say which step is rated.")
    step = read_number(rating.row["step"] or "")
    if not (step and step >= 1 and step.is_integer()):
        raise InputError(f"{rating.place}: 'step' needs the step's number, from 1.")
    return f"step {step:g}"


def compare_with_people(people: Ratings, judged: list[Row]) -> dict[str, Row]:
    """For each aspect: against people's mean rating, except kappa, which is against each single rating."""
    judges = {(item["id"], aspect): value for item in judged for aspect, value in item["ratings"].items()}
    judges |= {
        (item["id"], aspect): item["scores"][aspect]
        for item in judged
        for aspect in _WHOLE_RESPONSE
        if item.get("steps") and item["status"] == "rated"
    }
    by_aspect = defaultdict(list)
    for key, given in people.items():
        by_aspect["steps" if key[1].startswith("step ") else key[1]].append((judges.get(key), given))
    return {
        aspect: _agreement([(ours, theirs) for ours, theirs in pairs if ours is not None])
        | {"not_judged": sum(ours is None for ours, _ in pairs)}
        for aspect, pairs in by_aspect.items()
    }


def _agreement(pairs: list[tuple[float, list[float]]]) -> Row:
    result: Row = {"compared": len(pairs), **dict.fromkeys(["spearman", "kappa", "weighted_kappa", "icc"])}
    means = np.array([(ours, fmean(theirs)) for ours, theirs in pairs])
    single = np.array([(ours, one) for ours, theirs in pairs for one in theirs])
    if len(pairs) < _FEWEST or not np.ptp(means):
        return result
    if np.ptp(means, axis=0).all():
        result["spearman"] = float(spearmanr(means).statistic)
    if (single == single.round()).all():  # kappa is for categories
        ours, theirs = single.astype(int).T
        scale = range(int(single.min()), int(single.max()) + 1)
        for name, weights in (("kappa", None), ("weighted_kappa", "quadratic")):
            result[name] = float(cohen_kappa_score(ours, theirs, labels=scale, weights=weights))
    return result | {"icc": icc(means)}


def icc(ratings: ArrayLike) -> float:
    """Shrout and Fleiss's ICC(2,1), absolute agreement, of a table with a column for each rater."""
    table = np.asarray(ratings, float)
    rated, raters = table.shape
    rows, columns = table.mean(axis=1, keepdims=True), table.mean(axis=0, keepdims=True)
    between_rated, between_raters = raters * rows.var(ddof=1), rated * columns.var(ddof=1)
    error = ((table - rows - columns + table.mean()) ** 2).sum() / ((rated - 1) * (raters - 1))
    spread = between_rated + (raters - 1) * error + raters * (between_raters - error) / rated
    return float((between_rated - error) / spread)


def write_sheet(path: Path, judged: list[Row], items: pl.DataFrame) -> None:
    """What the judge rated, with blanks for people. The judge's own ratings are left out, so as not to lead them."""
    shown = items.select("id", "task", "prompt", pl.col("answer").list.join("; "), "response").to_dicts()
    about, rows = {row["id"]: row | {"rater": None} for row in shown}, []
    for item in (item for item in judged if item["ratings"]):
        steps = [{"step": n, "step_text": text, "rating": None} for n, text in enumerate(item.get("steps", []), 1)]
        rows += [about[item["id"]] | blanks for blanks in steps or [dict.fromkeys(item["ratings"])]]
    write_csv(path, pl.DataFrame(rows, infer_schema_length=None))
