"""What `score` takes in and writes out, and the model that reads what the rules cannot."""

import json
from contextlib import suppress

import datasets
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from curation import InputError, score
from curation.evaluation.model_reader import _answer, _listed, _Unread
from curation.evaluation.predictions import match_predictions
from curation.release.reader import Release
from curation.tasks.kinds.base import KINDS
from curation.tasks.kinds.responses import LONGEST, READER_VERSION
from helpers import cli
from loopback_model import ask, serving, write_lines


@pytest.fixture(scope="module")
def items(release):
    return Release.open(release).items


@pytest.fixture
def gold(items):
    return [{"id": row["id"], "response": ", ".join(row["answer"])} for row in items.filter(task="one").to_dicts()]


@pytest.mark.parametrize(
    "hold",
    [
        pl.DataFrame,
        lambda records: pl.DataFrame(records).to_pandas(),
        lambda records: pl.DataFrame(records).to_pandas().set_index("id"),
        lambda records: pl.DataFrame(records).to_pandas().set_index("id")["response"],
        datasets.Dataset.from_list,
    ],
)
def test_a_frame_scores_as_its_records_do(release, gold, hold):
    gold[0]["response"] = None
    result = score(release, hold(gold), tasks=["one"])
    assert result == score(release, gold, tasks=["one"])
    assert result["overall"]["accuracy"] == pytest.approx(23 / 24)
    assert result["reader"] == {"version": READER_VERSION, "model": None, "read_by_model": 0}


def test_odd_responses_cost_only_their_own_item(release, gold, here):
    gold[0]["response"] += " \ud83d"
    gold[1]["response"] = '{"answer": ' + "[" * 3000
    gold[2]["response"] = "so " * LONGEST + gold[2]["response"]
    run = {"format": 1, "model": "m\ud83d", "temperature": float("nan")}
    records = [record | {"run": run} for record in [*gold, {"id": "\udc00", "response": "sad"}]]
    printed = cli("score", release, write_lines(here / "p.jsonl", records), "--task", "one", "--out", "r.json")
    result = json.loads((here / "r.json").read_text("utf-8"))
    assert printed.exit_code == 0 and "limit of 1,000,000 characters" in printed.output
    assert set(result["problems"]["unreadable"]) == {gold[1]["id"], gold[2]["id"]}
    assert result["overall"]["accuracy"] == pytest.approx(22 / 24)
    assert (result["run"]["model"], result["problems"]["unknown"]) == ("m\ufffd", ["\ufffd"])


@pytest.mark.parametrize("value", ["[" * 100_000 + "]" * 100_000, "9" * 5000], ids=["deep", "long"])
def test_json_that_python_cannot_hold_is_refused_with_its_line(release, here, value):
    (here / "p.jsonl").write_text(f'{{"id": "a", "response": "sad"}}\n{{"id": "b", "response": {value}}}\n')
    with pytest.raises(InputError, match="line 2"):
        score(release, here / "p.jsonl")


def test_out_replaces_only_a_result(release, gold, here):
    predictions, notes = write_lines(here / "p.jsonl", gold), here / "notes.json"
    notes.write_text("mine")
    assert "--force" in cli("score", release, predictions, "--out", notes).output
    assert cli("score", release, predictions, "--out", predictions, "--force").exit_code == 1
    assert notes.read_text() == "mine" and len(predictions.read_text().splitlines()) == 24
    assert cli("score", release, predictions, "--out", notes, "--force").exit_code == 0
    assert score(release, predictions, tasks=["one"], out=notes) == json.loads(notes.read_text())


def test_a_model_reads_only_what_the_rules_cannot_and_never_sees_the_gold(release, items, gold, here):
    angry = [record for record in gold if record["response"] == "angry"]
    other = next(record for record in gold if record["response"] != "angry")
    angry[0]["response"] = other["response"] = "<think>private</think>He is livid."
    angry[1]["response"], angry[2]["response"] = "No idea.", "<think>He is livid"
    arguments = {"tasks": ["one"], "model": "reader", "concurrency": 1}
    with serving(lambda asked: json.dumps({"labels": ["angry"] if "livid" in asked.text else []})) as server:
        result = score(release, gold, endpoint=server.url, **arguments)
        assert score(release, gold, endpoint=server.url, **arguments) == result
    # Two items with different gold made one request, so nothing in it tells them apart.
    assert len(server.asked) == 2
    assert not any(word in asked.text for asked in server.asked for word in ("private", "line ", *items["id"]))
    assert result["reader"] == {"version": READER_VERSION, "model": "reader", "read_by_model": 2}
    assert set(result["read_by_model"]) == {angry[0]["id"], other["id"]}
    assert set(result["problems"]["unreadable"]) == {angry[1]["id"], angry[2]["id"]}
    assert result["overall"]["accuracy"] == pytest.approx(21 / 24)


def test_an_answer_that_the_reading_model_fails_on_is_reported(release, gold, here):
    gold[0]["response"] = "He is livid."
    with serving(lambda asked: (400, '{"error": {"message": "too long"}}', {})) as server:
        printed = ask("score", release, server, write_lines(here / "p.jsonl", gold), "--out", "r.json")
    assert printed.exit_code == 1 and "stay unreadable" in printed.output and "too long" in printed.output
    assert list(json.loads((here / "r.json").read_text())["no_reply"]) == [gold[0]["id"]]
    assert "both --endpoint and --model" in cli("score", release, "p.jsonl", "--model", "m").output


@pytest.mark.parametrize(
    ("kind", "reply", "expected"),
    [
        ("single", '```json\n{"labels": ["Sad"]}\n```', ["sad"]),
        ("single", '{"label": "sad"}', ["sad"]),
        ("single", "They mention being sad, and choose nothing.", None),
        ("single", '{"labels": ["sad", "angry"]}', None),
        ("multi", '{"labels": ["sad", "angry", "sad"]}', ["sad", "angry"]),
        ("multi", '{"labels": ["sad", "livid"]}', None),
        ("joint", '{"labels": ["sad", "asking"]}', ["sad", "asking"]),
        ("joint", '{"labels": ["sad"]}', None),
    ],
)
def test_the_reading_models_reply_is_held_to_its_form(kind, reply, expected):
    choices = ["emotion: sad", "emotion: angry", "intent: asking"] if kind == "joint" else ["sad", "angry"]
    assert _answer(_listed(reply), _Unread(KINDS[kind], "", choices)) == expected


KEYS = """id response video_id video modal_path prediction predicted_emotion data_idx conversation_id emotion turns
    turn_id examples run format model item_digest""".split()
TEXT = st.text(st.characters(exclude_categories=()), max_size=5) | st.just("\ud83d")
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=6,
)
RECORDS = st.lists(st.dictionaries(st.sampled_from(KEYS) | TEXT, VALUES, max_size=5) | VALUES, max_size=2)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(RECORDS, st.booleans(), st.sampled_from([".jsonl", ".json", ".csv"]), st.just(b"") | st.binary(max_size=6))
def test_any_file_is_read_or_refused(items, tmp_path_factory, records, known, suffix, damage):
    ours = {"id": items["id"][0], "response": "sad"} if known else {}
    lines = [json.dumps(ours | record if isinstance(record, dict) else record) for record in records]
    path = tmp_path_factory.getbasetemp() / f"any{suffix}"
    path.write_bytes("\n".join(lines).encode() + damage)
    with suppress(InputError):
        found = match_predictions(path, items, ["one"], "test")
        assert set(found.by_id) <= set(items["id"])
        json.dumps([found.by_id, found.unknown, found.run(found.by_id)], ensure_ascii=False, allow_nan=False).encode()
