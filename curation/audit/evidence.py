"""All that an audit looks at: a release, and what its build knew where that is at hand."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from curation.agreement.consistency import Consistency, rater_consistency
from curation.core import tables
from curation.core.files import read_json
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.evaluation.parts import PART
from curation.release.lock import Lock
from curation.release.reader import Release
from curation.release.versions import published_versions
from curation.tasks.funnel import exits, source_counts
from curation.tasks.screening.gates import MEASURED

# A million items with all their columns would not fit in memory.
_READ = """id task source corpus clip_id group copy_of language duration choices label_origin answer_clip prompt answer
    fold agreement difficulty modalities_disagree speaker dialogue episode sex age race extra media_sha256 transcript
    audio_cues visual_cues audio_measures visual_measures""".split()
_ANSWERS = [*tables.FILTERED_LABELS.key, "answer", "votes", "agreement", "tie", "reason"]


@dataclass(frozen=True)
class Build:
    folder: Path
    clips: pl.DataFrame  # who is in each, whether released or not
    answers: pl.DataFrame
    ledger: pl.DataFrame
    left_out: pl.DataFrame  # one row for each entry that is in no task
    counts: dict[str, dict[str, int]]
    panels: list[Row]  # with their raters
    unmatched_decisions: list[Row]
    withdrawn_names: list[str]
    copies: pl.DataFrame  # each duplicated clip's `copy_of`, whether released or not
    still_published: dict[str, pl.DataFrame]  # by version: the clips that it holds and the curator has dropped
    consistency: list[Consistency]


@dataclass(frozen=True)
class Evidence:
    """What a check is given. `items` is a frame of the release's items, without their media."""

    release: Release
    items: pl.DataFrame
    scores: dict[str, Any]  # each task's main metric and baselines
    build: Build | None = None
    is_table: bool = False  # someone's table of items, which no build made
    words_only: bool = False  # it names no media, so its copies are items with the same words
    unplayable: pl.DataFrame = field(default_factory=pl.DataFrame)  # its clips whose media are missing or damaged

    @classmethod
    def of_build(cls, workspace: Workspace) -> "Evidence":
        folder, release = workspace.build, Release.open(workspace.release)
        clips = tables.CLIPS.read(folder, columns=[*tables.CLIP, "sex", "age", "race"])
        items = release.read_items(list(dict.fromkeys([*_READ, *MEASURED, *release.info.cue_columns])))
        footage = tables.RECORDINGS.read(folder).filter("uncut").with_columns(clip_id="path")
        entries = pl.concat(part.select(tables.CLIP) for part in (clips, tables.INGEST_PROBLEMS.read(folder), footage))
        released = tables.clips_in(items)
        ledger, screening = tables.LEDGER.read(folder), read_json(workspace.screening_file)
        left_out = exits(ledger, released)
        counts = source_counts(entries.unique(), released, left_out)
        answers = tables.FILTERED_LABELS.read(folder, columns=_ANSWERS)
        build = Build(
            folder,
            clips,
            answers,
            ledger,
            left_out,
            counts,
            screening["agreement"],
            screening["unmatched_decisions"],
            screening.get("withdrawn_names", []),
            tables.OUTCOMES.read(folder, columns=[*tables.CLIP, "copy_of"]).drop_nulls("copy_of"),
            _still_published(workspace),
            rater_consistency(workspace),
        )
        return cls(release, items, read_json(workspace.check_file)["tasks"], build)

    @classmethod
    def of_release(cls, release: Release, copies: pl.DataFrame) -> "Evidence":
        """Someone else's release, with the duplicates that we found in it beside those that it admits."""
        from curation.evaluation.reference import reference_scores  # slow to import, and a build has them already

        found = release.items.join(copies, on=tables.CLIP, how="left", suffix="_found", maintain_order="left")
        items = found.with_columns(copy_of=pl.coalesce("copy_of_found", "copy_of")).drop("copy_of_found")
        return cls(release, items, reference_scores(release))

    @property
    def panels(self) -> list[Row]:
        return self.build.panels if self.build else self.release.info.agreement

    @cached_property
    def labelled(self) -> dict[str, pl.DataFrame]:
        """The items of each task whose answers are labels, and are not withheld."""
        tasks = {name: self.of_task(name) for name, task in self.release.info.tasks.items() if task.has_labels}
        return {name: answered for name, items in tasks.items() if len(answered := items.drop_nulls("answer"))}

    @cached_property
    def part_sizes(self) -> dict[str, dict[str, int]]:
        """For each task, the number of items in each fold, or else in each split."""
        sizes: dict[str, dict[str, int]] = {}
        counts = self.items.select("task", "fold", PART).group_by(pl.all(), maintain_order=True).len()
        for task, _, part, size in counts.sort("fold", maintain_order=True).rows():
            sizes.setdefault(task, {})[part] = size
        return sizes

    def of_task(self, name: str) -> pl.DataFrame:
        """A task's items lie together, so this copies none of them."""
        rows = (self.items["task"] == name).arg_true()
        return self.items.slice(rows[0], len(rows)) if len(rows) else self.items.clear()


def _still_published(workspace: Workspace) -> dict[str, pl.DataFrame]:
    from curation.corpora.recordings import NO_CONSENT  # needs ffmpeg, which the audit of a table does without

    outcomes = tables.OUTCOMES.read(workspace.build).filter(pl.col("withdrawn") | (pl.col("reason") == NO_CONSENT))
    withdrawn = outcomes.with_columns(decision=pl.coalesce("decision", "detail"))
    return {
        version: withdrawn.join(
            tables.clips_in(Lock.read(workspace.lock_file(version)).items), on=tables.CLIP, how="semi"
        )
        for version in published_versions(workspace)
    }
