"""Audit a benchmark outside any workspace."""

import tempfile
from pathlib import Path
from typing import Any, TypedDict, cast

from curation.audit.checks import run_checks
from curation.audit.evidence import Evidence
from curation.audit.finding import Fault, Finding
from curation.audit.metrics import metrics
from curation.audit.page import render_page
from curation.audit.page.clip_data import media_from_release
from curation.audit.sweep import threshold_sweep
from curation.core.plugins import PluginFiles, load_files
from curation.engine.cache import Cache
from curation.io.outputs import OutputFile, text_with
from curation.io.yaml_files import read_yaml
from curation.release.reader import Release
from curation.verify.playback import embedded_copies
from curation.workspace.gates import Gates
from curation.workspace.settings import AuditSettings

_WORKERS = 2
_IS_REPORT = text_with(r"\A\s*<!doctype html>.{,999}<title>Audit of \S+ \S+</title>.*· fingerprint <code>")


class CheckResult(TypedDict):
    gate: str
    status: str  # fail, warn, note, pass, skipped or off
    trouble: str  # what the check looks for
    remedy: str
    why_skipped: str


class Audit(TypedDict):
    format: int
    verdict: str  # fail, warn or pass
    fingerprint: str
    items: int
    sources: dict[str, dict[str, int]]  # counts of clips, which only a workspace's own audit knows
    tasks: dict[str, dict[str, Any]]  # each task's items, and its baselines' scores
    agreement: dict[str, dict[str, float | None]]
    gates: dict[str, str]  # each gate's status
    findings: dict[str, list[str]]  # by gate, where it found something
    checks: list[CheckResult]  # the worst first


def audit_benchmark(
    release: str | Path,
    *,
    out: str | Path | None = None,
    gates: str | Path | None = None,
    force: bool = False,
    plugins: PluginFiles = (),
) -> Audit:
    """Audit a release for leaks, duplicates and shortcuts, and give what `mme-emotion audit --json` prints.

    Args:
        release: A release's folder, or ORG/NAME@VERSION on the Hugging Face Hub.
        out: Where to write the report, one HTML file. With None, nothing is written.
        gates: A gates.yaml to judge by, in place of the toolkit's own gates.
        force: Replace `out` even if it is no earlier report, or was changed since.
        plugins: Files of plug-ins to load first.

    A gate that fails raises nothing: the result's `verdict` is then "fail". A mistake in the arguments raises
    `InputError` before any work is done.
    """
    load_files(plugins)
    inputs = [Path(gates)] if gates else []
    report = OutputFile(Path(out), "audit", force=force, earlier=_IS_REPORT, inputs=inputs) if out else None
    if report:
        report.check()
    opened, limits = Release.open(release), read_yaml(Path(gates), Gates) if gates else Gates()
    with tempfile.TemporaryDirectory() as scratch:
        evidence = Evidence.of_release(opened, embedded_copies(opened, Cache(Path(scratch)), _WORKERS))
    findings = run_checks(evidence, limits)
    if report:
        media, megabytes = media_from_release(opened), AuditSettings().media_megabytes
        report.write_text(render_page(evidence, findings, threshold_sweep(evidence), media, megabytes))
    faults = {finding.gate: [fault.text for fault in finding.faults] for finding in findings if finding.faults}
    checks = [{name: getattr(finding, name) for name in CheckResult.__annotations__} for finding in findings]
    return cast(Audit, {**metrics(evidence, findings), "findings": faults, "checks": checks})


def findings_of(audit: Audit) -> list[Finding]:
    """The findings again, without their clips."""
    return [
        Finding(**check, faults=[Fault(text) for text in audit["findings"].get(check["gate"], [])])
        for check in audit["checks"]
    ]
