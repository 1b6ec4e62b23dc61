"""`repair`: apply the cures to a benchmark's tables, write them in their own format, and audit them again."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict, Unpack

import polars as pl

from curation.audit.any_table.columns import Columns
from curation.audit.any_table.files import Benchmark
from curation.audit.any_table.findings import table_findings
from curation.audit.any_table.items import TableBenchmark, read_benchmark
from curation.audit.benchmark import Audit, audit_result, read_named
from curation.audit.finding import Finding
from curation.audit.repair.plan import CURES, KEPT, Planner, called_for
from curation.audit.repair.shuffle import reorder_records
from curation.core.errors import InputError, some, suggest
from curation.core.io.guarded_csv import write_csv
from curation.core.io.outputs import OutputFile, OutputFolder
from curation.core.progress import say
from curation.core.workspace.gates import Gates


class CureCost(TypedDict):
    cure: str
    does: str
    applied: bool
    left_out: int  # items; of a cure that is not applied, beyond those of the others
    changed: int


class Repair(TypedDict):
    cures: list[CureCost]
    moved_with_choices: list[str]  # further columns
    before: Audit
    after: Audit
    out: str | None
    ledger: str | None


def repair_table(
    table: Benchmark,
    *,
    out: str | Path | None = None,
    cures: Sequence[str] = (),
    max_lead: float = 0.03,
    seed: int = 0,
    force: bool = False,
    **columns: Unpack[Columns],
) -> Repair:
    """Write a benchmark's table without its flaws, in its own format and columns, with a ledger of every change.

    Args:
        table: A table's file, a folder of tables, or a Hub dataset.
        out: The repaired file, or folder. With None, nothing is written, and the result has every cure's cost.
        cures: Any of leaks, repeats, broken, giveaways, shuffle, length, constant, metadata and text. By default,
            those that the audit calls for.
        max_lead: How far a blind guesser may lead chance after selection, as a share.
        seed: Decides the shuffle, and which of equally good items stay.
        force: Replace `out` even if it is no earlier repair, or was changed since.
        **columns: `answer`, and the other columns as `audit_benchmark` takes them.
    """
    cures = [cures] if isinstance(cures, str) else list(cures)
    if unknown := [cure for cure in cures if cure not in CURES]:
        raise InputError(f"--cure: there is no cure '{unknown[0]}'. {suggest(unknown[0], CURES)}")
    if not 0 <= max_lead < 1:
        raise InputError("--max-lead: write a share, such as 0.03 for 3 points.")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        read = read_named(table, columns, scratch, "repair")
        source = _writable_source(read)
        target = _Target(source, Path(out), force) if out else None
        findings, before = _audit(read, scratch)
        planner = Planner(read, _flawed(findings), max_lead, seed)
        cures = cures or called_for(findings, read)
        rows = planner.plan(cures)
        costs = _costs(planner, rows, cures, with_others=not target)
        if rows.filter(KEPT).drop_nulls("answer").is_empty():
            spent = some(
                f"{cost['cure']} ({cost['left_out']:,})" for cost in costs if cost["applied"] and cost["left_out"]
            )
            raise InputError(
                f"No item would be left after {spent}. Choose other cures with --cure, or raise --max-lead."
            )

        moved = reorder_records(read, rows.drop_nulls("order"))
        repaired = _write(read, rows, source, scratch / "repaired")
        _, after = _audit(read_benchmark(repaired, columns, scratch, like=read), scratch)
        if target:
            target.write(repaired, _ledger(rows), has_media=bool(read.media.files))
    return Repair(
        cures=costs,
        moved_with_choices=moved,
        before=before,
        after=after,
        out=str(target.path) if target else None,
        ledger=str(target.ledger.path) if target else None,
    )


def _audit(read: TableBenchmark, scratch: Path) -> tuple[list[Finding], Audit]:
    evidence = read.evidence(scratch)
    findings = table_findings(evidence, Gates())
    return findings, audit_result(evidence, findings)


def _flawed(findings: list[Finding]) -> dict[str, pl.DataFrame]:
    found = {finding.gate: [fault.clips for fault in finding.faults] for finding in findings if finding.faults}
    return {gate: pl.concat(clips).unique("clip_id", keep="first") for gate, clips in found.items()}


def _costs(planner: Planner, rows: pl.DataFrame, cures: list[str], with_others: bool) -> list[CureCost]:
    costs = []
    for cure, does in CURES.items():
        if cure in cures:
            changed = rows["order"].count() if cure == "shuffle" else 0
            costs.append(
                CureCost(cure=cure, does=does, applied=True, left_out=len(rows.filter(cure=cure)), changed=changed)
            )
        elif with_others:
            further = planner.plan([*cures, cure])
            left_out, changed = (further[name].count() - rows[name].count() for name in ("cure", "order"))
            changed = changed if cure == "shuffle" else 0
            costs.append(CureCost(cure=cure, does=does, applied=False, left_out=max(left_out, 0), changed=changed))
    return costs


def _writable_source(read: TableBenchmark) -> Path:
    if not read.found.root or not (read.found.root.is_file() or read.found.root.is_dir()):
        raise InputError("`repair` writes a table in the format of its file, so save the table in a file first.")
    if unwritable := [table.name for table in read.found.tables if not table.write]:
        raise InputError(
            f"`repair` cannot write the format of {some(unwritable)}. Save it as CSV, JSON Lines, Parquet, or an .xlsx "
            "workbook of one sheet."
        )
    return read.found.root


def _write(read: TableBenchmark, rows: pl.DataFrame, source: Path, folder: Path) -> Path:
    """A copy of the file or folder within `folder`. A folder keeps its other tables, such as the classes' names."""
    root = folder / source.resolve().name if source.is_dir() else folder
    for number, table in enumerate(read.found.tables):
        (path := root / table.name).parent.mkdir(parents=True, exist_ok=True)
        if table.write:
            table.write(rows.filter(KEPT, table=number)["record"].to_list(), path)
    for name in read.found.others:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, root / name)
    return root if source.is_dir() else root / source.name


def _ledger(rows: pl.DataFrame) -> pl.DataFrame:
    places = pl.col("order").list.eval((pl.element() + 1).cast(pl.String)).list.join(", ")
    return rows.filter(~KEPT | pl.col("order").is_not_null()).select(
        "place",
        id="own_id",
        task="task",
        split="split",
        change=pl.when(KEPT).then(pl.lit("shuffled")).otherwise(pl.lit("left_out")),
        cure=pl.col("cure").fill_null("shuffle"),
        detail=pl.coalesce("detail", pl.format("its old choices now stand in the order {}", places)),
    )


class _Target:
    """Where the repaired table goes, with its ledger beside it. It is checked before the work."""

    def __init__(self, source: Path, path: Path, force: bool) -> None:
        self.path, self._source, self._force = path, source, force
        if source.is_dir() and (path.resolve().is_relative_to(source.resolve()) or path.is_file()):
            raise InputError(f"--out: {source} is a folder, so name another folder that is not within it.")
        if source.is_file():
            if path.suffix.lower() != source.suffix.lower():
                raise InputError(f"--out: the table keeps its format, so name a file that ends in {source.suffix}.")
            OutputFile(path, "repair", force=force, inputs=[source]).check()
        name = path.resolve().name if source.is_dir() else path.stem
        beside = path.resolve().parent if path.name in ("", "..") else path.parent
        self.ledger = OutputFile(beside / f"{name}.ledger.csv", "repair", force=force, inputs=[source])
        self.ledger.check()

    def write(self, repaired: Path, ledger: pl.DataFrame, has_media: bool) -> None:
        if repaired.is_dir():
            with OutputFolder(self.path, "repair", force=self._force).replacing() as new:
                shutil.copytree(repaired, new, dirs_exist_ok=True)
        else:
            with OutputFile(self.path, "repair", force=self._force, inputs=[self._source]).replacing() as new:
                shutil.copyfile(repaired, new)
        with self.ledger.replacing() as new:
            write_csv(new, ledger)
        if has_media and (repaired.is_dir() or self.path.resolve().parent != self._source.resolve().parent):
            say(f"The media were not copied. The table names them as before, so put {self.path} beside them.")
