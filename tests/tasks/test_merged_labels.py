"""A map that merges labels, after or before the votes are counted; and a corpus's label beside a few votes."""

import json

import polars as pl
import pytest

from curation import InputError
from curation.agreement.ticks import TICKS
from curation.core import tables
from curation.release.hydrate.own_copy import reread
from curation.tasks.label_maps import map_labels
from helpers import EMOTIONS, ballots, write_rows

MAP = {"map": {"excited": "happy"}}
AFTER, BEFORE = {"from": {"study": MAP}}, {"from": {"study": MAP | {"merge_votes": True}}}


def study(bench, votes, **source):
    return bench.add_source("study", [{"id": clip} for clip in dict.fromkeys(v["id"] for v in votes)], votes, **source)


def told(items):
    """What each item says of its label."""
    return {
        row["clip_id"]: (
            ";".join(row["answer"]),
            {vote["label"]: vote["count"] for vote in row["votes"] or []},
            {part["label"]: part["share"] for part in row["soft_label"] or []},
            row["agreement"] and round(row["agreement"], 4),
            row["difficulty"],
        )
        for row in items.to_dicts()
    }


def test_votes_are_merged_after_or_before_they_are_counted(bench):
    votes = ballots(even="happy happy excited excited", most="happy happy excited", half="sad sad happy excited")
    study(bench, votes).add_tasks(after=AFTER, before=BEFORE).set(agreement={"min_share": 0.5}).run()
    most = ("happy", {"happy": 3}, {"happy": 1}, 1, "easy")
    assert told(bench.items.filter(task="after")) == {"most": most}
    assert told(bench.items.filter(task="before")) == {
        "most": most,
        "even": ("happy", {"happy": 4}, {"happy": 1}, 1, "easy"),
    }
    assert set(bench.ledger.select("task", "clip_id", "reason").rows()) == {
        ("after", "even", "tie"),
        ("after", "half", "outvoted"),
        ("before", "half", "tie"),
    }
    before = json.loads(bench.workspace.task_agreement_file.read_text())["before"][0]
    assert (before["question"], before["raw_agreement"]) == ("emotion", 1)
    assert before["human"]["score"] == pytest.approx(2 / 3)  # in `half`, the other three overrule each vote


def test_a_rater_who_ticks_both_merged_labels_counts_once(bench):
    votes = ballots(a="happy;excited happy happy;sad", b="sad;happy sad;excited sad sad;angry sad;excited")
    study(bench, votes).add_tasks(after=AFTER | {"kind": "multi"}, before=BEFORE | {"kind": "multi"}).run()
    after, before = (told(bench.items.filter(task=task)) for task in ("after", "before"))
    assert after["a"] == before["a"] == ("happy", {"happy": 3, "sad": 1}, {"happy": 1, "sad": 0.3333}, 0.8333, "medium")
    assert (after["b"][0], before["b"][0], before["b"][1]) == ("sad", "happy;sad", {"sad": 5, "happy": 3, "angry": 1})


def test_a_shared_vote_is_counted_again_under_the_tasks_labels():
    counts = {"happy": 1, f"excited{TICKS}happy": 1, f"happy{TICKS}sad": 1}
    row = {"clip_id": "a", "answer": ["happy"], "raters": 3, "agreement": 2 / 3, "measure": "share"}
    rows = tables.FILTERED_LABELS.of([row | {"votes": [{"label": k, "count": n} for k, n in counts.items()]}])
    rows = rows.with_columns(label_origin=pl.lit("perceived"), stage=pl.lit(None, pl.String))
    assert told(map_labels(rows, EMOTIONS, MAP["map"], "")) == {
        "a": ("happy", {"happy": 2, f"happy{TICKS}sad": 1}, {"happy": 0.8333, "sad": 0.1667}, 0.8333, "medium")
    }


def test_merge_votes_needs_a_map_and_categories(bench):
    study(bench, ballots(a="sad sad sad"), questions={"emotion": {"level": "ordinal", "order": ["sad", "excited"]}})
    with pytest.raises(InputError, match="is a scale"):
        bench.add_tasks(t=BEFORE).run()
    with pytest.raises(InputError, match="Give study a map"):
        bench.add_tasks(t={"from": {"study": {"merge_votes": True}}}).run()


def test_a_corpus_label_stands_until_votes_contradict_or_replace_it(bench):
    given = {"same": "happy", "mapped": "happy", "other": "sad", "split": "sad happy", "enough": "sad sad sad"}
    clips = [{"id": clip, "emotion": "Excited" if clip == "mapped" else "happy"} for clip in given]
    imported = [
        {"clip_id": v["id"], "question": "emotion", "modality": "any", "rater": v["rater"], "value": v["emotion"]}
        | dict.fromkeys(["abstained", "rater_kind", "file", "file_digest"], "")
        | {"format": 1}
        for v in ballots(**given)
    ]
    write_rows(bench.root / "votes/study.csv", imported)
    bench.add_source("study", clips).add_tasks(t=AFTER).run()
    backed = ("happy", {"happy": 1}, {"happy": 1}, None, None)
    assert told(bench.items) == {"same": backed, "mapped": backed, "enough": ("sad", {"sad": 3}, {"sad": 1}, 1, "easy")}
    assert bench.reasons == {"other": "too_few_raters", "split": "too_few_raters"}


def test_ones_own_copy_gives_the_same_merged_items(bench):
    votes = ballots(even="happy happy excited excited", most="happy excited excited sad", plain="sad sad sad")
    study(bench, votes, license={"name": "terms", "share": "ids"}).add_tasks(t=BEFORE).run("release")
    items = bench.release.items
    withheld = items.with_columns(
        pl.lit(None, items.schema[name]).alias(name) for name in ("answer", *tables.CERTAINTY)
    )
    assert len(items) == 3
    assert told(reread(bench.release.info, "study", bench.root / "data/study", withheld)) == told(items)
