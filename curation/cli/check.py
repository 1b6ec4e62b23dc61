"""`mme-emotion check`."""

import click

from curation.cli import options
from curation.cli.options import as_json_option, echo_json


@click.command(epilog=options.RELEASE_HELP)
@click.argument("release")
@click.option(
    "--lock", metavar="FILE", help="Also verify it against this lock, such as manifests/BENCHMARK/1.0.0.json."
)
@as_json_option
def check(release: str, lock: str | None, as_json: bool) -> None:
    """Verify a release, and score its baselines.

    It is loaded as its users would load it, and every clip is decoded.
    """
    from curation.evaluation.score_text import format_check
    from curation.evaluation.verify.check import verify_release

    result = verify_release(release, lock=lock)
    echo_json(result) if as_json else click.echo(format_check(result))
