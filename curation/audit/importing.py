"""Make a release of anybody's benchmark."""

import json
import tempfile
from pathlib import Path
from typing import TypedDict, Unpack

import polars as pl

from curation.audit.any_table.columns import Columns
from curation.audit.any_table.files import Benchmark
from curation.audit.any_table.items import TableBenchmark
from curation.audit.any_table.media import PICTURES
from curation.audit.benchmark import read_named
from curation.core.characters import whole_characters
from curation.core.errors import InputError, counted, some
from curation.core.io.frames import as_cell
from curation.core.io.outputs import require_writable
from curation.core.progress import say
from curation.release.imported import write_imported


class Imported(TypedDict):
    folder: str
    fingerprint: str
    items: int
    tasks: dict[str, dict[str, int]]  # the items in each split
    reading: str  # how the table was read


def import_table(table: Benchmark, *, out: str | Path, force: bool = False, **columns: Unpack[Columns]) -> Imported:
    """Make a release of a benchmark's table, which `run`, `score` and the other commands then take like any other.

    Args:
        table: A table's file, a folder of tables, a Hub dataset or a frame, as for `audit_benchmark`.
        out: The release's folder.
        force: Replace files there that are no earlier import's, or were changed since.
        **columns: `answer`, and the other columns as `audit_benchmark` takes them.
    """
    require_writable(Path(out).resolve())
    with tempfile.TemporaryDirectory() as scratch:
        read = read_named(table, columns, Path(scratch), "import")
        rows = _with_files(read, _with_extra(read), is_named=bool(columns.get("media")))
        if withheld := rows["answer"].null_count():
            say(f"Left out, since they have no answer to score by: {counted(withheld, 'item')}.")
        rows = _without_unanswerable(rows.drop_nulls("answer"))
        info = write_imported(Path(out), rows, force=force, **read.facts()).info
    sizes = {name: {split: part.items for split, part in task.splits.items()} for name, task in info.tasks.items()}
    return Imported(
        folder=str(out), fingerprint=info.fingerprint, items=len(rows), tasks=sizes, reading=info.description or ""
    )


def _without_unanswerable(rows: pl.DataFrame) -> pl.DataFrame:
    """No model could get such an item right, and a release's own answers must score 100."""
    is_broken = pl.col("answer").list.set_difference("choices").list.len() > 0
    is_broken = (is_broken & (pl.col("kind") != "regression")).fill_null(False)
    if len(broken := rows.filter(is_broken)):
        say(f"Left out, since the answer is not among the choices: {some(broken['place'])}.")
    return rows.filter(~is_broken)


def _with_extra(read: TableBenchmark) -> pl.DataFrame:
    """The table's other columns, and what `score` needs to match predictions that have the table's own form."""
    rows = read.rows.with_columns(row=pl.int_range(pl.len()).over("task", "split"))
    used = [{field[0] for own in roles.fields.values() for field in own} for roles in read.roles]
    extras = []
    for task, table, record, row, own_id in rows.select("task", "table", "record", "row", "own_id").iter_rows():
        fields = read.found.tables[table].records[record]
        extra = {str(key): _plain(value) for key, value in fields.items() if key not in used[table]}
        extra |= {"row": row, "id": own_id, **({"class_ids": True} if read.tasks[task].answers.class_ids else {})}
        extras.append(whole_characters(json.dumps(extra, ensure_ascii=False, default=as_cell)))
    kinds = {name: task.answers.kind for name, task in read.tasks.items()}
    return rows.with_columns(extra=pl.Series(extras), kind=pl.col("task").replace_strict(kinds))


def _plain(value: object) -> object:
    return None if isinstance(value, float) and not as_cell(value) else value  # NaN is no JSON


def _with_files(read: TableBenchmark, rows: pl.DataFrame, is_named: bool) -> pl.DataFrame:
    if not read.media.files:
        if is_named:
            raise InputError(
                f"--media: none of the files is beside the table, such as {rows['media'].drop_nulls()[0]}. Put "
                "them there, or write --media '' to import the words alone."
            )
        if rows["media"].count():
            say("The release has no media, so a model gets only the words.")
        return rows
    if len(damaged := rows.drop_nulls("damage")):
        raise InputError(
            f"{damaged['place'][0]}: {damaged['media'][0]} cannot be played ({damaged['damage'][0]}), nor can "
            f"{len(damaged) - 1:,} more. Mend them, or leave them out with `mme-emotion repair --cure broken`."
        )
    if pictures := [name for name, file in read.media.files.items() if file.suffix.lower() in PICTURES]:
        raise InputError(
            f"A release holds sound and video, and {pictures[0]} is a picture. --media '' imports the words."
        )
    clips = [read.media.clip(media) for media in rows["media"]]
    files = {kind: [str(clip[kind]) if clip[kind] else None for clip in clips] for kind in ("video", "audio")}
    return rows.with_columns(pl.Series(kind, paths, pl.String) for kind, paths in files.items())
