"""The rating page under a rater's keys, mouse and fingers."""

# ruff: noqa: F811

import json
import wave
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from chromium import browser  # noqa: F401
from curation.core.io.rating_page.page import write_page
from helpers import EMOTIONS

PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True}


def question(name, choices=(), scale=None, multi=False):
    ends = ("very negative", "very positive") if scale else None
    choices = [*map(str, choices)]
    return {"name": name, "wording": name, "choices": choices, "multi": multi, "scale": scale, "ends": ends}


VALENCE = question("valence", scale=(-3, 3))


@pytest.fixture
def rate(browser, tmp_path):
    """Opens a page of three short sounds at its first clip."""
    contexts, errors = [], []

    def open_page(*questions, **device):
        for code in "abc":
            with wave.open(str(tmp_path / f"{code}.wav"), "wb") as sound:
                sound.setparams((1, 2, 8000, 0, "NONE", ""))
                sound.writeframes(bytes(2 * 2400))
        trials = [{"code": code, "form": 0, "files": {"": f"{code}.wav"}} for code in "abc"]
        write_page(tmp_path / "ann", "ann", [questions], trials, tmp_path)
        contexts.append(context := browser.new_context(**device))
        context.on("weberror", lambda error: errors.append(error.error))
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.goto((tmp_path / "ann/index.html").as_uri())
        page.keyboard.press("Enter")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


def kept(page, code="a"):
    """What the browser has stored of a clip."""
    stored = page.evaluate("({...localStorage})")
    return next((json.loads(state) for key, state in stored.items() if key.endswith(f" {code}")), {"values": {}})


def go_on(page):
    expect(page.locator("#next")).to_have_attribute("aria-disabled", "false", timeout=60_000)
    page.keyboard.press("Enter")


def test_a_key_gives_its_own_number(rate):
    page = rate(question("force", range(11), (0, 10)), question("mood", range(-3, 4), (-3, 3)))
    expect(page.locator("fieldset").last).to_contain_text("-3 very negative")
    for keys, force, mood in (("72", "7", "2"), ("10-2", "10", "-2"), ("0-3", "0", "-3")):
        page.keyboard.type(keys)
        assert kept(page)["values"] == {"force": [force], "mood": [mood]}
        page.keyboard.press("ArrowUp")
    for key in ("1", "ArrowDown", "0", "7"):  # no 10 across two questions, and no 7 on this scale
        page.keyboard.press(key)
    assert kept(page)["values"] == {"force": ["1"], "mood": ["0"]}


def test_typed_numbers_and_words(rate):
    page = rate(VALENCE, question("feelings", multi=True))
    expect(page.locator(".slider")).to_contain_text("3 very positive")
    page.keyboard.type("7")
    expect(page.locator(".fault").first).to_have_text("Give a number from -3 to 3.")
    assert kept(page)["values"] == {"valence": []}
    page.keyboard.press("Backspace")
    page.keyboard.type("0,3\nlet down, 2 minds?")
    answers = {"valence": ["0.3"], "feelings": ["let down", "2 minds?"]}
    assert kept(page)["values"] == answers
    go_on(page)
    for key in ("Backspace", "ArrowDown", "Backspace", "Backspace"):
        page.keyboard.press(key)
    expect(page.locator("#place")).to_have_text("Clip 1 of 3")
    assert kept(page)["values"] == answers
    page.keyboard.type("−1")
    assert kept(page)["values"]["valence"] == ["-1"]


def test_on_a_phone(rate):
    page = rate(
        VALENCE, question("emotion", [*EMOTIONS, *(f"emotion {letter}" for letter in "abcdefghijklmn")]), **PHONE
    )
    slider, screen = page.locator("[type=range]").bounding_box(), page.context.new_cdp_session(page)

    def touch(*points):
        for number, (share, down) in enumerate(points):
            point = {"x": slider["x"] + share * slider["width"], "y": slider["y"] + slider["height"] / 2 + down}
            kind = "touchMove" if number else "touchStart"
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    touch((0.5, 0), (0.3, 0), (0.1, 0), (0, 0))
    expect(page.locator(".number")).to_have_value("-3")
    expect(page.locator("#more")).to_be_visible()
    touch(*((0.9, -down) for down in range(0, 100, 10)))
    page.wait_for_function("() => scrollY > 0")
    expect(page.locator("[type=range]")).to_have_value("-3")
    assert kept(page)["values"] == {"valence": ["-3"]}

    page.set_viewport_size({"width": 320, "height": 568})
    for control in page.locator("label, button:visible").all():
        box = control.bounding_box()
        assert box["height"] >= 44 and box["width"] >= 44 and box["x"] + box["width"] <= 320
    expect(page.locator("#next")).to_be_in_viewport(ratio=1)
    assert page.locator("#next").bounding_box()["y"] == page.locator("#back").bounding_box()["y"]
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    expect(page.locator("#more")).to_be_hidden()


def test_the_keys_answer_after_the_players_own_button_and_after_saving(rate):
    page = rate(question("emotion", EMOTIONS))
    player = page.locator("audio").bounding_box()
    page.mouse.click(player["x"] + 25, player["y"] + player["height"] / 2)
    expect(page.locator("fieldset")).to_be_focused()
    page.keyboard.press("2")
    page.locator("audio").evaluate("player => player.play()")  # the click may have paused it
    go_on(page)
    with page.expect_download():
        page.click("#save-now")
    expect(page.locator("#saved")).to_contain_text("It holds 1 of 3 clips")
    expect(page.locator("#rater")).to_have_text("Rater: ann")
    page.keyboard.press("3")
    go_on(page)
    assert [kept(page, code)["values"] for code in "ab"] == [{"emotion": [label]} for label in EMOTIONS[1:3]]


def test_a_clip_that_failed_is_asked_again(rate, tmp_path):
    page = rate(question("emotion", EMOTIONS))
    clip = tmp_path / "ann/clips/b.wav"
    clip.rename(tmp_path / "away")
    for _ in "abc":
        page.keyboard.press("1")
        go_on(page)
    expect(page.locator("#summary")).to_have_text("You have rated 2 of 3 clips.")
    (tmp_path / "away").rename(clip)
    page.get_by_role("button", name="Try the skipped clips again").click()
    expect(page.locator("#place")).to_have_text("Clip 2 of 3")
    go_on(page)
    expect(page.locator("#summary")).to_have_text("You have rated 3 of 3 clips.")


def test_a_correction_is_later_though_the_clock_went_back(rate):
    page = rate(question("emotion", EMOTIONS))
    page.keyboard.press("1")
    first = kept(page)["at"]
    page.clock.set_fixed_time(datetime.now(UTC) - timedelta(hours=1))
    page.keyboard.press("2")
    assert kept(page)["at"] > first
