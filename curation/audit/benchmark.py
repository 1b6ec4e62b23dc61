"""Audit a benchmark outside any workspace: a release, or anybody's tables."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, TypedDict, cast

import polars as pl

from curation.audit.any_table.columns import Columns, Names, ask_for_answer, names_for
from curation.audit.any_table.files import ON_THE_HUB, Benchmark, likeliest_table
from curation.audit.any_table.findings import table_findings
from curation.audit.any_table.items import TableBenchmark, read_benchmark
from curation.audit.any_table.layout import SUFFIXES
from curation.audit.checks import run_checks
from curation.audit.cures import with_cures
from curation.audit.evidence import Evidence
from curation.audit.finding import Cure, Finding
from curation.audit.metrics import cures_of, metrics
from curation.audit.sweep import Threshold, threshold_sweep
from curation.core import tables
from curation.core.errors import InputError, suggest
from curation.core.io.outputs import OutputFile
from curation.core.io.text_files import read_json_file, require_file
from curation.core.io.yaml_files import read_yaml
from curation.core.plugins import PluginFiles, load_files
from curation.core.tables import Row
from curation.core.workspace.gates import Gates
from curation.core.workspace.settings import AuditSettings
from curation.evaluation.wheels import Wheels, using
from curation.release.audited import release_digest
from curation.release.channel_needs import channel_needs, read_stress_results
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
    channel_needs: dict[str, str]  # by task: what the results of `stress` say
    gates: dict[str, str]  # each gate's status
    findings: dict[str, list[str]]  # by gate, where it found something
    checks: list[CheckResult]  # the most harmful first


def audit_benchmark(
    release: Benchmark,
    *,
    answer: Names = None,
    prompt: Names = None,
    choices: Names = None,
    text: str | None = None,
    speaker: str | None = None,
    split: str | None = None,
    media: str | None = None,
    id: str | None = None,
    labels: str | Path | Sequence[str] | None = None,
    kind: str | None = None,
    count_from: Literal[0, 1] | None = None,
    out: str | Path | None = None,
    gates: str | Path | None = None,
    stress: Sequence[str | Path] = (),
    wheels: str | Path | None = None,
    force: bool = False,
    plugins: PluginFiles = (),
) -> Audit:
    """Audit a benchmark for leaks, duplicates and shortcuts, and give what `mme-emotion audit --json` prints.

    Args:
        release: A release's folder, or ORG/NAME@VERSION on the Hugging Face Hub. With `answer`, any benchmark: a
            table's file, a folder of tables, a Hub dataset, a frame, a `Dataset`, or one of those two for each split.
        answer: The column with each item's answer: a label, several, or a choice's letter or place. Or a 0/1
            column for each label. A dotted path leads into nested JSON.
        prompt: The column with each item's question, or several that are joined.
        choices: The column that lists each item's choices, or a column for each choice.
        text: The column with the words that are spoken.
        speaker: The column that says who speaks.
        split: The column with each item's split. By default, the files' names tell it.
        media: The column with each item's sound or video, or with its path.
        id: The column with each item's own id.
        labels: The names of the class ids, in their order, or a file with one on each line.
        kind: single, multi, regression, open or text, where the answers alone could be read in two ways.
        count_from: 0 or 1, where the answers are places that could count from either.
        out: Where to write the report, one HTML file. With None, nothing is written.
        gates: A gates.yaml to judge by, in place of the toolkit's own gates.
        stress: Results of `stress` on this benchmark, which say which channels each task needs.
        wheels: A folder of emotion wheels, by which an open vocabulary is scored.
        force: Replace `out` even if it is no earlier report, or was changed since.
        plugins: Files of plug-ins to load first.

    Columns with plain names, such as `question`, `split` and `speaker`, are used unasked. An empty name prevents that.

    A gate that fails raises nothing: the result's `verdict` is then "fail". A mistake in the arguments raises
    `InputError` before any work is done.
    """
    load_files(plugins)
    inputs = [Path(path) for path in (gates, release) if isinstance(path, str | Path) and Path(path).is_file()]
    report = OutputFile(Path(out), "audit", force=force, inputs=inputs) if out else None
    if report:
        report.check()
    limits = read_yaml(Path(gates), Gates) if gates else Gates()
    named = Columns(answer=answer, prompt=prompt, choices=choices, text=text, speaker=speaker, split=split, media=media)
    named |= Columns(id=id, labels=labels, kind=kind, count_from=count_from)
    with tempfile.TemporaryDirectory() as folder, using(Wheels.read(wheels) if wheels else None):
        scratch, table = Path(folder), None
        if any(named.values()) or not _is_release(release):
            table = read_named(release, named, scratch, "audit")
            evidence = table.evidence(scratch)
        else:
            opened = Release.open(cast(str | Path, release))
            evidence = Evidence.of_release(opened, _copies(opened, scratch))
        evidence = replace(evidence, stress=read_stress_results(stress, evidence.release.info.fingerprint))
        if evidence.is_table:
            findings = table_findings(evidence, limits)
        else:
            findings = with_cures(run_checks(evidence, limits), evidence, limits, None)
            evidence, findings = _as_its_build_tried(evidence, findings, with_cures=not gates)
        if report:
            report.write_text(_page(evidence, findings, table))
    return audit_result(evidence, findings)


def _is_release(benchmark: Benchmark) -> bool:
    if not isinstance(benchmark, str | Path):
        return False
    path, named = Path(benchmark), ON_THE_HUB.fullmatch(str(benchmark))
    if not path.exists() and path.suffix.lower() in SUFFIXES:
        require_file(path)
    return (path / FILE).is_file() or (not path.exists() and (not named or bool(named[2])))


def read_named(benchmark: Benchmark, named: Columns, scratch: Path, command: str) -> TableBenchmark:
    """Somebody's table. Without its column of answers, the message says what to add to the `command`."""
    if unknown := named.keys() - Columns.__annotations__.keys():
        raise InputError(f"There is no option '{min(unknown)}'. {suggest(min(unknown), Columns.__annotations__)}")
    if any(names_for(named, "answer")):
        return read_benchmark(benchmark, named, scratch)
    if not isinstance(benchmark, str | Path):
        raise InputError('Name the table\'s column of answers, as in answer="label".')
    table = likeliest_table(Path(benchmark), scratch) if Path(benchmark).exists() else None
    raise InputError(ask_for_answer(command, str(benchmark), table))


def _copies(release: Release, scratch: Path) -> pl.DataFrame:
    if not release.items.select(pl.any_horizontal("has_video", "has_audio").any()).item():
        return tables.COPIES.of()
    from curation.core.engine.cache import Cache
    from curation.evaluation.verify.playback import embedded_copies  # needs the `eval` extra

    return embedded_copies(release, Cache(scratch), _WORKERS)


def _as_its_build_tried(
    evidence: Evidence, findings: list[Finding], with_cures: bool
) -> tuple[Evidence, list[Finding]]:
    """A release in its workspace has the cures and forecasts that its build tried.

    They are read from the stored audit, since opening that workspace could run its plug-ins.
    """
    folder = evidence.release.folder.absolute()
    with suppress(InputError, AttributeError, KeyError, TypeError):  # absent or damaged, and no fault of the release
        stored = read_json_file(folder.parent / "quality" / folder.name / "metrics.json")
        if stored.get("release") == release_digest(folder):
            evidence = replace(evidence, forecasts=stored["sweep"] if stored.get("forecast") else None)
            cures, judged = {gate: Cure(**cure) for gate, cure in stored["cures"].items()}, stored["gates"]
            if with_cures:
                findings = [
                    replace(f, cure=cures.get(f.gate)) if judged.get(f.gate) == f.status else f for f in findings
                ]
    return evidence, findings


def _page(evidence: Evidence, findings: list[Finding], table: TableBenchmark | None) -> str:
    from curation.audit.page import render_page  # slow to import
    from curation.audit.page.clip_data import media_from_release

    def media_from_table(clips: list[Row]) -> Iterator[tuple[tuple[str, str], str, bytes]]:
        named = dict(table.rows.select("clip_id", "media").rows()) if table and table.media.played else {}
        for row in clips:
            if table and table.media.played and named.get(row["clip_id"]) in table.media.played.recipes:
                files = table.media.clip(named[row["clip_id"]])
                if path := files["video"] or files["audio"]:
                    yield (
                        (row["source"], row["clip_id"]),
                        "video/mp4" if files["video"] else "audio/wav",
                        path.read_bytes(),
                    )

    media = media_from_table if table else media_from_release(evidence.release)
    return render_page(evidence, findings, threshold_sweep(evidence), media, AuditSettings().media_megabytes)


def audit_result(evidence: Evidence, findings: list[Finding]) -> Audit:
    figures = metrics(evidence, findings)
    del figures["cures"], figures["forecast"]
    cures = cures_of(findings)
    checks = [
        {name: getattr(finding, name) for name in ("gate", "status", "trouble", "remedy", "why_skipped")}
        | {"share": round(finding.share, 6), "cure": cures.get(finding.gate), "clips": _clips(finding)}
        for finding in findings
    ]
    faults = {finding.gate: [fault.text for fault in finding.faults] for finding in findings if finding.faults}
    reading = evidence.release.info.description if evidence.is_table else None
    needs = {task: own.sentence for task, own in channel_needs(evidence.stress).items()}
    return cast(Audit, {**figures, "reading": reading, "channel_needs": needs, "findings": faults, "checks": checks})


def _clips(finding: Finding) -> list[Row]:
    lists = [fault.clips for fault in finding.faults]
    return pl.concat(lists).unique(tables.CLIP, keep="first", maintain_order=True).to_dicts() if lists else []
