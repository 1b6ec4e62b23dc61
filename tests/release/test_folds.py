"""Folds in a release, its lock, its edition and its next version."""

import re
import shutil

import polars as pl
import pytest
from datasets import load_dataset

from curation import InputError, diff_releases, open_release
from curation.release.hydrate.restore import hydrate
from curation.release.integrity import require_intact
from curation.release.lock import Lock
from curation.release.reader import Release
from helpers import SAMPLE, Bench, labelled_clips

FOLDS = {"splits": {"folds": 3}, "stratify": True}
CLOSED = {"name": "terms", "share": "ids"}


def folds_of(bench):
    return dict(bench.items.filter(task="t").select("clip_id", "fold").rows())


@pytest.fixture(scope="module")
def published(tmp_path_factory, cache):
    bench = Bench(tmp_path_factory.mktemp("folds") / "w", cache).add_source("s", labelled_clips(72), license=CLOSED)
    bench.add_tasks(t=FOLDS, each={"splits": {"folds": "each"}})
    return bench.set(release={"version": "1.0.0", "publish_to": "out"}).run("check").publish()


@pytest.fixture
def later(published, bench):
    shutil.copytree(published.root, bench.root, dirs_exist_ok=True)
    return bench.set(release={"version": "2.0.0", "previous": "1.0.0"})


def test_a_folds_parts_divide_a_task_whose_items_are_stored_once(published):
    release = open_release(published.workspace.release)
    assert (release.folds("t"), release.folds(), len(release.items)) == ([1, 2, 3], [*range(1, 13)], 144)
    train, test = (release.part("t", split, fold=2) for split in ("train", "test"))
    assert (len(train), len(test), set(test["fold"])) == (48, 24, {2})
    assert set(train["speaker"]).isdisjoint(test["speaker"])
    assert list(release.dataset("t", "train", fold=2)["id"]) == train["id"].to_list()
    assert [example["id"] for example in release.torch_dataset("t", fold=2)] == test["id"].to_list()
    assert set(release.part(split="train", fold=7)["task"]) == {"each"}
    for split, fold, message in [
        ("train", None, "Name a fold: 1, 2, 3"),
        ("test", 0, "has no fold 0. Choose from: 1, 2, 3"),
        ("validation", 1, "no part 'validation'"),
    ]:
        with pytest.raises(InputError, match=message):
            release.part("t", split, fold=fold)


def test_the_cards_example_runs_and_its_figures_are_right(published, monkeypatch):
    card = (published.workspace.release / "README.md").read_text()
    assert "| t | 3 | this release | 24 | 4 | 0.0 points |" in card
    assert "72 in 12 folds" in card
    monkeypatch.chdir(published.root)
    exec(re.search(r"### Folds.*?```python(.*?)```", card, re.DOTALL)[1], names := {"load_dataset": load_dataset})
    assert (len(names["train"]), len(names["test"])) == (48, 24)


def test_an_edition_keeps_its_folds_and_hydrates(published, tmp_path):
    edition = Release.open(published.root / "out/study/1.0.0")
    assert sorted(edition.items["fold"]) == sorted(published.release.items["fold"])  # its ids are codes
    assert hydrate(edition.folder, {"s": published.root / "data/s"}, out=tmp_path / "whole")["complete"]
    require_intact(whole := Release.open(tmp_path / "whole"), lock := Lock.of(edition))
    assert whole.items.select("digest", "fold").equals(published.release.items.select("digest", "fold"))
    with pytest.raises(InputError, match="items are not as the lock lists them"):
        require_intact(edition, Lock(lock.header, lock.rows.with_columns(pl.col("fold") % 3 + 1)))


def test_other_folds_are_a_major_change(later):
    before = folds_of(later)
    later.set(seed=1, release={"version": "2.0.0"}).run("release", start="split")
    diff = diff_releases(later.workspace.lock_file("1.0.0"), later.workspace.release)
    moved = {item["clip_id"]: (item["was"], item["split"]) for item in diff["tasks"]["t"]["moved"]}
    changed = {clip: fold for clip, fold in folds_of(later).items() if fold != before[clip]}
    assert moved == {clip: (f"fold {before[clip]}", f"fold {fold}") for clip, fold in changed.items()} != {}
    assert (diff["step"], diff["tasks"]["each"]["status"]) == ("major", "unchanged")


def test_the_previous_version_holds_groups_to_their_folds(later):
    before = later.items.select("id", "fold")
    new = [{"id": f"n{n}", "speaker": f"a{n % 3}", "emotion": "sad"} for n in range(18)]
    later.add_source("s", labelled_clips(72) + new, license=CLOSED).set(seed=1).run()
    assert set(before.rows()) < set(later.items.select("id", "fold").rows())
    assert set(later.items.filter(task="t")["fold"].value_counts()["count"]) == {30}
    assert later.items.filter(task="each")["fold"].n_unique() == 15
    later.add_tasks(t={"splits": {"folds": 4}}).run(start="split")
    assert set(later.items["fold"]) == {1, 2, 3, 4}


def test_items_of_folds_may_train_later(later):
    later.add_tasks(t={"splits": {"train": 0.5, "test": 0.5}}).run(start="split")
    assert (len(later.items), set(later.items["split"])) == (72, {"train", "test"})


@pytest.mark.slow
def test_a_folds_examples_have_their_own_sound(bench):
    clips = labelled_clips(4, speakers=4, file=lambda n: f"{n}.mp4")
    bench.set(speech={"model": None}, cues={"audio": False, "visual": False}).add_source("s", clips)
    for n in range(4):
        shutil.copy(SAMPLE / f"media/clip-{36 + n}.mp4", bench.root / f"data/s/{n}.mp4")
    release = open_release(bench.add_tasks(t={"splits": {"folds": "each"}}).run("release").workspace.release)
    sounds = {example["id"]: example["audio"] for example in release.torch_dataset()}
    for fold in release.folds():
        examples = list(release.torch_dataset(split="train", fold=fold))
        assert [(example["audio"] == sounds[example["id"]]).all() for example in examples] == [True] * 3
