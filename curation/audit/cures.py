"""The manifest lines that cure each finding. In a workspace they are tried, which gives their cost."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from io import StringIO
from typing import TYPE_CHECKING, Any, get_args

import polars as pl
from ruamel.yaml import YAML, CommentedMap, CommentedSeq

from curation.audit.checks import run_check, run_checks
from curation.audit.evidence import Evidence
from curation.audit.finding import Cure, Edit, Finding
from curation.core import tables
from curation.core.errors import InputError
from curation.core.io.yaml_files import from_options
from curation.core.workspace.gates import Gates
from curation.core.workspace.layout import Workspace
from curation.core.workspace.manifest import Shortcut, Task
from curation.release.versions import previous_lock
from curation.tasks.screening.clip_rows import clip_rows

if TYPE_CHECKING:
    from curation.tasks.dry_run import DryRun

_BY_SELECTION = ("constant_answer", "text_shortcut", "metadata_shortcut")
Definition = dict[str, Any]  # a task, as the manifest has it


class Trials:
    """The release as it would be with other definitions of some tasks."""

    def __init__(self, evidence: Evidence, workspace: Workspace) -> None:
        self._evidence, self._workspace = evidence, workspace
        self._items: dict[str, pl.DataFrame | None] = {}

    @cached_property
    def _dry_run(self) -> "DryRun":
        from curation.tasks.dry_run import DryRun  # a sound release needs none

        return DryRun(self._workspace, previous_lock(self._workspace))

    def evidence(self, definitions: Mapping[str, Definition]) -> Evidence | None:
        """None where the manifest would be refused, or could not be met. It has no scores, which are slow."""
        tasks = self._evidence.release.info.tasks
        items = [self._of(n, definitions[n]) if n in definitions else self._evidence.of_task(n) for n in tasks]
        if any(part is None for part in items):
            return None
        whole = pl.concat([part for part in items if part is not None], how="diagonal_relaxed")
        return replace(self._evidence, items=whole, scores={})

    @property
    def min_share(self) -> float:
        return self._workspace.settings.agreement.min_share

    def stricter(self, names: Sequence[str], min_share: float) -> dict[str, pl.DataFrame]:
        """The items of these tasks under another `agreement.min_share`, but for those that could not be built."""
        tasks = {name: self._evidence.release.info.tasks[name].task for name in names}
        try:
            items = self._dry_run.items(tasks, min_share) if tasks else tables.ITEMS.of()
        except InputError:
            alone = (self.stricter([name], min_share) for name in names if len(names) > 1)
            return {name: own for found in alone for name, own in found.items()}
        return {name: items.filter(task=name) for name in names}

    def _of(self, name: str, definition: Definition) -> pl.DataFrame | None:
        if (key := json.dumps([name, definition], sort_keys=True)) not in self._items:
            try:
                self._items[key] = self._described(self._dry_run.items({name: from_options(Task, definition)}))
            except InputError:
                self._items[key] = None
        return self._items[key]

    def _described(self, items: pl.DataFrame) -> pl.DataFrame:
        build, wanted = self._evidence.build, self._evidence.items.columns
        assert build
        clips = clip_rows(build.folder).with_columns(media_sha256="sha256")
        lacking = [name for name in clips.collect_schema() if name in wanted and name not in items.columns]
        described = items.lazy().join(clips.select(*tables.CLIP, *lacking), on=tables.CLIP, how="left")
        described = described.join(build.copies.lazy(), on=tables.CLIP, how="left")
        return described.select(name for name in described.collect_schema() if name in wanted).collect()


def cured_findings(workspace: Workspace, evidence: Evidence, trials: Trials | None = None) -> list[Finding]:
    """A build's findings, each with a cure that was tried."""
    trials = trials or Trials(evidence, workspace)
    return with_cures(run_checks(evidence, workspace.gates), evidence, workspace.gates, trials)


@dataclass(frozen=True)
class _Remedy:
    """The edits that cure some findings, with the release that they give."""

    edits: list[Edit]
    cured: Evidence
    whole: dict[str, bool]  # for each gate: all its faults go

    @property
    def keys(self) -> set[tuple[str, str]]:
        return {(task, key) for edit in self.edits for task, keys in edit.items() for key in keys}


def with_cures(findings: list[Finding], evidence: Evidence, gates: Gates, trials: Trials | None) -> list[Finding]:
    """Cures that set the same key come as one, since pasting the second would undo the first."""
    faults = {finding.gate: len(finding.faults) for finding in findings}
    remedies: list[_Remedy] = []
    for remedy in filter(None, (_remedy(finding, evidence, gates, trials) for finding in findings)):
        sharing = [other for other in remedies if other.keys & remedy.keys]
        if not sharing:
            remedies.append(remedy)
        elif merged := _merged([*sharing, remedy], evidence, gates, trials, faults):
            remedies = [*(other for other in remedies if not other.keys & remedy.keys), merged]
    cures = {gate: _cure(remedy, gate, evidence, trials) for remedy in remedies for gate in remedy.whole}
    return [replace(finding, cure=cures.get(finding.gate)) for finding in findings]


def _definitions(evidence: Evidence, edits: Sequence[Edit]) -> dict[str, Definition]:
    """Of the tasks that the edits change."""
    before = {name: task.definition for name, task in evidence.release.info.tasks.items()}
    after: dict[str, Definition] = {}
    for edit in edits:
        for name, keys in edit.items():
            after[name] = _edited(after.get(name, before[name]), keys)
    return {name: definition for name, definition in after.items() if definition != before[name]}


def _remedy(finding: Finding, evidence: Evidence, gates: Gates, trials: Trials | None) -> _Remedy | None:
    """For each fault, the first edit that selection can meet and that leaves the check with fewer faults."""
    edits: list[Edit] = []
    left, cured = len(finding.faults), evidence
    for fault in finding.faults:
        for edit in fault.edits if left else ():
            before, edited = _definitions(evidence, edits), _definitions(evidence, [*edits, edit])
            if edited == before:
                if edit.keys() <= before.keys() and (not trials or _faults_left(finding.gate, gates, cured) is None):
                    left -= 1  # an earlier fault's edit serves this one too
                    break
                continue
            tried = trials.evidence(edited) if trials else evidence
            if tried is None:
                continue
            remaining = _faults_left(finding.gate, gates, tried) if trials else None
            if remaining is None or remaining < left:
                edits, cured, left = [*edits, edit], tried, left - 1 if remaining is None else remaining
                break
    # What is left of a clip gate's finding are the clips that it dropped.
    return _Remedy(edits, cured, {finding.gate: not left or finding.gate in gates.clip}) if edits else None


def _merged(
    remedies: list[_Remedy], evidence: Evidence, gates: Gates, trials: Trials | None, faults: Mapping[str, int]
) -> _Remedy | None:
    """None where selection cannot meet them together, or where one would then no longer help."""
    edits = [edit for remedy in remedies for edit in remedy.edits]
    if (cured := trials.evidence(_definitions(evidence, edits)) if trials else evidence) is None:
        return None
    whole = {gate: is_whole for remedy in remedies for gate, is_whole in remedy.whole.items()}
    for gate in whole:
        if trials and (left := _faults_left(gate, gates, cured)) is not None:
            if left >= faults[gate]:
                return None
            whole[gate] = not left
    return _Remedy(edits, cured, whole)


def _cure(remedy: _Remedy, gate: str, evidence: Evidence, trials: Trials | None) -> Cure:
    after, tasks = _definitions(evidence, remedy.edits), evidence.release.info.tasks
    sizes = {name: (len(evidence.of_task(name)), len(remedy.cured.of_task(name))) for name in after} if trials else {}
    cost = len(evidence.items) - len(remedy.cured.items) if trials else None
    changes = {name: _changed(tasks[name].definition, after[name]) for name in tasks if name in after}
    return Cure(_as_lines(changes, sizes), cost, remedy.whole[gate])


def _faults_left(gate: str, gates: Gates, tried: Evidence) -> int | None:
    """None where selection itself answers for the cure: it holds guessers at chance, and applies rules on clips."""
    if gate not in gates.release or gate in _BY_SELECTION:
        return None
    return len(run_check(gate, gates.release[gate], tried).faults)


def _edited(definition: Definition, keys: Mapping[str, Any]) -> Definition:
    """Rules and lists are added to, so that a cure undoes nothing that the curator wrote."""
    edited = dict(definition)
    for key, value in keys.items():
        had = definition.get(key)
        if key == "from":
            value = definition[key] | {source: _edited(definition[key][source], new) for source, new in value.items()}
        elif key == "without_shortcuts":
            value = [name for name in get_args(Shortcut) if name in (*value, *(had or []))]
            value = had if set(value) == set(had or []) else value
        elif key == "drop_extra":
            value = list(dict.fromkeys([*(had or []), *value]))
        elif key == "max_lead" and had is not None:
            value = min(value, had)
        elif key == "where" and had:
            value = had if value in had else f"({had}) and ({value})"
        edited[key] = value
    return edited


def _changed(before: Definition, after: Definition) -> Definition:
    """A source's entry is given whole, since the manifest may hold it as a bare quota."""
    changed = {key: value for key, value in after.items() if key not in before or value != before[key]}
    if "from" in changed:
        entries = {source: entry for source, entry in after["from"].items() if entry != before["from"][source]}
        changed["from"] = {source: _as_written(entry) for source, entry in entries.items()}
    return changed


def _as_written(entry: Definition) -> Definition:
    """A release stores these two words as null."""
    words = {"items": "all", "splits": "official"}
    return {key: words.get(key) if value is None else value for key, value in entry.items()}


def _as_lines(edit: Edit, sizes: Mapping[str, tuple[int, int]]) -> str:
    yaml, lines = YAML(), ["tasks:"]
    yaml.width = 10_000
    for name, keys in edit.items():
        document = CommentedMap({name: CommentedMap({key: _on_one_line(key, value) for key, value in keys.items()})})
        if name in sizes and sizes[name][0] != sizes[name][1]:
            document.yaml_add_eol_comment("from {:,} items to {:,}".format(*sizes[name]), name)
        yaml.dump(document, text := StringIO())
        lines += [f"  {line}" for line in text.getvalue().splitlines()]
    return "\n".join(lines)


def _on_one_line(key: str, value: Any) -> Any:
    if key == "from":
        return {source: _on_one_line("", entry) for source, entry in value.items()}
    if isinstance(value, list | dict):
        value = (CommentedSeq if isinstance(value, list) else CommentedMap)(value)
        value.fa.set_flow_style()
    return value
