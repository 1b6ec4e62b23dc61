"""Each task's pool: a row for every clip of its sources, with its split, and the reason if the task cannot use it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import polars as pl

from curation.core import tables
from curation.core.errors import counted
from curation.core.io.user_files import column_name
from curation.core.progress import say_once
from curation.core.workspace.layout import Workspace, with_sources
from curation.core.workspace.manifest import Task
from curation.tasks.candidates import candidates
from curation.tasks.exclusions import USABLE, rule_out
from curation.tasks.ids import IS_CODE
from curation.tasks.previous import PreviousVersion, with_history
from curation.tasks.rules import apply_rule, needs_no_measure
from curation.tasks.screening.clip_rows import clip_rows
from curation.tasks.screening.withdrawal import REDACTIONS, redact
from curation.tasks.shortlist import presume_sound
from curation.tasks.splits import group_of, join_copies, with_splits

_READ = """source clip_id recording path sha256 corpus language speaker dialogue text split fold context profile
    duration has_video has_audio""".split()


@dataclass(frozen=True)
class ScreenedClips:
    """The clips and labels after the gates and thresholds: all that tasks draw on."""

    workspace: Workspace
    clips: pl.DataFrame  # with their outcomes
    answers: pl.DataFrame
    redactions: pl.DataFrame
    clip_rows: pl.LazyFrame  # what rules read
    previous: PreviousVersion | None
    measured: bool = True  # False while a shortlist is chosen, before any clip is cut

    @classmethod
    def read(cls, workspace: Workspace, previous: PreviousVersion | None, rows: pl.LazyFrame | None = None) -> Self:
        """As the stage `filter` left it. `rows` are what rules read, where the build's tables do not have it yet."""
        build = workspace.build
        outcomes = tables.OUTCOMES.read(build)
        clips = tables.CLIPS.read(build, columns=_READ).join(outcomes, on=tables.CLIP)
        answers = tables.FILTERED_LABELS.read(build)
        rows = clip_rows(build) if rows is None else rows
        return cls(workspace, clips, answers, REDACTIONS.read(build), rows, previous)

    @cached_property
    def _asked(self) -> set[tuple[str, str]]:
        return set(self.answers.select("source", "question").unique().iter_rows())

    @cached_property
    def _previous(self) -> PreviousVersion | None:
        previous = self.previous and self.previous.decoded(self.clips)
        if previous and (lost := previous.items.filter(IS_CODE).n_unique(tables.CLIP)):
            say_once(f"Of release.previous, {counted(lost, 'clip')} cannot be found: renamed, changed or gone.")
        return previous

    def answered(self, tasks: Mapping[str, Task]) -> dict[str, Task]:
        """The tasks, with only the sources that have labels for their questions."""

        def has_labels(name: str, source: str) -> bool:
            return all((source, column_name(asked)) in self._asked for asked in tasks[name].entry(source).questions)

        return with_sources(tasks, has_labels)

    def place(self, task: str) -> str:
        return f"{self.workspace.manifest_file}, tasks.{task}"

    def pools(self, tasks: Mapping[str, Task]) -> dict[str, pl.DataFrame]:
        """The tasks are split together, so that they agree on who is in test."""
        pools, names = {}, {}
        for name, task in tasks.items():
            clips = self._grouped(name, task)
            drawn = [self._draw(name, task, source, clips.filter(source=source)) for source in task.entries]
            pools[name] = pl.concat(drawn, how="diagonal_relaxed")
            # Merged groups bear one member's name, which must not be a withdrawn one's once the splits are settled.
            names[name] = clips.filter(~pl.col("withdrawn")).group_by("group").agg(pl.min("own_group"))
        pools = with_splits(pools, tasks, self.workspace.settings.seed, self.workspace.manifest_file)
        return {
            name: pool.with_columns(pl.col("group").replace(names[name]["group"], names[name]["own_group"]))
            for name, pool in pools.items()
        }

    def _grouped(self, name: str, task: Task) -> pl.DataFrame:
        group_by = {source: spec.group_by for source, spec in self.workspace.sources.items()}
        group_by |= {source: entry.group_by for source, entry in task.entries.items() if entry.group_by}
        groups = pl.coalesce(pl.when(pl.col("source") == source).then(group_of(by)) for source, by in group_by.items())
        past = self._previous and self._previous.binding(name, task.stands_apart)
        clips = presume_sound(with_history(self.clips, name, past))
        return join_copies(clips.with_columns(group=groups, own_group=groups, passes=USABLE))

    def _draw(self, name: str, task: Task, source: str, clips: pl.DataFrame) -> pl.DataFrame:
        entry, place = task.entry(source), f"{self.place(name)}.from.{source}"
        rows = redact(candidates(clips, self.answers.filter(source=source), task, entry, place), self.redactions)
        rows = rule_out(
            rows, pl.col("lost_reply"), "filter", "reply_withdrawn", pl.format("its answer is {}", "answer_clip")
        )
        if "{text}" in (entry.prompt or ""):
            unquotable = pl.col("text").is_null() & (pl.col("prompt").is_null() | (not task.authors_prompt))
            rows = rule_out(rows, unquotable, "split", "no_corpus_text", "the prompt quotes {text}")
        for rule, owner in ((task.where, self.place(name)), (entry.where, place)):
            if rule and (self.measured or needs_no_measure(rule)):
                rows = apply_rule(rows, rule, self.clip_rows, f"{owner}.where")
        if "text" in task.without_shortcuts:
            heard = self.clip_rows.select(*tables.CLIP, "transcript").collect()
            rows = rows.join(heard, on=tables.CLIP, how="left", maintain_order="left")
        return rows
