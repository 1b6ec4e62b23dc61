"""All that `mme-emotion judge` does, as a function."""

from collections.abc import Sequence
from pathlib import Path

from curation.core.engine.cache import Cache
from curation.core.errors import InputError
from curation.core.io.outputs import OutputFile
from curation.core.options import with_keywords
from curation.core.tables import Row
from curation.evaluation.judge.agents import DESCRIPTIONS, Judge
from curation.evaluation.judge.judgement import judge_responses
from curation.evaluation.judge.people import write_sheet
from curation.evaluation.options import JudgeOptions
from curation.evaluation.scores import Submission, match_responses
from curation.measures.clients.approval import unshared
from curation.measures.clients.exchange import LacksMediaError
from curation.measures.clients.options import EndpointOptions
from curation.measures.clients.session import connect


@with_keywords
def judge_predictions(
    release: str | Path,
    predictions: Sequence[Path],
    *,
    asking: EndpointOptions,
    chosen: JudgeOptions,
    out: Path | None = None,
    force: bool = False,
) -> Row:
    """Takes the options of `mme-emotion judge`, and returns what its `--json` prints."""
    sheet = chosen.rating_sheet
    if chosen.audio_model and chosen.authors_clues:
        raise InputError("Choose one of --audio-model and --authors-clues.")
    if chosen.audio_endpoint and not chosen.audio_model:
        raise InputError("Name the model at --audio-endpoint with --audio-model.")
    if out and sheet and out.resolve() == sheet.resolve():
        raise InputError(f"--out and --rating-sheet both name {out}. Choose another name for one of them.")
    inputs = [*predictions, *map(Path, filter(None, [chosen.ratings, chosen.rubric]))]
    result_file = OutputFile(out, "judge", force=force, inputs=inputs) if out else None
    sheet_file = OutputFile(sheet, "judge", force=force, inputs=inputs) if sheet else None
    for file in filter(None, [result_file, sheet_file]):
        file.check()
    submission = match_responses(
        release, predictions, chosen.split, chosen.tasks, chosen.made_on, chosen.only_answered, chosen.limit
    )
    try:
        result = judge_responses(submission, _judge(submission, asking, chosen), Cache(asking.cache))
    except LacksMediaError as error:
        raise InputError(
            f"{error.fault}. Choose another model. A judge that takes no video can rate by text alone, with --frames 0."
        ) from error
    if result_file:
        result_file.write_json(result)
    if sheet_file:
        with sheet_file.replacing() as scratch:
            write_sheet(scratch, result["items"], submission.items)
    return result


def _judge(submission: Submission, asking: EndpointOptions, chosen: JudgeOptions) -> Judge:
    info, items, withheld = submission.release.info, submission.items, []
    for (source,), own in items.partition_by("source", as_dict=True).items():
        # Even a judge that sees no frames reads cues and transcripts, which are drawn from the media.
        has_media = (own["has_video"] | own["has_audio"]).any()
        withheld += unshared(info.benchmark, {source: info.sources[source]}, "media" if has_media else "annotations")
    rater, listener = connect(asking, withheld), None
    if chosen.audio_model:
        own_options = {
            "model": chosen.audio_model,
            "endpoint": chosen.audio_endpoint or asking.endpoint,
            "key_variable": chosen.audio_key_variable or asking.key_variable,
        }
        listener = connect(asking.model_copy(update=own_options), withheld)
    return Judge(rater, listener, chosen, tuple(name for name in DESCRIPTIONS if name in items and items[name].count()))
