"""Find a benchmark's tables: in a file, a folder, a Hub dataset or memory."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from curation.audit.any_table.columns import has_column
from curation.audit.any_table.fields import ANSWER_NAMES
from curation.audit.any_table.formats import StoredTable, of_arrow, of_parallel_files, stored_tables
from curation.audit.any_table.layout import SUFFIXES, split_of, without_split
from curation.core.errors import InputError, some
from curation.core.io.frames import Frame, frame_records
from curation.core.io.user_files import column_name
from curation.core.progress import say

Benchmark: TypeAlias = str | Path | Frame | Mapping[str, Frame]  # a mapping has a frame for each split
ON_THE_HUB = re.compile(r"(?:hf://datasets/)?(\w[\w.-]*/\w[\w.-]*)(?:@(\S+))?")
CLASS_NAMES = "mapping.txt"


@dataclass(frozen=True)
class Found:
    tables: list[StoredTable]
    root: Path | None = None  # the file or folder
    others: tuple[str, ...] = ()  # the folder's tables that hold no items


def find_tables(benchmark: Benchmark, answer: str, with_media: bool, scratch: Path) -> Found:
    if isinstance(benchmark, Mapping):
        return Found([_in_memory(frame, str(split), scratch) for split, frame in benchmark.items()])
    if not isinstance(benchmark, str | Path):
        return Found([_in_memory(benchmark, "", scratch)])
    path = _locate(benchmark, with_media)
    if not path.is_dir():
        tables = stored_tables(path, path.name, answer, scratch)
        return Found([replace(table, folders=[path.parent, Path()]) for table in tables], path)
    tables, others = [], []
    for file, own in _tables_in(path, answer, scratch):
        if having := [table for table in own if has_column(table, answer)]:
            tables += [replace(table, folders=[file.parent, path]) for table in having]
        else:
            others.append(file.relative_to(path).as_posix())
    if not tables:
        found = f"It has {some(others)}; audit one of them to see its columns." if others else "It has no table."
        raise InputError(f"No table in {benchmark} has the column '{answer}'. {found}")
    if passed := [name for name in others if Path(name).name != CLASS_NAMES]:
        say(f"Passed over, for lack of the column '{answer}': {some(passed)}.")
    return Found(tables, path, tuple(others))


def likeliest_table(path: Path, scratch: Path) -> StoredTable | None:
    """For the message that asks which column is the answer: one with a usual name for it, or else the largest."""
    found = _tables_in(path, None, scratch) if path.is_dir() else [(path, stored_tables(path, "", None, scratch))]
    tables = [table for _, own in found for table in own]

    def likeness(table: StoredTable) -> tuple[bool, bool, int]:
        top = replace(table, records=table.records[:1])
        filled = bool(table.records) and all(value is not None for value in table.records[0].values())
        return any(has_column(top, name) for name in ANSWER_NAMES), filled, len(table.records)

    return max(tables, key=likeness, default=None)


def _in_memory(frame: Any, name: str, scratch: Path) -> StoredTable:
    if hasattr(frame, "features") and hasattr(frame, "with_format"):  # a `datasets.Dataset`
        table = of_arrow(frame.with_format("arrow")[:].cast(frame.features.arrow_schema), name, scratch)
    else:
        table = StoredTable(name, list(frame_records(frame)), [])
    return replace(table, lines=range(len(table.records)), write=None, folders=[Path()])


def _locate(location: str | Path, with_media: bool) -> Path:
    named = ON_THE_HUB.fullmatch(str(location))
    path = Path(location)
    # A mistyped path must not be sent to the Hub.
    if path.exists() or not named or path.suffix.lower() in SUFFIXES or Path(path.parts[0]).is_dir():
        return path
    from curation.core.hub import download  # slow to import

    return download(named[1], revision=named[2], only=None if with_media else [f"*{suffix}" for suffix in SUFFIXES])


def _tables_in(folder: Path, answer: str | None, scratch: Path) -> Iterator[tuple[Path, list[StoredTable]]]:
    """Not the hidden files, nor a spreadsheet's lock files. A text that is no table, such as a licence, has none."""
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in SUFFIXES and path.is_file()
        if not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    ]
    for columns in _parallel_files(files, answer):
        files = [path for path in files if path not in columns.values()]
        first = next(iter(columns.values()))
        name = (first.parent.relative_to(folder) / f"{split_of(first.name) or 'lines'}.txt").as_posix()
        yield first, [of_parallel_files(columns, name)]
    for path in files:
        if path.suffix.lower() == ".txt" and not _may_be_table(path, answer):
            yield path, []
        elif path.stat().st_size:
            yield path, stored_tables(path, path.relative_to(folder).as_posix(), answer, scratch)


def _may_be_table(text_file: Path, answer: str | None) -> bool:
    if answer and not answer.isdecimal():
        with text_file.open(encoding="utf-8", errors="replace") as file:
            return column_name(answer) in map(column_name, re.split(r"[,;|\t]", file.readline(100_000)))
    return bool(split_of(text_file.name))


def _parallel_files(files: list[Path], answer: str | None) -> Iterator[dict[str, Path]]:
    """Files such as test_text.txt and test_labels.txt, by the columns that they hold."""
    groups: dict[tuple[Path, str | None], dict[str, Path]] = defaultdict(dict)
    for path in files:
        if path.suffix.lower() == ".txt" and path.name != CLASS_NAMES:
            groups[path.parent, split_of(path.name)][column_name(without_split(path.stem))] = path
    wanted = {column_name(answer), f"{column_name(answer)}s"} if answer else set(ANSWER_NAMES)
    for (_, split), columns in groups.items():
        if not split:  # beside a licence or a list of the classes
            columns = {name: path for name, path in columns.items() if name in {*wanted, "text", "texts", "ids"}}
        if len(columns) > 1 and wanted & columns.keys():
            yield {answer if answer and name in wanted else name: path for name, path in columns.items()}
