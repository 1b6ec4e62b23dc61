"""A benchmark's tables as a release in memory. `audit` checks it, `import` writes it, and `repair` edits its tables."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import polars as pl

from curation.audit.any_table.columns import KINDS, Columns, Roles, names_for, roles_in
from curation.audit.any_table.copies import Copies, find_copies
from curation.audit.any_table.fields import value_at
from curation.audit.any_table.files import Benchmark, Found, find_tables
from curation.audit.any_table.formats import StoredTable
from curation.audit.any_table.layout import is_fold, mistyped_split, split_names, split_of, task_names, without_suffix
from curation.audit.any_table.media import TableMedia, with_media
from curation.audit.any_table.tasks import TableTask, read_task
from curation.audit.evidence import Evidence
from curation.core import tables
from curation.core.errors import InputError, counted, some, suggest
from curation.core.io.frames import as_cell
from curation.core.io.text_files import shortened
from curation.core.io.user_files import in_one_spelling
from curation.core.progress import say
from curation.evaluation.reference import reference_scores
from curation.release.imported import describe_imported
from curation.release.reader import Release

_MOST_SPLITS = 30
_AS_TEXT = {"text": "transcript", "speaker": "speaker", "split": "given_split", "media": "media", "id": "own_id"}
_ASKING = {
    "single": "Choose one",
    "multi": "Choose all that apply",
    "regression": "Answer with one number",
    "open": "Name the emotions that fit, in your own words.",
    "text": "Answer in a sentence or two.",
}


@dataclass(frozen=True)
class TableRelease(Release):
    """A release that is in no folder."""

    rows: pl.DataFrame = field(default_factory=pl.DataFrame)

    def read_items(self, names: list[str]) -> pl.DataFrame:
        return self.rows.select(*dict.fromkeys([*names, "has_video", "has_audio", "split"]))


@dataclass(frozen=True)
class TableBenchmark:
    """Somebody's benchmark, as it was read."""

    name: str
    found: Found
    roles: list[Roles]  # of each table
    tasks: dict[str, TableTask]
    copies: Copies
    media: TableMedia

    @property
    def rows(self) -> pl.DataFrame:
        """One for each record, with the numbers of its `table` and its `record`, and its place `in_task`."""
        return self.copies.rows

    def facts(self) -> dict[str, Any]:
        """What a release says of itself."""
        folds = [name for name, task in self.tasks.items() if all(is_fold(table.name) for table in task.tables)]
        kinds = {name: task.answers.kind for name, task in self.tasks.items()}
        return {"benchmark": self.name, "kinds": kinds, "description": self._description(), "own_protocols": folds}

    def evidence(self, scratch: Path) -> Evidence:
        info, items = describe_imported(self.rows, **self.facts())
        # A release knows only the files that it holds, and the audit also compares those that are just named.
        known = self.rows.select(
            "clip_id", "media_sha256", "duration", task=pl.col("task").replace(list(self.tasks), list(info.tasks))
        )
        items = items.drop("media_sha256", "duration").join(known, on=["task", "clip_id"], maintain_order="left")
        items = items.with_columns(has_video=False, has_audio=False).rechunk()
        release = TableRelease(scratch, info, rows=items)
        unplayable = self.rows.drop_nulls("damage").select(
            "clip_id", source=pl.lit(items["source"][0]), note=pl.format("{} ({})", "media", "damage")
        )
        return Evidence(
            release,
            items,
            reference_scores(release, read_gold=False),
            unplayable=unplayable.select(*tables.CLIP, "note"),
            untold_within=self.copies.untold_within,
            untold_across=self.copies.untold_across,
        )

    def _description(self) -> str:
        rows, said = self.rows, f"Read {counted(len(self.rows), 'item')}"
        if len(self.tasks) > 1:
            said += f" in {len(self.tasks):,} tasks ({some(self.tasks, 8)})"
        if len(splits := rows["split"].value_counts().sort("split").rows()) > 1:
            said += ": " + some((f"{count:,} {split}" for split, count in splits), 8)
        said += f". Answers were read {some(dict.fromkeys(task.answers.how for task in self.tasks.values()), 3)}."
        if blank := rows["answer"].null_count():
            said += f" {blank:,} have none."
        if unasked := list(dict.fromkeys(option for roles in self.roles for option in roles.unasked)):
            said += f" Also used, unasked: {' '.join(unasked)}."
        return said


def read_benchmark(
    benchmark: Benchmark, named: Columns, scratch: Path, like: TableBenchmark | None = None
) -> TableBenchmark:
    """With `like`, it is a repaired copy of that benchmark, whose media and classes' names lie with the original."""
    if (kind := named.get("kind")) and kind not in KINDS:
        raise InputError(f"--kind: there is no kind '{shortened(kind)}'. {suggest(kind, KINDS)}")
    if named.get("count_from") not in (None, 0, 1):
        raise InputError("--count-from: places count from 0 or from 1.")
    name = _name(benchmark)
    found = find_tables(benchmark, names_for(named, "answer")[0], bool(named.get("media")), scratch)
    if not any(table.records for table in found.tables):
        raise InputError(f"{found.root or 'The table'} has no items. Save a row or an object for each.")
    if like:
        folders = {table.name: table.folders for table in like.found.tables}
        found = replace(found, tables=[replace(table, folders=folders[table.name]) for table in found.tables])
    read = [(table, roles_in(table, named, _place(found, table))) for table in found.tables if table.records]
    read = list(_without_twins(read))
    stored, roles = [table for table, _ in read], [own for _, own in read]
    found, names = replace(found, tables=stored), task_names([table.name for table in stored], name)
    by_task = defaultdict(list)
    for number, table in enumerate(stored):
        by_task[names[table.name]].append(number)
    tasks, parts = {}, []
    for task, numbers in by_task.items():
        tasks[task] = read_task(task, [stored[n] for n in numbers], [roles[n] for n in numbers], named)
        rows = pl.concat(_rows(stored[n], roles[n]).with_columns(table=pl.lit(n)) for n in numbers)
        parts.append(_with_answers(rows, task, tasks[task]))
    rows = _with_ids(_with_splits(in_one_spelling(pl.concat(parts), ["speaker"])), named)
    rows, media = with_media(rows, stored, scratch)
    return TableBenchmark(name, found, roles, tasks, find_copies(rows), media)


def _name(benchmark: Benchmark) -> str:
    if not isinstance(benchmark, str | Path):
        return "table"
    path = Path(benchmark).absolute()
    return re.sub(r"\s+", "-", (path.stem if path.is_file() else path.resolve().name)) or "table"


def _place(found: Found, table: StoredTable) -> str:
    return "the table" if not found.root else str(found.root / table.name if found.root.is_dir() else found.root)


def _without_twins(read: list[tuple[StoredTable, Roles]]) -> Iterator[tuple[StoredTable, Roles]]:
    """A table that is saved in two formats is read once."""

    def answers(table: StoredTable, roles: Roles) -> list[str]:
        return sorted(as_cell(value_at(record, roles.fields["answer"][0])) for record in table.records)

    alike = defaultdict(list)
    for table, roles in read:
        alike[without_suffix(table.name)].append((table, roles))
    twins = []
    for (table, roles), *others in alike.values():
        for twin, its_roles in others:
            if answers(twin, its_roles) != answers(table, roles):
                raise InputError(f"{table.name} and {twin.name} have one name, but different items. Rename one.")
            twins.append(twin.name)
        yield table, roles
    if twins:
        say(f"Passed over, as the same items in another format: {some(twins)}.")


def _rows(table: StoredTable, roles: Roles) -> pl.DataFrame:
    def texts(role: str) -> list[str | None]:
        if not (fields := roles.fields[role]):
            return [None] * len(table.records)
        names = dict(enumerate(table.class_names.get(fields[0][0], [])))
        values = (value_at(record, fields[0]) for record in table.records)
        values = (", ".join(map(as_cell, value)) if isinstance(value, list) else value for value in values)
        return [as_cell(names.get(value, value) if names else value).strip() or None for value in values]

    columns = {column: texts(role) for role, column in {**_AS_TEXT, "language": "language"}.items()}
    if any(table.keys) and not roles.fields["id"]:
        columns["own_id"] = list(table.keys)
    of_file = split_of(table.name) or "test"
    splits = [split_of(keys) or of_file for keys in table.within] or [of_file] * len(table.records)
    return pl.DataFrame(columns, dict.fromkeys(columns, pl.String)).with_columns(
        record=pl.int_range(pl.len()),
        place=pl.Series([f"{table.name}:{line}" if table.name else f"row {line}" for line in table.lines]),
        file_split=pl.Series(splits),
        has_split=pl.lit(bool(roles.fields["split"])),
        is_fold=pl.lit(is_fold(table.name)),
    )


def _with_answers(rows: pl.DataFrame, name: str, task: TableTask) -> pl.DataFrame:
    read, lettered = task.answers, bool(task.offers)
    prompts = [
        _prompt(question, choices, read.kind, lettered)
        for question, choices in zip(task.questions, read.choices, strict=True)
    ]
    return rows.with_columns(
        task=pl.lit(name),
        in_task=pl.int_range(pl.len()),
        question=pl.Series(task.questions, dtype=pl.String),
        prompt=pl.Series(prompts, dtype=pl.String),
        answer=pl.Series(read.answers, dtype=tables.Texts),
        choices=pl.Series(read.choices, dtype=tables.Texts),
    )


def _prompt(question: str | None, choices: Sequence[str] | None, kind: str, lettered: bool) -> str:
    """What a model is asked: the table's question, and then the choices."""
    if not choices:
        return question or _ASKING[kind]
    if kind == "regression":
        asking = f"{_ASKING[kind]} from {' to '.join(choices)}."
    elif lettered and len(choices) <= len(ascii_uppercase):
        listed = (f"({letter}) {choice}" for letter, choice in zip(ascii_uppercase, choices, strict=False))
        asking = "\n".join([f"{_ASKING[kind]}:", *listed])
    else:
        asking = f"{_ASKING[kind]}: {', '.join(choices)}."
    return f"{question or 'Which answer fits?'}\n{asking}"


def _with_splits(rows: pl.DataFrame) -> pl.DataFrame:
    words = rows["given_split"].drop_nulls().unique(maintain_order=True).to_list()
    if len(words) > _MOST_SPLITS:
        raise InputError(f"--split: the column has {len(words):,} values. Name the one with train and test, or ''.")
    for word in words:
        if meant := mistyped_split(word):
            place = rows.filter(given_split=word)["place"][0]
            raise InputError(f"{place}: there is no split '{word}'. Did you mean '{meant}'?")
    given = pl.col("given_split").replace(split_names(words)).fill_null("unnamed")
    return rows.with_columns(split=pl.when("has_split").then(given).otherwise("file_split"))


def _with_ids(rows: pl.DataFrame, named: Columns) -> pl.DataFrame:
    """Each fold lists the same items, so only there may an id recur."""
    own_id, fold = pl.col("own_id"), pl.when("is_fold").then("task")
    unfit = rows.filter(own_id.is_null() | (pl.len().over(own_id, fold.alias("fold")) > 1))
    if len(unfit) and named.get("id"):
        raise InputError(f"{unfit['place'][0]}: --id needs a different value in every row. Name another column.")
    return rows.with_columns(clip_id="place" if len(unfit) else "own_id")
