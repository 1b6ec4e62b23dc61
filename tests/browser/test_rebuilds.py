"""The app stays open while DVC builds."""

# ruff: noqa: F811

import os
import signal
import subprocess

import pytest
from playwright.sync_api import expect

from chromium import browser, page, served  # noqa: F401
from helpers import ENVIRONMENT, ballots, labelled_clips

pytestmark = pytest.mark.slow
WAIT = 60_000  # milliseconds, for a page to notice


def interrupted_build(root, stage):
    """As by Ctrl+C, when `stage` starts."""
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    environment = ENVIRONMENT | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(["dvc", "repro"], cwd=root, env=environment, start_new_session=True, **output) as dvc:
        assert any(f"stage {stage}" in line for line in dvc.stdout)
        os.killpg(dvc.pid, signal.SIGINT)
        dvc.communicate()
    assert dvc.returncode


def test_the_app_tells_the_truth_through_builds_that_are_stopped_fail_and_succeed(bench, page):
    clips = [*labelled_clips(36), {"id": "tied", "speaker": "p0"}]
    bench.edit("quality/gates.yaml", clip={"odd": {"where": "speaker != 'p5'", "action": "warn"}})  # for a finding
    bench.add_source("s", clips, ballots(tied="sad happy")).add_tasks(t={}).shell("dvc", "repro")
    file, notices, findings = bench.workspace.decisions_file, page.locator("#notices"), page.locator("[name=finding]")
    with served(bench.root, page=page) as address:
        page.goto(f"{address}/?clip=s/c001")
        expect(findings).to_contain_text("any or none", timeout=WAIT)
        options = findings.locator("option").count()
        assert options > 1
        # Any text that the notices ever show, and the fewest findings ever offered.
        page.evaluate("""() => {
            window.seen = { notices: "", findings: Infinity };
            setInterval(() => {
                seen.notices += byId("notices").textContent;
                seen.findings = Math.min(seen.findings, fields.finding.length);
            }, 100);
        }""")
        page.keyboard.type("dnoisy\n")
        expect(page.locator(".made .tag")).to_have_text("not yet built")

        interrupted_build(bench.root, "release")
        assert "c001" in bench.release.items["clip_id"] and "c001" not in bench.items["clip_id"]
        page.evaluate("refresh()")
        expect(page.locator(".made .tag")).to_have_text("not yet built")
        expect(page.locator(".left-out")).to_have_count(0)
        other = page.context.new_page()
        with served(bench.root, page=other) as started_later:
            other.goto(f"{started_later}/?clip=s/c001&status=released")
            expect(other.locator(".made .tag")).to_have_text("not yet built")
            expect(other.locator("#total")).to_have_text("36 clips")
            other.goto("about:blank")

        file.write_text(file.read_text() + "s,c002,,relabel,emotion,hapy,typed\n")
        bench.shell("dvc", "repro", succeeds=False)
        expect(notices).to_contain_text("has no label 'hapy'. Did you mean 'happy'?", timeout=WAIT)
        with served(bench.root, page=other) as started_later:
            other.goto(started_later)
            expect(other.locator("#notices")).to_contain_text("The last build did not finish")
            other.locator(".mistake button").click()
            expect(other.locator(".mistake")).to_have_count(0)

            bench.shell("dvc", "repro")
            expect(other.locator("#total")).to_have_text("37 clips", timeout=WAIT)
            other.close()
        expect(page.locator(".made .tag")).to_have_text("built", timeout=WAIT)
        expect(page.locator(".left-out")).to_contain_text("The curator dropped it")
        expect(notices).to_be_empty()
        seen = page.evaluate("seen")
        assert "Errno" not in seen["notices"] and seen["findings"] >= options
