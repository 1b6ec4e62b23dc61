"""All that an audit looks at: a release, and what its build knew where that is at hand."""

from collections.abc import Sequence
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
from curation.corpora.consent import NO_CONSENT, refusals
from curation.evaluation.parts import PART
from curation.release.channel_needs import Result, read_stress_results, stress_files
from curation.release.lock import Lock
from curation.release.reader import Release
from curation.release.versions import published_versions
from curation.tasks.funnel import exits, source_counts
from curation.tasks.screening.gates import MEASURED

# A million items with all their columns would not fit in memory.
_READ = """id task source corpus clip_id group copy_of language duration choices label_origin answer_clip prompt answer
    prompt_origin fold agreement difficulty modalities_disagree speaker dialogue episode sex age race extra media_sha256
    transcript audio_cues visual_cues audio_measures visual_measures""".split()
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
    refusals: pl.DataFrame  # what lacks consent, and its `case`


@dataclass(frozen=True)
class Evidence:
    """What a check is given. `items` is a frame of the release's items, without their media."""

    release: Release
    items: pl.DataFrame
    scores: dict[str, Any]  # each task's main metric and baselines
    build: Build | None = None
    unplayable: pl.DataFrame = field(default_factory=pl.DataFrame)  # its clips whose media are missing or damaged
    untold_within: str = ""  # why copies cannot be told within a table's split
    untold_across: str = ""  # and across its splits
    stress: Sequence[Result] = ()  # results of `stress` on these items
    forecasts: dict[str, list[Any]] | None = None  # by task: what selection gives under stricter thresholds

    @classmethod
    def of_build(cls, workspace: Workspace) -> "Evidence":
        folder, release = workspace.build, Release.open(workspace.release)
        clips = tables.CLIPS.read(folder, columns=[*tables.CLIP, "sex", "age", "race"])
        items = release.read_items(list(dict.fromkeys([*_READ, *MEASURED, *release.info.cue_columns])))
        problems = (tables.INGEST_PROBLEMS.read(folder), tables.SEGMENT_PROBLEMS.read(folder))
        entries = pl.concat(part.select(tables.CLIP) for part in (clips, *problems))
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
            screening["withdrawn_names"],
            tables.OUTCOMES.read(folder, columns=[*tables.CLIP, "copy_of"]).drop_nulls("copy_of"),
            _still_published(workspace),
            rater_consistency(workspace),
            refusals(workspace),
        )
        stress = read_stress_results(stress_files(workspace.root), release.info.fingerprint, skip_others=True)
        return cls(release, items, read_json(workspace.check_file)["tasks"], build, stress=stress)

    @classmethod
    def of_release(cls, release: Release, copies: pl.DataFrame) -> "Evidence":
        """Someone else's release, with the duplicates that we found in it beside those that it admits."""
        from curation.evaluation.reference import reference_scores  # slow to import, and a build has them already

        found = release.items.join(copies, on=tables.CLIP, how="left", suffix="_found", maintain_order="left")
        items = found.with_columns(copy_of=pl.coalesce("copy_of_found", "copy_of")).drop("copy_of_found")
        has_media = items.select(pl.any_horizontal("has_video", "has_audio").any()).item()
        untold = "" if has_media or items["copy_of"].count() else "the release has no media"
        return cls(release, items, reference_scores(release), untold_within=untold, untold_across=untold)

    @property
    def is_table(self) -> bool:
        """Someone's table of items, which no build made."""
        return self.release.info.imported

    @property
    def words_only(self) -> bool:
        """A table that names no media, so its copies are items with the same words."""
        return self.is_table and not self.items["media_sha256"].count()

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
    outcomes = tables.OUTCOMES.read(workspace.build).filter(pl.col("withdrawn") | (pl.col("reason") == NO_CONSENT))
    withdrawn = outcomes.with_columns(decision=pl.coalesce("decision", "detail"))
    clips = tables.CLIPS.read(workspace.build, columns=[*tables.CLIP, "sha256"])
    locks = {version: Lock.read(workspace.lock_file(version)) for version in published_versions(workspace)}
    return {
        version: withdrawn.join(tables.clips_in(lock.decoded(clips).items), on=tables.CLIP, how="semi")
        for version, lock in locks.items()
    }
