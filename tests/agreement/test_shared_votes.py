"""A vote with several ticks counts as if its rater had picked one of them by chance."""

from itertools import product

import krippendorff
import numpy as np
import polars as pl
import pytest

from curation.agreement.alpha import alpha_of
from curation.agreement.consensus import label_clips
from curation.agreement.panels import describe_panel
from curation.agreement.thresholds import apply_thresholds
from curation.agreement.ticks import TICKS
from curation.core.workspace.settings import AgreementSettings
from curation.core.workspace.sources import Question, Source
from curation.corpora.sources import read_corpus

RULES = AgreementSettings()


def votes_of(**clips):
    rows = [
        (clip, f"r{rater}", vote.replace("+", TICKS), 1)
        for clip, votes in clips.items()
        for rater, vote in enumerate(votes.split())
    ]
    return pl.DataFrame(rows, ["clip_id", "rater", "value", "count"], orient="row")


def labelled(votes):
    return apply_thresholds(label_clips(votes, Question(), RULES, ""), RULES)


def test_a_rater_with_two_ticks_is_one_rater():
    rows = labelled(votes_of(a="sad sad angry+fear", b="sad angry+sad", c="sad x+y+z x+y+z x+y+z")).sort("clip_id")
    assert rows.select("raters", "reason").rows() == [(3, None), (2, "too_few_raters"), (4, "tie")]
    assert [share["share"] for share in rows["soft_label"][0]] == [0.6667, 0.1667, 0.1667]


def test_alpha_is_that_of_a_tick_picked_by_chance():
    chance = np.random.RandomState(0)
    first = np.where(chance.rand(3, 3000) < 0.7, chance.randint(4, size=3000), chance.randint(4, size=(3, 3000)))
    second = np.where(chance.rand(3, 3000) < 0.4, chance.randint(4, size=(3, 3000)), first)
    values = [TICKS.join(sorted({str(one), str(two)})) for one, two in zip(first.flat, second.flat, strict=True)]
    votes = pl.DataFrame({"clip_id": np.tile(np.arange(3000), 3), "value": values, "count": 1})
    picks = (np.where(chance.rand(3, 3000) < 0.5, first, second) for _ in range(40))
    expected = np.mean([krippendorff.alpha(picked, level_of_measurement="nominal") for picked in picks])
    assert alpha_of(votes, "nominal")["alpha"] == pytest.approx(expected, abs=0.003)


def test_the_statistics_of_raters_are_the_mean_over_the_ticks():
    def described(first, second):
        votes = votes_of(a=f"sad sad {first}", b=f"angry {second} angry", c="fear fear fear")
        return describe_panel({"source": "", "origin": ""}, votes, filtered, Question(), RULES)[0]

    filtered = labelled(votes_of(a="sad")).with_columns(language=pl.lit(None, pl.String))
    shared = described("angry+sad", "angry+fear")
    picked = [described(*ticks) for ticks in product(["angry", "sad"], ["angry", "fear"])]
    for name in ("r0", "r1", "r2"):
        ours, *theirs = (next(r for r in panel["raters"] if r["rater"] == name) for panel in [shared, *picked])
        assert ours["answers"] == 3
        assert ours["agreement"] == pytest.approx(np.mean([rater["agreement"] for rater in theirs]), abs=1e-4)
    assert list(shared["by_class"]) == ["angry", "fear", "sad"]
    assert shared["by_class"]["sad"]["raw_agreement"] == pytest.approx((2 / 3 + 1 + 1) / 3)
    assert shared["confusion"]["sad"] == {"angry": 0.2, "sad": 0.8}
    # In a and b the shared vote is half right, and the two others are right.
    assert (shared["human"]["score"], shared["human"]["raters"]) == (pytest.approx((2.5 + 2.5 + 3) / 9), 3)


def test_iemocap_has_one_vote_for_each_rater_and_no_tags_in_its_text(tmp_path):
    files = {
        "EmoEvaluation": "[1.0 - 2.0]\tSes02F_impro01_F000\tsad\t[2, 2, 2]\nC-E1:\tSadness; Anger;\t()\n",
        "transcriptions": "Ses02F_impro01_F000 [001.0000-002.0000]: [laughter] Well [Lip_smack] no. [BREATHING]\n",
    }
    for folder, text in files.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "Ses02F_impro01.txt").write_text(text)
    corpus = read_corpus("iemocap", Source(reader="iemocap"), tmp_path, {}, tmp_path / "none")
    frames = {table.name: frame for table, frame in corpus.annotations()}
    assert frames["spans"]["text"].to_list() == ["Well no."]
    assert frames["votes"].filter(question="emotion").select("value", "count").rows() == [(f"anger{TICKS}sadness", 1)]
