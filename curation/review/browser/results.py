"""Models' results, item by item."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from curation.core.errors import InputError
from curation.core.io.text_files import read_json_file
from curation.core.tables import Row, Texts
from curation.evaluation.scores import score
from curation.evaluation.stored_results import read_result
from curation.release.reader import Release
from curation.review.browser.last_build import LastBuild
from curation.tasks.kinds.base import KINDS, TaskKind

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
    details: dict[str, Row]  # what a card shows, by item id
    fingerprint: str  # of the release that it was scored on
    remark: str | None

    @cached_property
    def rows(self) -> pl.DataFrame:
        """What filters need."""
        return pl.DataFrame([{**detail, "id": id_} for id_, detail in self.details.items()], _SCHEMA)

    def against(self, build: LastBuild) -> "Result":
        """With each answer judged by the label that its item has in this build."""
        if not build.release or build.release.info.fingerprint == self.fingerprint:
            return self
        details = {
            id_: _judged_again(self.details[id_], gold, KINDS[build.catalog.tasks[task].kind])
            for id_, task, gold in build.catalog.uses.select("id", "task", "answer").drop_nulls().iter_rows()
            if id_ in self.details
        }
        remark = f"{self.name} was scored on another build. Its answers are judged by the present labels."
        return replace(self, details=details, remark=self.remark or remark)


def _judged_again(detail: Row, gold: list[str], kind: TaskKind) -> Row:
    if detail["gold"] in (gold, None):  # a result of 0.3.0 holds neither the label nor the answer
        return detail
    changed: Row = detail | {"gold": gold, "scores": {}, "judge": None}
    if not kind.has_labels:  # only `score` can tell
        return changed | {"score": None, "wrong": None}
    read = detail["read"] or []
    right = set(read) == set(gold) if kind.several_labels else read == gold
    return changed | {"score": float(right), "wrong": not right}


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
        scores, judgement = read_result(stored, str(path))
        judged = {item["id"]: item for item in judgement["items"]} if judgement else {}
        problems = {id_: status for status in ("missing", "unreadable") for id_ in scores["problems"][status]}
        details = {
            item["id"]: _detail(item, scores["tasks"][item["task"]], judged.get(item["id"]), problems.get(item["id"]))
            for item in scores["items"]
        }
        remark = f"{name} holds no responses, as version 0.3.0 wrote it. Score them again, or open the predictions."
        has_responses = any("response" in item for item in scores["items"])
        result = Result(name, details, scores["release"]["fingerprint"], None if has_responses else remark)
        answered, benchmark = result.rows["id"], scores["release"]["benchmark"]
    except (KeyError, TypeError, AttributeError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{path} is damaged, or no result of `score` or `judge`. Write it again.") from error
    if not answered.is_in(release.read_items(["id"])["id"].implode()).any():
        raise InputError(f"{path} is about {benchmark}, and answers no item of {release.folder}.")
    return result


def _detail(item: Row, task: Row, judged: Row | None, problem: str | None) -> Row:
    """Only a task with labels has wrong answers. The others have scores to sort by."""
    own = item["scores"]
    right = own.get("accuracy", item["score"] if task["has_labels"] else None)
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
