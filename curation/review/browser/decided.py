"""What the rows of decisions.csv mean for a build's clips: which are built, and which hold a mistake."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from curation.agreement.ballots import split_labels
from curation.audit.page.cards import DECIDED
from curation.audit.page.catalog import Catalog
from curation.audit.page.options import unknown_label
from curation.core import tables
from curation.core.errors import InputError, suggest
from curation.core.io.user_files import LINE
from curation.core.tables import CLIP, Row
from curation.core.workspace.layout import Workspace
from curation.review.browser.last_build import LastBuild
from curation.tasks.screening import withdrawal
from curation.tasks.screening.decisions import COLUMNS, in_sources_spelling, match_decisions, read_decisions
from curation.tasks.screening.outcomes import DECIDED_BY, decisions_on

_SCHEMA: dict[str, Any] = {
    **dict.fromkeys([*DECIDED, "speaker", "reason"], pl.String),
    "row": pl.Struct(dict.fromkeys(COLUMNS, pl.String)),  # of the file; a speaker's row reaches many clips
    "built": pl.Boolean,
    "removed": pl.Boolean,
}
_NO_ROWS = pl.DataFrame(schema=_SCHEMA)


@dataclass(frozen=True)
class Decided:
    # For each clip and each decision on it, or that was taken back since the build.
    rows: pl.DataFrame = field(default_factory=_NO_ROWS.clear)
    speakers: list[tuple[str, str]] = field(default_factory=list)  # who have withdrawn, each after their source
    mistakes: list[Row] = field(default_factory=list)  # each a `row` of the file, and a `text` about it
    problem: str | None = None  # why the file cannot be read

    @classmethod
    def of(cls, build: LastBuild) -> "Decided":
        if not (workspace := build.workspace):
            return cls()
        try:
            written = in_sources_spelling(read_decisions(workspace.decisions_file), workspace.sources)
            matched = _matched(workspace, build.catalog, written)
            faults = dict(_mistakes(workspace, build.catalog, written, matched))
        except InputError as error:
            return cls(problem=str(error))
        mistakes = [
            {"row": {name: row[name] for name in COLUMNS}, "text": f"decisions.csv, line {row[LINE]}: {fault}"}
            for row in written.iter_rows(named=True)
            if (fault := faults.get(row[LINE]))
        ]
        sound = matched.filter(~pl.col(LINE).is_in(list(faults)))
        sound = sound.join(written.select(LINE, row=pl.struct(COLUMNS)), on=LINE, maintain_order="left")
        speakers = written.drop_nulls("speaker").select("source", "speaker").rows()
        return cls(_with_state(sound, build), speakers, mistakes)

    @property
    def withdrawn(self) -> pl.DataFrame:
        """The clips that hold a person who has withdrawn."""
        return self.rows.drop_nulls("speaker").select(CLIP)


def _matched(workspace: Workspace, catalog: Catalog, written: pl.DataFrame) -> pl.DataFrame:
    clips = catalog.clips.filter("is_clip").select(DECIDED_BY)
    try:
        return decisions_on(workspace, clips, catalog.questions)
    except InputError:  # the recordings' turns are not at hand, and a speaker's own clips must be found all the same
        return match_decisions(written, clips, catalog.questions)


def _with_state(matched: pl.DataFrame, build: LastBuild) -> pl.DataFrame:
    decided = _in_builds_spelling(matched, build.catalog)
    built = _in_builds_spelling(build.obeyed, build.catalog).unique().with_columns(built=True)
    present = decided.join(built, on=DECIDED, how="left", nulls_equal=True, maintain_order="left")
    removed = built.join(decided, on=DECIDED[:-1], how="anti", nulls_equal=True).with_columns(built=False, removed=True)
    removed = removed.join(build.catalog.clips, on=CLIP, how="semi")
    rows = pl.concat([_NO_ROWS, present, removed], how="diagonal").select(list(_SCHEMA))
    return rows.with_columns(pl.col("built", "removed").fill_null(False))


def _in_builds_spelling(decisions: pl.DataFrame, catalog: Catalog) -> pl.DataFrame:
    """Only a relabelling has a question and a label, and a set of labels is sorted."""
    decisions = decisions.with_columns(pl.when(pl.col("action") == "relabel").then(pl.col("question", "label")))
    given = decisions.select("source", "question", "label")
    labels = [
        ";".join(split_labels(label)) if (source, question) in catalog.multi_label else label
        for source, question, label in given.iter_rows()
    ]
    return decisions.with_columns(label=pl.Series(labels, dtype=pl.String))


def _mistakes(
    workspace: Workspace, catalog: Catalog, written: pl.DataFrame, matched: pl.DataFrame
) -> Iterator[tuple[int, str]]:
    """By line, each name or label that the build does not know, with the nearest that it does."""
    described = {path.stem.lower() for path in (workspace.root / "sources").glob("*.yaml")}
    for line, source in written.select(LINE, "source").iter_rows():
        if source.lower() not in described:  # a row of a source that is not enabled waits for it
            yield line, f"there is no source '{source}'. {suggest(source, workspace.sources)}"
    enabled = written.filter(pl.col("source").is_in(list(workspace.sources)))
    relabellings = enabled.filter(action="relabel").group_by("source", "question", "label").agg(LINE)
    for source, question, label, lines in relabellings.iter_rows():
        asked = catalog.questions.filter(source=source)["question"]
        if question in asked:
            fault = unknown_label(catalog, source, question, label)
        else:
            fault = f"{source} has no question '{question}'. {suggest(question, asked)}"
        yield from ((line, fault) for line in lines if fault)
    yield from _unknown_names(workspace, enabled.join(matched, on=LINE, how="anti"))


def _unknown_names(workspace: Workspace, unmatched: pl.DataFrame) -> Iterator[tuple[int, str]]:
    """The catalog may lack the clips that were left out, and a turn in a clip's context may be no clip."""
    if unmatched.is_empty() or not tables.CLIPS.path(workspace.build).is_file():
        return
    clips = tables.CLIPS.scan(workspace.build)
    turns = withdrawal.context_turns(clips).select("source", clip_id="turn", speaker="speaker")
    known = pl.concat([clips.select(*CLIP, "speaker").collect(), turns])
    found = match_decisions(unmatched, known, unmatched)
    for row in unmatched.join(found, on=LINE, how="anti").iter_rows(named=True):
        column, noun = ("speaker", "speaker") if row["speaker"] else ("clip_id", "clip")
        names = known.filter(source=row["source"])[column].drop_nulls().unique()
        yield row[LINE], f"{row['source']} has no {noun} '{row[column]}'. {suggest(row[column], names)}"
