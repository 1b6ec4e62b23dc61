"""`mme-emotion judge`."""

from pathlib import Path
from typing import Any

import click

from curation.cli import options
from curation.cli.model_options import endpoint_client, request_options, require_replies
from curation.cli.options import FILE


@click.command(epilog=options.RELEASE_HELP)
@click.argument("release")
@options.predictions_options
@click.option("--model", required=True, metavar="NAME", help="The judge's name at the endpoint.")
@click.option("--endpoint", required=True, metavar="URL", help="An OpenAI-compatible server.")
@click.option(
    "--rubric",
    metavar="NAME|FILE",
    help="A built-in rubric, such as mme-emotion, or a YAML file.  [default: each task's own]",
)
@click.option(
    "--alpha",
    type=click.FloatRange(0, 1),
    default=0.5,
    show_default=True,
    help="The weight of the answer (Rec-S) against the reasoning (Rea-S) in CoT-S.",
)
@click.option(
    "--frames",
    type=click.IntRange(0, 64),
    default=10,
    show_default=True,
    help="The most frames that the judge sees, at one a second. 0 suits a judge that reads only text.",
)
@click.option(
    "--audio-model", metavar="NAME", help="A model that describes the sound, in place of the release's audio cues."
)
@click.option("--audio-endpoint", metavar="URL", help="Where that model is, if not at --endpoint.")
@click.option("--audio-key-variable", metavar="NAME", help="The variable with its key, if not --key-variable.")
@click.option("--authors-clues", is_flag=True, help="Use MME-Emotion's own audio clues, most of which name the label.")
@click.option("--json-schema", is_flag=True, help="Have the server hold each verdict to its form; helps small judges.")
@click.option(
    "--speech-model",
    default="openai/whisper-small",
    show_default=True,
    help="The Whisper model that checks spoken replies (a prediction's `audio` file).",
)
@click.option("--ratings", type=FILE, help="A table of people's ratings, to compare the judge with.")
@click.option("--rating-sheet", type=FILE, help="Write a CSV on which people can rate what the judge rated.")
@request_options
@options.as_json_option
def judge(release: str, predictions: tuple[Path, ...], **given: Any) -> None:
    """Have a model rate the reasoning or empathy of predictions.

    PREDICTIONS are read as by `score`. An item with no response, or with no verdict that can be read, scores 0 and is
    counted.
    """
    if given["audio_model"] and given["authors_clues"]:
        raise click.UsageError("Choose one of --audio-model and --authors-clues.")
    if given["audio_endpoint"] and not given["audio_model"]:
        raise click.UsageError("Name the model at --audio-endpoint with --audio-model.")
    if (sheet := given["rating_sheet"]) and sheet.exists():
        raise click.UsageError(f"{sheet} exists, and may hold ratings. Choose another --rating-sheet.")
    options.require_result_file(given["out"], predictions)
    from curation.core.files import write_json
    from curation.engine.cache import Cache
    from curation.evaluation.clients.session import Session
    from curation.evaluation.judge.agents import Judge
    from curation.evaluation.judge.judgement import judge_responses
    from curation.evaluation.judge.people import write_sheet
    from curation.evaluation.judge.text import format_judgement
    from curation.evaluation.scores import match_responses

    cache, listener = Cache(given["cache"]), None
    if given["audio_model"]:
        url, key = given["audio_endpoint"] or given["endpoint"], given["audio_key_variable"] or given["key_variable"]
        listener = Session(endpoint_client(url, given["audio_model"], key, given), cache)
    rater = Session(endpoint_client(given["endpoint"], given["model"], given["key_variable"], given), cache)
    settings = {key: given[key] for key in ("alpha", "frames", "frame_size", "authors_clues", "json_schema")}
    submission = match_responses(
        release, predictions, *(given[key] for key in ("split", "tasks", "made_on", "only_answered", "limit"))
    )
    result = judge_responses(
        submission,
        Judge(rater, listener, **settings),
        cache,
        concurrency=given["concurrency"] or 4,
        **{key: given[key] for key in ("rubric", "ratings", "speech_model")},
    )
    if given["out"]:
        write_json(given["out"], result)
    if sheet:
        write_sheet(sheet, result["items"], submission.items)
    options.echo_json(result) if given["as_json"] else click.echo(format_judgement(result))
    require_replies([item["detail"] for item in result["items"] if item["status"] == "no_reply"], "score 0")
