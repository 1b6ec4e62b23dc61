"""The commands that need only a release."""

import tempfile
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from curation.cli import asking, options
from curation.cli.options import as_json_option, echo_json, task_option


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
    from curation.engine.cache import Cache
    from curation.evaluation.checking import check_release
    from curation.evaluation.score_text import format_check
    from curation.release.lock import Lock
    from curation.release.reading import Release

    with tempfile.TemporaryDirectory() as scratch:
        result = check_release(Release.open(release), Cache(Path(scratch)), 2, Lock.open(lock) if lock else None)
    echo_json(result) if as_json else click.echo(format_check(result))


@click.command(epilog=options.RELEASE_HELP)
@click.argument("release")
@options.predictions_options
@click.option("--details", is_flag=True, help="Add confusion matrices, and results by source, language and difficulty.")
@click.option(
    "--bertscore/--no-bertscore",
    default=True,
    help="BERTScore, for tasks of free text, loads a large model and downloads it once.  [default: on]",
)
@as_json_option
def score(
    release: str, predictions: tuple[Path, ...], out: Path | None, details: bool, as_json: bool, **chosen: Any
) -> None:
    """Score a model's raw answers against a release.

    PREDICTIONS are JSON Lines of {"id": ..., "response": "the model's raw text"}, or response files in the
    benchmark authors' own formats. A missing or unreadable answer is wrong.
    """
    options.require_result_file(out, predictions)
    from curation.evaluation import scoring
    from curation.evaluation.score_text import format_scores
    from curation.files import write_json

    result = scoring.score(release, predictions, **chosen)
    if out:
        write_json(out, result)
    echo_json(result) if as_json else click.echo(format_scores(result, details))


@click.command()
@click.argument("results", nargs=-1, required=True)
@click.option(
    "--out",
    type=options.FILE,
    default="leaderboard.html",
    show_default=True,
    help="The page. The Markdown is written beside it, and printed.",
)
@task_option
def leaderboard(results: tuple[str, ...], out: Path, tasks: tuple[str, ...]) -> None:
    """Rank models, and test which differences are real.

    RESULTS are files from `score --out` or `judge --out`. Write NAME=FILE to name a model yourself.
    """
    if out.suffix.lower() not in (".html", ".htm"):
        raise click.UsageError(f"--out names the page, such as {out.stem}.html.")
    from curation.engine.progress import say
    from curation.evaluation.leaderboard.board import make_board
    from curation.evaluation.leaderboard.entries import read_entries
    from curation.evaluation.leaderboard.writing import as_markdown, as_page
    from curation.files import write_text

    board = make_board(read_entries(results), tasks)
    write_text(out, as_page(board))
    write_text(out.with_suffix(".md"), markdown := as_markdown(board))
    click.echo(markdown, nl=False)
    say(f"Wrote {out} and {out.with_suffix('.md')}")


@click.command(epilog=options.RELEASE_HELP)
@click.argument("release")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path, file_okay=False))
@click.option(
    "--format",
    "form",
    type=click.Choice(["chat", "preferences", "lmms-eval"]),
    default="chat",
    show_default=True,
    help="Conversations, pairs of a chosen and a rejected response, or tasks for lmms-eval.",
)
@click.option("--split", help="train, validation or test.  [default: train, or test for lmms-eval]")
@task_option
@options.showing_options
def export(release: str, folder: Path, form: str, split: str | None, tasks: tuple[str, ...], **showing: Any) -> None:
    """Write a split for fine-tuning, or as tasks for lmms-eval.

    DIR receives JSON Lines with the media beside them. --modalities, --prompting and --instruction are for lmms-eval.
    """
    from curation.release.export import export_split
    from curation.release.reading import Release

    if form == "lmms-eval":
        from curation.evaluation.lmms.tasks import export_tasks

        click.echo(export_tasks(release, folder, split or "test", tasks, options.showing_from(**showing)))
        return
    for name in showing:
        if click.get_current_context().get_parameter_source(name) is not ParameterSource.DEFAULT:
            raise click.UsageError(f"--{name} is for --format lmms-eval.")
    path, count = export_split(Release.open(release), folder, split or "train", tasks, pairs=form == "preferences")
    click.echo(f"Wrote {count:,} examples to {path}")


COMMANDS = [check, asking.run, score, asking.judge, leaderboard, export]
