"""Options that several commands share."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

FILE = click.Path(path_type=Path, dir_okay=False)
RELEASE_HELP = "RELEASE is the folder that `dvc repro` built, or ORG/NAME@VERSION on the Hugging Face Hub."


def together(*decorators: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


as_json_option = click.option("--json", "as_json", is_flag=True, help="Print the whole result as JSON.")
force_option = click.option(
    "--force", is_flag=True, help="Replace the output even if this command did not write it, or it was changed since."
)
task_option = click.option("--task", "tasks", multiple=True, metavar="NAME", help="Only this task. Can be repeated.")
split_option = click.option("--split", default="test", show_default=True, help="train, validation or test.")
predictions_options = together(
    click.argument("predictions", nargs=-1, required=True, type=click.Path(path_type=Path)),
    split_option,
    task_option,
    click.option(
        "--made-on", metavar="OLD", help="The release or lock that the predictions answer, if it is not RELEASE."
    ),
    click.option("--only-answered", is_flag=True, help="Leave out the items with no prediction, as after a trial."),
    click.option("--out", type=FILE, help="Also write the whole result here, as JSON for `leaderboard`."),
)
showing_options = together(
    click.option(
        "--modalities",
        default="video,transcript",
        show_default=True,
        help="What the model is shown: any of video, audio and transcript, joined by commas, or none.",
    ),
    click.option(
        "--prompting",
        type=click.Choice(["direct", "steps"]),
        default="direct",
        show_default=True,
        help="The item's prompt alone, or with a request to reason step by step.",
    ),
    click.option(
        "--instruction", type=FILE, help="A text file whose words follow each prompt, in place of --prompting."
    ),
)
link_options = together(
    click.option("--again", is_flag=True, help="Also ask for the links that were found removed or private."),
    click.option(
        "--cookies",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="A cookies.txt, for videos that need your login.",
    ),
    click.option(
        "--pause", type=click.FloatRange(min=0), default=5, show_default=True, help="Seconds between two links."
    ),
)


def echo_json(result: object) -> None:
    click.echo(json.dumps(result, indent=1, ensure_ascii=False))
