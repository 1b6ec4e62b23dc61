"""The commands that need only a release."""

import json
import tempfile
from pathlib import Path

import click

as_json_option = click.option("--json", "as_json", is_flag=True, help="Print the whole result as JSON.")
task_option = click.option("--task", "tasks", multiple=True, metavar="NAME", help="Only this task. Can be repeated.")


def echo_json(result: object) -> None:
    click.echo(json.dumps(result, indent=1, ensure_ascii=False))


@click.command()
@click.argument("release")
@click.option("--lock", metavar="FILE", help="Also hold it to this lock, such as manifests/BENCHMARK/1.0.0.json.")
@as_json_option
def check(release: str, lock: str | None, as_json: bool) -> None:
    """Verify a release: load it, decode every clip, and score the baselines."""
    from curation.engine.cache import Cache
    from curation.evaluation.checking import check_release
    from curation.evaluation.score_text import format_check
    from curation.release.lock import Lock
    from curation.release.reading import Release

    with tempfile.TemporaryDirectory() as scratch:
        result = check_release(Release.open(release), Cache(Path(scratch)), 2, Lock.open(lock) if lock else None)
    echo_json(result) if as_json else click.echo(format_check(result))


@click.command()
@click.argument("release")
@click.argument("predictions", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--split", default="test", show_default=True)
@task_option
@click.option("--made-on", metavar="RELEASE", help="The version or lock that the predictions answer, if it is another.")
@click.option("--details", is_flag=True, help="Add confusion matrices, and results by source, language and difficulty.")
@click.option("--bertscore/--no-bertscore", default=True, help="BERTScore loads a large model, downloading it once.")
@as_json_option
def score(
    release: str,
    predictions: tuple[Path, ...],
    split: str,
    tasks: tuple[str, ...],
    made_on: str | None,
    details: bool,
    bertscore: bool,
    as_json: bool,
) -> None:
    """Score a model's raw answers against RELEASE: a folder, or ORG/NAME@VERSION on the Hub.

    PREDICTIONS are JSON Lines of {"id": ..., "response": "the model's raw text"}, or response files in the
    benchmark authors' own formats. A missing or unreadable answer is wrong.
    """
    from curation.evaluation import scoring
    from curation.evaluation.score_text import format_scores

    result = scoring.score(release, predictions, split=split, tasks=tasks, made_on=made_on, bertscore=bertscore)
    echo_json(result) if as_json else click.echo(format_scores(result, details))


@click.command()
@click.argument("release")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path, file_okay=False))
@click.option(
    "--format",
    "form",
    type=click.Choice(["chat", "preferences"]),
    default="chat",
    show_default=True,
    help="Conversations, or pairs of a chosen and a rejected response.",
)
@click.option("--split", default="train", show_default=True)
@task_option
def export(release: str, folder: Path, form: str, split: str, tasks: tuple[str, ...]) -> None:
    """Write a split as JSON Lines for fine-tuning, with its media."""
    from curation.release.export import export_split
    from curation.release.reading import Release

    path, count = export_split(Release.open(release), folder, split, tasks, pairs=form == "preferences")
    click.echo(f"Wrote {count:,} examples to {path}")


COMMANDS = [check, score, export]
