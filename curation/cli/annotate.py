"""The round trip to raters."""

from pathlib import Path
from typing import Any

import click

from curation.cli.options import FILE

_LONGEST_INSTRUCTIONS = 1024**2  # bytes; every page holds a copy
_source_option = click.option(
    "--source", "sources", metavar="NAME", multiple=True, help="Only this source. Can be repeated."
)


@click.group()
def annotate() -> None:
    """Hand clips out to raters, and take their answers back."""


@annotate.command("export")
@click.option("--raters", "--rater", metavar="NAME,NAME", multiple=True, help="Each gets a workbook or a page.")
@click.option(
    "--format",
    "format",
    type=click.Choice(["workbooks", "web"]),
    default="workbooks",
    show_default=True,
    help="Workbooks and a Label Studio project, or for each rater a folder that opens in a browser.",
)
@click.option("--clips", "most", type=click.IntRange(min=1), help="Only this many clips: those that most need votes.")
@click.option("--per-clip", type=click.IntRange(min=1), help="Share the work: each clip goes to this many raters.")
@click.option("--all", "settled_too", is_flag=True, help="Also the clips whose labels are settled, as for a new rater.")
@_source_option
@click.option("--question", "questions", metavar="NAME", multiple=True, help="Only this question. Can be repeated.")
@click.option("--media-url", metavar="URL", help="Where you will serve the folder of clips, if raters get no copy.")
@click.option("--instructions", type=FILE, help="For web: a text file that raters read first.")
@click.option(
    "--repeats", type=click.IntRange(min=0), default=0, help="For web: each rater meets this many clips twice."
)
@click.option("--known", type=click.IntRange(min=1), help="For web: add this many clips whose labels are settled.")
@click.option("--known-from", type=FILE, help="For web: take those from this table, with `clip` and each question.")
@click.option("--out", type=click.Path(path_type=Path), help="A new folder to write.  [default: rating/round-N]")
def export(
    raters: tuple[str, ...],
    format: str,
    media_url: str | None,
    instructions: Path | None,
    out: Path | None,
    **options: Any,
) -> None:
    """Write a rating page, a workbook or a Label Studio project.

    They hold the last build's clips that have no votes, too few, or split ones. Answers to repeats and to known clips
    are no votes: they give each rater's consistency in the audit.
    """
    from curation.core.io.rating_page.page import rater_names
    from curation.core.io.text_files import read_text
    from curation.core.workspace.layout import Workspace
    from curation.review.annotation.export import export_round
    from curation.review.annotation.handout import Round

    text = read_text(instructions, _LONGEST_INSTRUCTIONS).strip() if instructions else ""
    served = media_url and media_url.rstrip("/")
    request = Round(rater_names(raters), web=format == "web", media_url=served, instructions=text, **options)
    click.echo("\n".join(export_round(Workspace.around(Path()), request, out)))


@annotate.command("import")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--rater", metavar="NAME", help="Whose answers all of these are.")
@click.option(
    "--rater-from",
    type=click.Choice(["column", "file", "sheet", "folder"]),
    help="What names the rater.  [default: a column, else the sheets of a shared workbook, else the file]",
)
@click.option("--rename", metavar="OLD=NEW", multiple=True, help="Store a rater under another name. Can be repeated.")
@click.option(
    "--column",
    "columns",
    metavar="OLD=NEW",
    multiple=True,
    help="Read a column or tier as clip, file, start, end, rater or a question. Can be repeated.",
)
@click.option("--where", metavar="COLUMN=VALUE", multiple=True, help="Only these rows. Can be repeated.")
@click.option(
    "--missing", metavar="TEXT", multiple=True, help="Such a cell is no answer, as None or -99. Can be repeated."
)
@click.option("--revert", is_flag=True, help="Let these answers hold, even where later ones are stored.")
@_source_option
def import_(
    files: tuple[Path, ...],
    rater: str | None,
    rater_from: str | None,
    rename: tuple[str, ...],
    columns: tuple[str, ...],
    sources: tuple[str, ...],
    **options: Any,
) -> None:
    """Add raters' answers to votes/.

    FILES are what rating pages saved, filled-in workbooks, raters' own sheets, the exports of Label Studio, MTurk and
    survey tools, ELAN's and Praat's files, or folders of them.
    """
    from curation.core.terminal import table
    from curation.core.workspace.layout import Workspace
    from curation.review.annotation.corrections import OUTCOMES
    from curation.review.annotation.intake import import_answers

    renamed, read_as = _pairs(rename, "--rename", "user-2=ann"), _pairs(columns, "--column", "response=emotion")
    workspace, rater = Workspace.around(Path()), rater and rater.strip()
    tally = import_answers(workspace, files, sources, rater, rater_from, renamed, columns=read_as, **options)
    outcomes = [*OUTCOMES, "abstentions"]
    if any(counts["checks"] for counts in tally.values()):
        outcomes.append("checks")
    rows = [[path.name, name, *(counts[outcome] for outcome in outcomes)] for (path, name), counts in tally.items()]
    click.echo(table(rows, ["file", "rater", *outcomes], text_columns=2))
    changed = any(counts["new"] or counts["corrected"] or counts["checks"] for counts in tally.values())
    click.echo("Stored in votes/; commit that folder. Next: dvc repro" if changed else "Nothing was added.")
    if not changed and any(counts["copies"] for counts in tally.values()):
        click.echo("votes/ has noted that these files repeat the answers; commit that folder.")


@annotate.command("raters")
def raters() -> None:
    """List the raters' names behind their codes.

    The audit knows raters only by codes, because `dvc push` carries its findings. A new rater can change the codes.
    """
    from curation.agreement.raters import rater_codes
    from curation.core import tables
    from curation.core.terminal import table
    from curation.core.workspace.layout import Workspace

    workspace = Workspace.around(Path())
    votes = tables.VOTES.scan(workspace.build)
    rows = [[source, code, name] for source in workspace.sources for name, code in rater_codes(votes, source).items()]
    click.echo(table(rows, ["source", "code", "rater"], text_columns=3) if rows else "No source has named raters.")


def _pairs(given: tuple[str, ...], option: str, example: str) -> dict[str, str]:
    pairs = {old.strip(): new.strip() for old, _, new in (pair.partition("=") for pair in given)}
    if not all(pairs.values()):
        raise click.BadParameter(f"write OLD=NEW, such as {example}", param_hint=option)
    return pairs
