"""`mme-emotion generate`."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from curation.cli import options
from curation.cli.model_options import endpoint_options, fresh_option, require_replies
from curation.cli.run import avatar_options, model_options


@click.command()
@click.argument("source")
@model_options
@click.option("--json-schema", is_flag=True, help="Have the server hold each reply to its form; helps small models.")
@avatar_options
@click.option(
    "--per-script",
    type=click.IntRange(1, 100),
    default=1,
    show_default=True,
    help="Scenarios of a character and script.",
)
@click.option("--limit", type=click.IntRange(min=1), help="Only the first dialogues, or pairs of character and script.")
@click.option("--dry-run", is_flag=True, help="Check the files, say how many requests it takes, and stop.")
@endpoint_options
@fresh_option
@options.force_option
@options.as_json_option
def generate(source: str, as_json: bool, **given: Any) -> None:
    """Have models make spoken dialogues, or scenarios.

    SOURCE is a name under `sources` in params.yaml. Its folder holds the text to start from, and receives the corpus.
    Say where the language model runs with one of --endpoint, --local and --function. Run the command again to resume.
    """
    from curation.core.terminal import printable
    from curation.core.workspace.layout import Workspace
    from curation.generation.author import NO_REPLY
    from curation.generation.generate import generate_source
    from curation.measures.clients.session import usage_text

    result = generate_source(Workspace.around(Path()), source, **given)
    lost, forms = result["left_out"], result["forms"]
    if as_json:
        options.echo_json(result)
    elif not given["dry_run"]:
        click.echo(
            f"Wrote {result['made']:,} of {result['wanted']} to {result['folder']}: {usage_text(result['usage'])}."
        )
        click.echo(
            f"Of {forms['asked']:,} requests, {forms['at_once']:,} got a reply that fit at once, "
            f"and {forms['later']:,} when asked again."
        )
        if forms["echoes"]:
            click.echo(
                f"In {forms['echoes']:,} of them the model copied an instruction as its answer. It is probably too "
                "small: read what it wrote, or use a larger one."
            )
        for reason, count in Counter(entry["reason"] for entry in lost).most_common():
            first = next(entry for entry in lost if entry["reason"] == reason)
            click.echo(printable(f"Left out {count:,} as {reason}, such as {first['clip_id']} ({first['detail']})"))
        click.echo("Next: dvc repro")
    require_replies([entry["detail"] for entry in lost if entry["reason"] == NO_REPLY], "are left out")
