"""The leaderboard in Chromium, and a table that was imported as a release, in the app."""

# ruff: noqa: F811

import polars as pl
import pytest
from playwright.sync_api import expect

from chromium import browser, page, served  # noqa: F401
from curation import rank_models, score
from curation.release.imported import write_imported
from helpers import EMOTIONS

COUNT = 60


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """Three tasks with classes, and one in which each item has its own choices."""
    rows = [
        {"task": task, "clip_id": f"{task}{n}", "prompt": f"Why doesn’t {task}{n} laugh?", "choices": choices}
        | {"split": "test", "answer": [choices[n % 3]]}
        for task in ("a", "b", "c", "quiz")
        for n in range(COUNT)
        for choices in [[f"{word} {n}" for word in ("She hums", "He waits", "They go")] if task == "quiz" else EMOTIONS]
    ]
    folder = tmp_path_factory.mktemp("imported") / "release"
    kinds = dict.fromkeys(["a", "b", "c", "quiz"], "single")
    return write_imported(folder, pl.DataFrame(rows), benchmark="quiz", kinds=kinds)


def result(release, right_in):
    """Wrong outside the tasks `right_in`, and on the first item of each."""
    rows = release.items.select("id", "task", "clip_id", "choices", "answer").rows()
    answers = {
        id_: gold if task in right_in and clip != f"{task}0" else choices[choices.index(gold) - 1]
        for id_, task, clip, choices, (gold,) in rows
    }
    return score(release.folder, answers)


def test_a_task_shows_its_own_ranks_and_a_doubted_label_leads_to_its_clip(release, page, tmp_path):
    results = {"broad": result(release, ["a", "b", "quiz"]), "narrow": result(release, ["c"])}
    rank_models(results, out=tmp_path / "board.html")
    page.set_viewport_size({"width": 360, "height": 720})
    page.goto((tmp_path / "board.html").as_uri())
    table = page.locator("table").first

    def ranking(title):
        table.locator(f"button:text-is('{title}')").click()
        rows = table.locator("tbody").first.locator("tr").all()
        return [row.locator("td").all_inner_texts()[:2] for row in rows]

    assert ranking("c") == [["1", "narrow"], ["2", "broad"]]
    expect(table.locator("th").first).to_have_text("Rankin c")
    assert ranking("c") == [["2", "broad"], ["1", "narrow"]]
    assert ranking("Overall") == [["1", "broad"], ["2", "narrow"]]
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("polygon.shape").count() == 3
    assert page.locator(".heat tr").nth(1).locator("td").all_inner_texts() == ["95%\n19", "", "5%\n1"]

    rank_models({name: result(release, ["a"]) for name in ("one", "two")}, out=tmp_path / "alike.html")
    page.goto((tmp_path / "alike.html").as_uri())
    link = page.locator("a[target=browse]").first
    with served(release.folder, page=page) as address:
        item = release.items.filter(id=link.inner_text().removeprefix("▶ ")).row(0, named=True)
        page.goto(link.get_attribute("href").replace("http://127.0.0.1:8765", address))
        expect(page.locator(".card h3")).to_contain_text(item["clip_id"])


def test_the_app_finds_an_item_by_its_prompt_and_shows_its_own_choices(release, page):
    with served(release.folder, page=page) as address:
        page.goto(f"{address}/?q=doesn't+quiz1")
        expect(page.locator("#total")).to_have_text("11 clips")
        page.goto(f"{address}/?q=quiz1&sort=text&descending=true")  # the exact id comes first in any order
        expect(page.locator(".asked li")).to_have_text(["She hums 1", "He waits 1 ✓", "They go 1"])
        expect(page.locator("#labels button, .decide, .unplayable, #notices p")).to_have_count(0)
