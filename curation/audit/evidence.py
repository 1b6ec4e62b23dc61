"""All that an audit looks at: a release, and what its build knew where that is at hand."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from curation import tables
from curation.audit.funnel import exits, source_counts
from curation.evaluation.baselines import reference_scores
from curation.files import read_json
from curation.release.lock import Lock
from curation.release.reading import Release
from curation.release.versions import published_versions
from curation.tables import Row
from curation.workspace.layout import Workspace


@dataclass(frozen=True)
class Build:
    clips: pl.DataFrame  # with transcripts and cues, whether released or not
    answers: pl.DataFrame
    ledger: pl.DataFrame
    left_out: pl.DataFrame  # one row for each entry that is in no task
    counts: dict[str, dict[str, int]]
    panels: list[Row]  # with their raters
    unmatched_decisions: list[Row]
    still_published: dict[str, pl.DataFrame]  # by version: the clips that it holds and the curator has dropped


@dataclass(frozen=True)
class Evidence:
    release: Release
    items: pl.DataFrame
    scores: dict[str, Any]  # each task's main metric and baselines
    build: Build | None = None

    @classmethod
    def of_build(cls, workspace: Workspace) -> "Evidence":
        folder, release = workspace.build, Release.open(workspace.release)
        clips = tables.CLIPS.read(folder)
        for table in (tables.TRANSCRIPTS, tables.CUES):
            clips = clips.join(table.read(folder), on=tables.CLIP, how="left", suffix=f"_{table.name}")
        footage = tables.RECORDINGS.read(folder).filter("uncut").with_columns(clip_id="path")
        entries = pl.concat(part.select(tables.CLIP) for part in (clips, tables.INGEST_PROBLEMS.read(folder), footage))
        replies = release.items.select("source", clip_id="answer_clip").drop_nulls()
        released = pl.concat([release.items.select(tables.CLIP), replies]).unique()
        ledger, screening = tables.LEDGER.read(folder), read_json(workspace.screening_file)
        left_out = exits(ledger, released)
        counts = source_counts(entries.unique(), released, left_out)
        answers = tables.JUDGED_ANSWERS.read(folder)
        build = Build(
            clips,
            answers,
            ledger,
            left_out,
            counts,
            screening["agreement"],
            screening["unmatched_decisions"],
            _still_published(workspace),
        )
        return cls(release, release.items, read_json(workspace.check_file)["tasks"], build)

    @classmethod
    def of_release(cls, release: Release, copies: pl.DataFrame) -> "Evidence":
        """Someone else's release, with the duplicates that we found in it beside those that it admits."""
        found = release.items.join(copies, on=tables.CLIP, how="left", suffix="_found")
        items = found.with_columns(copy_of=pl.coalesce("copy_of_found", "copy_of")).drop("copy_of_found")
        return cls(release, items, reference_scores(release))

    @property
    def panels(self) -> list[Row]:
        return self.build.panels if self.build else self.release.info.agreement

    @cached_property
    def labelled(self) -> dict[str, pl.DataFrame]:
        """The items of each task whose answers are labels, and are not withheld."""
        answered = self.items.filter(pl.col("answer").is_not_null())
        names = [name for name, task in self.release.info.tasks.items() if task.has_labels and name in answered["task"]]
        return {name: answered.filter(task=name) for name in names}


def _still_published(workspace: Workspace) -> dict[str, pl.DataFrame]:
    withdrawn = tables.VERDICTS.read(workspace.build).filter("withdrawn")
    held = {}
    for version in published_versions(workspace):
        items = Lock.read(workspace.lock_file(version)).items
        clips = pl.concat([items.select(tables.CLIP), items.select("source", clip_id="answer_clip")])
        held[version] = withdrawn.join(clips, on=tables.CLIP, how="semi")
    return held
