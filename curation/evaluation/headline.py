"""Overall scores, ours and the papers', from the scores of their tasks."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from curation.release.info import ReleaseInfo

Results = Mapping[str, Mapping[str, Any]]  # by task


def pooled(scores: Mapping[str, float], sizes: Mapping[str, int]) -> float:
    """MME-Emotion: every item counts the same, so a task counts by its size."""
    return fmean(scores.values(), [sizes[task] for task in scores])


def tasks_to_pool(results: Mapping[str, Sequence[Mapping[str, Any]]]) -> list[str]:
    """Without a task that has its own protocol, or whose point all of its results missed, while others remain."""
    usual = [task for task, own in results.items() if not any(result["own_protocol"] for result in own)] or list(
        results
    )
    return [task for task in usual if not all(result["shown"]["missed"] for result in results[task])] or usual


def by_levels(
    scores: Mapping[str, float | None], levels: Mapping[str, str]
) -> tuple[dict[str, float | None], float | None]:
    """EmoBench-M: the mean of each level's scenarios, then of the levels. None where a scenario has no score."""
    members = defaultdict(list)
    for task, level in levels.items():
        members[level].append(scores.get(task))
    means = {level: _mean_of_all(values) for level, values in members.items()}
    return means, _mean_of_all(list(means.values()))


def _mean_of_all(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if len(known) == len(values) else None


def headline(info: ReleaseInfo, results: Results) -> dict[str, Any] | None:
    """The paper's overall score over the tasks in `results`, beside the same for blind answers."""
    labelled = _labelled(info, results)
    if not info.headline or not labelled:
        return None
    common = {"name": info.headline, "absent_tasks": [t for t in [*info.tasks, *info.absent_tasks] if t not in results]}
    if info.headline == "rec_s":
        constant = {name: result["baselines"]["majority"] for name, result in labelled.items()}
        return common | {
            "value": _pool(labelled, labelled, "recall"),
            "blind": blind_headline(info, results),
            "sound": _pool(labelled, labelled, "f1"),
            "sound_blind": _pool(constant, labelled, "f1"),
        }
    # A free-text scenario enters the paper's levels through a judge's rating alone.
    accuracies = {name: result["accuracy"] for name, result in labelled.items()}
    levels, mean = by_levels(accuracies, info.levels)
    judge_free, judge_free_mean = by_levels(accuracies, {task: info.levels[task] for task in labelled})
    without_judge = {"levels": judge_free, "value": judge_free_mean, "blind": blind_headline(info, results)}
    return common | {"value": mean, "levels": levels, "without_judge": without_judge}


def blind_headline(info: ReleaseInfo, results: Results) -> float | None:
    """What the best constant answers reach under the paper's rule, over the tasks with labels."""
    labelled = _labelled(info, results)
    best = {name: r["baselines"].get("every_label", r["baselines"]["majority"]) for name, r in labelled.items()}
    if not info.headline or not best:
        return None
    if info.headline == "rec_s":
        return _pool(best, labelled, "recall")
    return by_levels({name: scores["accuracy"] for name, scores in best.items()}, {t: info.levels[t] for t in best})[1]


def _labelled(info: ReleaseInfo, results: Results) -> Results:
    return {name: result for name, result in results.items() if info.tasks[name].has_labels}


def _pool(scores: Results, tasks: Results, for_sets: str) -> float:
    """Accuracy, but the metric `for_sets` in the tasks that have it."""
    values = {name: task.get(for_sets, task["accuracy"]) for name, task in scores.items()}
    return pooled(values, {name: task.get("tested", task["items"]) for name, task in tasks.items()})
