"""audit.html in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from helpers import labelled_clips

HOSTILE = '=</script><img src=x onerror="document.title=1">'


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.fixture
def visit(browser):
    page, trouble = browser.new_context(offline=True).new_page(), []
    page.on("pageerror", trouble.append)
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or trouble.append(request.url)
    )

    def visit(bench):
        page.goto((bench.workspace.quality / "audit.html").as_uri())
        return page

    yield visit
    assert trouble == []


def test_the_verdict_comes_first_and_every_chart_is_drawn(built, visit):
    page = visit(built)
    expect(page.locator("#verdict")).to_be_in_viewport()
    expect(page.locator("#verdict")).to_contain_text("Passed, with")
    for section in ("funnel", "baselines", "agreement", "balance", "cues"):
        widths = page.locator(f"#{section} img").evaluate_all("images => images.map(image => image.naturalWidth)")
        assert min(widths) > 100


def test_a_finding_opens_its_clips_and_they_play(built, visit):
    page = visit(built)
    page.click("#gate-transcript_mismatch button.open")
    card = page.locator("#cards .card", has_text="sample/wrong-text")
    for text in ("Nine ships", "My boots", "votes: happy 5", "pitch around"):
        expect(card).to_contain_text(text)
    play = (
        "video => { video.muted = true; video.play(); return new Promise(done => video.onended = () => "
        "done(video.currentTime)) }"
    )
    assert card.locator("video").evaluate(play) > 1


def test_marks_become_decisions_that_the_next_build_obeys(rebuilt, visit):
    page = visit(rebuilt)
    for gate, action, reason in (
        ("too_short", "keep", '=fine, "really"'),
        ("transcript_mismatch", "relabel", "it is sad"),
    ):
        page.click(f"#gate-{gate} button.open")
        card = page.locator("#cards .card").last
        card.locator("[name=action]").select_option(action)
        card.locator("[name=reason]").fill(reason)
        if action == "relabel":
            card.locator("[name=label]").fill("sad")
        page.click("#close")
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(rebuilt.workspace.decisions_file)
    items = rebuilt.run("release", start="filter").items.filter(task="ER-Wild")
    assert (items.filter(clip_id="wrong-text")["answer"].to_list(), "bad-short" in items["clip_id"]) == (
        [["sad"]],
        True,
    )
    assert rebuilt.release.info.decisions[0]["reason"] == '=fine, "really"'


def test_a_corpus_text_stays_text_and_a_long_list_is_paged(bench, visit):
    clips = labelled_clips(
        3000, id=lambda n: f"{HOSTILE}{n}", text=lambda _: HOSTILE, emotion=lambda n: [HOSTILE, "sad"][n % 2]
    )
    bench.add_source("s", clips).add_tasks(t={"labels": [HOSTILE, "sad"], "select": "gated", "from": {"s": 40}}).run(
        "audit"
    )
    page = visit(bench)
    page.click("#funnel button.open")
    page.click("#next")
    expect(page.locator("#page")).to_have_text("9 to 16 of the first 200 of 2,960")
    expect(page.locator("#cards h3").first).to_contain_text(HOSTILE)
    assert page.title().startswith("Audit of")
    assert (bench.workspace.quality / "audit.html").stat().st_size < 300_000
