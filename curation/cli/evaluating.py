"""The commands that need only a release."""

import json
import tempfile
from pathlib import Path

import click

_as_json = click.option("--json", "as_json", is_flag=True, help="Print the whole result as JSON.")


@click.command()
@click.argument("release")
@_as_json
def check(release: str, as_json: bool) -> None:
    """Verify a release: load it, decode every clip, and score the baselines."""
    from curation.engine.cache import Cache
    from curation.evaluation.checking import check_release
    from curation.release.reading import Release

    with tempfile.TemporaryDirectory() as scratch:
        result = check_release(Release.open(release), Cache(Path(scratch)), workers=2)
    click.echo(json.dumps(result, indent=1))


@click.command()
@click.argument("release")
@click.argument("predictions", type=click.Path(path_type=Path))
@click.option("--split", default="test", show_default=True)
@_as_json
def score(release: str, predictions: Path, split: str, as_json: bool) -> None:
    """Score a model's raw answers."""
    from curation.evaluation import scoring

    click.echo(json.dumps(scoring.score(release, predictions, split=split), indent=1))


COMMANDS = [check, score]
