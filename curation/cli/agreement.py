"""`mme-emotion agreement`."""

from pathlib import Path
from typing import Any

import click

from curation.cli.options import FILE, as_json_option, echo_json, force_option


@click.command()
@click.argument("votes", type=click.Path(path_type=Path))
@click.option("--item", metavar="COLUMN", help="The column of items.  [default: id, item, clip, ...]")
@click.option("--rater", metavar="COLUMN", help="The column of raters.  [default: rater, worker, annotator, ...]")
@click.option("--value", metavar="COLUMN", help="The column of votes.  [default: the only other one, or label, ...]")
@click.option(
    "--columns", metavar="A,B,...", default="", help="A wide table's columns of votes.  [default: all others]"
)
@click.option("--counts", is_flag=True, help="The columns of the wide table are labels, and its cells count votes.")
@click.option("--where", metavar="COLUMN=VALUE", multiple=True, help="Only these rows. Can be repeated.")
@click.option(
    "--missing", metavar="TEXT", multiple=True, help="Such a cell is no vote, as None or -99. Can be repeated."
)
@click.option("--keep", metavar="TEXT", multiple=True, help="Such a cell is a label, even NA or null. Can be repeated.")
@click.option(
    "--level",
    type=click.Choice(["nominal", "ordinal", "interval", "multi", "open"]),
    default="nominal",
    show_default=True,
    help="What a vote is: one label, a step of a scale, a number, a set of labels, or freely typed words.",
)
@click.option("--order", metavar="LOW,...,HIGH", default="", help="The labels of an ordinal scale.")
@click.option(
    "--scale",
    nargs=2,
    type=float,
    metavar="LOW HIGH",
    help="A numeric scale's ends.  [default: as far as the votes reach]",
)
@click.option("--edges", metavar="X,Y,...", default="", help="Cut a numeric scale into bins here.")
@click.option("--bins", metavar="A,B,C,...", default="", help="The bins' labels: one more than the edges.")
@click.option(
    "--label-by",
    type=click.Choice(["majority", "dawid_skene", "mean", "median", "share", "repeated", "union"]),
    help="How votes become a label.  [default: majority, median, mean, share or repeated, by --level]",
)
@click.option("--min-share", type=float, help="The least share of the votes for a label to pass.  [default: 0.6]")
@click.option("--min-raters", type=int, help="The fewest raters for an item to pass.  [default: 3]")
@click.option("--exclude", metavar="RATER", multiple=True, help="Ignore this rater. Can be repeated.")
@click.option(
    "--reserve",
    metavar="RATER",
    multiple=True,
    help="Keep this rater out of the labels, and score them as the human. Can be repeated.",
)
@click.option("--labels", type=FILE, help="Also write each item's label to this CSV file.")
@force_option
@as_json_option
def agreement(votes: Path, as_json: bool, **options: Any) -> None:
    """Measure agreement in any table of votes.

    VOTES is CSV, a workbook, SPSS, Stata, Parquet or JSON.

    A long table has a row for each vote. A wide table has a row for each item and a column for each rater, or, as a
    survey has, a row for each rater and a column for each item. In a multi-label vote, labels are joined by ';'.
    """
    from curation.agreement.any_table import measure_agreement
    from curation.agreement.text import format_agreement

    result = measure_agreement(votes, **options)
    if as_json:
        echo_json(result)
    else:
        click.echo(format_agreement(dict(result)))
