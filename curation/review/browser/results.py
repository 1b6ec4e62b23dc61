"""Models' results, item by item."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from curation.core.errors import InputError
from curation.core.io.text_files import read_json_file
from curation.core.tables import Row, Texts
from curation.evaluation.scores import FORMAT, score
from curation.release.reader import Release

_SCHEMA: dict[str, Any] = {
    "id": pl.String,
    "score": pl.Float64,
    "wrong": pl.Boolean,
    "unread": pl.Boolean,
    "gold": Texts,
    "read": Texts,
}


@dataclass(frozen=True)
class Result:
    name: str
    rows: pl.DataFrame  # what filters need
    details: dict[str, Row]  # what a card shows, by item id
    remark: str | None


def read_results(files: Sequence[str | Path], release: Release) -> dict[str, Result]:
    """Each file is what `score` or `judge` wrote, or predictions, which are scored here."""
    results: dict[str, Result] = {}
    for path in map(Path, files):
        name = str(path) if path.stem in results else path.stem
        results[name] = _result(name, path, release)
    return results


def _result(name: str, path: Path, release: Release) -> Result:
    stored: Any = read_json_file(path) if path.suffix.lower() == ".json" else None
    if not (isinstance(stored, dict) and {"format", "tasks", "items"} <= stored.keys()):
        stored = dict[str, Any](score(release.folder, path, bertscore=False, only_answered=True))
    try:
        scores = stored["scores"] if "judge" in stored else stored
        if scores["format"] > FORMAT:
            raise InputError(f"{path} was written by a later mme-emotion. Upgrade this one.")
        judged = {item["id"]: item for item in stored["items"]} if "judge" in stored else {}
        problems = {id_: status for status in ("missing", "unreadable") for id_ in scores["problems"][status]}
        details = {
            item["id"]: _detail(item, scores["tasks"][item["task"]], judged.get(item["id"]), problems.get(item["id"]))
            for item in scores["items"]
        }
        rows = pl.DataFrame(
            [{"id": id_, **{n: d[n] for n in list(_SCHEMA)[1:]}} for id_, d in details.items()], _SCHEMA
        )
        made_on = scores["release"]
        same = made_on["fingerprint"] == release.info.fingerprint
    except (KeyError, TypeError, AttributeError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{path} is damaged, or no result of `score` or `judge`. Write it again.") from error
    if not rows["id"].is_in(release.read_items(["id"])["id"].implode()).any():
        raise InputError(f"{path} is about {made_on['benchmark']}, and answers no item of {release.folder}.")
    remark = None if same else f"{name} was scored on another build, whose labels may differ."
    if not any("response" in item for item in scores["items"]):
        remark = f"{name} holds no responses, as version 0.3.0 wrote it. Score them again, or open the predictions."
    return Result(name, rows, details, remark)


def _detail(item: Row, task: Row, judged: Row | None, problem: str | None) -> Row:
    """Only a task with labels has wrong answers. The others have scores to sort by."""
    own = item.get("scores") or {task["main_metric"]: item["score"]}
    right = own.get("accuracy", item["score"] if "confusion" in task else None)
    return {
        "score": next(iter(own.values())) if item["score"] is None else item["score"],
        "scores": own,
        "wrong": None if right is None else right < 1,
        "gold": item.get("gold"),
        "read": item.get("answer"),
        "problem": problem,
        "unread": problem is not None,
        "response": item.get("response"),
        "probabilities": item.get("probabilities"),
        "judge": judged and {name: judged.get(name) for name in ("status", "detail", "steps", "ratings", "scores")},
    }
