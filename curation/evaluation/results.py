"""From answers to the result of one task, and of all together."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from statistics import fmean
from typing import Any, cast

import numpy as np
import polars as pl

from curation.core.digests import digest
from curation.evaluation.baselines import blind_scores
from curation.evaluation.breakdowns import by_folds, by_items, by_people
from curation.evaluation.headline import pooled, tasks_to_pool
from curation.evaluation.intervals import Groups
from curation.evaluation.metrics.answers import Answers
from curation.evaluation.metrics.classification import class_scores
from curation.evaluation.metrics.declaration import Scores, score_answers
from curation.evaluation.metrics.measures import Mean
from curation.evaluation.score_result import ItemResult, Overall, TaskResult
from curation.evaluation.wheels import wheels_in_use
from curation.release.info import TaskInfo


def score_task(
    items: pl.DataFrame, answers: Answers, lacking: Mapping[str, str]
) -> tuple[TaskResult, list[ItemResult]]:
    """The task's result, and each item's. `lacking` are the release's metrics whose plug-in is not loaded."""
    task, scores, groups = answers.task, score_answers(answers), Groups(items["group"])
    baselines, constant = blind_scores(answers)
    listed = _item_results(items, answers, scores)
    of_labels = _of_labels(answers) if task.has_labels and not answers.own_choices else {}
    return {
        "kind": task.kind,
        "has_labels": task.has_labels,
        "items": len(items),
        "groups": groups.count,
        **{status: len(ids) for status, ids in unanswered(listed).items()},
        "main_metric": scores.main,
        "metrics": list(scores.measures),
        **scores.values,
        "about_metrics": scores.about,
        "intervals": {name: m.interval(groups, scores.declared[name].bounds) for name, m in scores.measures.items()},
        "why_no_intervals": groups.why_no_intervals,
        "gameable": {name: metric.gameable for name, metric in scores.declared.items() if metric.gameable},
        "not_computed": {**scores.not_computed, **lacking},
        **of_labels,
        **by_items(items, scores.measures, {name: metric.bounds for name, metric in scores.declared.items()}),
        **by_folds(items, scores.measures),
        **by_people(items, scores),
        "baselines": baselines,
        "human": _human(task, items, scores),
        "own_protocol": task.own_protocol,
        "wheels": wheels_in_use().used_on(answers.gold) if task.rules.open_vocabulary else None,
        "by_group": {
            "groups": items["group"].unique().sort().to_list(),
            "model": _by_group(scores, groups),
            "constant": _by_group(constant, groups),
        },
        "prompts": {"origin": sorted(set(items["prompt_origin"])), "digest": digest(items["prompt"].to_list())[:16]},
        "fingerprint": task.splits[items["split"][0]].fingerprint,
    }, listed


def unanswered(items: list[ItemResult]) -> dict[str, list[str]]:
    return {
        "missing": [item["id"] for item in items if item["response"] is None],
        "unreadable": [item["id"] for item in items if item["response"] is not None and item["answer"] is None],
    }


def _item_results(items: pl.DataFrame, answers: Answers, scores: Scores) -> list[ItemResult]:
    by_item = {name: mean.scores.tolist() for name, mean in scores.measures.items() if isinstance(mean, Mean)}
    rows = items.select("id", "task", "group", "source", "clip_id", "difficulty", "response", gold="answer").to_dicts()
    for at, row in enumerate(rows):
        own = {name: values[at] for name, values in by_item.items()}
        shares = answers.probabilities[at] if answers.probabilities else None
        row.update(answer=answers.given[at], probabilities=shares, score=own.get(scores.main), scores=own)
    return cast(list[ItemResult], rows)


def _by_group(scores: Scores, groups: Groups) -> dict[str, list[float]]:
    """With these, a leaderboard tests any metric from the results alone."""
    if groups.count < 2:
        return {}
    values = {name: groups.pseudo_values(m.value, m.without_each(groups)) for name, m in scores.measures.items()}
    return {name: own.round(12).tolist() for name, own in values.items() if np.isfinite(own).all()}


def rated_by(panel: Mapping[str, Any]) -> pl.Expr:
    """Whether an item's label was made from the votes of one of a task's panels."""
    is_voted = pl.col("agreement").is_not_null() | (pl.col("raters") > 0).fill_null(False)
    return (pl.col("source") == panel["source"]) & (pl.col("label_origin") == panel["origin"]) & is_voted


def _human(task: TaskInfo, items: pl.DataFrame, scores: Scores) -> list[dict[str, Any]]:
    """Each panel's score, with how many of the items it `rated` and the model's scores on just those."""
    found = []
    for panel in (panel for panel in task.agreement if panel["human"]):
        rated = np.flatnonzero(items.select(rated_by(panel)).to_series().fill_null(False))
        if len(rated):
            values = {name: measure.take(rated).value for name, measure in scores.measures.items()}
            found.append(
                {"source": panel["source"], "origin": panel["origin"], "rated": len(rated), **panel["human"]}
                | {"scores": human_scores(task, panel)}
                | {"model_scores": {name: value for name, value in values.items() if np.isfinite(value)}}
            )
    return found


def human_scores(task: TaskInfo, panel: Mapping[str, Any]) -> dict[str, float]:
    return dict(panel["human"].get("scores") or {task.rules.main_metric: panel["human"]["score"]})


def _of_labels(answers: Answers) -> TaskResult:
    return {"classes": class_scores(answers), "confusion": _confusion(answers), "neutral_rate": _neutral_rate(answers)}


def _confusion(answers: Answers) -> dict[str, dict[str, int]]:
    """Counts by gold class, then by given class. For sets, each gold label meets each given one."""
    kind, counts = answers.task.rules, defaultdict[str, Counter[str]](Counter)
    for gold, given in zip(answers.gold, answers.given, strict=True):
        for name in kind.classes(gold):
            counts[name].update(kind.classes(given or []) or ["(no answer)"])
    return {name: dict(sorted(row.items())) for name, row in sorted(counts.items())}


def _neutral_rate(answers: Answers) -> dict[str, float] | None:
    """Models often retreat to "neutral". For a joint task this is about the first question."""
    kind = answers.task.rules
    offers = {tuple(choices) for choices in answers.choices}
    if not any("neutral" in map(str.lower, labels) for offer in offers for labels in kind.questions(offer)):
        return None
    counted = 1 if kind.several_questions else None
    return {
        name: fmean("neutral" in map(str.lower, (answer or [])[:counted]) for answer in side)
        for name, side in (("given", answers.given), ("gold", answers.gold))
    }


def overall_result(items: pl.DataFrame, listed: list[ItemResult], results: dict[str, TaskResult]) -> Overall:
    """Over the tasks with labels. Each counts by its items, as on the leaderboard."""
    counts = {status: len(ids) for status, ids in unanswered(listed).items()}
    labelled = {name: [result] for name, result in results.items() if "accuracy" in result["metrics"]}
    names = tasks_to_pool(labelled)
    overall: dict[str, object] = {"items": len(listed), **counts, "tasks": names, "accuracy": None}
    if right := {item["id"]: item["scores"]["accuracy"] for item in listed if item["task"] in names}:
        items = items.filter(pl.col("id").is_in(list(right)))
        accuracy, sizes = Mean([right[id_] for id_ in items["id"]]), {name: results[name]["items"] for name in names}
        by_task = {
            metric: {name: results[name][metric] for name in names if metric in results[name]}
            for metric in ("uar", "macro_f1", "weighted_f1")
        }
        overall |= {
            "accuracy": accuracy.value,
            **{metric: pooled(values, sizes) for metric, values in by_task.items() if values},
            "intervals": {"accuracy": accuracy.interval(Groups(items["group"]), (0, 1))},
            **by_items(items, {"accuracy": accuracy}, {"accuracy": (0, 1)}),
        }
    return cast(Overall, overall)
