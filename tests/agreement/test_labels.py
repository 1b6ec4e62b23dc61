"""Labels, filters, raters and the human score, through a build."""

import json
import random
import shutil

import polars as pl
import pytest

from curation import InputError
from curation.core import tables
from helpers import EMOTIONS, ballots, real

VALENCE = {
    "level": "interval",
    "scale": [-3, 3],
    "bins": {"edges": [-0.5, 0.5], "labels": ["negative", "neutral", "positive"]},
}


def study(bench, votes, task=None, **source):
    clips = [{"id": clip} for clip in dict.fromkeys(vote["id"] for vote in votes)]
    return bench.add_source("study", clips, votes, **source).add_tasks(t=task or {})


def panel(bench):
    return json.loads(bench.workspace.screening_file.read_text())["agreement"][0]


def test_majority_and_its_filter(bench):
    votes = ballots(
        sure="Sad sad SAD angry angry", tie="sad sad happy happy", few="sad sad", split="sad sad angry happy"
    )
    study(bench, votes).run()
    item = bench.items.row(0, named=True)
    assert (item["answer"], item["agreement"], item["difficulty"], item["label_origin"]) == (
        ["sad"],
        0.6,
        "hard",
        "perceived",
    )
    assert item["soft_label"] == [{"label": "sad", "share": 0.6}, {"label": "angry", "share": 0.4}]
    assert bench.reasons == {"tie": "tie", "few": "too_few_raters", "split": "low_share"}


def test_a_label_without_votes_has_unknown_agreement_and_a_setting_drops_it(bench):
    bench.add_source("study", [{"id": "a", "emotion": "sad"}, {"id": "b"}], ballots(b="sad sad sad")).add_tasks(
        t={}
    ).run()
    assert dict(bench.items.select("clip_id", "agreement").rows()) == {"a": None, "b": 1}
    assert bench.set(agreement={"without_votes": "drop"}).run().reasons == {"a": "no_votes"}


def test_a_scale_is_binned_alike_at_both_ends_and_filtered_by_spread(bench):
    votes = ballots("valence", low="-1 -2 -3", edge="0.5 0,5 0.5", other_edge="-0.5 -0.5 -0.5", wide="-3 3 3")
    task = {"question": "sentiment", "labels": VALENCE["bins"]["labels"]}
    study(bench, votes, task, questions={"sentiment": VALENCE | {"of": "valence"}}).run()
    assert bench.answers == {"low": "negative", "edge": "neutral", "other_edge": "neutral"}
    assert bench.reasons == {"wide": "wide_spread"}


def test_votes_on_both_sides_of_a_bin_do_not_make_it_the_label(bench):
    votes = ballots("valence", none="-1 -1 +1", few="-1 -1 0 1 1", most="-1 0 0 1", one_side="0 0 2")
    task = {"question": "valence", "labels": VALENCE["bins"]["labels"]}
    study(bench, votes, task, questions={"valence": VALENCE}).run()
    assert bench.answers == {"most": "neutral", "one_side": "positive"}
    assert bench.reasons == {"none": "opposed_votes", "few": "opposed_votes"}


@pytest.mark.parametrize(("method", "label"), [("mean", "positive"), ("median", "neutral")])
def test_mean_and_median(bench, method, label):
    task = {"question": "valence", "labels": VALENCE["bins"]["labels"]}
    assert study(
        bench, ballots("valence", a="0 0 2"), task, questions={"valence": VALENCE | {"label_by": method}}
    ).run().answers == {"a": label}


def test_a_corpus_own_mean_goes_into_its_bin_and_a_value_off_the_scale_is_refused(bench):
    task = {"question": "valence", "labels": VALENCE["bins"]["labels"]}
    assert bench.add_source("study", [{"id": "a", "valence": "1.4"}], questions={"valence": VALENCE}).add_tasks(
        t=task
    ).run().answers == {"a": "positive"}
    with pytest.raises(InputError, match=r"'14', given to clip a, is not a number from -3 to 3"):
        bench.add_source("study", [{"id": "a", "valence": "14"}]).run()


def test_an_ordinal_question_takes_the_median_step(bench):
    order = ["Low", "Mid", "High", "Top"]
    votes = ballots("level", a="low mid mid high mid", between="mid mid high high")
    study(
        bench, votes, {"question": "level", "labels": order}, questions={"level": {"level": "ordinal", "order": order}}
    ).run()
    assert (bench.answers, bench.reasons) == ({"a": "Mid"}, {"between": "tie"})


def test_multi_label_by_share(bench):
    study(bench, ballots(a="sad;angry Angry,sad sad sad;happy", b="sad angry happy"), {"kind": "multi"}).run()
    assert (bench.answers, bench.reasons) == ({"a": "angry;sad"}, {"b": "no_majority"})
    assert bench.items["agreement"][0] == pytest.approx((1 + 1 + 1 / 2 + 1 / 3) / 4)


def crowd(clips=60, **raters):
    """Each rater is a function of the true label and a source of chance."""
    chance = random.Random(0)
    return [
        {"id": f"{EMOTIONS[n % 3]}{n}", "rater": name, "emotion": rater(EMOTIONS[n % 3], chance)}
        for n in range(clips)
        for name, rater in raters.items()
    ]


def careful(label, _):
    return label


def careless(_, chance):
    return chance.choice(EMOTIONS)


def test_dawid_skene_trusts_the_careful_over_the_many(bench):
    votes = crowd(a=careful, b=careful, c=careless, d=careless, e=careless, f=lambda *_: "sad")
    study(bench, votes, questions={"emotion": {"label_by": "dawid_skene"}}).run()
    assert len(bench.answers) == 60
    assert all(clip.startswith(label) for clip, label in bench.answers.items())
    assert bench.items["agreement"].min() < 0.5


def test_doubtful_raters_are_named_and_can_be_excluded(bench):
    votes = crowd(a=careful, b=careful, c=careful, d=careful, gloomy=lambda *_: "sad") + crowd(3, guest=careful)
    names = {"rater #1": "a", "rater #5": "gloomy", "rater #6": "guest"}
    raters = {names.get(rater["rater"]): rater for rater in panel(study(bench, votes).run())["raters"]}
    assert (raters["gloomy"]["flags"], raters["gloomy"]["toward"]) == (["far from the others", "biased"], "sad")
    assert (raters["gloomy"]["agreement"], raters["gloomy"]["bias"]) == pytest.approx((1 / 3, 2 / 3), abs=1e-4)
    assert (raters["guest"]["flags"], raters["a"]["flags"]) == (["too few answers"], [])
    assert panel(bench.set(agreement={"exclude_raters": ["study/gloomy"]}).run())["alpha"] == 1
    with pytest.raises(InputError, match="Did you mean 'gloomy'"):
        bench.set(agreement={"exclude_raters": ["glomy"]}).run()


def test_a_models_votes_never_count_as_peoples(bench):
    models = [vote | {"rater_kind": "model"} for vote in crowd(x=careless, y=careless, z=careless)]
    study(bench, crowd(a=careful, b=careful, c=careful) + models).run()
    panels = {p["origin"]: p for p in json.loads(bench.workspace.screening_file.read_text())["agreement"]}
    assert (panels["perceived"]["alpha"], panels["model"]["human"]) == (1, None)
    assert bench.items.select("label_origin", "raters").unique().rows() == [("perceived", 3)]


def test_the_human_score_keeps_its_vote_out_of_label_and_filter(bench):
    study(bench, ballots(a="sad sad sad happy", b="sad sad happy happy")).run("release")
    # In b, whoever is left out, the other three overrule them. b is not released, and counts all the same.
    human = bench.release.info.tasks["t"].agreement[0]["human"]
    assert human.pop("scores") == {"accuracy": 3 / 8, "uar": 1 / 4}  # the recall of sad is 1/2, of happy 0
    assert (human.pop("items"), human.pop("task_items")) == (1, 1)
    assert human == {"score": 3 / 8, "clips": 2, "raters": 4, "reserved": False, "small_panel": True}


def test_a_reserved_rater_gives_the_human_score_and_no_label(bench):
    study(bench, crowd(a=careful, b=careful, c=careful, spare=lambda *_: "sad")).set(
        agreement={"reserve_raters": ["spare"]}
    ).run("release")
    human = bench.release.info.tasks["t"].agreement[0]["human"]
    assert (human["score"], human["reserved"], human["small_panel"]) == (pytest.approx(1 / 3), True, False)
    assert set(bench.items["agreement"]) == {1}
    assert "spare" not in (bench.release.folder / "release.json").read_text()


def test_an_item_takes_the_votes_of_what_it_ships(rebuilt):
    heard = {"voice": "sad", "face": "happy", "audiovisual": "angry"}
    clips = ["clip-02", "sound-only", "picture-only"]
    votes = [
        {"id": c, "rater": r, "modality": m, "emotion": label}
        for c in clips
        for r in "abc"
        for m, label in heard.items()
    ]
    pl.DataFrame(votes).write_csv(rebuilt.root / "sources/sample/votes.csv")
    shutil.rmtree(rebuilt.root / "sources/sample/uncut")  # without its votes, it would be cut anew
    rebuilt.add_tasks(whole={}, muted={"variant": {"drop": "audio"}}).run()
    assert rebuilt.items.sort("task", "clip_id").select("task", "clip_id", pl.col("answer").list.first()).rows() == [
        ("muted", "clip-02", "happy"),
        ("muted", "picture-only", "happy"),
        ("whole", "clip-02", "angry"),
        ("whole", "picture-only", "happy"),
        ("whole", "sound-only", "sad"),
    ]
    assert rebuilt.items["modalities_disagree"].all()


def test_crema_ds_published_figures(bench, tmp_path):
    (tmp_path / "votes").mkdir()
    (tmp_path / "votes/tabulatedVotes.csv").symlink_to(real("crema-d/processedResults/tabulatedVotes.csv"))
    labels = ["angry", "disgusted", "fearful", "happy", "neutral", "sad"]
    bench.set(sources={"crema-d": str(tmp_path / "votes")}).add_tasks(t={"labels": labels}).run()
    panels = {p["modality"]: p for p in json.loads(bench.workspace.screening_file.read_text())["agreement"]}
    assert {name: round(p["alpha"], 4) for name, p in panels.items()} == {
        "voice": 0.2811,
        "face": 0.4582,
        "audiovisual": 0.4967,
    }
    assert (len(bench.items), round(panels["audiovisual"]["kept"]["alpha"], 4)) == (5474, 0.621)
    assert json.loads(bench.workspace.task_agreement_file.read_text())["t"][0]["human"]["score"] == pytest.approx(
        0.777, abs=0.0005
    )
    assert tables.CONSENSUS.read(bench.workspace.build).filter(origin="acted")["agreement"].null_count() == 7442
