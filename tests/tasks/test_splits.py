"""Stratified splits, folds and named speakers."""

import numpy as np
import polars as pl
import pytest
from sklearn.model_selection import StratifiedGroupKFold

from corpora.miniatures import IEMOCAP, Miniature
from curation import InputError
from curation.core.io.yaml_files import from_options
from curation.core.workspace.manifest import Task
from curation.core.workspace.sources import Source
from curation.corpora import mafw
from curation.corpora.sources import read_corpus
from curation.tasks.strata import deal
from helpers import EMOTIONS, labelled_clips, real

SHARES = {"train": 0.6, "validation": 0.2, "test": 0.2}
PART = pl.coalesce(pl.col("fold").cast(str), "split")


def uneven_clips(speakers=40, seed=0):
    """Speakers differ much in their number of clips, and in what they feel."""
    chance = np.random.default_rng(seed)
    return [
        {"id": f"c{speaker}-{n}", "speaker": f"p{speaker}", "emotion": emotion}
        for speaker in range(speakers)
        for n, emotion in enumerate(chance.choice(EMOTIONS, chance.integers(3, 40), p=chance.dirichlet([3, 2, 1])))
    ]


def largest_gap(items):
    """Between a class's share in a part and in the whole."""
    counts = items.group_by(part=PART, label=pl.col("answer").list.first()).len()
    assert len(counts) == counts["part"].n_unique() * counts["label"].n_unique()
    size = pl.col("len")
    return counts.select((size / size.sum().over("part") - size.sum().over("label") / size.sum()).abs().max()).item()


def shares(items):
    return dict(items.select(PART).to_series().value_counts(normalize=True).rows())


def places(items):
    """Each speaker's one split or fold."""
    pairs = items.select(pl.col("group").str.split("/").list.last(), PART).unique()
    assert pairs["group"].is_unique().all()
    return dict(pairs.rows())


@pytest.mark.parametrize("splits", [SHARES, pytest.param({"folds": 5}, marks=pytest.mark.slow)])
def test_stratify_gives_every_part_its_share_and_classes_and_tasks_agree(bench, splits):
    clips, due = uneven_clips(), SHARES if splits is SHARES else dict.fromkeys("12345", 0.2)
    task = {"splits": splits, "stratify": True}
    tasks = {"whole": task, "quota": {**task, "from": {"s": 200}}, "plain": {"splits": splits}}
    items = bench.add_source("s", clips).add_tasks(**tasks).run().items
    for name in ("whole", "quota"):
        assert shares(items.filter(task=name)) == pytest.approx(due, abs=0.01)
        assert largest_gap(items.filter(task=name)) < 0.025
    reordered = bench.add_source("s", clips[::-1]).add_tasks(**dict(reversed(tasks.items()))).run().items
    assert places(reordered) == places(items)
    assert places(bench.set(seed=1).run(start="split").items) != places(items)


def test_a_small_balanced_task_has_every_class_in_every_split(bench):
    task = {"splits": SHARES, "stratify": True, "balance": True, "from": {"s": 30}}
    items = bench.add_source("s", uneven_clips()).add_tasks(t=task).run().items
    assert (shares(items), largest_gap(items)) == (SHARES, 0)


@pytest.mark.parametrize("seed", range(5))
def test_groups_are_dealt_at_least_as_evenly_as_by_scikit_learn(seed):
    clips = pl.DataFrame(uneven_clips(60, seed))
    counts = clips.pivot("emotion", index="speaker", values="id", aggregate_function="len").fill_null(0)
    counts = counts.drop("speaker").to_numpy().astype(float)
    parts = np.array(deal(counts, 1 / counts.sum(0), [0.2] * 5, [None] * len(counts)))
    ours = np.array([counts[parts == part].sum(0) for part in range(5)])
    folds = StratifiedGroupKFold(5).split(clips["id"], clips["emotion"], clips["speaker"])
    theirs = np.array([np.unique(clips["emotion"].to_numpy()[tested], return_counts=True)[1] for _, tested in folds])
    assert np.ptp(ours, axis=0).sum() <= np.ptp(theirs, axis=0).sum()


def test_settled_groups_stay_and_no_part_is_left_empty():
    assert sorted(deal(np.ones((3, 1)), np.ones(1), [0.98, 0.01, 0.01], [None] * 3)) == [0, 1, 2]
    assert deal(np.ones((4, 1)), np.ones(1), [0.5, 0.5], [1, 1, 1, None]) == [1, 1, 1, 0]


def test_each_group_gets_a_fold_and_plain_folds_are_of_one_size(bench):
    bench.add_source("a", labelled_clips(24, speakers=4)).add_source("b", labelled_clips(12, speakers=2))
    items = bench.add_tasks(each={"splits": {"folds": "each"}}, two={"splits": {"folds": 2}}).run().items
    numbered = items.filter(task="each").select("fold", "group").unique().sort("fold")
    assert numbered["fold"].to_list() == [1, 2, 3, 4, 5, 6]
    assert numbered["group"].is_sorted()
    assert shares(items.filter(task="two")) == {"1": 0.5, "2": 0.5}
    assert (set(items["split"]), len(items)) == ({"test"}, 72)


def test_named_speakers_go_to_their_split_and_shares_divide_the_rest(bench):
    clips = [{**clip, "speaker": f"0{clip['speaker'][1:]}"} for clip in labelled_clips(144)]
    items = (
        bench.add_source("s", clips)
        .add_tasks(
            rest={"splits": {"test": ["01", "s/02"], "validation": ["03"]}},
            shared={"splits": {"test": ["01", "02"], "train": 0.8, "validation": 0.2}, "stratify": True},
            only={"splits": {"test": ["01"], "train": 0}},
        )
        .run()
        .items
    )
    held = {speaker: split for speaker, split in places(items.filter(task="rest")).items() if split != "train"}
    assert held == {"01": "test", "02": "test", "03": "validation"}
    assert sorted(places(items.filter(task="shared")).values()) == ["test"] * 2 + ["train"] * 8 + ["validation"] * 2
    assert places(items.filter(task="only")) == {"01": "test"}
    assert set(bench.ledger["reason"]) == {"other_speaker"}


def test_a_named_speaker_takes_whole_dialogues_along(bench):
    bench.add_source("s", labelled_clips(24, group=lambda n: n // 2), group_by="dialogue")
    tested = bench.add_tasks(t={"splits": {"test": ["p0"]}}).run().items.filter(split="test")
    assert sorted(tested["clip_id"]) == ["c000", "c001", "c012", "c013"]


def test_a_tables_own_folds_are_kept_only_where_asked_for(bench):
    bench.add_source("s", labelled_clips(7, fold=lambda n: ["0", "1.0", "2"][n % 3] if n < 6 else ""))
    items = bench.add_tasks(t={"splits": {"folds": "official"}}, plain={}).run().items
    assert items.filter(task="t").sort("clip_id")["fold"].to_list() == [0, 1, 2] * 2
    assert (items.filter(task="plain")["fold"].count(), bench.reasons) == (0, {"c006": "no_official_fold"})


def test_the_readers_give_the_official_folds(tmp_path, bench):
    def folds(reader, files):
        folder = Miniature(reader, files, {}, {}).write(tmp_path / f"{reader}{len(files)}")
        spans = read_corpus(reader, Source(reader=reader), folder, {}, folder / "none").spans
        return {clip_id: span["fold"] for clip_id, span in spans.items()}

    assert {fold == int(turn[3:5]) for turn, fold in folds("iemocap", IEMOCAP.files).items()} == {True}
    files = {"train(single-labeled)/set_1.csv": "video_name,label\n2,1\n3,1\n4,1\n5,1\n"}
    files |= {f"test(single-labeled)/set_{n}.csv": f"video_name,label\n0{n},1\n" for n in range(1, 6)}
    assert folds("dfew", files) == {str(n): n for n in range(1, 6)}
    assert set(folds("dfew", dict(list(files.items())[:-1])).values()) == {None}

    files = {"single-set.csv": "clip,single_label\n" + "".join(f"0000{n}.mp4,1\n" for n in range(1, 6))}
    files["multi-set.csv"] = "clip,multi_label\n" + "".join(f'0000{n}.mp4,"1,3"\n' for n in range(1, 6))
    for n in range(1, 6):
        files[f"single/no_caption/set_{n}/test.txt"] = f"0000{n}.mp4 anger\n"
        files[f"compound/no_caption/set_{n}/test.txt"] = f"0000{6 - n}.mp4 anger_fear\n"
    Miniature("mafw", files, {}, {}).write(bench.root / "data")
    official = {"labels": mafw.EMOTIONS, "splits": {"folds": "official"}}
    bench.set(sources={"mafw": "data"}).add_tasks(
        one=official, two={**official, "question": "emotions", "kind": "multi"}
    )
    assert bench.run().items.sort("task", "clip_id")["fold"].to_list() == [1, 2, 3, 4, 5, 5, 4, 3, 2, 1]


def test_what_cannot_be_divided_is_refused_with_its_cause(bench):
    bench.add_source("s", labelled_clips(12, speakers=3)).add_tasks(t={}).run("filter")
    for splits, message in [
        ({"folds": 5}, r"fold \d comes out empty. The task's 12 items form 3 groups"),
        ({"folds": "official"}, "from.s: the source has no official folds"),
        ({"test": ["P1"]}, "the speaker 'P1', who has no clip. Did you mean 'p1'"),
        ({"test": ["p0", "p1", "p2"]}, "the split 'train' comes out empty"),
    ]:
        with pytest.raises(InputError, match=message):
            bench.add_tasks(t={"splits": splits}).run(start="split")


@pytest.mark.parametrize(
    ("splits", "message"),
    [
        ({"folds": 1}, "splits.folds: write a number of folds from 2 to 100"),
        ({"folds": "every"}, "`each` for a fold for each group"),
        ({"fold": 5}, "Did you mean 'folds'"),
        ({"folds": 5, "test": 0.2}, "Remove `test`"),
        ({"test": ["a"], "train": ["a"]}, "'a' is in two splits"),
        ({"test": ["a"], "validation": 0.1}, "add up to 0.1.*who are not named"),
        ({"test": "ann"}, r"splits.test: write a share such as 0.2, or speakers in brackets: \[ann\]"),
        ({}, "write shares such as"),
    ],
)
def test_a_mistake_in_splits_is_named(splits, message):
    with pytest.raises(InputError, match=message):
        from_options(Task, {"question": "q", "labels": EMOTIONS, "from": {"s": "all"}, "splits": splits})


def test_a_tasks_sources_have_the_same_folds():
    entries = {"a": "all", "b": {"splits": {"train": 1}}}
    with pytest.raises(InputError, match="give all sources of a task the same `folds`"):
        from_options(Task, {"question": "q", "labels": EMOTIONS, "from": entries, "splits": {"folds": 5}})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "labels"),
    [
        ("crema-d", "angry disgusted fearful happy neutral sad"),
        ("meld", "anger disgust fear joy neutral sadness surprise"),
    ],
)
def test_five_folds_of_a_real_corpus_keep_its_classes(bench, source, labels):
    for table in real(source).rglob("*.csv"):
        (bench.root / "data").mkdir(exist_ok=True)
        (bench.root / "data" / table.name).symlink_to(table)
    task = {"labels": labels.split(), "splits": {"folds": 5}, "stratify": True}
    items = bench.set(sources={source: "data"}).add_tasks(t=task).run().items
    assert largest_gap(items) <= 0.02
    assert shares(items) == pytest.approx(dict.fromkeys("12345", 0.2), abs=0.01)
