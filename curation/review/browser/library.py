"""What the app has open: a workspace's last build or a release, with the decisions on it and any results."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from curation.audit.any_table.findings import table_findings
from curation.audit.checks import run_checks
from curation.audit.evidence import Evidence
from curation.audit.page.cards import Turn, cards_for
from curation.audit.page.options import Clip
from curation.core.errors import InputError
from curation.core.tables import CLIP, Row
from curation.core.workspace.gates import Gates
from curation.core.workspace.layout import Workspace
from curation.release.reader import Release
from curation.review.browser.decided import Decided
from curation.review.browser.index import PLAYER, Index
from curation.review.browser.last_build import LastBuild, build_stamp, file_stamp, release_of
from curation.review.browser.playback import Playback
from curation.review.browser.results import Result, read_results
from curation.tasks.screening.decisions import people_in

_TURNS_AROUND = 5
_NO_NOTES = pl.DataFrame(schema=dict.fromkeys([*CLIP, "note", "gate", "title"], pl.String))


class Snapshot:
    """One build in memory, without the words and media of the people who have withdrawn."""

    def __init__(
        self, build: LastBuild, hidden: pl.DataFrame, speakers: list[tuple[str, str]], results: Mapping[str, Result]
    ) -> None:
        self.build, self.hidden, self.speakers = build, hidden, speakers
        self.catalog = build.catalog.without_words_of(hidden, speakers)
        self.results = {name: result.against(build) for name, result in results.items()}
        self.index, self.playback = Index(self.catalog, self.results), Playback(build.release, build.workspace)

    def row(self, clip: Clip) -> Row:
        return self.catalog.clips.row(self.index.number_of(clip), named=True)

    def card(self, clip: Clip, decided: Decided, notes: pl.DataFrame) -> Row:
        """The card that the audit's page would show, and what only the app adds."""
        row, this = self.row(clip), {"source": clip[0], "clip_id": clip[1]}
        card = cards_for(self.catalog, pl.DataFrame([this]))[0]
        items = self.catalog.uses.filter(**this).drop_nulls("id").select("id", "task", "prompt", "variant").to_dicts()
        told = [note["name"] for note in row["warnings"] or []] + [row["reason"] or ""]
        notes = notes.filter(~pl.col("gate").is_in(told), not row["hidden"], **this)
        for item in items:  # a response may quote a person who has withdrawn
            answered = {name: result.details.get(item["id"]) for name, result in self.results.items()}
            item["results"] = {name: detail for name, detail in answered.items() if detail and not row["quotes_hidden"]}
        return {
            **card,
            "dialogue": self._dialogue(row) or card["dialogue"],
            "kind": self.catalog.clips.slice(self.index.number_of(clip), 1).select(PLAYER).item(),
            "people": people_in(row["speaker"]),
            "findings": notes.unique("gate", keep="first", maintain_order=True).drop(CLIP).to_dicts(),
            "decisions": decided.rows.filter(**this).to_dicts(),
            "measures": self.index.measured(clip),
            "items": items,
        }

    def _dialogue(self, row: Row) -> list[Turn]:
        """The turns before a clip as its context has them, and those after it as theirs do."""
        if not row["dialogue"]:
            return []
        others = self.catalog.clips.filter(source=row["source"], dialogue=row["dialogue"])
        number = pl.col("clip_id").str.extract(r"(\d+)\D*$").cast(pl.Int64, strict=False)
        ordered = others.sort(pl.col("context").list.len(), "start", number, "clip_id")
        turns: list[Turn] = [
            {"clip_id": clip_id, "speaker": speaker, "text": text}
            for clip_id, speaker, text in ordered.select("clip_id", "speaker", pl.coalesce("text", "transcript")).rows()
        ]
        place = ordered["clip_id"].index_of(row["clip_id"]) or 0
        return (row["context"] or turns[:place])[-_TURNS_AROUND:] + turns[place : place + _TURNS_AROUND + 1]


class Library:
    """Follows the workspace's files. While a build runs, they come and go, and the build before it stays open."""

    def __init__(self, location: str | Path | None, results: Sequence[str | Path]) -> None:
        opened = _open(location)
        self.workspace = opened if isinstance(opened, Workspace) else None
        self._build_stamp, self._decisions_stamp = self._stamps()
        build = LastBuild.of_workspace(opened) if isinstance(opened, Workspace) else LastBuild.of_release(opened)
        if results and not build.release:
            raise InputError("Results need a release, and this workspace has none yet. Run `dvc repro`.")
        self._results = read_results(results, build.release) if build.release else {}
        self._snapshot: Snapshot | None = None
        self._changes = 0
        self._show(build)
        self.notes = _NO_NOTES  # of the last findings, a row for each clip that one names
        self._checked: object = None
        self._loading, self._checking = threading.Lock(), threading.Lock()

    def current(self) -> tuple[Snapshot, Decided]:
        with self._loading:
            assert self._snapshot
            build, (built, decided) = self._snapshot.build, self._stamps()
            if built != self._build_stamp:
                with suppress(InputError, FileNotFoundError):  # the next request tries again
                    build, self._build_stamp = _later_build(build), built
            if build is not self._snapshot.build or decided != self._decisions_stamp:
                self._show(build)
                self._decisions_stamp = decided
            return self._snapshot, self._decided

    @property
    def revision(self) -> str:
        """Changes when a page has something new to show."""
        self.current()
        return f"{self._changes} {self._audit_stamp()}"

    def findings(self) -> list[Row]:
        """Those that name clips. The checks take a while, so the page asks for them last."""
        build = self.current()[0].build
        with self._checking:
            if (state := (build, self._audit_stamp())) != self._checked:
                try:
                    self.notes, self._checked = _notes(build, with_tables=not build.remark), state
                except (InputError, FileNotFoundError):  # the audit is still to come, and the last findings stay
                    if not self._checked:
                        self.notes, self._checked = _notes(build, with_tables=False), state
        return (
            self.notes.group_by("gate", "title", maintain_order=True).agg(clips=pl.struct(CLIP).n_unique()).to_dicts()
        )

    def found_by(self, gate: str) -> pl.DataFrame:
        if gate and not self._checked:
            self.findings()
        return self.notes.filter(gate=gate)

    def _show(self, build: LastBuild) -> None:
        decided, before = Decided.of(build), self._snapshot
        hidden, speakers = pl.concat([build.catalog.without_consent, decided.withdrawn]), decided.speakers
        if decided.problem and before:  # a mistake in the file takes no withdrawal back
            hidden, speakers = pl.concat([hidden, before.hidden]), before.speakers
        hidden = hidden.unique().sort(CLIP)
        if not (before and before.build is build and before.hidden.equals(hidden) and before.speakers == speakers):
            self._snapshot = Snapshot(build, hidden, speakers, self._results)
        self._decided = decided
        self._changes += 1

    def _stamps(self) -> tuple[object, object]:
        workspace = self.workspace
        return (build_stamp(workspace), file_stamp(workspace.decisions_file)) if workspace else (None, None)

    def _audit_stamp(self) -> object:
        return self.workspace and file_stamp(self.workspace.quality / "metrics.json")


def _open(location: str | Path | None) -> Workspace | Release:
    """A workspace's own release opens as that workspace."""
    if location is None or (Path(location) / "params.yaml").is_file():
        return Workspace.around(Path(location or ".").absolute())
    release = Release.open(location)
    around = Workspace(release.folder.absolute().parent)
    built = (around.root / "params.yaml").is_file() and around.build.is_dir()
    return around if built and around.release == release.folder.absolute() else release


def _later_build(shown: LastBuild) -> LastBuild:
    """What is shown stays until a build has finished, or the release is another."""
    assert shown.workspace
    workspace = Workspace(shown.workspace.root)  # which reads its files anew
    release = release_of(workspace)
    if finished := LastBuild.if_finished(workspace, release):
        return finished
    return LastBuild.of_workspace(workspace) if release and release != shown.release else shown


def _notes(build: LastBuild, with_tables: bool) -> pl.DataFrame:
    if not build.release:
        return _NO_NOTES
    gates = build.workspace.gates if build.workspace else Gates()
    if build.workspace and with_tables:
        evidence = Evidence.of_build(build.workspace)
    else:
        evidence = Evidence(build.release, build.release.items, {})
    findings = table_findings(evidence, gates) if evidence.is_table else run_checks(evidence, gates)
    parts = [
        fault.clips.with_columns(gate=pl.lit(finding.gate), title=pl.lit(finding.trouble))
        for finding in findings
        for fault in finding.faults
    ]
    return pl.concat([_NO_NOTES, *parts], how="diagonal_relaxed").select(_NO_NOTES.columns)
