"""Score a model's raw responses against a release."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from curation.errors import InputError, suggest
from curation.evaluation.headline import headline
from curation.evaluation.predictions import Predictions, match_predictions
from curation.evaluation.results import Result, overall_result, score_task
from curation.release.info import ReleaseInfo
from curation.release.lock import Lock
from curation.release.reading import Release

FORMAT = 1


def score(
    release: str | Path,
    predictions: Predictions,
    *,
    split: str = "test",
    tasks: Sequence[str] | None = None,
    made_on: str | Path | None = None,
    bertscore: bool = True,
) -> Result:
    """Score a model's raw text against a release, and return what `mme-emotion score --json` prints.

    Args:
        release: A release's folder, or `org/name@version` on the Hub.
        predictions: A file, a list of files, a mapping from item id to response, or records with `id` and
            `response`. The benchmark authors' own response files are read too.
        split: The split to score.
        tasks: Score only these. By default every task counts, and an item with no response is wrong.
        made_on: The release or lock that the predictions answer, where that is another version. Only the items
            that both share unchanged are scored.
        bertscore: False skips that metric, which loads a large model.

    Returns:
        A dictionary with `overall`, `tasks` and `problems`; docs/evaluation.md lists its fields. Scores run from
        0 to 1.

    Raises:
        InputError: The release or the predictions cannot be read, or no prediction matches an item.
    """
    opened = Release.open(release)
    wanted = _wanted_items(opened, split, [tasks] if isinstance(tasks, str) else list(tasks or []))
    items = wanted.filter(pl.col("answer").is_not_null())
    if items.is_empty():
        raise InputError(f"{release} withholds all these answers. Complete it with `mme-emotion hydrate`.")
    earlier = Lock.open(made_on) if made_on else None
    if earlier and (items := _shared_with(earlier, items, opened.info)).is_empty():
        raise InputError(f"{release} shares no unchanged item of its {split} split with {made_on}.")
    names = [name for name in opened.info.tasks if name in items["task"]]
    responses = match_predictions(predictions, opened.items, names, split)
    if not responses.by_id.keys() & set(items["id"]):
        stray = f" Its first unknown id is '{responses.unknown[0]}'." if responses.unknown else ""
        raise InputError(
            f"No prediction answers an item in the {split} split of {release}.{stray} Check the release and --split."
        )
    items = items.with_columns(response=pl.Series([responses.by_id.get(id_) for id_ in items["id"]], dtype=pl.String))
    results, scored = {}, []
    for name in names:
        results[name], rows = score_task(items.filter(task=name), opened.info.tasks[name], bertscore)
        scored.append(rows)
    rows, info = pl.concat(scored, how="diagonal"), opened.info
    return {
        "format": FORMAT,
        "release": info.model_dump(include={"benchmark", "version", "fingerprint"}),
        "split": split,
        "coverage": {
            "items": len(wanted),
            "scored": dict(items["source"].value_counts().sort("source").rows()),
            "withheld": wanted.filter(pl.col("answer").is_null())["id"].to_list(),
            "media_withheld": items.drop_nulls("withheld").height,
            "made_on": earlier and {"version": earlier.header.version, "shared": len(items)},
        },
        "overall": overall_result(rows, results),
        "headline": headline(info, results),
        "tasks": results,
        "problems": {
            **{status: rows.filter(status=status)["id"].to_list() for status in ("missing", "unreadable")},
            "unknown": sorted(set(responses.unknown) - set(earlier.items["id"] if earlier else [])),
            "repeated": responses.repeated,
        },
    }


def _shared_with(lock: Lock, items: pl.DataFrame, info: ReleaseInfo) -> pl.DataFrame:
    """An item that has no digest in the lock is known to be unchanged only where its whole split is."""
    split = items["split"][0]
    same = [
        task
        for task, splits in info.split_fingerprints.items()
        if splits.get(split) == lock.header.splits.get(task, {}).get(split)
    ]
    return items.filter(
        pl.col("task").is_in(same) | pl.col("digest").is_in(lock.items["digest"].drop_nulls().implode())
    )


def _wanted_items(release: Release, split: str, tasks: list[str]) -> pl.DataFrame:
    release.require_tasks(tasks)
    items = release.items.filter(pl.col("task").is_in(tasks or list(release.info.tasks)))
    if split not in items["split"]:
        raise InputError(f"{release.folder} has no split '{split}'. {suggest(split, set(items['split']))}")
    return items.filter(split=split)
