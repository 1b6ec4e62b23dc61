"""Each extra resolves on each platform, and what a platform lacks gets a message. Nothing is run there."""

import os
import subprocess
import sys

import pytest

from curation.core import extras
from helpers import ENVIRONMENT, ROOT, write_rows

# Pure Python, and published without a wheel.
FROM_SOURCE = ["rouge-score", "antlr4-python3-runtime", "docopt", "pylatexenc", "julius"]
PLATFORMS = {
    "Linux on arm64": ("aarch64-manylinux_2_28", "", {"torch"}),
    "macOS 14 on Apple silicon": ("aarch64-apple-darwin", "14.0", {"torch", "mediapipe"}),
    "macOS 13 on Intel": ("x86_64-apple-darwin", "13.0", set()),
    "Windows": ("x86_64-pc-windows-msvc", "", {"torch", "mediapipe"}),
}


@pytest.mark.parametrize("name", PLATFORMS)
def test_the_extras_resolve(name):
    """`generate` and `ray` together hold all the others that users install."""
    platform, macos, expected = PLATFORMS[name]
    command = "uv pip compile --quiet pyproject.toml --extra generate --extra ray --python-version 3.11".split()
    command += ["--python-platform", platform, "--only-binary", ":all:", *(f"--no-binary={n}" for n in FROM_SOURCE)]
    environment = ENVIRONMENT | ({"MACOSX_DEPLOYMENT_TARGET": macos} if macos else {})
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    pinned = {line.partition("==")[0] for line in done.stdout.splitlines()}
    assert pinned & {"torch", "mediapipe", "decord2"} == {"decord2", *expected}


def test_a_cue_that_a_platform_lacks_is_not_blamed_on_an_extra(monkeypatch):
    monkeypatch.setattr(extras.platform, "system", lambda: "Linux")
    monkeypatch.setattr(extras.platform, "machine", lambda: "aarch64")
    assert "cues.faces: false" in extras.advice_on_missing("mediapipe.tasks")
    assert "pip install 'mme-emotion[build]'" in extras.advice_on_missing("torch")


def test_redirected_output_is_utf_8_under_a_code_page(tmp_path):
    rows = [{"item": n, "rater": rater, "label": ["开心", "难过"][n % 2]} for n in range(4) for rater in "ab"]
    program = [sys.executable, "-c", "from curation.cli import main; main()"]
    done = subprocess.run(
        [*program, "agreement", write_rows(tmp_path / "votes.csv", rows)],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert "开心" in done.stdout.decode("utf-8"), done.stderr
