"""`mme-emotion run`."""

from typing import Any

import click

from curation.cli import options
from curation.cli.model_options import endpoint_client, generation, request_options, require_replies
from curation.cli.options import FILE
from curation.core.errors import InputError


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
@request_options
def run(release: str, **given: Any) -> None:
    """Ask a model a release's items, and write its predictions.

    Say where the model runs with one of --endpoint, --local and --function. Run the command again to resume.
    """
    if sum(bool(given[way]) for way in ("endpoint", "local", "function")) != 1:
        raise click.UsageError("Say where the model runs, with one of --endpoint, --local and --function.")
    if not given["model"] and not given["function"]:
        raise click.UsageError("Name the model with --model.")
    from curation.engine.cache import Cache
    from curation.evaluation.clients.session import Session, usage_text
    from curation.evaluation.run.run import Frames, remarks, run_model
    from curation.release.reader import Release, first_of_each_task

    opened, cache = Release.open(release), Cache(given["cache"])
    items = first_of_each_task(opened.select(given["split"], given["tasks"]), given["limit"])
    showing = options.showing_from(given["modalities"], given["prompting"], given["instruction"])
    frames = Frames(None if given["video_file"] else given["frames"], given["frame_size"])
    session = Session(_model_to_run(given, showing.modalities, cache), cache)
    concurrency = 1 if given["local"] else given["concurrency"] or (4 if given["endpoint"] else 1)
    predictions = run_model(opened, items, session, showing, frames, given["out"], concurrency)
    click.echo(f"Wrote {len(predictions):,} predictions to {given['out']}: {usage_text(session.usage)}.")
    for remark in remarks(predictions, showing, len(items)):
        click.echo(remark)
    require_replies([line["error"] for line in predictions if "error" in line], "would be scored as wrong")


def _model_to_run(given: dict[str, Any], modalities: tuple[str, ...], cache: Any) -> Any:
    if given["endpoint"]:
        return endpoint_client(given["endpoint"], given["model"], given["key_variable"], given)
    if given["local"]:
        if "audio" in modalities or given["video_file"]:
            raise InputError("--local shows a model frames and text. For sound or files, use --endpoint or --function.")
        from curation.evaluation.clients.local import LocalModel

        return LocalModel(given["model"], generation(given), cache)
    from curation.evaluation.clients.function import FunctionModel

    model = FunctionModel(given["function"], given["model"], generation(given))
    # Predictions record what the model was shown, so nothing may be dropped on the way.
    for modality, parameter in (("video", "video" if given["video_file"] else "frames"), ("audio", "audio")):
        if modality in modalities and parameter not in model.takes:
            raise InputError(f"{given['function']} has no parameter '{parameter}'. Add it, or change --modalities.")
    return model
