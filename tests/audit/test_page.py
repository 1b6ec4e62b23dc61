"""audit.html in Chromium."""

# ruff: noqa: F811

from dataclasses import replace

import polars as pl
import pytest
from playwright.sync_api import expect

from chromium import HOSTILE, PLAY, browser, filmed, page, voted_study  # noqa: F401
from curation.audit.evidence import Evidence
from curation.audit.page.clip_data import clip_data
from curation.audit.page.figures import _stacks
from curation.core import tables
from helpers import labelled_clips
from without_models import build


def address(bench):
    return (bench.workspace.quality / "audit.html").as_uri()


def find(page, words):
    page.fill("#search input", words)
    page.keyboard.press("Enter")
    return page.locator("#cards .card").first


@pytest.fixture(scope="module")
def audited(filmed):
    return filmed.run("audit", start="audit")


def test_the_verdict_comes_first_and_charts_stay_legible_in_a_narrow_dark_window(audited, page):
    page.emulate_media(color_scheme="dark")
    page.goto(address(audited))
    expect(page.locator("#verdict")).to_be_in_viewport()
    for section in ("funnel", "baselines", "agreement", "balance"):
        expect(page.locator(f"#{section} figure").first).to_be_visible()
    sizes = page.locator("figure *").evaluate_all("all => all.map(one => parseFloat(getComputedStyle(one).fontSize))")
    assert min(sizes) >= 12
    page.locator(".finding p").first.evaluate("text => text.append('x'.repeat(300))")  # as a rule that lists words
    assert page.evaluate("document.documentElement.scrollWidth") <= 800
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 24, 30)")
    expect(page.locator("#funnel")).to_contain_text("a clip is one item in each task")


def test_a_list_takes_the_focus_and_its_clips_play_one_at_a_time(audited, page):
    page.goto(address(audited))
    opener = page.locator("#funnel button.open").first
    opener.press("Enter")
    expect(page.locator("#cards .card").first).to_be_focused()
    expect(page.locator("#cards .standing").first).to_contain_text("ER-Lab · test")
    expect(page.locator("#cards .wave path").first).to_be_attached()
    players = page.locator("#cards video, #cards audio")
    for number in (0, 1):
        players.nth(number).evaluate(PLAY)
    expect(players.first).to_have_js_property("paused", True)
    page.keyboard.press("Escape")
    expect(opener).to_be_focused()


def test_a_clip_that_is_opened_while_the_page_loads_waits_for_its_media(audited, page, tmp_path):
    early = """<script>document.querySelector("#funnel button.open").click()</script><script type="text/plain" """
    text = (audited.workspace.quality / "audit.html").read_text().replace('<script type="text/plain" ', early, 1)
    (tmp_path / "a.html").write_text(text.replace("Content-Security-Policy", "none"))
    page.goto((tmp_path / "a.html").as_uri())
    expect(page.locator("#cards .card").first.locator("video, audio")).to_be_attached()


def test_marks_outlast_a_reload_and_become_decisions_that_the_next_build_obeys(bench, page):
    page.goto(address(voted_study(bench, "audit")))
    expect(find(page, "tied").locator(".decide button")).to_have_text(["Dropd", "Relabelr"])
    page.keyboard.press("d")
    page.keyboard.press("Enter")
    expect(page.locator("[name=reason]:invalid")).to_be_focused()
    page.keyboard.press("Escape")
    page.keyboard.press("r")
    expect(page.locator(".choices label")).to_have_text(["1angry", "2happy", "3sad"])
    page.keyboard.type('3=sad, "really"\n')
    page.keyboard.type("rr2low\n")
    page.click("#close")
    find(page, "unsure")
    page.keyboard.type("kclear\n")
    page.reload()
    with page.expect_download() as download:
        page.click("#download")
    assert download.value.suggested_filename == "rows-to-add.csv"
    download.value.save_as(file := bench.workspace.decisions_file)
    file.write_text(file.read_text().replace("mood,down", "mood,up"))

    items = bench.run("audit", start="filter").release.items
    answers = {(task, clip): answer for task, clip, answer in items.select("task", "clip_id", "answer").rows()}
    assert (answers["emotion", "tied"], answers["mood", "tied"], answers["emotion", "unsure"]) == (
        ["sad"],
        ["up"],
        ["sad"],
    )
    assert bench.release.info.decisions[0]["reason"] == '=sad, "really"'
    page.reload()
    left = "source,clip_id,speaker,action,question,label,reason\ns,tied,,relabel,mood,down,low\n"  # built otherwise
    expect(page.locator("#rows")).to_have_value(left)
    assert page.evaluate("Object.values(localStorage).flatMap(JSON.parse).length") == 1  # so no other can come back
    expect(find(page, "unsure").locator("[data-key=d]")).to_have_count(0)  # it would contradict the row in the file


def test_a_corpus_text_stays_text_and_a_long_list_is_paged(bench, page):
    clips = labelled_clips(
        300, id=lambda n: f"{HOSTILE}{n}", text=lambda _: HOSTILE, emotion=lambda n: [HOSTILE, "sad"][n % 2]
    )
    bench.add_source("s", clips).add_tasks(t={"labels": [HOSTILE, "sad"], "select": "gated", "from": {"s": 40}})
    page.goto(address(build(bench, "audit")))
    expect(page.locator("#left-out")).to_contain_text("The task's quota was full")
    expect(page.locator("#left-out .total")).to_contain_text("260 clips")
    page.click("#left-out button.open")
    page.click("#next")
    expect(page.locator("#page")).to_have_text("9 to 16 of the first 200 of 260")
    expect(page.locator("#cards h3").first).to_contain_text(HOSTILE)
    assert page.title().startswith("Audit of")


def test_the_search_takes_either_apostrophe_and_a_link_leads_back_to_its_list(bench, page):
    clips = labelled_clips(24, id=lambda n: f"utt{23 - n}", text=lambda n: f"I don’t know {n}", group=lambda n: n // 4)
    folder = build(bench.add_source("s", clips).add_tasks(t={}), "release").workspace.build
    context = pl.lit([{"clip_id": "utt0", "speaker": "p0", "text": "Well?"}], tables.Context)
    tables.CLIPS.write(folder, tables.CLIPS.read(folder).with_columns(context=context))
    page.goto(address(bench.run("audit", start="release")))
    expect(find(page, "utt1").locator("h3")).to_have_text("s/utt1")
    page.click("#close")
    find(page, "DON'T")
    page.click("#next")
    page.locator("#cards .dialogue a").first.click()
    expect(page.locator("#page")).to_have_text("1 to 1 of 1")
    page.click("#back")
    expect(page.locator("#page")).to_have_text("9 to 16 of 24")


def test_released_clips_are_embedded_before_those_that_were_left_out(audited):
    evidence = Evidence.of_build(audited.workspace)
    listed = evidence.items.select("source", "clip_id", note=pl.lit("")).unique().sort("clip_id")
    evidence = replace(evidence, items=evidence.items.join(listed.tail(2), on=["source", "clip_id"], how="semi"))

    def media(rows):
        return (((row["source"], row["clip_id"]), "audio/wav", bytes(100)) for row in rows)

    data, _ = clip_data(evidence, {"one": listed}, media, 200)
    assert data["embedded"] == [len(listed) - 2, len(listed) - 1]


def test_a_stack_with_more_parts_than_colours_loses_no_count():
    chart = _stacks("t", pl.DataFrame({"row": "a", "column": [f"c{n:02}" for n in range(20)], "value": range(20)}))
    assert (len(chart.columns), chart.columns[-1], sum(chart.rows[0][1])) == (12, "others", 190)
