"""The commands that ask a model."""

import json
from pathlib import Path
from typing import Any

import click

from curation.cli import options
from curation.cli.options import FILE
from curation.errors import InputError

_POSITIVE = click.IntRange(min=1)


def _key_values(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    values = {}
    for key, equals, text in (pair.partition("=") for pair in pairs):
        if not key or not equals:
            raise click.BadParameter(f"write KEY=VALUE, not '{key}{equals}{text}'.")
        try:
            values[key] = json.loads(text)
        except json.JSONDecodeError:
            values[key] = text
    return values


_request_options = options.together(
    click.option("--limit", type=_POSITIVE, help="Only this many items of each task, for a trial."),
    click.option(
        "--frame-size",
        type=click.IntRange(32, 4096),
        default=512,
        show_default=True,
        help="A frame's longest side, in pixels.",
    ),
    click.option("--max-tokens", type=_POSITIVE, default=1024, show_default=True, help="The most tokens in one reply."),
    click.option(
        "--option",
        "extra",
        multiple=True,
        metavar="KEY=VALUE",
        callback=_key_values,
        help="Another field of each request, such as temperature=0.7 (by default 0). The value null leaves a field "
        "out. Can be repeated.",
    ),
    click.option(
        "--key-variable",
        metavar="NAME",
        default="OPENAI_API_KEY",
        show_default=True,
        help="The environment variable that holds the endpoint's key.",
    ),
    click.option("--concurrency", type=click.IntRange(1, 256), help="Items at a time.  [default: 4 for an endpoint]"),
    click.option(
        "--timeout",
        type=click.FloatRange(0, min_open=True),
        default=300,
        show_default=True,
        help="Seconds to wait for an endpoint's reply.",
    ),
    click.option(
        "--retries", type=click.IntRange(min=0), default=5, show_default=True, help="Further tries of a failed request."
    ),
    click.option(
        "--cache",
        type=click.Path(path_type=Path, file_okay=False),
        default=".cache",
        show_default=True,
        help="The folder that keeps each reply, so that none is asked for twice.",
    ),
)


def _generation(given: dict[str, Any]) -> dict[str, Any]:
    fields = {"temperature": 0, "max_tokens": given["max_tokens"], **given["extra"]}
    return {key: value for key, value in fields.items() if value is not None}


def _endpoint(url: str, name: str, key_variable: str, given: dict[str, Any]) -> Any:
    from curation.evaluation.asking.endpoint import Endpoint

    return Endpoint(url, name, _generation(given), key_variable, given["timeout"], given["retries"])


def _require_replies(errors: list[str], consequence: str) -> None:
    from curation.text_tables import printable

    if errors:
        raise click.ClickException(
            f"{len(errors):,} items got no reply, and {consequence}. The first: {printable(errors[0]).rstrip('.')}. "
            "The same command asks for just these again."
        )


@click.command(epilog=options.RELEASE_HELP)
@click.argument("release")
@click.option("--model", metavar="NAME", help="The model's name at the endpoint, or on the Hub, or its folder.")
@click.option("--endpoint", metavar="URL", help="An OpenAI-compatible server, such as http://localhost:8000/v1.")
@click.option("--local", is_flag=True, help="Load the model here, with Transformers.")
@click.option("--function", metavar="FILE.py:NAME", help="Call this function in place of a model.")
@click.option(
    "--out", type=FILE, default="predictions.jsonl", show_default=True, help="Where to write the predictions."
)
@options.split_option
@options.task_option
@options.showing_options
@click.option(
    "--frames",
    type=click.IntRange(1, 64),
    default=8,
    show_default=True,
    help="How many frames to show, spread over the clip.",
)
@click.option("--video-file", is_flag=True, help="Send the video as a file, without its sound, in place of frames.")
@_request_options
def run(release: str, **given: Any) -> None:
    """Ask a model a release's items, and write its predictions.

    Say where the model runs with one of --endpoint, --local and --function. Run the command again to resume.
    """
    if sum(bool(given[way]) for way in ("endpoint", "local", "function")) != 1:
        raise click.UsageError("Say where the model runs, with one of --endpoint, --local and --function.")
    if not given["model"] and not given["function"]:
        raise click.UsageError("Name the model with --model.")
    from curation.engine.cache import Cache
    from curation.evaluation.asking.asker import Asker, usage_text
    from curation.evaluation.running.run import Frames, remarks, run_model
    from curation.release.reading import Release, first_of_each_task

    opened, cache = Release.open(release), Cache(given["cache"])
    items = first_of_each_task(opened.select(given["split"], given["tasks"]), given["limit"])
    showing = options.showing_from(given["modalities"], given["prompting"], given["instruction"])
    frames = Frames(None if given["video_file"] else given["frames"], given["frame_size"])
    asker = Asker(_model_to_run(given, showing.modalities, cache), cache)
    concurrency = 1 if given["local"] else given["concurrency"] or (4 if given["endpoint"] else 1)
    predictions = run_model(opened, items, asker, showing, frames, given["out"], concurrency)
    click.echo(f"Wrote {len(predictions):,} predictions to {given['out']}: {usage_text(asker.usage)}.")
    for remark in remarks(predictions, showing, len(items)):
        click.echo(remark)
    _require_replies([line["error"] for line in predictions if "error" in line], "would be scored as wrong")


def _model_to_run(given: dict[str, Any], modalities: tuple[str, ...], cache: Any) -> Any:
    if given["endpoint"]:
        return _endpoint(given["endpoint"], given["model"], given["key_variable"], given)
    if given["local"]:
        if "audio" in modalities or given["video_file"]:
            raise InputError("--local shows a model frames and text. For sound or files, use --endpoint or --function.")
        from curation.evaluation.asking.local import LocalModel

        return LocalModel(given["model"], _generation(given), cache)
    from curation.evaluation.asking.function import FunctionModel

    model = FunctionModel(given["function"], given["model"], _generation(given))
    # Predictions record what the model was shown, so nothing may be dropped on the way.
    for modality, parameter in (("video", "video" if given["video_file"] else "frames"), ("audio", "audio")):
        if modality in modalities and parameter not in model.takes:
            raise InputError(f"{given['function']} has no parameter '{parameter}'. Add it, or change --modalities.")
    return model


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
@_request_options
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
    from curation.engine.cache import Cache
    from curation.evaluation.asking.asker import Asker
    from curation.evaluation.judging.judgement import judge_responses
    from curation.evaluation.judging.panel import Panel
    from curation.evaluation.judging.people import write_sheet
    from curation.evaluation.judging.text import format_judgement
    from curation.evaluation.scoring import match_answers
    from curation.files import write_json

    cache, listener = Cache(given["cache"]), None
    if given["audio_model"]:
        url, key = given["audio_endpoint"] or given["endpoint"], given["audio_key_variable"] or given["key_variable"]
        listener = Asker(_endpoint(url, given["audio_model"], key, given), cache)
    rater = Asker(_endpoint(given["endpoint"], given["model"], given["key_variable"], given), cache)
    settings = {key: given[key] for key in ("alpha", "frames", "frame_size", "authors_clues", "json_schema")}
    answers = match_answers(
        release, predictions, *(given[key] for key in ("split", "tasks", "made_on", "only_answered", "limit"))
    )
    result = judge_responses(
        answers,
        Panel(rater, listener, **settings),
        cache,
        concurrency=given["concurrency"] or 4,
        **{key: given[key] for key in ("rubric", "ratings", "speech_model")},
    )
    if given["out"]:
        write_json(given["out"], result)
    if sheet:
        write_sheet(sheet, result["items"], answers.items)
    options.echo_json(result) if given["as_json"] else click.echo(format_judgement(result))
    _require_replies([item["detail"] for item in result["items"] if item["status"] == "no_reply"], "score 0")
