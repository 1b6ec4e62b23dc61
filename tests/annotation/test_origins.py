"""What imported answers make of a label: abstentions, labels that nobody voted on, and typed words."""

import json
from pathlib import Path

import polars as pl

from curation.agreement.any_table import measure_agreement
from curation.agreement.text import human_remark
from curation.core import tables
from helpers import ballots, cli, write_rows


def take(question="emotion", **clips):
    rows = [
        {"clip": clip, "rater": f"Rater{chr(65 + number)}", question: answer}
        for clip, answers in clips.items()
        for number, answer in enumerate(answers)
    ]
    result = cli("annotate", "import", write_rows(Path("back.csv"), rows))
    assert result.exit_code == 0, result.output


def test_abstentions_count_and_only_votes_make_a_label_perceived(bench):
    names = ["unclear", "half", "most", "one", "unrated", "voted"]
    bench.add_source("s", [{"id": name, "emotion": "sad"} for name in names] + [{"id": "bare"}]).add_tasks(t={})
    sure, unsure = ["happy"] * 3, ["can't tell"]
    take(unclear=unsure * 7, half=sure + unsure * 3, most=sure + unsure * 2, one=unsure, voted=sure, bare=unsure)
    bench.run()
    assert sorted(bench.items.select("clip_id", pl.col("answer").list.first(), "label_origin", "raters").rows()) == [
        ("most", "happy", "perceived", 3),
        ("one", "sad", "given", None),
        ("unrated", "sad", "given", None),
        ("voted", "happy", "perceived", 3),
    ]
    assert bench.reasons == {"unclear": "abstained", "half": "abstained", "bare": "too_few_raters"}
    assert "7 of 7 raters could not tell" in bench.ledger["detail"]
    labels = tables.FILTERED_LABELS.read(bench.workspace.build)
    assert dict(labels.select("clip_id", "abstentions").drop_nulls().rows())["one"] == 1

    (panel,) = json.loads(bench.workspace.task_agreement_file.read_text())["t"]
    assert "only 2 of the task's 4 items" in human_remark(panel["human"])
    assert "RaterA" not in bench.workspace.screening_file.read_text()
    assert "rater #1" in bench.workspace.screening_file.read_text()
    assert cli("annotate", "raters").stdout.splitlines()[2].split() == ["s", "rater", "#1", "RaterA"]


def test_abstentions_on_a_scale(bench):
    scale = {"valence": {"level": "interval", "scale": [-3, 3]}}
    bench.add_source("s", [{"id": name} for name in "ab"], questions=scale)
    bench.add_tasks(t={"kind": "regression", "question": "valence", "labels": None})
    take("valence", a=["?"] * 3, b=[1, 1, 1, "?"])
    assert (bench.run().answers, bench.reasons) == ({"b": "1"}, {"a": "abstained"})


def test_typed_words_become_sets_of_labels(bench):
    own = ballots("feelings", c="tense tense,unsure unsure", d="? ? glad")
    bench.add_source("s", [{"id": name} for name in "abcd"], own)
    bench.add_tasks(t={"kind": "open", "question": "feelings", "labels": None})
    take("feelings", a=["Let down, sad", "sad; bitter", "let  down、tired", "can't tell"], b=["calm", "bored", "smug"])
    answers = dict(bench.run().items.select("clip_id", "answer").rows())
    assert answers == {"a": ["let down", "sad"], "c": ["tense", "unsure"]}
    assert bench.reasons == {"b": "no_majority", "d": "abstained"}
    bench.edit("sources/s.yaml", questions={"feelings": {"level": "open", "label_by": "union"}})
    assert dict(bench.run().items.select("clip_id", "answer").rows())["b"] == ["bored", "calm", "smug"]

    result = measure_agreement("back.csv", level="open", labels="labels.csv")
    assert result["votes"] == 6
    assert pl.read_csv("labels.csv")["label"].to_list() == ["let down;sad", ""]
