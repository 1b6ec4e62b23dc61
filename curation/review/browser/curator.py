"""The curator's decisions in a workspace: which stand, which are built, and making, removing and undoing them."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypedDict
from uuid import uuid4

import polars as pl

from curation.agreement.ballots import split_labels
from curation.audit.page.cards import DECIDED, built_decisions
from curation.audit.page.catalog import Catalog
from curation.audit.page.options import WAITING, allows, options_for
from curation.core.errors import InputError
from curation.core.tables import CLIP
from curation.core.workspace.layout import Workspace
from curation.review.browser.decisions_file import (
    Decision,
    DecisionsFile,
    Record,
    Step,
    undone,
    with_decisions,
    without,
)
from curation.tasks.screening.decisions import in_sources_spelling, read_decisions
from curation.tasks.screening.outcomes import DECIDED_BY, decisions_on

_SCHEMA = {**dict.fromkeys([*DECIDED, "speaker", "reason"], pl.String), "built": pl.Boolean, "removed": pl.Boolean}
NO_DECISIONS = pl.DataFrame(schema=_SCHEMA)


class Outcome(TypedDict):
    change: str | None  # for `undo`
    clips: int
    skipped: int  # on which it would have had no effect


@dataclass(frozen=True)
class Standing:
    rows: pl.DataFrame  # for each clip and each decision on it, or that was taken back since the build
    problem: str | None = None


def standing_decisions(workspace: Workspace, catalog: Catalog) -> Standing:
    try:
        decided = decisions_on(workspace, catalog.clips.filter("is_clip").select(DECIDED_BY), catalog.labels)
    except InputError as error:
        return Standing(NO_DECISIONS, str(error))
    relabel = pl.col("action") == "relabel"
    decided = decided.with_columns(pl.when(relabel).then(pl.col("question", "label")))
    spellings = {
        (source, question, label): ";".join(split_labels(label)) if catalog.takes_several(source, question) else label
        for source, question, label in decided.filter(relabel).select("source", "question", "label").unique().rows()
    }
    labels = [spellings.get(row) for row in decided.select("source", "question", "label").iter_rows()]
    decided = decided.with_columns(label=pl.Series(labels, dtype=pl.String))
    built = built_decisions(catalog.clips, catalog.labels).with_columns(built=True)
    present = decided.join(built, on=DECIDED, how="left", nulls_equal=True, maintain_order="left")
    removed = built.join(decided, on=DECIDED[:-1], how="anti", nulls_equal=True).with_columns(built=False, removed=True)
    rows = pl.concat([NO_DECISIONS, present, removed], how="diagonal").select(list(_SCHEMA))
    return Standing(rows.with_columns(pl.col("built", "removed").fill_null(False)))


class Curator:
    """Lasts as long as the server, through rebuilds."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._file = DecisionsFile(workspace.decisions_file, workspace.build / "decisions.lock")
        self._changes: dict[str, list[Step]] = {}
        self._made: dict[tuple[object, ...], Decision] = {}  # here, and not taken back here
        self._turn = threading.Lock()

    def decide(self, catalog: Catalog, clips: pl.DataFrame, asked: dict[str, str | None]) -> Outcome:
        """`asked` has the action, question, label and reason. Clips on which it cannot work are passed over."""
        action, reason = asked["action"], " ".join((asked["reason"] or "").split())
        if not action or not reason:
            raise InputError("A decision needs an action and a reason.")
        question, label = (asked["question"], asked["label"] or "") if action == "relabel" else (None, None)
        options = options_for(catalog, clips)

        def plan(records: list[Record]) -> tuple[list[Record], list[Step]]:
            standing = standing_decisions(self._workspace, catalog).rows.filter(action="drop", removed=False)
            dropped, decisions = set(standing.select(CLIP).iter_rows()), []
            for clip in clips.select(CLIP).iter_rows():
                if clip not in dropped and allows(options[clip], {**asked, "label": label}):
                    decisions.append(Decision(clip[0], clip[1], None, action, question, label, reason))
                    if action == "relabel" and options[clip]["relabel_keeps"]:
                        decisions.append(Decision(clip[0], clip[1], None, "keep", None, None, reason))
            if action == "drop":
                _require_items_left(catalog, [*dropped, *(decision[:2] for decision in decisions)])
            return with_decisions(records, decisions)

        return self._apply(plan, len(clips))

    def take_back(self, clips: pl.DataFrame, action: str | None, question: str | None) -> Outcome:
        """Without an `action`, all the rows that name these clips."""
        named = {(source.lower(), clip_id) for source, clip_id in clips.select(CLIP).iter_rows()}

        def unwanted(decision: Decision) -> bool:
            return decision.clip in named and (not action or decision.matter[-2:] == (action, question))

        return self._apply(lambda records: without(records, unwanted), len(clips))

    def undo(self, change: str) -> None:
        with self._turn:
            if not (steps := self._changes.get(change)):
                raise InputError("That change is no longer known, since the app was started again.")
            self._file.change(lambda records: undone(records, steps))
            self._note([Step(step.place, step.new, step.old) for step in self._changes.pop(change)])

    def lost(self) -> list[Decision]:
        """Made here, and gone from the file: an editor that had it open may have saved its older copy."""
        if not (made := list(self._made.values())):
            return []
        rows = in_sources_spelling(read_decisions(self._file.path), self._workspace.sources)
        present = {Decision(*row).matter for row in rows.select(Decision._fields).iter_rows()}
        dropped = {matter[:2] for matter in present if "drop" in matter[3:4]}
        return [decision for decision in made if decision.matter not in present and decision.clip not in dropped]

    def settle_lost(self, restore: bool) -> Outcome:
        lost = self.lost()
        for decision in lost:
            self._made.pop(decision.matter, None)
        return self._apply(lambda records: with_decisions(records, lost if restore else []), 0)

    def _apply(self, plan: Callable[[list[Record]], tuple[list[Record], list[Step]]], asked: int) -> Outcome:
        steps: list[Step] = []

        def noted(records: list[Record]) -> list[Record]:
            changed, steps[:] = plan(records)
            return changed

        with self._turn:
            self._file.change(noted)
            self._note(steps)
            if change := uuid4().hex if steps else None:
                self._changes[change] = steps
        count = len({record.decision.clip for step in steps for record in (step.old, step.new) if record})
        return {"change": change, "clips": count, "skipped": max(asked - count, 0)}

    def _note(self, steps: list[Step]) -> None:
        for step in steps:
            if step.old:
                self._made.pop(step.old.decision.matter, None)
        self._made |= {step.new.decision.matter: step.new.decision for step in steps if step.new}


def _require_items_left(catalog: Catalog, dropped: list[tuple[str, str | None]]) -> None:
    """A task or a split without items stops the build."""
    gone = pl.DataFrame(dropped, dict.fromkeys(CLIP, pl.String), orient="row")
    part = ["task", "split", "fold"]
    items = catalog.uses.drop_nulls("id")
    emptied = items.join(items.join(gone, on=CLIP, how="anti"), on=part, how="anti", nulls_equal=True)
    spare = catalog.uses.filter(pl.col("reason").is_in(WAITING)).join(gone, on=CLIP, how="anti")
    for task, split, fold in emptied.select(part).unique().sort(part).rows():
        # Which split a spare clip would go to is known only where there is one.
        if task not in spare["task"] or items.filter(task=task).select(part).n_unique() > 1:
            place = f"the {split} split" if fold is None else f"fold {fold}"
            raise InputError(
                f"That would leave {place} of {task} without items, which stops the build. Nothing was written. "
                "Drop fewer clips, or change the task in the manifest."
            )
