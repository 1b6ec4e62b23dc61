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

from curation.core.errors import InputError
from curation.core.io.guarded_csv import write_csv
from curation.core.io.user_files import parse_numbers, place, read_table, require_filled
from curation.core.tables import Row
from curation.evaluation.judge.rubric import Rubric
from curation.release.reader import Release

Ratings = dict[tuple[str, str], list[float]]  # by item and aspect: a dimension, "step 2", rea_s or rec_s
_WHOLE_RESPONSE = ["rea_s", "rec_s"]
_FEWEST = 3


def read_ratings(path: Path, release: Release, rubrics: Mapping[str, Rubric]) -> Ratings:
    """`id`, perhaps `rater`, and a column for each dimension; or `step` and `rating`; or `rea_s` and `rec_s`."""
    scales: dict[str, tuple[int, int | None]] = {}
    for rubric in rubrics.values():
        scales |= dict.fromkeys(rubric.dimensions, rubric.scale)
        scales |= {"rating": (0, None), **dict.fromkeys(_WHOLE_RESPONSE, (0, 1))} if rubric.steps else {}
    table = read_table(path, ["id"], any_of=list(scales))
    columns = [name for name in scales if name in table.columns]
    if "rating" in columns and "step" not in table.columns:
        raise InputError(f"{path} has a column 'rating', which needs a column 'step' to say which step is rated.")
    table = parse_numbers(path, table, [*columns, "step"] if "rating" in columns else columns)
    table = table.filter(pl.any_horizontal(pl.col(columns).is_not_null()))
    if table.is_empty():
        raise InputError(f"{path} holds no rating. Fill in {' or '.join(columns)}.")
    require_filled(path, table, ["id"])
    labels = dict(release.items.select("id", pl.col("answer").list.len()).rows())
    ratings, seen = defaultdict(list), set()
    for row in table.with_columns(pl.col("id").str.to_lowercase()).to_dicts():
        if row["id"] not in labels:
            raise InputError(
                f"{place(path, row)}: the release has no item {row['id']!r}. If a spreadsheet took the id for a "
                "number, format that column as text."
            )
        for column in (column for column in columns if row[column] is not None):
            lowest, highest = scales[column][0], scales[column][1] or labels[row["id"]] or 1
            if not lowest <= row[column] <= highest:
                raise InputError(f"{place(path, row)}, {column}: {row[column]:g} is not from {lowest} to {highest}.")
            if column == "rating" and not (row["step"] and row["step"] >= 1 and row["step"].is_integer()):
                raise InputError(f"{place(path, row)}: 'step' needs the step's number, from 1.")
            key = (row["id"], f"step {row['step']:g}" if column == "rating" else column)
            if row.get("rater") and (*key, row["rater"].casefold()) in seen:
                raise InputError(f"{place(path, row)}: {row['rater']} has rated this already. Keep one of the rows.")
            seen.add((*key, (row.get("rater") or "").casefold()))
            ratings[key].append(row[column])
    return dict(ratings)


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
