"""From responses to the result of one task, and of all together."""

from collections.abc import Mapping
from statistics import fmean
from typing import cast

import polars as pl

from curation.core.digests import digest
from curation.core.errors import MachineError
from curation.evaluation.baselines import blind_baselines
from curation.evaluation.bertscore import bertscores
from curation.evaluation.intervals import Groups
from curation.evaluation.metrics import (
    GAMEABLE,
    Answer,
    class_indicators,
    distinct_share,
    f1_scores,
    paper_legality,
    score_items,
)
from curation.evaluation.score_result import Breakdown, Overall, TaskResult
from curation.release.info import TaskInfo
from curation.workspace.manifest import LABEL_KINDS


def score_task(
    items: pl.DataFrame, answers: Mapping[str, Answer], task: TaskInfo, with_bertscore: bool
) -> tuple[TaskResult, pl.DataFrame]:
    """The task's result, and each item's scores. `answers` are what each item's `response` was read as, by id."""
    gold, given = items["answer"].to_list(), [answers[id_] for id_ in items["id"]]
    scores, not_computed = _item_scores(items, given, task, with_bertscore)
    missing, unread = items["response"].is_null(), pl.Series([answer is None for answer in given])
    status = pl.when(missing).then(pl.lit("missing")).when(unread).then(pl.lit("unreadable"))
    rows = items.select("id", "group", "corpus", "language", "difficulty", status=status).hstack(scores)

    groups = Groups(items["group"])
    metrics, intervals = scores.mean().row(0, named=True), groups.mean_intervals(scores)
    details: TaskResult = {}
    if task.has_labels:
        indicators = class_indicators(gold, given, task.kind)
        metrics |= f1_scores(*indicators)
        intervals |= groups.f1_intervals(*indicators)
        details = {"confusion": _confusion(gold, given, task.kind), "neutral_rate": _neutral_rate(items, given)}
    elif task.kind == "text":
        texts = [answer[0] for answer in given if answer]
        metrics |= {f"dist_{n}": distinct_share(texts, n) for n in (1, 2) if f"dist_{n}" in task.scoring.text_metrics}
    return {
        "kind": task.kind,
        "items": len(items),
        "groups": groups.count,
        **_problem_counts(rows),
        "main_metric": scores.columns[0],
        "metrics": list(metrics),
        **metrics,
        "intervals": intervals,
        "why_no_intervals": groups.why_no_intervals,
        "gameable": {name: note for name, note in GAMEABLE.items() if name in metrics},
        "not_computed": not_computed,
        **details,
        **_breakdowns(rows, scores.columns),
        "baselines": blind_baselines(items, task),
        "human": [
            {"source": part["source"], "origin": part["origin"], **part["human"]}
            for part in task.agreement
            if part["human"]
        ],
        "prompts": {"origin": sorted(set(items["prompt_origin"])), "digest": digest(items["prompt"].to_list())[:16]},
        "fingerprint": task.splits[items["split"][0]].fingerprint,
    }, rows


def _item_scores(
    items: pl.DataFrame, given: list[Answer], task: TaskInfo, with_bertscore: bool
) -> tuple[pl.DataFrame, dict[str, str]]:
    """Each item's scores, and why any metric is not among them."""
    scores, not_computed = score_items(items, given, task), {}
    if "action_legality" in scores.columns:
        pairs = items.select("response", "choices").iter_rows()
        scores = scores.with_columns(legality=pl.Series([paper_legality(text or "", legal) for text, legal in pairs]))
    if task.kind == "text" and "bertscore" in task.scoring.text_metrics:
        try:
            if not with_bertscore:
                raise MachineError("it was turned off")
            scores = scores.with_columns(
                bertscore=pl.Series(bertscores(items["answer"].to_list(), given, task.scoring.bertscore))
            )
        except MachineError as error:
            not_computed["bertscore"] = str(error)
    return scores, not_computed


def _problem_counts(rows: pl.DataFrame) -> dict[str, int]:
    return {status: rows.filter(status=status).height for status in ("missing", "unreadable")}


def _breakdowns(rows: pl.DataFrame, metrics: list[str]) -> dict[str, Breakdown]:
    def by(column: str) -> Breakdown:
        means = (
            rows.drop_nulls(column).group_by(column).agg(pl.len().alias("items"), pl.col(metrics).mean()).sort(column)
        )
        return {row.pop(column): row for row in means.to_dicts()}

    return {"by_source": by("corpus"), "by_language": by("language"), "by_difficulty": by("difficulty")}


def _confusion(gold: list[list[str]], given: list[Answer], kind: str) -> dict[str, dict[str, int]]:
    """Counts by gold label, then by given label. For sets, each gold label meets each given one."""
    counts: dict[str, dict[str, int]] = {}
    for truth, answer in zip(gold, given, strict=True):
        for label in [" + ".join(truth)] if kind == "joint" else truth:
            row = counts.setdefault(label, {})
            for guess in ["(no answer)"] if not answer else [" + ".join(answer)] if kind == "joint" else answer:
                row[guess] = row.get(guess, 0) + 1
    return {label: dict(sorted(row.items())) for label, row in sorted(counts.items())}


def _neutral_rate(items: pl.DataFrame, given: list[Answer]) -> dict[str, float] | None:
    """Models often retreat to "neutral". For a joint task this is about the first question."""
    if not items["choices"].explode().str.contains(r"(?i)(^|: )neutral$").any():
        return None
    joint = items["choices"].explode().str.contains(": ", literal=True).all()
    sides = {"given": given, "gold": items["answer"].to_list()}
    return {
        side: fmean("neutral" in map(str.lower, (answer or [])[: 1 if joint else None]) for answer in answers)
        for side, answers in sides.items()
    }


def overall_result(rows: pl.DataFrame, results: dict[str, TaskResult]) -> Overall:
    """Accuracy is pooled over the items that have labels. F1 is the mean over those tasks, whose classes differ."""
    overall: dict[str, object] = {"items": len(rows), **_problem_counts(rows), "accuracy": None}
    if labelled := [result for result in results.values() if result["kind"] in LABEL_KINDS]:
        rows = rows.drop_nulls("accuracy")
        overall |= {
            "accuracy": rows["accuracy"].mean(),
            **{name: fmean(result[name] for result in labelled) for name in ("macro_f1", "weighted_f1")},
            "intervals": Groups(rows["group"]).mean_intervals(rows.select("accuracy")),
            **_breakdowns(rows, ["accuracy"]),
        }
    return cast(Overall, overall)
