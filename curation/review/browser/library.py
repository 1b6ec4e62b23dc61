"""What the app has open: a workspace's last build or a release, with any results."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import polars as pl

from curation.audit.checks import run_checks
from curation.audit.evidence import Evidence
from curation.audit.finding import Finding
from curation.audit.page.cards import Turn, cards_for
from curation.audit.page.catalog import Catalog
from curation.audit.page.options import Clip
from curation.core import tables
from curation.core.errors import InputError
from curation.core.tables import CLIP, Row
from curation.core.workspace.gates import Gates
from curation.core.workspace.layout import Workspace
from curation.release.info import FILE
from curation.release.reader import Release
from curation.review.browser.curator import NO_DECISIONS, Curator, Standing, standing_decisions
from curation.review.browser.index import PLAYER, Index
from curation.review.browser.playback import Playback
from curation.review.browser.results import Result, read_results

_TURNS_AROUND = 5
_NO_NOTES = pl.DataFrame(schema=dict.fromkeys([*CLIP, "note", "gate"], pl.String))


class Snapshot:
    """One build, in memory. A rebuild makes a new snapshot."""

    def __init__(self, release: Release | None, workspace: Workspace | None, results: Mapping[str, Result]) -> None:
        self.release, self.workspace, self.results = release, workspace, results
        if workspace:
            self.catalog = Catalog.of_build(workspace.build, workspace.tasks, workspace.sources)
        elif release:
            self.catalog = Catalog.of_items(release.items, release.info)
        self.index, self.playback = Index(self.catalog, results), Playback(release, workspace)
        self._standing: tuple[object, Standing] = (None, Standing(NO_DECISIONS))
        self._notes = _NO_NOTES
        self._checking = threading.Lock()

    @property
    def standing(self) -> Standing:
        if self.workspace and (stamp := _stamp(self.workspace.decisions_file)) != self._standing[0]:
            self._standing = stamp, standing_decisions(self.workspace, self.catalog)
        return self._standing[1]

    def findings(self) -> list[Row]:
        """Those that name clips. The checks take a while, so the page asks for them last."""
        with self._checking:
            counts = dict(self._notes_of(self._findings).group_by("gate").agg(pl.struct(CLIP).n_unique()).rows())
        return [
            {"gate": f.gate, "title": f.trouble, "clips": counts[f.gate]} for f in self._findings if f.gate in counts
        ]

    def found_by(self, gate: str) -> pl.DataFrame:
        if gate:
            self.findings()
        return self._notes.filter(gate=gate)

    def _notes_of(self, findings: list[Finding]) -> pl.DataFrame:
        parts = [fault.clips.with_columns(gate=pl.lit(f.gate)) for f in findings for fault in f.faults]
        self._notes = pl.concat([_NO_NOTES, *parts], how="diagonal_relaxed")
        return self._notes

    @cached_property
    def _findings(self) -> list[Finding]:
        if not self.release:
            return []
        if self.workspace:
            return run_checks(Evidence.of_build(self.workspace), self.workspace.gates)
        return run_checks(Evidence(self.release, self.release.items, {}), Gates())

    def row(self, clip: Clip) -> Row:
        return self.catalog.clips.row(self.index.number_of(clip), named=True)

    def card(self, clip: Clip) -> Row:
        """The card that the report would show, and what only the app adds."""
        row, this = self.row(clip), {"source": clip[0], "clip_id": clip[1]}
        card = cards_for(self.catalog, pl.DataFrame([this]))[0]
        items = self.catalog.uses.filter(**this).drop_nulls("id").select("id", "task", "prompt", "variant").to_dicts()
        warned = [note["name"] for note in row["warnings"] or []]
        notes = self._notes.filter(~pl.col("gate").is_in([*warned, *filter(None, [row["reason"]])]), **this)
        return {
            **card,
            "dialogue": self._dialogue(row) or card["dialogue"],
            "kind": self.catalog.clips.slice(self.index.number_of(clip), 1).select(PLAYER).item(),
            "findings": notes.unique("gate", keep="first", maintain_order=True).select("gate", "note").to_dicts(),
            "decisions": self.standing.rows.filter(**this).to_dicts(),
            "measures": self.index.measured(clip),
            "items": [
                item
                | {
                    "results": {
                        name: r.details[item["id"]] for name, r in self.results.items() if item["id"] in r.details
                    }
                }
                for item in items
            ],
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
    def __init__(self, location: str | Path | None, results: Sequence[str | Path]) -> None:
        release, workspace = _open(location)
        if results and not release:
            raise InputError("Results need a release, and this workspace has none yet. Run `dvc repro`.")
        self.curator = Curator(workspace) if workspace else None
        self._stamp, self._loading = _build_stamp(workspace), threading.Lock()
        self._snapshot = Snapshot(release, workspace, read_results(results, release) if release else {})

    @property
    def snapshot(self) -> Snapshot:
        """Of the last build. While one runs, its files come and go, and the one before it stays."""
        with self._loading, suppress(InputError, FileNotFoundError):
            if (old := self._snapshot.workspace) and (stamp := _build_stamp(old)) != self._stamp:
                workspace = Workspace(old.root)
                if (release := _release_of(workspace)) or not self._snapshot.release:
                    self._snapshot, self._stamp = Snapshot(release, workspace, self._snapshot.results), stamp
        return self._snapshot

    @property
    def revision(self) -> str:
        """Changes when a page has something new to show."""
        workspace = self.snapshot.workspace
        return str(hash((self._stamp, workspace and _stamp(workspace.decisions_file))))


def _open(location: str | Path | None) -> tuple[Release | None, Workspace | None]:
    """A workspace's own release opens as that workspace."""
    if location is None or (Path(location) / "params.yaml").is_file():
        workspace = Workspace.around(Path(location or ".").absolute())
        return _release_of(workspace), workspace
    release = Release.open(location)
    around = Workspace(release.folder.absolute().parent)
    built = (around.root / "params.yaml").is_file() and tables.LEDGER.path(around.build).is_file()
    return release, around if built and around.release == release.folder.absolute() else None


def _release_of(workspace: Workspace) -> Release | None:
    return Release.open(workspace.release) if (workspace.release / FILE).is_file() else None


def _stamp(path: Path) -> tuple[int, ...]:
    return ((status := path.stat()).st_mtime_ns, status.st_size, status.st_ino) if path.exists() else ()


def _build_stamp(workspace: Workspace | None) -> object:
    if not workspace:
        return None
    files = [tables.LEDGER.path(workspace.build), tables.OUTCOMES.path(workspace.build), workspace.release / FILE]
    return tuple(map(_stamp, files))
