"""`mme-emotion audit`, `import` and `repair`, which read anybody's table in the same way."""

from pathlib import Path
from typing import Any

import click

from curation.cli.options import FILE, RELEASE_HELP, as_json_option, echo_json, force_option, together

_TABLE_HELP = (
    "TABLE is a file, a folder of tables, or ORG/NAME on the Hub. A column's name may be a dotted path into nested "
    "JSON, or a number from 1 where there is no header. Columns with plain names are used unasked; '' prevents that."
)
_CURES = ["leaks", "repeats", "broken", "giveaways", "shuffle", "length", "constant", "metadata", "text"]


def _column(name: str, about: str, multiple: bool = False) -> Any:
    return click.option(f"--{name}", metavar="COLUMN", multiple=multiple, help=about)


_column_options = together(
    _column("answer", "A label, several, or a choice's letter or place. Repeat it for a 0/1 column a label.", True),
    _column("prompt", "Each item's question. Repeat it to join columns.", True),
    _column("choices", "Each item's list of choices; or a column for each, as A,B,C,D.", True),
    _column("text", "The words that are spoken."),
    _column("speaker", "Who speaks."),
    _column("split", "Each item's split.  [default: by the files' names]"),
    _column("media", "Each item's sound or video, or its path from the table's folder."),
    _column("id", "Each item's own id."),
    click.option("--labels", metavar="FILE|A,B,C", help="The names of the class ids.  [default: a mapping.txt]"),
    click.option(
        "--kind",
        type=click.Choice(["single", "multi", "regression", "open", "text"]),
        help="The kind of task.  [default: by the answers]",
    ),
    click.option("--count-from", type=click.IntRange(0, 1), help="Whether the first place or class id is 0 or 1."),
)


@click.command(epilog=f"{RELEASE_HELP} With --answer it is any benchmark's TABLE. {_TABLE_HELP}")
@click.argument("release")
@_column_options
@click.option("--out", type=FILE, default="audit.html", show_default=True, help="Where to write the report.")
@click.option("--gates", type=FILE, help="A gates.yaml to judge by.  [default: the toolkit's own gates]")
@click.option("--stress", type=FILE, multiple=True, help="A result of `stress` on this benchmark. Can be repeated.")
@click.option("--wheels", metavar="FOLDER", help="Emotion wheels, by which an open vocabulary is scored.")
@force_option
@as_json_option
def audit(release: str, out: Path, as_json: bool, **options: Any) -> None:
    """Audit a benchmark for leaks, duplicates and shortcuts.

    It may be a release, or anybody's CSV, JSON Lines, Parquet, workbook or Hub dataset:

    \b
      mme-emotion audit questions.jsonl --answer label

    The exit status is 1 if a gate fails.
    """
    from curation.audit.benchmark import audit_benchmark
    from curation.audit.text import format_audit
    from curation.core.progress import say

    result = audit_benchmark(release, out=out, **options)
    echo_json(result) if as_json else click.echo(format_audit(result))
    say(f"The report is in {out}")
    click.get_current_context().exit(result["verdict"] == "fail")


@click.command("import", epilog=_TABLE_HELP)
@click.argument("table")
@_column_options
@click.option("--out", required=True, type=click.Path(path_type=Path, file_okay=False), help="The release's folder.")
@force_option
@as_json_option
def import_(table: str, as_json: bool, **options: Any) -> None:
    """Make a release of anybody's table, to score models on it.

    \b
      mme-emotion import questions.jsonl --answer label --out questions
    """
    from curation.audit.importing import import_table
    from curation.core.terminal import printable

    result = import_table(table, **options)
    said = f"{printable(result['reading'])}\nThe release is in {result['folder']}, with {result['items']:,} items."
    echo_json(result) if as_json else click.echo(said)


@click.command(epilog=_TABLE_HELP)
@click.argument("table")
@_column_options
@click.option(
    "--cure",
    "cures",
    type=click.Choice(_CURES),
    multiple=True,
    help="Apply only this cure. Can be repeated.  [default: those that the audit calls for]",
)
@click.option(
    "--max-lead", type=click.FloatRange(0, 1), default=0.03, show_default=True, help="Over chance, as a share."
)
@click.option("--seed", type=int, default=0, show_default=True, help="Decides the shuffle, and which items stay.")
@click.option(
    "--out", type=click.Path(path_type=Path), help="The repaired file or folder.  [default: only show the cost]"
)
@force_option
@as_json_option
def repair(table: str, as_json: bool, **options: Any) -> None:
    """Write a benchmark's table again, without its flaws.

    Without --out, it only shows what each cure would cost.

    \b
      mme-emotion repair questions.jsonl --answer label --out repaired.jsonl
    """
    from curation.audit.repair.tables import repair_table
    from curation.audit.repair.text import format_repair

    result = repair_table(table, **options)
    echo_json(result) if as_json else click.echo(format_repair(result))
