"""`mme-emotion baseline`."""

from pathlib import Path
from typing import Any

import click

from curation.cli import options
from curation.evaluation.options import TaskOptions


@click.command(epilog=options.RELEASE_HELP)
@click.argument("release")
@click.option("--out", type=options.FILE, default="baseline.jsonl", show_default=True, help="The predictions.")
@click.option(
    "--encoder",
    "encoders",
    multiple=True,
    metavar="NAME",
    help="A model of sound, pictures or words, on the Hub or in a folder. Can be repeated.  "
    "[default: openai/whisper-small]",
)
@click.option(
    "--cue",
    "cues",
    multiple=True,
    metavar="NAME",
    help="Use a cue's numbers: audio, visual or another. Can be repeated.",
)
@click.option(
    "--layers",
    type=click.Choice(["mean", "last"]),
    default="mean",
    show_default=True,
    help="The mean of an encoder's layers, or its last.",
)
@options.flags(TaskOptions)
@click.option("--matrix", is_flag=True, help="Also train on each corpus or language alone, and test on each.")
@click.option(
    "--cache",
    type=click.Path(path_type=Path, file_okay=False),
    default=".cache",
    show_default=True,
    help="The folder that keeps each clip's vector, so that none is encoded twice.",
)
@click.option("--workers", type=click.IntRange(min=1), default=1, show_default=True, help="Processes that encode.")
@options.force_option
@options.as_json_option
def baseline(release: str, as_json: bool, **given: Any) -> None:
    """Write the predictions of a linear probe on a frozen encoder.

    It learns from the train split where there is one, and else across folds of unseen speakers or dialogues.
    """
    from curation.evaluation.probe.baseline import fit_baseline
    from curation.evaluation.score_text import format_matrix

    result = fit_baseline(release, **given)
    if as_json:
        options.echo_json(result)
        return
    click.echo(f"Wrote {len(result['predictions']):,} predictions of the {result['model']} to {result['out']}.")
    for task, fit in result["tasks"].items():
        total, wordless = fit["predicted"] + fit["unpredicted"], fit.get("without_words", 0)
        line = f"{task}: {fit['predicted']:,} items, learnt from {fit['trained_on']}."
        if fit["unpredicted"]:
            line += f" {fit['unpredicted']:,} more have no features, and will count as wrong."
        if wordless:
            line += f" {wordless:,} of {total:,} items have no words, so the score understates what words give away."
        click.echo(line)
        if "matrix" in fit:
            click.echo(f"\n{format_matrix(task, fit['matrix'])}\n")
    for task, why in result["skipped"].items():
        click.echo(f"{task} is left out: {why}.")
