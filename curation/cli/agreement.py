"""`mme-emotion agreement`."""

from pathlib import Path
from typing import Any

import click

from curation.cli.options import FILE, as_json_option, echo_json


def _listed(_context: object, _option: object, text: str | None) -> list[str]:
    return [part.strip() for part in text.split(",")] if text else []


@click.command()
@click.argument("votes", type=click.Path(path_type=Path))
@click.option("--item", metavar="COLUMN", help="The column of items.  [default: id, item, clip, ...]")
@click.option("--rater", metavar="COLUMN", help="The column of raters.  [default: rater, worker, annotator, ...]")
@click.option("--value", metavar="COLUMN", help="The column of votes.  [default: the only other one, or label, ...]")
@click.option(
    "--columns", metavar="A,B,...", callback=_listed, help="A wide table's columns of votes.  [default: all others]"
)
@click.option("--counts", is_flag=True, help="The columns of the wide table are labels, and its cells count votes.")
@click.option("--where", metavar="COLUMN=VALUE", multiple=True, help="Only these rows. Can be repeated.")
@click.option(
    "--level",
    type=click.Choice(["nominal", "ordinal", "interval", "multi"]),
    default="nominal",
    show_default=True,
    help="What a vote is: one label, a step of a scale, a number, or a set of labels.",
)
@click.option("--order", metavar="LOW,...,HIGH", callback=_listed, help="The labels of an ordinal scale.")
@click.option(
    "--scale",
    nargs=2,
    type=float,
    metavar="LOW HIGH",
    help="A numeric scale's ends.  [default: as far as the votes reach]",
)
@click.option("--edges", metavar="X,Y,...", callback=_listed, help="Cut a numeric scale into bins here.")
@click.option("--bins", metavar="A,B,C,...", callback=_listed, help="The bins' labels: one more than the edges.")
@click.option(
    "--label-by",
    type=click.Choice(["majority", "dawid_skene", "mean", "median", "share"]),
    help="How votes become a label.  [default: majority, median, mean or share, by --level]",
)
@click.option("--min-share", type=float, help="The least share of the votes for a label to pass.  [default: 0.6]")
@click.option("--min-raters", type=int, help="The fewest raters for an item to pass.  [default: 3]")
@click.option("--exclude", "exclude_raters", metavar="RATER", multiple=True, help="Ignore this rater. Can be repeated.")
@click.option(
    "--reserve",
    "reserve_raters",
    metavar="RATER",
    multiple=True,
    help="Keep this rater out of the labels, and score them as the human. Can be repeated.",
)
@click.option("--labels", "labels_file", type=FILE, help="Also write each item's label to this CSV file.")
@as_json_option
def agreement(votes: Path, labels_file: Path | None, as_json: bool, **options: Any) -> None:
    """Measure agreement in any table of votes (CSV or a workbook).

    A long table has a row for each vote. A table with no column of raters is wide: a row for each item, and a
    column for each rater. In a multi-label vote, labels are joined by ';'.
    """
    from curation.agreement.any_table import Layout, label_table, table_agreement
    from curation.agreement.text import format_agreement
    from curation.io.guarded_csv import write_csv
    from curation.io.yaml_files import from_options
    from curation.workspace.settings import AgreementSettings
    from curation.workspace.sources import Question

    def given(*names: str) -> dict[str, Any]:
        return {name: options[name] for name in names if options[name] not in (None, [], ())}

    if not all("=" in condition for condition in options["where"]):
        raise click.BadParameter("write COLUMN=VALUE", param_hint="--where")
    if labels_file and labels_file.resolve() == votes.resolve():
        raise click.BadParameter("that would overwrite the votes", param_hint="--labels")
    where = dict(condition.split("=", 1) for condition in options["where"])
    layout = Layout(**given("item", "rater", "value", "columns", "counts"), where=where)
    bins = {"bins": {"edges": options["edges"], "labels": options["bins"]}} if given("edges", "bins") else {}
    question = from_options(Question, given("level", "order", "scale", "label_by") | bins)
    rules = from_options(AgreementSettings, given("min_share", "min_raters", "exclude_raters", "reserve_raters"))
    statistics, labels = table_agreement(votes, layout, question, rules)
    if labels_file:
        write_csv(labels_file, label_table(labels))
    echo_json(statistics) if as_json else click.echo(format_agreement(statistics))
