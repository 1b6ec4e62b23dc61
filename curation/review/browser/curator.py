"""Making, correcting, removing and undoing the curator's decisions in a workspace."""

import threading
from collections.abc import Callable
from typing import TypedDict
from uuid import uuid4

import polars as pl

from curation.audit.page.catalog import Catalog
from curation.audit.page.options import WAITING, allows, options_for
from curation.core.errors import InputError, counted, some
from curation.core.tables import CLIP
from curation.core.workspace.layout import Workspace
from curation.review.browser import decisions_file as rows
from curation.review.browser.decided import Decided
from curation.review.browser.decisions_file import Decision, DecisionsFile, Matter, Record, Step
from curation.review.browser.last_build import LastBuild
from curation.tasks.screening.decisions import COLUMNS, by_speaker

Plan = Callable[[list[Record]], tuple[list[Record], list[Step]]]


class Outcome(TypedDict):
    what: str  # such as "the drop of s/c001"
    rows: int  # that it adds, changes or removes
    skipped: int  # clips on which it would have no effect
    asks: bool  # nothing is written until it is sent again, with `rows` as confirmed
    change: str | None  # for `undo`


class Curator:
    """Lasts as long as the server, through rebuilds. `confirmed` is the number of rows that the user has agreed to."""

    def __init__(self, workspace: Workspace) -> None:
        self._file = DecisionsFile(workspace.decisions_file, workspace.build / "decisions.lock")
        self._changes: dict[str, list[Step]] = {}
        # Each state that a matter had before and after the changes made here. None is no row.
        self._states: dict[Matter, list[Decision | None]] = {}
        self._turn = threading.Lock()

    def decide(self, build: LastBuild, clips: pl.DataFrame, asked: dict[str, str | None], confirmed: int) -> Outcome:
        """`asked` has the action, question, label and reason. Clips on which it cannot work are passed over."""
        action, reason = asked["action"] or "", _reason(asked["reason"])
        question, label = (asked["question"], asked["label"] or "") if action == "relabel" else (None, None)
        options = options_for(build.catalog, clips)

        def plan(records: list[Record]) -> tuple[list[Record], list[Step]]:
            drops = Decided.of(build).rows.filter(action="drop", removed=False)
            dropped, decisions = set(drops.select(CLIP).iter_rows()), []
            for clip in clips.select(CLIP).iter_rows():
                if clip not in dropped and allows(options[clip], {**asked, "label": label}):
                    decisions.append(Decision(clip[0], clip[1], None, action, question, label, reason))
                    if action == "relabel" and options[clip]["relabel_keeps"]:
                        decisions.append(Decision(clip[0], clip[1], None, "keep", None, None, reason))
            if action == "drop":
                _require_items_left(build.catalog, [*dropped, *(decision[:2] for decision in decisions)])
            return rows.with_decisions(records, decisions)

        return self._apply(plan, f"the {action} of", confirmed, len(clips))

    def withdraw(
        self, catalog: Catalog, sources: list[str], speaker: str, reason: str | None, confirmed: int
    ) -> Outcome:
        """The speaker's own row, which also holds for clips that come later. No task's needs stand in its way."""
        wanted = [Decision(source, None, speaker, "drop", None, None, _reason(reason)) for source in sources]
        table = pl.DataFrame(wanted, dict.fromkeys(COLUMNS, pl.String), orient="row")
        theirs = by_speaker(table, catalog.clips.select(*CLIP, "speaker"))
        decisions = [decision for decision in wanted if decision.source in theirs["source"]]
        outcome = self._apply(lambda records: rows.with_decisions(records, decisions), "the withdrawal of", confirmed)
        outcome["what"] += f", who is in {counted(len(theirs), 'clip')}"
        return outcome

    def take_back(self, unwanted: Callable[[Decision], bool], confirmed: int) -> Outcome:
        return self._apply(lambda records: rows.without(records, unwanted), "the take-back for", confirmed)

    def correct_reason(self, decision: Decision, reason: str | None) -> Outcome:
        text = _reason(reason)
        return self._apply(lambda records: rows.with_reason(records, decision.matter, text), "the new reason for", None)

    def undo(self, change: str) -> Outcome:
        """If it is refused, the change stays known, and can be undone later."""
        if not (steps := self._changes.get(change)):
            raise InputError("That change is not known. The folder decisions-history has the file's earlier states.")
        outcome = self._apply(lambda records: rows.undone(records, steps), "the undo for", None)
        del self._changes[change]
        return outcome

    def reverted(self) -> dict[Matter, Decision | None]:
        """What was settled here, and is back in an earlier state: an editor may have saved its older copy."""
        if not (states := self._states.copy()):
            return {}
        present = {record.decision.matter: record.decision for record in self._file.records()}
        dropped = {decision.clip for decision in present.values() if decision.action == "drop" and decision.clip_id}
        return {
            matter: wanted
            for matter, (*earlier, wanted) in states.items()
            if present.get(matter) != wanted and present.get(matter) in earlier
            if not (wanted and wanted.action != "drop" and wanted.clip in dropped)  # the editor's drop has replaced it
        }

    def settle_reverted(self, restore: bool) -> Outcome:
        reverted = self.reverted()
        wanted = reverted if restore else {}

        def plan(records: list[Record]) -> tuple[list[Record], list[Step]]:
            records, removals = rows.without(records, lambda decision: decision.matter in wanted)
            records, additions = rows.with_decisions(records, [decision for decision in wanted.values() if decision])
            return records, removals + additions

        outcome = self._apply(plan, "the restoring of", None)
        if not restore:
            self._states = {matter: states for matter, states in self._states.items() if matter not in reverted}
        return outcome

    def _apply(self, plan: Plan, name: str, confirmed: int | None, clips_asked: int = 0) -> Outcome:
        """A change that reaches past one clip is only counted, until it is `confirmed`. None needs no confirming."""
        steps: list[Step] = []
        asks = False

        def planned(records: list[Record]) -> list[Record]:
            nonlocal steps, asks
            changed, steps = plan(records)
            subjects = _subjects(steps)
            reaches_far = len(subjects) > 1 or clips_asked > 1 or any(speaker for _, _, speaker in subjects)
            asks = bool(steps) and reaches_far and confirmed not in (None, len(steps))
            return records if asks else changed

        with self._turn:
            self._file.change(planned)
            change = self._remember(steps) if steps and not asks else None
        subjects = _subjects(steps)
        return {
            "what": f"{name} {_named(subjects)}",
            "rows": len(steps),
            "skipped": max(clips_asked - len(subjects), 0),
            "asks": asks,
            "change": change,
        }

    def _remember(self, steps: list[Step]) -> str:
        for step in steps:
            old, new = (record.decision if record else None for record in (step.old, step.new))
            self._states.setdefault(step.decision.matter, []).extend([old, new])
        change = uuid4().hex
        self._changes[change] = steps
        return change


def _reason(text: str | None) -> str:
    if not (reason := " ".join((text or "").split())):
        raise InputError("A decision needs a reason.")
    return reason


def _subjects(steps: list[Step]) -> set[tuple[str, str | None, str | None]]:
    """The source, clip and speaker of each row that changes."""
    return {(*step.decision.clip, step.decision.speaker) for step in steps}


def _named(subjects: set[tuple[str, str | None, str | None]]) -> str:
    clips = [clip_id for _, clip_id, _ in subjects if clip_id]
    names = [f"the speaker {name}" for name in sorted({speaker for _, _, speaker in subjects if speaker})]
    return some([*names, *(clips if len(clips) < 2 else [counted(len(clips), "clip")])]) or "no clip"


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
