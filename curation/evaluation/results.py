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
from curation.evaluation.intervals import Groups
from curation.evaluation.metrics.answers import Answers
from curation.evaluation.metrics.classification import class_scores
from curation.evaluation.metrics.declaration import Scores, score_answers
from curation.evaluation.metrics.measures import Mean
from curation.evaluation.score_result import ItemResult, Overall, TaskResult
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
        **by_items(items, scores.measures),
        **by_folds(items, scores.measures),
        **by_people(items, scores),
        "baselines": baselines,
        "human": _human(task),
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


def _human(task: TaskInfo) -> list[dict[str, Any]]:
    """`score` is on the kind's main metric. Up to version 0.3.0, a release holds no other `scores`."""
    panels = ({"source": p["source"], "origin": p["origin"], **p["human"]} for p in task.agreement if p["human"])
    return [{"scores": {task.rules.main_metric: panel["score"]}, **panel} for panel in panels]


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
    """Accuracy is pooled over the items that have labels. UAR and F1 are means over tasks, whose classes differ."""
    counts = {status: len(ids) for status, ids in unanswered(listed).items()}
    overall: dict[str, object] = {"items": len(listed), **counts, "accuracy": None}
    if right := {item["id"]: item["scores"]["accuracy"] for item in listed if "accuracy" in item["scores"]}:
        items = items.filter(pl.col("id").is_in(list(right)))
        accuracy = Mean([right[id_] for id_ in items["id"]])
        by_task = {
            name: [r[name] for r in results.values() if name in r] for name in ("uar", "macro_f1", "weighted_f1")
        }
        overall |= {
            "accuracy": accuracy.value,
            **{name: fmean(values) for name, values in by_task.items() if values},
            "intervals": {"accuracy": accuracy.interval(Groups(items["group"]), (0, 1))},
            **by_items(items, {"accuracy": accuracy}),
        }
    return cast(Overall, overall)
