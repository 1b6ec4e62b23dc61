"""What the commands that ask a model share."""

import json
from pathlib import Path
from typing import Any

import click

from curation.cli import options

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


endpoint_options = options.together(
    click.option("--max-tokens", type=_POSITIVE, default=1024, show_default=True, help="The most tokens in one reply."),
    click.option(
        "--option",
        "options",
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
request_options = options.together(
    click.option("--limit", type=_POSITIVE, help="Only this many items of each task, for a trial."),
    click.option(
        "--frame-size",
        type=click.IntRange(32, 4096),
        default=512,
        show_default=True,
        help="A frame's longest side, in pixels.",
    ),
    endpoint_options,
)
fresh_option = click.option(
    "--fresh",
    is_flag=True,
    help="Forget the model's stored replies first, as for a new checkpoint.",
)


def require_replies(errors: list[str], consequence: str) -> None:
    from curation.core.terminal import printable

    if errors:
        raise click.ClickException(
            f"{len(errors):,} items got no reply, and {consequence}. The first: {printable(errors[0]).rstrip('.')}. "
            "The same command, without --fresh, asks for just these again."
        )
