"""Score a model's responses or probabilities against a release."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from curation.core.digests import digest
from curation.core.engine.cache import Cache
from curation.core.errors import InputError, counted, some
from curation.core.io.outputs import OutputFile
from curation.core.options import with_keywords
from curation.core.plugins import PluginFiles, load_files
from curation.core.progress import say
from curation.evaluation import hub_results
from curation.evaluation.breakdowns import train_by_test
from curation.evaluation.headline import headline
from curation.evaluation.metrics.answers import Answers, Distribution
from curation.evaluation.metrics.declaration import METRICS
from curation.evaluation.metrics.probabilities import largest
from curation.evaluation.model_reader import ModelReader
from curation.evaluation.options import MatchOptions, ReplyMediaOptions
from curation.evaluation.prediction_files import own_column
from curation.evaluation.predictions import Predictions, Responses, as_listed, match_predictions
from curation.evaluation.probabilities import distribution
from curation.evaluation.reply_media.scores import reply_media_scores
from curation.evaluation.results import overall_result, score_task, unanswered
from curation.evaluation.score_result import FORMAT, ScoreResult
from curation.evaluation.scored import read_answers
from curation.evaluation.shown import MEDIA, what_was_shown
from curation.evaluation.wheels import Wheels, using
from curation.measures.clients.options import EndpointOptions
from curation.release.info import ReleaseInfo
from curation.release.lock import Lock
from curation.release.reader import Release, first_of_each_task
from curation.tasks.kinds.base import Answer
from curation.tasks.kinds.responses import LONGEST, READER_VERSION
from curation.tasks.kinds.turns import without_reasoning


@with_keywords
def score(
    release: str | Path,
    predictions: Predictions = (),
    *,
    matching: MatchOptions,
    asking: EndpointOptions,
    replies: ReplyMediaOptions,
    column: str | None = None,
    wheels: str | Path | None = None,
    bertscore: bool = True,
    out: str | Path | None = None,
    eval_results: str | Path | None = None,
    force: bool = False,
    plugins: PluginFiles = (),
) -> ScoreResult:
    """Score a model's raw text against a release, and return what `mme-emotion score --json` prints.

    With `endpoint` and `model`, that model is given the responses that the rules cannot read, with their choices.

    Args:
        release: A release's folder, or `org/name@version` on the Hub.
        predictions: A file, a list of files, a mapping from item id to response, or records with `id` and
            `response` or `probabilities`, also as a polars or pandas frame or a `datasets.Dataset`. The benchmark
            authors' own response files and the logs of inspect-ai are read too.
        column: The column that holds the responses: in `predictions`, or without them in an imported table.
        wheels: A folder of emotion wheels, for tasks with an open vocabulary.
        bertscore: False skips that metric, which loads a large model.
        out: Also write the result to this file, as JSON.
        eval_results: Also write the scores to this file, in the form of the Hub's `.eval_results`.
        force: Replace those files even if `score` did not write them, or they were changed since.
        plugins: Files of plug-ins to load first.

    Returns:
        A dictionary with `overall`, `tasks` and `problems`; docs/results.md lists its fields. Shares run from
        0 to 1.

    Raises:
        InputError: The release or the predictions cannot be read, or no prediction matches an item.
    """
    load_files(plugins)
    listed = as_listed(predictions)
    files = [Path(entry) for entry in listed if isinstance(entry, str | Path)]
    result_file, hub_file = (
        OutputFile(Path(path), "score", force=force, inputs=files) if path else None for path in (out, eval_results)
    )
    for output in filter(None, [result_file, hub_file]):
        output.check()
    chosen = matching.split, matching.tasks, matching.made_on, matching.only_answered
    submission = match_responses(release, listed, *chosen, column=column, media=False)
    if any(record.get(medium) for record in submission.responses.records.values() for medium in MEDIA):
        submission = replace(submission, release=Release.open(release))  # such replies are compared with its clips
    info = submission.release.info
    if eval_results:
        hub_results.require_on_the_hub(info)
    if wheels and not any(info.tasks[name].rules.open_vocabulary for name in submission.tasks):
        raise InputError("--wheels is for a task of the kind `open`, and none of these is. Leave it out.")
    reader = ModelReader.of(asking, submission)
    media = reply_media_scores(submission, Cache(asking.cache), replies)
    with using(Wheels.read(wheels) if wheels else None):
        result = score_responses(submission, bertscore, reader)
    if media:
        result["reply_media"] = media
    if result_file:
        result_file.write_json(result)
    if hub_file:
        hub_file.write_text(hub_results.eval_results(result, info))
    return result


@dataclass(frozen=True)
class Submission:
    release: Release
    wanted: pl.DataFrame  # all items of the split and tasks
    items: pl.DataFrame  # those to be scored, each with its `response` or null
    responses: Responses
    probabilities: dict[str, Distribution]  # by id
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
    column: str | None = None,
    media: bool = True,
) -> Submission:
    """Without `media`, a release on the Hub is opened without downloading its clips."""
    opened = Release.open(release, media)
    wanted = opened.select(split, tasks)
    items = wanted.filter(pl.col("answer").is_not_null())
    if items.is_empty():
        raise InputError(f"{release} withholds all these answers. Complete it with `mme-emotion hydrate`.")
    earlier = Lock.open(made_on).decoded(opened.items) if made_on else None
    if earlier and (items := _shared_with(earlier, items, opened.info)).is_empty():
        raise InputError(f"{release} shares no unchanged item of its {split} split with {made_on}.")
    if not (predictions := as_listed(predictions)):
        if not column:
            raise InputError(
                "There are no predictions. Name their file, or a column of an imported table with --column."
            )
        predictions, column = own_column(items, column), None
    responses = match_predictions(predictions, opened.items, items["task"].unique().to_list(), split, column)
    if not responses.by_id.keys() & set(items["id"]):
        stray = f" Its first unknown id is '{responses.unknown[0]}'." if responses.unknown else ""
        raise InputError(
            f"No prediction answers an item in the {split} split of {release}.{stray} Check the release and --split."
        )
    _require_unchanged(items, responses, release)
    probabilities = _distributions(items, responses, opened.info)
    # Where a model gives no text beside its probabilities, its response is the label with the largest.
    silent = {id_: largest(shares) for id_, shares in probabilities.items() if not responses.by_id[id_].strip()}
    texts = responses.by_id | silent
    items = items.with_columns(response=pl.Series([texts.get(id_) for id_ in items["id"]], dtype=pl.String))
    chosen = first_of_each_task(items.drop_nulls("response") if only_answered else items, limit)
    return Submission(opened, wanted, chosen, responses, probabilities, earlier, len(items) - len(chosen))


def _distributions(items: pl.DataFrame, responses: Responses, info: ReleaseInfo) -> dict[str, Distribution]:
    return {
        id_: distribution(given, info.tasks[task].rules, choices, f"{where}, item {id_}")
        for id_, task, choices in items.select("id", "task", "choices").iter_rows()
        if id_ in responses.probabilities
        for where, given in [responses.probabilities[id_]]
    }


def score_responses(submission: Submission, bertscore: bool, reader: ModelReader | None = None) -> ScoreResult:
    opened, wanted, items = submission.release, submission.wanted, submission.items
    responses, earlier = submission.responses, submission.earlier
    answers = _read_by_rules(submission)
    readings = reader.read(items, answers, opened.info.tasks) if reader else None
    answers |= readings.answers if readings else {}
    results, scored, info = {}, [], opened.info
    for name in submission.tasks:
        own = items.filter(task=name)
        probabilities = [submission.probabilities.get(id_) for id_ in own["id"]]
        answered = Answers.of(
            info.tasks[name],
            own,
            [answers[id_] for id_ in own["id"]],
            responses=own["response"].to_list(),
            probabilities=probabilities if any(probabilities) else None,
            with_models=bertscore,
        )
        results[name], listed = score_task(own, answered, info.lacking(METRICS))
        results[name]["shown"] = what_was_shown(own, responses.records)
        results[name] |= train_by_test(info.tasks[name], own, responses.records)
        scored += listed
    shares = [item["probabilities"] for item in scored if item["probabilities"]]
    result: ScoreResult = {
        "format": FORMAT,
        "release": info.identity,
        "split": items["split"][0],
        "run": responses.run(items["id"]),
        "responses": digest(items.select("id", "response").rows(), *filter(None, [shares]))[:16],
        "reader": {
            "version": READER_VERSION,
            "model": reader.name if reader else None,
            "read_by_model": len(readings.answers) if readings else 0,
        },
        "coverage": {
            "items": len(wanted),
            "scored": dict(items["source"].value_counts().sort("source").rows()),
            "withheld": wanted.filter(pl.col("answer").is_null())["id"].to_list(),
            "media_withheld": items.drop_nulls("withheld").height,
            "left_out": submission.left_out,
            "made_on": {"version": earlier.header.version, "shared": len(items)} if earlier else None,
        },
        "overall": overall_result(items, scored, results),
        "headline": headline(info, results),
        "tasks": results,
        "problems": {
            **unanswered(scored),
            "unknown": sorted(set(responses.unknown) - set(earlier.items["id"] if earlier else [])),
            "repeated": responses.repeated,
        },
        "items": scored,
    }
    if readings:
        result["read_by_model"], result["no_reply"] = list(readings.answers), readings.no_reply
    return result


def _read_by_rules(submission: Submission) -> dict[str, Answer | None]:
    long = submission.items.filter(pl.col("response").str.len_chars() > LONGEST).select("id", "response").rows()
    if too_long := [id_ for id_, text in long if len(without_reasoning(text)) > LONGEST]:
        say(f"Unreadable, as longer than the limit of {counted(LONGEST, 'character')}: {some(too_long, 3)}.")
    answers: dict[str, Answer | None] = {}
    for name in submission.tasks:
        items = submission.items.filter(task=name)
        read = read_answers(submission.release.info.tasks[name], items, items["response"].to_list())
        answers |= zip(items["id"], read, strict=True)
    return answers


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
