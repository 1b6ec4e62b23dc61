"""A benchmark's tables as a release in memory, which the checks read as they read any other."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from curation.audit.any_table.answers import read_answers
from curation.audit.any_table.files import Benchmark, Sheet, Wanted, read_benchmark
from curation.audit.any_table.layout import split_named, split_of, task_names
from curation.audit.evidence import Evidence
from curation.core import tables
from curation.core.digests import digest
from curation.core.errors import InputError, counted, some
from curation.core.io.user_files import LINE, column_name, in_one_spelling
from curation.core.labels import as_votes
from curation.core.progress import say
from curation.core.workspace.manifest import Scoring
from curation.core.workspace.sources import Source
from curation.release import columns
from curation.release.info import ReleaseInfo, SplitInfo, TaskInfo
from curation.release.reader import Release
from curation.version import __version__

if TYPE_CHECKING:
    from curation.audit.any_table.media import Examined

SOURCE = "table"
_MOST_SPLITS = 30
_QUICK_ITEMS = 2000  # with more, the classifiers take long enough to say so
_LEAST_BYTES = 30  # many clips say "What?", and are no copies of each other


@dataclass(frozen=True)
class Columns:
    """What the user calls each."""

    answer: str
    prompt: str | None = None
    choices: Sequence[str] = ()
    text: str | None = None
    speaker: str | None = None
    split: str | None = None
    media: str | None = None

    @property
    def roles(self) -> dict[str, str | None]:
        """By the name that the column has here."""
        names = {"given": self.answer, "prompt": self.prompt, "transcript": self.text, "speaker": self.speaker}
        choices = {f"choice_{place}": name for place, name in enumerate(self.choices)}
        return {**names, "split": self.split, "media": self.media, **choices}


@dataclass(frozen=True)
class TableRelease(Release):
    rows: pl.DataFrame = field(default_factory=pl.DataFrame)

    def read_items(self, names: list[str]) -> pl.DataFrame:
        return self.rows.select(*dict.fromkeys([*names, "has_video", "has_audio", "split"]))


@dataclass(frozen=True)
class Table:
    evidence: Evidence
    compared: bool  # its items could be searched for copies
    media: "Examined | None"
    files: dict[str, str]  # each item's media, by its clip_id


def read_table_benchmark(benchmark: Benchmark, named: Columns, scratch: Path) -> Table:
    from curation.evaluation.reference import reference_scores  # slow to import

    wanted = Wanted([name for name in named.roles.values() if name], named.media, scratch)
    sheets, name = read_benchmark(benchmark, wanted), _name(benchmark)
    rows = _rows(sheets, named, name)
    parts, kinds, readings = [], {}, []
    for (task,), own in rows.partition_by("task", as_dict=True).items():
        choice_cells = [own[f"choice_{place}"].to_list() for place in range(len(named.choices))]
        read = read_answers(own["given"].to_list(), choice_cells, task)
        answer, choices = (pl.Series(values, dtype=tables.Texts) for values in (read.answers, read.choices))
        parts.append(own.with_columns(answer=answer, choices=choices))
        kinds[task] = read.kind
        readings.append(read.how)
    rows, media = _with_media(pl.concat(parts), sheets, scratch)
    rows = _with_copies(rows, bool(named.media))
    items = _as_items(rows)
    release = TableRelease(scratch, _info(name, items, kinds, _description(items, readings)), items)
    unplayable = rows.drop_nulls("damage").select(*tables.CLIP, note=pl.format("{} ({})", "media", "damage"))
    if len(items) > _QUICK_ITEMS:
        say(f"Trying the blind guessers on {len(items):,} items.")
    evidence = Evidence(release, items, reference_scores(release), None, True, not named.media, unplayable)
    return Table(evidence, rows["comparable"].any(), media, dict(rows.select("clip_id", "media").drop_nulls().rows()))


def _name(benchmark: Benchmark) -> str:
    if not isinstance(benchmark, str | Path):
        return "table"
    path = Path(benchmark).absolute()
    return re.sub(r"\s+", "-", (path.stem if path.is_file() else path.resolve().name)) or "table"


def _rows(sheets: list[Sheet], named: Columns, benchmark: str) -> pl.DataFrame:
    tasks, nothing = task_names([sheet.name for sheet in sheets], benchmark), pl.lit(None, pl.String)
    rows = pl.concat(
        sheet.rows.select(
            **{role: pl.col(column_name(name)) if name else nothing for role, name in named.roles.items()},
            own_id="id" if "id" in sheet.rows.columns else nothing,
            place=pl.format("{}{}", pl.lit(f"{sheet.name}:" if sheet.name else "row "), _line(sheet)),
            sheet=pl.lit(number),
            task=pl.lit(tasks[sheet.name]),
            sheet_split=pl.lit(split_of(sheet.name) or "test"),
        )
        for number, sheet in enumerate(sheets)
    )
    if rows.is_empty():
        raise InputError(f"{benchmark} has a header, but no items.")
    words = rows["split"].drop_nulls().unique()
    if len(words) > _MOST_SPLITS:
        raise InputError(f"--split: '{named.split}' has {len(words):,} values. Name the column with train and test.")
    split = pl.col("split").replace({word: split_named(word) for word in words}).fill_null("unnamed")
    has_ids = rows["own_id"].is_unique().all() and not rows["own_id"].null_count()
    return in_one_spelling(rows, ["speaker"]).with_columns(
        source=pl.lit(SOURCE), clip_id="own_id" if has_ids else "place", split=split if named.split else "sheet_split"
    )


def _line(sheet: Sheet) -> pl.Expr:
    """A frame's rows count from 0, and the records of a JSON file from 1."""
    return pl.col(LINE) + sheet.name.lower().endswith(".json")


def _with_media(rows: pl.DataFrame, sheets: list[Sheet], scratch: Path) -> tuple[pl.DataFrame, "Examined | None"]:
    """Adds `content`, which copies share, `duration` and `damage`. Files that are not here are compared by name."""
    found = {
        (number, name): next((path for folder in sheets[number].folders if _is_file(path := folder / name)), None)
        for number, name in rows.select("sheet", "media").drop_nulls().unique(maintain_order=True).rows()
    }
    names = {name: digest(name) for _, name in found}
    by_name = pl.col("media").replace_strict(names, default=None, return_dtype=pl.String)
    if not any(found.values()):
        if found:
            say(f"No media file was found beside the table, such as {next(iter(names))}. They are compared by name.")
        return rows.with_columns(content=by_name, duration=None, damage=pl.lit(None, pl.String)), None
    from curation.audit.any_table.media import examine  # needs ffmpeg and the `eval` extra

    media = examine({str(path): path for path in found.values() if path}, scratch)
    paths = [str(found.get(key) or key[1]) if key[1] else None for key in rows.select("sheet", "media").rows()]
    rows = rows.with_columns(by_name=by_name, media=pl.Series(paths, dtype=pl.String))
    missing = pl.col("media").is_not_null() & pl.col("content").is_null()
    return rows.join(media.rows, on="media", how="left", maintain_order="left").with_columns(
        content=pl.coalesce("content", "by_name"),
        damage=pl.when(missing).then(pl.lit("there is no such file")).otherwise("damage"),
    ), media


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # a cell that is too long to be a name
        return False


def _with_copies(rows: pl.DataFrame, has_media: bool) -> pl.DataFrame:
    """Copies ask the same about the same media or, without media, in the same words."""
    offer = pl.col("choices").list.sort().list.join("\n")
    words = as_votes(pl.concat_str("prompt", "transcript", separator=" ", ignore_nulls=True))
    if has_media:
        # Rows that name one file with different words are different stretches of it.
        stretch = pl.when(pl.len().over("media") > 1).then("transcript")
        rows = rows.with_columns(
            asked=pl.concat_str("content", "prompt", stretch, offer, separator="\n", ignore_nulls=True),
            comparable=pl.col("content").is_not_null(),
        )
    else:
        # Where most items share their words, that is the design: actors speak the same few lines.
        asked = pl.concat_str(words, offer, separator="\n", ignore_nulls=True)
        rows = rows.with_columns(asked=asked, long=words.str.len_bytes() >= _LEAST_BYTES)
        varied = 2 * pl.col("asked").filter("long").n_unique() >= pl.sum("long")
        rows = rows.with_columns(comparable=pl.col("long") & varied.over("task"))
    repeated = pl.col("comparable") & (pl.len().over("asked") > 1)
    return rows.with_columns(copy_of=pl.when(repeated).then(pl.first("clip_id").over("asked")))


def _as_items(rows: pl.DataFrame) -> pl.DataFrame:
    known = rows.with_columns(
        id=pl.int_range(pl.len()).cast(pl.String),
        corpus="source",
        # Copies share a group, so that no classifier is tested on what it was trained on.
        group=pl.coalesce("copy_of", "content", "clip_id"),
        prompt_origin=pl.lit("authors"),
        media_sha256="content",
    )
    own = {
        name: pl.col(name).cast(kind) if name in known.columns else pl.lit(None, kind)
        for name, kind in columns.SCHEMA.items()
    }
    return known.select(**own, has_video=False, has_audio=False, split="split").rechunk()


def _description(items: pl.DataFrame, readings: list[str]) -> str:
    tasks, splits = (items[name].value_counts().sort(name).rows() for name in ("task", "split"))
    said = f"Read {counted(len(items), 'item')}"
    if len(tasks) > 1:
        said += f" in {len(tasks):,} tasks ({some((name for name, _ in tasks), 8)})"
    if len(splits) > 1:
        said += ": " + some((f"{count:,} {split}" for split, count in splits), 8)
    withheld = f" {blank:,} have none." if (blank := items["answer"].null_count()) else ""
    return f"{said}. Answers were read {some(dict.fromkeys(readings), 3)}.{withheld}"


def _info(name: str, items: pl.DataFrame, kinds: dict[str, str], description: str) -> ReleaseInfo:
    """Not validated: its tasks and splits keep their own names, which never become paths."""
    tasks = {}
    for task, kind in kinds.items():
        sizes = items.filter(task=task)["split"].value_counts().sort("split").rows()
        tasks[task] = TaskInfo.model_construct(
            title=None,
            kind=kind,
            select="given",
            scoring=Scoring(text_metrics=[]),
            definition={"question": "answer", "kind": kind, "select": "given", "from": {SOURCE: {}}},
            questions={SOURCE: ["answer"]},
            quotas={},
            official_splits=[SOURCE],
            agreement=[],
            splits={split: SplitInfo(items=count, fingerprint="", shards=[]) for split, count in sizes},
        )
    content = items.select("task", "split", "clip_id", "prompt", "transcript", "choices", "answer").write_json()
    return ReleaseInfo.model_construct(
        **dict.fromkeys(["title", "citation", "creator", "url", "headline", "best_published"]),
        benchmark=name,
        version="table",
        fingerprint=digest(content)[:16],
        toolkit=__version__,
        description=description,
        levels={},
        tasks=tasks,
        absent_tasks={},
        sources={SOURCE: Source(reader="table")},
        agreement=[],
        decisions=[],
        settings={},
        models={},
        files={},
    )
