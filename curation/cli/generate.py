"""`mme-emotion generate`."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from curation.cli import options
from curation.generation.options import GenerateOptions
from curation.measures.clients.options import ModelOptions


@click.command()
@click.argument("source")
@options.flags(ModelOptions, GenerateOptions)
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
    options.require_replies([entry["detail"] for entry in lost if entry["reason"] == NO_REPLY], "are left out")
