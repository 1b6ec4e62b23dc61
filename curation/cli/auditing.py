"""The commands that examine votes or someone else's release."""

import tempfile
from pathlib import Path
from typing import Any

import click

from curation.cli.options import FILE, RELEASE_HELP, as_json_option, echo_json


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
    from curation.workspace.guarded_csv import write_csv
    from curation.workspace.settings import AgreementSettings
    from curation.workspace.sources import Question
    from curation.workspace.yaml_files import from_options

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


@click.command(epilog=RELEASE_HELP)
@click.argument("release")
@click.option("--out", type=FILE, default="audit.html", show_default=True, help="Where to write the report.")
@click.option("--gates", "gates_file", type=FILE, help="A gates.yaml to judge by.  [default: the toolkit's own gates]")
@as_json_option
def audit(release: str, out: Path, gates_file: Path | None, as_json: bool) -> None:
    """Audit a built release for leaks, duplicates and shortcuts.

    The exit status is 1 if a gate fails.
    """
    from curation.audit.checks import run_checks, verdict
    from curation.audit.evidence import Evidence
    from curation.audit.metrics import metrics
    from curation.audit.page import render_page
    from curation.audit.page.clip_data import media_from_release
    from curation.audit.sweep import threshold_sweep
    from curation.audit.text import format_findings
    from curation.engine.cache import Cache
    from curation.engine.progress import say
    from curation.evaluation.playback import embedded_copies
    from curation.files import write_text
    from curation.release.reading import Release
    from curation.workspace.gates import Gates
    from curation.workspace.settings import AuditSettings
    from curation.workspace.yaml_files import read_yaml

    opened, gates = Release.open(release), read_yaml(gates_file, Gates) if gates_file else Gates()
    with tempfile.TemporaryDirectory() as scratch:
        evidence = Evidence.of_release(opened, embedded_copies(opened, Cache(Path(scratch)), workers=2))
    findings = run_checks(evidence, gates)
    megabytes = AuditSettings().media_megabytes
    write_text(out, render_page(evidence, findings, threshold_sweep(evidence), media_from_release(opened), megabytes))
    if as_json:
        faults = {finding.gate: [fault.text for fault in finding.faults] for finding in findings if finding.faults}
        echo_json({**metrics(evidence, findings), "findings": faults})
    else:
        click.echo(format_findings(findings))
    say(f"The report is in {out}")
    click.get_current_context().exit(verdict(findings) == "fail")


COMMANDS = [agreement, audit]
