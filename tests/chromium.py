"""Fixtures for tests in a browser."""

import shutil
import tarfile
import threading
from contextlib import contextmanager

import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright
from waitress import wasyncore

from curation.cli.upgrade import upgrade_workspace
from curation.core import tables
from curation.review.browser.app import make_app
from curation.review.browser.library import Library
from curation.review.browser.server import open_server
from helpers import ROOT, Bench, ballots, labelled_clips
from without_models import build

HOSTILE = '=</script><img src=x onerror="document.title=1">'
expect.set_options(timeout=30_000)  # which only a failing test waits for
TOKEN = "a-secret"
PLAY = "media => { media.muted = true; return media.play() }"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.fixture
def page(browser):
    """It may raise nothing, and ask no other machine."""
    context, trouble = browser.new_context(viewport={"width": 800, "height": 900}), []
    own = ("file:", "data:", "blob:", "http://127.0.0.1:", "http://localhost:")
    context.on("weberror", lambda error: trouble.append(error.error))
    context.on("request", lambda request: request.url.startswith(own) or trouble.append(request.url))
    yield context.new_page()
    context.close()
    assert not trouble, [getattr(one, "stack", one) for one in trouble]


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    """A few of the sample's clips, with media, words and cues."""
    root = tmp_path_factory.mktemp("filmed")
    with tarfile.open(ROOT / "tests" / "stored" / "0.3.0.tar.xz") as archive:
        archive.extractall(root, filter="data")
    bench = Bench.existing(root).set(workers=1)
    measured = [(table, pl.read_parquet(table.path(root / "build"))) for table in (tables.TRANSCRIPTS, tables.CUES)]
    upgrade_workspace(bench.workspace)
    build(bench, "cues")
    for table, rows in measured:  # as the models gave them to the stored build
        table.write(bench.workspace.build, rows)
    return bench.run("release", start="release")


@contextmanager
def served(location, results=(), page=None):
    """Gives the app's address. `page` has then been at the one that `browse` prints."""
    server = open_server(make_app(Library(location, results), TOKEN), 0)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    assert server.effective_host == "127.0.0.1"
    address = f"http://127.0.0.1:{server.effective_port}"
    if page:
        page.request.get(f"{address}/?token={TOKEN}")
    yield address
    server.trigger.pull_trigger(lambda: wasyncore.close_all(server._map))
    thread.join()


def voted_study(bench, until="release"):
    """36 labelled clips without media, in two tasks, and three whose raters differ or whose label no task takes."""
    clips = labelled_clips(36, text=lambda n: HOSTILE if n == 0 else f"Line {n}", mood=lambda n: ["up", "down"][n % 2])
    clips += [{"id": name, "speaker": "p0", "mood": "up"} for name in ("tied", "unsure")]
    clips += [{"id": "calm", "speaker": "p0", "emotion": "calm", "mood": "up"}]
    bench.add_source("s", clips, ballots(tied="sad sad happy happy", unsure="sad sad happy angry"))
    return build(
        bench.add_tasks(
            emotion={"from": {"s": {"map": {"calm": None, "joy": "happy"}}}},
            mood={"question": "mood", "labels": ["up", "down"]},
        ),
        until,
        cut=True,
    )
