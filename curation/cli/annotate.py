"""The round trip to raters."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from curation.core.errors import some

_RATERS_SHOWN = 50
_source_option = click.option(
    "--source", "sources", metavar="NAME", multiple=True, help="Only this source. Can be repeated."
)


@click.group()
def annotate() -> None:
    """Hand clips out to raters, and take their answers back."""


@annotate.command("export")
@click.option("--raters", "--rater", metavar="NAME,NAME", multiple=True, help="The raters. Each gets a workbook.")
@click.option("--clips", "most", type=click.IntRange(min=1), help="Only this many clips: those that most need votes.")
@click.option("--per-clip", type=click.IntRange(min=1), help="Share the work: each clip goes to this many raters.")
@click.option("--all", "settled_too", is_flag=True, help="Also the clips whose labels are settled, as for a new rater.")
@_source_option
@click.option("--question", "questions", metavar="NAME", multiple=True, help="Only this question. Can be repeated.")
@click.option("--media-url", metavar="URL", help="Where you will serve the folder of clips, if raters get no copy.")
@click.option("--out", type=click.Path(path_type=Path), help="A new folder to write.  [default: rating/round-N]")
def export(
    raters: tuple[str, ...],
    most: int | None,
    per_clip: int | None,
    settled_too: bool,
    sources: tuple[str, ...],
    questions: tuple[str, ...],
    media_url: str | None,
    out: Path | None,
) -> None:
    """Write workbooks and a Label Studio project for raters.

    They hold the last build's clips that have no votes, too few, or split ones.
    """
    from curation.annotation.handout import Round, choose_clips, hand_out, next_round
    from curation.annotation.need import NEEDS
    from curation.corpora.links import require_web_address
    from curation.media.clips import ClipStore
    from curation.tasks.shortlist import passed_over
    from curation.workspace.layout import Workspace

    names = [name for listed in raters for part in listed.split(",") if (name := part.strip())]
    if per_clip and per_clip > len(names):
        raise click.UsageError(f"--per-clip {per_clip} needs at least as many names in --raters.")
    if media_url:
        require_web_address(media_url, "--media-url")
    workspace = Workspace.around(Path())
    clips = choose_clips(workspace, Round(names, sources, questions, most, per_clip, settled_too))
    if spared := len(passed_over(workspace)):
        click.echo(
            f"{spared:,} clips were not shortlisted, so they are not offered even if they need votes. To offer them, "
            "set shortlist.reserve to null in params.yaml and run `dvc repro`."
        )
    if not clips:
        click.echo(
            f"No clip of the last build needs votes{' from these raters' if names else ''}, so nothing was written."
        )
        return
    folder = out or next_round(workspace)
    hand_out(workspace, clips, ClipStore.of(workspace), folder, media_url)
    needs, loads = Counter(clip["need"] for clip in clips), Counter(r for clip in clips for r in clip["goes_to"])
    click.echo(
        f"Wrote {len(clips):,} clips to {folder}: " + ", ".join(f"{NEEDS[n]} {needs[n]:,}" for n in sorted(needs))
    )
    for name in names if len(names) <= _RATERS_SHOWN else []:
        click.echo(f"  {name}.xlsx: {loads[name]:,} clips" if loads[name] else f"  {name} has nothing left to rate")
    if len(names) > _RATERS_SHOWN:
        idle = [name for name in names if not loads[name]]
        click.echo(f"  {len(loads):,} workbooks of {min(loads.values()):,} to {max(loads.values()):,} clips")
        if idle:
            click.echo(f"  Nothing is left to rate for {some(idle)}")
    for project in sorted(folder.glob("label-studio*/")):
        click.echo(f"  {project.name}/: config.xml and tasks.json")
    sending = "Send each rater their workbook" + ("" if media_url else " with the folder clips/")
    click.echo(f"{sending if names else 'For workbooks, add --raters'}. Then: mme-emotion annotate import FILE...")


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
@click.option("--revert", is_flag=True, help="Let an answer that was corrected since hold again.")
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

    FILES are filled-in workbooks, raters' own sheets, the exports of Label Studio, MTurk and survey tools, ELAN's and
    Praat's files, or folders of them.
    """
    from curation.annotation.intake import OUTCOMES, import_answers
    from curation.core.terminal import table
    from curation.workspace.layout import Workspace

    renamed, read_as = _pairs(rename, "--rename", "user-2=ann"), _pairs(columns, "--column", "response=emotion")
    workspace, rater = Workspace.around(Path()), rater and rater.strip()
    tally = import_answers(workspace, files, sources, rater, rater_from, renamed, columns=read_as, **options)
    outcomes = [*OUTCOMES, "abstentions"]
    rows = [[path.name, name, *(counts[outcome] for outcome in outcomes)] for (path, name), counts in tally.items()]
    click.echo(table(rows, ["file", "rater", *outcomes], text_columns=2))
    changed = any(counts["new"] or counts["corrected"] for counts in tally.values())
    click.echo("Stored in votes/; commit that folder. Next: dvc repro" if changed else "Nothing was added.")


def _pairs(given: tuple[str, ...], option: str, example: str) -> dict[str, str]:
    pairs = {old.strip(): new.strip() for old, _, new in (pair.partition("=") for pair in given)}
    if not all(pairs.values()):
        raise click.BadParameter(f"write OLD=NEW, such as {example}", param_hint=option)
    return pairs
