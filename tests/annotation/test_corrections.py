"""Which of a rater's answers holds, in whatever order their files come."""

import itertools
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from curation.agreement.vote_store import latest_answers, read_answers
from curation.core.io.rating_page.answers import TOOL
from helpers import cli, write_json, write_rows

ORDERS = list(itertools.permutations(range(3)))
NOW = datetime.now(UTC)


@pytest.fixture
def study(bench):
    return bench.add_source("s", [{"id": "a"}]).add_tasks(t={})


def page(label, minutes_ago, rater="ann"):
    at = (NOW - timedelta(minutes=minutes_ago)).isoformat()
    answer = {"clip": "a", "at": at, "played": True, "values": {"emotion": [label]}}
    content = {"tool": TOOL, "format": 1, "rater": rater, "answers": [answer]}
    return write_json(Path(f"{rater}-{minutes_ago}.json"), content)


def sheet(label, minutes_ago):
    path = write_rows(Path(f"{minutes_ago}/ann.csv"), [{"clip": "a", "emotion": label, "comment": minutes_ago}])
    os.utime(path, (saved := (NOW - timedelta(minutes=minutes_ago)).timestamp(), saved))
    return path


def held(study, *imports):
    for files in imports:
        result = cli("annotate", "import", *(files if isinstance(files, list) else [files]))
        assert result.exit_code == 0, result.output
    return latest_answers(study.workspace.votes_file("s"))["value"].to_list()


def test_the_latest_page_wins_in_any_order_though_it_returns_to_the_first_answer(study):
    answers = [("sad", 30), ("happy", 20), ("sad", 10)]
    turns = [[page(*answers[order[turn]], rater="".join(map(str, order))) for order in ORDERS] for turn in range(3)]
    assert held(study, *turns) == held(study, *turns) == ["sad"] * len(ORDERS)


def test_a_sheet_may_return_to_an_earlier_answer_and_an_old_one_may_not(study):
    assert held(study, sheet("sad", 30), sheet("happy", 20), sheet("sad", 25)) == ["happy"]
    assert held(study, sheet("angry", 2000)) == ["happy"]
    assert held(study, sheet("sad", 10)) == ["sad"]


def test_a_clock_that_is_an_hour_slow_loses_no_correction(study):
    assert held(study, sheet("sad", 0), slow := page("happy", 59)) == ["happy"]
    assert held(study, sheet("angry", 70), slow) == ["angry"]


def test_votes_of_the_first_format_open_and_take_corrections(study):
    row = {"clip_id": "a", "question": "emotion", "modality": "any", "rater": "ann", "abstained": "", "rater_kind": ""}
    rows = [row | {"value": value, "file": "", "file_digest": "", "format": 1} for value in ("sad", "happy")]
    path = write_rows(study.workspace.votes_file("s"), rows)
    assert held(study) == held(study, page("sad", 20)) == ["happy"]
    assert held(study, page("angry", 10)) == ["angry"]
    assert read_answers(path).select("value", "timed_by").rows() == [("sad", None), ("happy", None), ("angry", "page")]


def test_pages_that_ask_different_questions_about_one_clip_both_count(study):
    study.add_tasks(t={}, m={"question": "mood"})
    other = page("happy", 10)
    other.write_text(other.read_text().replace('"emotion"', '"mood"'))
    assert sorted(held(study, [page("sad", 20), other])) == ["happy", "sad"]
