"""Score a model's raw responses against a release."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from curation.core.digests import digest
from curation.core.errors import InputError, some
from curation.evaluation.headline import headline
from curation.evaluation.predictions import Predictions, Responses, match_predictions
from curation.evaluation.results import Result, overall_result, score_task
from curation.release.info import ReleaseInfo
from curation.release.lock import Lock
from curation.release.reader import Release, first_of_each_task

FORMAT = 1


def score(
    release: str | Path,
    predictions: Predictions,
    *,
    split: str = "test",
    tasks: Sequence[str] | None = None,
    made_on: str | Path | None = None,
    bertscore: bool = True,
    only_answered: bool = False,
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
        only_answered: Leave out the items that have no prediction, as after a trial run. The result says so.

    Returns:
        A dictionary with `overall`, `tasks` and `problems`; docs/evaluation.md lists its fields. Scores run from
        0 to 1.

    Raises:
        InputError: The release or the predictions cannot be read, or no prediction matches an item.
    """
    names = [tasks] if isinstance(tasks, str) else list(tasks or [])
    return score_responses(match_responses(release, predictions, split, names, made_on, only_answered), bertscore)


@dataclass(frozen=True)
class Submission:
    release: Release
    wanted: pl.DataFrame  # all items of the split and tasks
    items: pl.DataFrame  # those to be scored, each with its `response` or null
    responses: Responses
    earlier: Lock | None
    left_out: int  # of the items that could have been scored, for a trial

    @property
    def tasks(self) -> list[str]:
        return [name for name in self.release.info.tasks if name in self.items["task"]]


def match_responses(
    release: str | Path,
    predictions: Predictions,
    split: str,
    tasks: Sequence[str],
    made_on: str | Path | None,
    only_answered: bool,
    limit: int | None = None,
) -> Submission:
    opened = Release.open(release)
    wanted = opened.select(split, tasks)
    items = wanted.filter(pl.col("answer").is_not_null())
    if items.is_empty():
        raise InputError(f"{release} withholds all these answers. Complete it with `mme-emotion hydrate`.")
    earlier = Lock.open(made_on) if made_on else None
    if earlier and (items := _shared_with(earlier, items, opened.info)).is_empty():
        raise InputError(f"{release} shares no unchanged item of its {split} split with {made_on}.")
    responses = match_predictions(predictions, opened.items, items["task"].unique().to_list(), split)
    if not responses.by_id.keys() & set(items["id"]):
        stray = f" Its first unknown id is '{responses.unknown[0]}'." if responses.unknown else ""
        raise InputError(
            f"No prediction answers an item in the {split} split of {release}.{stray} Check the release and --split."
        )
    _require_unchanged(items, responses, release)
    items = items.with_columns(response=pl.Series([responses.by_id.get(id_) for id_ in items["id"]], dtype=pl.String))
    chosen = first_of_each_task(items.drop_nulls("response") if only_answered else items, limit)
    return Submission(opened, wanted, chosen, responses, earlier, len(items) - len(chosen))


def score_responses(submission: Submission, bertscore: bool) -> Result:
    opened, wanted, items = submission.release, submission.wanted, submission.items
    responses, earlier = submission.responses, submission.earlier
    results, scored = {}, []
    for name in submission.tasks:
        results[name], rows = score_task(items.filter(task=name), opened.info.tasks[name], bertscore)
        scored.append(rows.with_columns(task=pl.lit(name), score=results[name]["main_metric"]))
    rows, info = pl.concat(scored, how="diagonal"), opened.info
    return {
        "format": FORMAT,
        "release": info.identity,
        "split": items["split"][0],
        "run": responses.run(items["id"]),
        "responses": digest(items.select("id", "response").rows())[:16],
        "coverage": {
            "items": len(wanted),
            "scored": dict(items["source"].value_counts().sort("source").rows()),
            "withheld": wanted.filter(pl.col("answer").is_null())["id"].to_list(),
            "media_withheld": items.drop_nulls("withheld").height,
            "left_out": submission.left_out,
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
        "items": rows.select("id", "task", "group", "score").to_dicts(),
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


def _require_unchanged(items: pl.DataFrame, responses: Responses, release: str | Path) -> None:
    changed = [
        id_
        for id_, now in items.select("id", "digest").iter_rows()
        if now and (responses.records.get(id_, {}).get("item_digest") or now) != now
    ]
    if changed:
        raise InputError(
            f"{len(changed):,} predictions answer items that are different in {release}: {some(changed, 3)}. Run the "
            "model again, or name the version that it answered with --made-on."
        )
