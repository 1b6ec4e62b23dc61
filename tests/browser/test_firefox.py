"""Playback in Firefox, on each of the three pages.

Playwright needs its own build of Firefox, so this speaks Marionette, which every Firefox has: JSON after its length.
"""

# ruff: noqa: F811

import json
import shutil
import socket
import subprocess
import time
from contextlib import chdir, contextmanager

import pytest

from chromium import TOKEN, filmed, served  # noqa: F401
from helpers import cli

pytestmark = pytest.mark.slow
PREFERENCES = {
    "marionette.port": 0,
    "media.autoplay.default": 0,
    "media.volume_scale": "0.0",
    "network.dns.disabled": True,  # so that it asks no other machine
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}
UNTIL = """const until = async (test) => {
  while (!test()) await new Promise((done) => setTimeout(done, 50));
  return test();
};
const found = (selector) => until(() => document.querySelector(selector));"""
PLAY_AND_SEEK = """const video = await found("video");
await found(".wave path");
await video.play();
await until(() => video.ended);
const word = [...document.querySelector(".card").querySelectorAll(".word")].at(-1);
word.click();
await until(() => word.matches(".now") && !video.seeking);
return [video.videoWidth > 0, video.mozHasAudio, 0 < video.currentTime && video.currentTime < video.duration];"""


@contextmanager
def firefox_in(profile):
    """Gives a function that opens an address, runs a script there and gives its result."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs firefox on PATH")
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    process = subprocess.Popen([program, "--headless", "--marionette", "--no-remote", "--profile", profile])
    try:
        while not ((port := profile / "MarionetteActivePort").exists() and port.read_text()):
            assert process.poll() is None
            time.sleep(0.1)
        with socket.create_connection(("127.0.0.1", int(port.read_text()))) as line, line.makefile("rb") as stream:

            def read():
                return json.loads(stream.read(int(b"".join(iter(lambda: stream.read(1) or b":", b":")))))

            def ask(command, **parameters):
                body = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
                line.sendall(b"%d:%b" % (len(body), body))
                *_, error, result = read()
                assert not error
                return result

            def run(address, script):
                ask("Navigate", url=address)
                return ask("ExecuteScript", script=f"{UNTIL} return (async () => {{{script}}})()")["value"]

            read()  # its greeting
            ask("NewSession", timeouts={"script": 90_000})
            yield run
    finally:
        process.terminate()
        process.wait()


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with firefox_in(tmp_path_factory.mktemp("profile")) as run:
        yield run


def test_the_app_plays_and_seeks(filmed, firefox):
    with served(filmed.root) as address:
        assert firefox(f"{address}/?token={TOKEN}&where=has_video", PLAY_AND_SEEK) == [True] * 3


def test_the_report_plays_and_seeks(filmed, firefox):
    report = filmed.run("audit", start="audit").workspace.quality / "audit.html"
    assert firefox(report.as_uri(), f"(await found('#funnel button.open')).click(); {PLAY_AND_SEEK}") == [True] * 3


def test_a_raters_answer_counts_after_the_clip_has_played(filmed, firefox):
    with chdir(filmed.root):
        assert cli("annotate", "export", "--format", "web", "--raters", "new", "--all", "--clips", 1).exit_code == 0
    script = """(await found("#start")).click();
    document.querySelectorAll("fieldset").forEach((question) => question.querySelector("input").click());
    const before = document.querySelector("#done").textContent;
    await found("#next[aria-disabled=false]");
    return [before, document.querySelector("#done").textContent];"""
    assert firefox((filmed.root / "rating/round-1/raters/new/index.html").as_uri(), script) == ["0 done", "1 done"]
