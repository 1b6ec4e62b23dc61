"""`mme-emotion run`."""

from typing import Any

import click

from curation.cli import options
from curation.evaluation.options import ItemOptions, ShowingOptions, SpokenOptions
from curation.measures.clients.options import ModelOptions


@click.command(epilog=options.RELEASE_HELP)
@click.argument("release")
@click.option(
    "--out", type=options.FILE, default="predictions.jsonl", show_default=True, help="Where to write the predictions."
)
@options.flags(ModelOptions, ItemOptions, ShowingOptions, SpokenOptions)
@options.force_option
@options.as_json_option
def run(release: str, as_json: bool, **given: Any) -> None:
    """Ask a model a release's items, and write its predictions.

    Say where the model runs with one of --endpoint, --local and --function. Run the command again to resume.
    """
    from curation.evaluation.run.run import run_model
    from curation.measures.clients.session import usage_text

    result = run_model(release, **given)
    if as_json:
        options.echo_json(result)
    else:
        written = f"Wrote {len(result['predictions']):,} predictions to {result['out']}"
        click.echo(f"{written}: {usage_text(result['usage'])}.")
        for remark in result["remarks"]:
            click.echo(remark)
    options.require_replies(list(result["errors"].values()), "would be scored as wrong")
