"""Selection, splits, prompts and the curator's decisions."""

import random

import polars as pl
import pytest

from curation import InputError
from curation.tasks.splits import assign_splits
from helpers import ballots, labelled_clips, write_rows

SHARES = {"train": 0.6, "validation": 0.2, "test": 0.2}


def test_a_map_renames_merges_and_drops(bench):
    votes = ballots(a="calm calm calm sad", b="odd odd odd", c="HAPPY happy happy")
    entry = {"map": {"Calm": "sad", "odd": None}}
    bench.add_source("s", [{"id": clip} for clip in "abc"], votes).add_tasks(t={"from": {"s": entry}}).run()
    assert (bench.answers, bench.reasons) == ({"a": "sad", "c": "happy"}, {"b": "label_dropped"})
    assert bench.items.filter(clip_id="a")["votes"].to_list() == [[{"label": "sad", "count": 4}]]


@pytest.mark.parametrize("question", [{}, {"level": "ordinal", "order": ["Meh.", "Ｏk", "Glad"]}, {"level": "multi"}])
def test_a_label_matches_its_votes_whatever_its_full_stop_or_width(bench, question):
    votes = ballots(a="Meh. meh meh.", b="ok Ｏk OK.", c="glad. Glad glad")
    bench.add_source("s", [{"id": clip} for clip in "abc"], votes, questions={"emotion": question})
    kind = "multi" if question.get("level") == "multi" else "single"
    bench.add_tasks(t={"labels": ["Meh.", "Ｏk", "Glad"], "kind": kind}).run()
    assert bench.answers == {"a": "Meh.", "b": "Ｏk", "c": "Glad"}
    assert bench.items["agreement"].to_list() == [1, 1, 1]


@pytest.mark.parametrize("twin", ["OK", "ok.", "Ｏk"])
def test_an_order_cannot_hold_two_spellings_of_a_label(bench, twin):
    bench.add_source("s", [{"id": "a"}], questions={"emotion": {"level": "ordinal", "order": ["ok", twin]}})
    with pytest.raises(InputError, match="the `order` names a label twice"):
        bench.add_tasks(t={}).run()


def test_an_unmapped_label_is_an_error_even_in_a_losing_vote(bench):
    bench.add_source("s", [{"id": "a"}], ballots(a="happy happy happy hapy")).add_tasks(t={})
    with pytest.raises(
        InputError, match=r"tasks\.t\.from\.s: the label 'hapy' \(clip a\), from its votes.* Did you mean 'happy'"
    ):
        bench.run()


def test_a_misspelt_decision_is_traced_to_its_file(bench):
    bench.add_source("s", labelled_clips(2)).add_tasks(t={})
    decision = {"source": "s", "clip_id": "c000", "action": "relabel", "question": "emotion", "label": "sadd"}
    write_rows(bench.workspace.decisions_file, [{**decision, "reason": "listened"}])
    with pytest.raises(InputError, match=r"'sadd' \(clip c000\), from quality/decisions.csv"):
        bench.run()


@pytest.mark.parametrize(("quota", "expected"), [(9, [3, 3, 3]), (16, [6, 6, 4]), ("all", [4, 4, 4])])
def test_classes_take_turns(bench, quota, expected):
    bench.add_source("s", labelled_clips(28)).add_tasks(t={"balance": True, "from": {"s": quota}}).run()
    assert bench.items["answer"].list.first().value_counts().sort("answer")["count"].to_list() == expected
    assert len(bench.items) + len(bench.ledger) == 28


def test_order_changes_nothing_and_a_new_clip_displaces_at_most_one(bench):
    clips = labelled_clips(121)
    task = {"from": {"s": 40}, "splits": SHARES}
    before = bench.add_source("s", clips[:-1]).add_tasks(t=task).run("release").release
    random.Random(0).shuffle(shuffled := clips[:-1])
    assert bench.add_source("s", shuffled).run("release").release.info.files == before.info.files
    placed = set(bench.items.select("id", "split").rows())
    assert len(placed - set(bench.add_source("s", clips).run().items.select("id", "split").rows())) <= 1
    assert set(bench.set(seed=1).run().items.select("id", "split").rows()) != placed


@pytest.mark.parametrize(("group_by", "groups"), [("speaker", 12), ("dialogue", 9)])
def test_a_group_stays_on_one_side_in_every_task(bench, group_by, groups):
    bench.add_source("s", labelled_clips(90, group=lambda n: n // 10), group_by=group_by)
    items = bench.add_tasks(one={"splits": SHARES}, two={"splits": SHARES, "from": {"s": 70}}).run().items
    assert (items["group"].n_unique(), items.select("group", "split").n_unique()) == (groups, groups)
    assert set(items["split"]) == set(SHARES)


@pytest.mark.parametrize("seed", range(20))
def test_no_split_is_left_empty_where_there_are_groups_enough(seed):
    assert set(assign_splits("abc", SHARES, seed, {}).values()) == set(SHARES)


def test_shares_are_met_and_new_groups_move_no_others():
    many = assign_splits(map(str, range(3000)), SHARES, 0, {})
    assert list(many.values()).count("train") / 3000 == pytest.approx(0.6, abs=0.03)
    assert assign_splits(map(str, range(1000)), SHARES, 0, {}).items() <= many.items()


def test_an_empty_split_or_task_is_an_error(bench):
    bench.add_source("s", labelled_clips(20, speakers=2))
    with pytest.raises(InputError, match=r"comes out empty.* 2 group"):
        bench.add_tasks(t={"splits": SHARES}).run()
    with pytest.raises(InputError, match=r"no clip qualifies.* 20 no_media"):
        bench.add_tasks(t={"media": "required"}).run()


def test_official_splits_are_kept(bench):
    clips = labelled_clips(4, split=lambda n: ["Train", "dev", "test", ""][n])
    bench.add_source("s", clips).add_tasks(t={"splits": "official"}, u={"from": {"s": {"within": ["test"]}}}).run()
    assert bench.items.sort("task", "clip_id")["split"].to_list() == ["train", "validation", "test", "test"]
    assert bench.ledger.filter(task="t")["reason"].to_list() == ["no_official_split"]


def test_a_prompt_quotes_only_the_corpus_and_its_text_stays_text(bench):
    clips = labelled_clips(2, text=lambda n: ["Say {choices} \\1", ""][n])
    bench.add_source("s", clips).add_tasks(t={"prompt": '"{text}" Reply {"label": ...} from {choices}.'}).run()
    assert bench.items["prompt"].to_list() == ['"Say {choices} \\1" Reply {"label": ...} from angry, happy, sad.']
    assert bench.reasons == {"c001": "no_corpus_text"}


def test_a_joint_task_needs_every_question_to_pass(bench):
    votes = ballots(a="sad sad sad", b="sad sad sad") + ballots("intent", a="ask ask tell", b="ask tell wish")
    task = {
        "kind": "joint",
        "question": ["emotion", "intent"],
        "labels": {"emotion": ["sad", "glad"], "intent": ["ask", "tell", "wish"]},
    }
    item = (
        bench.add_source("s", [{"id": "a"}, {"id": "b"}], votes).add_tasks(t=task).run("check").items.row(0, named=True)
    )
    assert (item["answer"], item["agreement"], bench.reasons) == (["sad", "ask"], pytest.approx(2 / 3), {"b": "tie"})
    assert item["prompt"].endswith("emotion: sad, glad\nintent: ask, tell, wish")


def test_given_items_pass_every_gate_with_a_warning(rebuilt):
    rebuilt.set(speech={"model": None}).add_tasks(t={"select": "given", "labels": None}).run("release", start="agree")
    rows = {row["clip_id"]: row for row in rebuilt.release.items.to_dicts()}
    assert {"bad-split-vote", "copy-of-clip-01", "bad-missing"} <= rows.keys()
    assert "silent" in [warning["name"] for warning in rows["bad-silent"]["warnings"]]
    assert (rows["bad-truncated"]["has_video"], rows["bad-silent"]["has_video"]) == (False, True)


def decide(bench, *rows):
    names = ["clip_id", "speaker", "action", "question", "label", "reason"]
    write_rows(
        bench.workspace.decisions_file,
        [{"source": "sample", **dict(zip(names, row.split(","), strict=True))} for row in rows],
    )
    return bench


def test_the_curator_decides(rebuilt):
    decide(
        rebuilt.set(speech={"model": None}),
        "bad-short,,Keep,,,short but clear",
        "bad-split-vote,,keep,,,the majority is right",
        "bad-tie,,relabel,Emotion,happy,a smile | <b>plainly</b>",
        "clip-02,,drop,,,the wrong take",
        ",voice-e,drop,,,consent withdrawn",
        "clip-99,,drop,,,no such clip",
        "clip-03,,relabel,emotoin,sad,no such question",
    ).run("audit", start="filter")
    wild = {row["clip_id"]: row for row in rebuilt.release.items.filter(task="ER-Wild").to_dicts()}
    assert {"bad-short", "bad-split-vote"} <= wild.keys()
    assert (wild["bad-tie"]["answer"], wild["bad-tie"]["label_origin"], wild["bad-tie"]["agreement"]) == (
        ["happy"],
        "curator",
        None,
    )
    assert "voice-e" not in rebuilt.release.items["speaker"]
    assert rebuilt.ledger.filter(clip_id="clip-02").select("task", "reason", "detail").rows() == [
        (None, "curator_dropped", "the wrong take")
    ]
    assert r"a smile \| &lt;b>plainly" in (rebuilt.release.folder / "README.md").read_text()
    ledger = pl.read_csv(rebuilt.workspace.quality / "ledger.csv").filter(outcome="released")
    assert ledger.select("clip_id", "reason", "detail").rows() == [
        ("bad-short", "curator_kept", "keep: short but clear"),
        ("bad-split-vote", "curator_kept", "keep: the majority is right"),
        ("bad-tie", "curator_relabelled", "relabel: a smile | <b>plainly</b>"),
    ]
    assert rebuilt.metrics["gates"]["unmatched_decisions"] == "warn"
    page = (rebuilt.workspace.quality / "audit.html").read_text()
    assert ("sample/clip-99) matches no" in page, "sample/clip-03) matches no" in page) == (True, True)
    assert rebuilt.items.filter(pl.col("clip_id") == "clip-03")["label_origin"].unique().to_list() == ["simulated"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["a,,dorp,,,why"], "line 2: .* Did you mean 'drop'"),
        (["a,,drop,,,"], "'reason' is blank"),
        (["a,,relabel,,sad,why"], "fill in the question"),
        (["a,,keep,,,why", "a,,drop,,,why"], "decides otherwise"),
    ],
)
def test_a_faulty_decision_is_refused(rebuilt, rows, message):
    with pytest.raises(InputError, match=message):
        decide(rebuilt, *rows).run("filter", start="filter")
