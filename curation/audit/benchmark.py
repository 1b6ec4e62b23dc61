"""Audit a benchmark outside any workspace: a release, or anybody's tables."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict, cast

import polars as pl

from curation.audit.any_table.files import ON_THE_HUB, SUFFIXES, Benchmark, column_names
from curation.audit.any_table.findings import for_table
from curation.audit.any_table.items import SOURCE, Columns, Table, read_table_benchmark
from curation.audit.any_table.usual_columns import ask_for_columns
from curation.audit.checks import run_checks
from curation.audit.cures import with_cures
from curation.audit.evidence import Evidence
from curation.audit.finding import Cure, Finding
from curation.audit.metrics import cures_of, metrics
from curation.audit.sweep import Threshold, threshold_sweep
from curation.core import tables
from curation.core.errors import InputError
from curation.core.io.outputs import OutputFile
from curation.core.io.text_files import read_json_file, require_file
from curation.core.io.yaml_files import read_yaml
from curation.core.plugins import PluginFiles, load_files
from curation.core.tables import Row
from curation.core.workspace.gates import Gates
from curation.core.workspace.settings import AuditSettings
from curation.release.audited import release_digest
from curation.release.info import FILE
from curation.release.reader import Release

_WORKERS = 2


class CureResult(TypedDict):
    lines: str  # YAML for the manifest
    cost: int | None  # in items
    whole: bool


class ClipResult(TypedDict):
    source: str
    clip_id: str  # in a table: the item's `id`, or else its file and line
    note: str


class CheckResult(TypedDict):
    gate: str
    status: str  # fail, warn, note, pass, skipped or off
    trouble: str  # what the check looks for
    remedy: str
    why_skipped: str
    share: float  # of the items, that it touches
    cure: CureResult | None
    clips: list[ClipResult]


class Audit(TypedDict):
    format: int
    verdict: str  # fail, warn or pass
    fingerprint: str
    items: int
    reading: str | None  # how a table was read
    sources: dict[str, dict[str, int]]  # counts of clips, which only a workspace's own audit knows
    tasks: dict[str, dict[str, Any]]  # each task's items, and its baselines' scores
    agreement: dict[str, dict[str, float | None]]
    sweep: dict[str, list[Threshold]]  # by task: what stricter thresholds of agreement would keep
    gates: dict[str, str]  # each gate's status
    findings: dict[str, list[str]]  # by gate, where it found something
    checks: list[CheckResult]  # the most harmful first


def audit_benchmark(
    release: Benchmark,
    *,
    answer: str | None = None,
    prompt: str | None = None,
    choices: str | Sequence[str] = (),
    text: str | None = None,
    speaker: str | None = None,
    split: str | None = None,
    media: str | None = None,
    out: str | Path | None = None,
    gates: str | Path | None = None,
    force: bool = False,
    plugins: PluginFiles = (),
) -> Audit:
    """Audit a benchmark for leaks, duplicates and shortcuts, and give what `mme-emotion audit --json` prints.

    Args:
        release: A release's folder, or ORG/NAME@VERSION on the Hugging Face Hub. With `answer`, any benchmark: a
            table's file, a folder of tables, a Hub dataset, a frame, a `Dataset`, or one of those two for each split.
        answer: The column with each item's answer: a label, several, or a choice's letter or place.
        prompt: The column with each item's question.
        choices: The column that lists each item's choices, or a column for each choice.
        text: The column with the words that are spoken.
        speaker: The column that says who speaks.
        split: The column with each item's split. By default, the files' names tell it.
        media: The column with each item's sound or video, or with its path.
        out: Where to write the report, one HTML file. With None, nothing is written.
        gates: A gates.yaml to judge by, in place of the toolkit's own gates.
        force: Replace `out` even if it is no earlier report, or was changed since.
        plugins: Files of plug-ins to load first.

    A gate that fails raises nothing: the result's `verdict` is then "fail". A mistake in the arguments raises
    `InputError` before any work is done.
    """
    load_files(plugins)
    inputs = [Path(path) for path in (gates, release) if isinstance(path, str | Path) and Path(path).is_file()]
    report = OutputFile(Path(out), "audit", force=force, inputs=inputs) if out else None
    if report:
        report.check()
    limits = read_yaml(Path(gates), Gates) if gates else Gates()
    listed = [
        name.strip() for names in ([choices] if isinstance(choices, str) else choices) for name in names.split(",")
    ]
    with tempfile.TemporaryDirectory() as scratch:
        if answer:
            named = Columns(answer, prompt, listed, text, speaker, split, media)
            table = read_table_benchmark(release, named, Path(scratch))
            evidence, findings = table.evidence, for_table(run_checks(table.evidence, limits), table, named)
        else:
            opened = _open(release, names_columns=any([prompt, listed, text, speaker, split, media]))
            table, evidence = None, Evidence.of_release(opened, _copies(opened, Path(scratch)))
            findings = with_cures(run_checks(evidence, limits), evidence, limits, None)
            findings = findings if gates else _with_tried_cures(findings, opened)
        if report:
            report.write_text(_page(evidence, findings, table))
    return _result(evidence, findings)


def _open(release: Benchmark, names_columns: bool) -> Release:
    """What is no release is somebody's table, and the message says what to add."""
    if not isinstance(release, str | Path):
        raise InputError('Name the table\'s column of answers, as in answer="label".')
    path, named = Path(release), ON_THE_HUB.fullmatch(str(release))
    if not path.exists() and path.suffix.lower() in SUFFIXES:
        require_file(path)
    if not names_columns and ((path / FILE).is_file() or (not path.exists() and (not named or named[2]))):
        return Release.open(release)
    raise InputError(ask_for_columns(str(release), column_names(path) if path.exists() else []))


def _copies(release: Release, scratch: Path) -> pl.DataFrame:
    if not release.items.select(pl.any_horizontal("has_video", "has_audio").any()).item():
        return tables.COPIES.of()
    from curation.core.engine.cache import Cache
    from curation.evaluation.verify.playback import embedded_copies  # needs the `eval` extra

    return embedded_copies(release, Cache(scratch), _WORKERS)


def _with_tried_cures(findings: list[Finding], release: Release) -> list[Finding]:
    """A release in its workspace has the cures that its build tried. Opening that workspace could run its plug-ins."""
    folder = release.folder.absolute()
    with suppress(InputError, AttributeError, KeyError, TypeError):  # absent or damaged, and no fault of the release
        stored = read_json_file(folder.parent / "quality" / folder.name / "metrics.json")
        if stored.get("release") == release_digest(folder):
            cures, judged = {gate: Cure(**cure) for gate, cure in stored["cures"].items()}, stored["gates"]
            return [replace(f, cure=cures.get(f.gate)) if judged.get(f.gate) == f.status else f for f in findings]
    return findings


def _page(evidence: Evidence, findings: list[Finding], table: Table | None) -> str:
    from curation.audit.page import render_page  # slow to import
    from curation.audit.page.clip_data import media_from_release

    def media_from_table(clips: list[Row]) -> Iterator[tuple[tuple[str, str], str, bytes]]:
        for row in clips:
            if table and table.media and (recipe := table.media.recipes.get(table.files.get(row["clip_id"], ""))):
                files = table.media.store.files(recipe)
                if path := files.video or files.audio:
                    yield (SOURCE, row["clip_id"]), "video/mp4" if files.video else "audio/wav", path.read_bytes()

    media = media_from_table if table else media_from_release(evidence.release)
    return render_page(evidence, findings, threshold_sweep(evidence), media, AuditSettings().media_megabytes)


def _result(evidence: Evidence, findings: list[Finding]) -> Audit:
    figures = metrics(evidence, findings)
    del figures["cures"]
    cures = cures_of(findings)
    checks = [
        {name: getattr(finding, name) for name in ("gate", "status", "trouble", "remedy", "why_skipped")}
        | {"share": round(finding.share, 6), "cure": cures.get(finding.gate), "clips": _clips(finding)}
        for finding in findings
    ]
    faults = {finding.gate: [fault.text for fault in finding.faults] for finding in findings if finding.faults}
    reading = evidence.release.info.description if evidence.is_table else None
    return cast(Audit, {**figures, "reading": reading, "findings": faults, "checks": checks})


def _clips(finding: Finding) -> list[Row]:
    lists = [fault.clips for fault in finding.faults]
    return pl.concat(lists).unique(tables.CLIP, keep="first", maintain_order=True).to_dicts() if lists else []
