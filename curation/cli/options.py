"""Options that several commands share."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click
from pydantic.fields import FieldInfo

from curation.core.options import Options
from curation.core.terminal import printable

FILE = click.Path(path_type=Path, dir_okay=False)
RELEASE_HELP = "RELEASE is the folder that `dvc repro` built, or ORG/NAME@VERSION on the Hugging Face Hub."


def together(*decorators: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def flags(*groups: type[Options]) -> Callable[[Any], Any]:
    """A flag for each field of these groups. The command gets them as keywords, to hand on."""
    return together(*(_flag(name, field) for group in groups for name, field in group.model_fields.items()))


def _flag(name: str, field: FieldInfo) -> Callable[[Any], Any]:
    extra: Any = field.json_schema_extra
    flag, meaning = extra["flag"] or f"--{name.replace('_', '-')}", field.description
    if field.annotation is bool:
        spelling = f"{flag}/--no-{flag[2:]}" if field.default else flag
        return click.option(spelling, name, is_flag=True, default=field.default, show_default=True, help=meaning)
    container = get_origin(field.annotation)
    if container in (tuple, Mapping):
        form: dict[str, Any] = {"multiple": True, "help": f"{meaning} Can be repeated."}
    else:
        form = {"default": field.default, "show_default": True, "help": meaning}
    callback = _key_values if container is Mapping else None
    return click.option(flag, name, type=_flag_type(field), metavar=extra["metavar"], callback=callback, **form)


def _flag_type(field: FieldInfo) -> Any:
    if get_origin(field.annotation) is Literal:
        return click.Choice(get_args(field.annotation))
    kind = (get_args(field.annotation) or [field.annotation])[0]  # of `int | None` or `tuple[Path, ...]`
    limits = {key: getattr(rule, key) for rule in field.metadata for key in ("ge", "gt", "le") if hasattr(rule, key)}
    if limits:
        numbers = click.IntRange if kind is int else click.FloatRange
        return numbers(limits.get("ge", limits.get("gt")), limits.get("le"), min_open="gt" in limits)
    return click.Path(path_type=Path) if kind is Path else int if kind is int else str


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


as_json_option = click.option("--json", "as_json", is_flag=True, help="Print the whole result as JSON.")
force_option = click.option(
    "--force", is_flag=True, help="Replace the output even if this command did not write it, or it was changed since."
)
task_option = click.option("--task", "tasks", multiple=True, metavar="NAME", help="Only this task. Can be repeated.")
predictions_argument = click.argument("predictions", nargs=-1, required=True, type=click.Path(path_type=Path))
result_option = click.option("--out", type=FILE, help="Also write the whole result here, as JSON for `leaderboard`.")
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


def require_replies(errors: list[str], consequence: str) -> None:
    if errors:
        raise click.ClickException(
            f"{len(errors):,} items got no reply, and {consequence}. The first: {printable(errors[0]).rstrip('.')}. "
            "The same command, without --fresh, asks for just these again."
        )
