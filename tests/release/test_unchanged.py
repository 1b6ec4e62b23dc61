"""A rebuild neither writes nor checks the shards of a task that has not changed."""

import shutil

import datasets
import pytest

from curation import InputError
from curation.evaluation import reference
from helpers import SAMPLE, Bench, labelled_clips

QUIET = {"speech": {"model": None}, "cues": {"audio": False, "visual": False}}


def contents(bench):
    files = [path for path in bench.workspace.release.rglob("*") if path.is_file()] + [bench.workspace.check_file]
    return {path.relative_to(bench.root): path.read_bytes() for path in files}


def identities(bench):
    return {task: (path.stat().st_ino, path.stat().st_mtime_ns) for task, _, path in bench.release.shards}


@pytest.fixture
def study(tmp_path):
    bench = Bench(tmp_path / "study", tmp_path / "cache").set(**QUIET)
    return bench.add_source("s", labelled_clips(36)).add_tasks(same={}, other={"from": {"s": 20}}).run("check")


def test_only_a_changed_task_is_written_and_checked_and_all_equals_a_clean_build(study, tmp_path, monkeypatch):
    before, loaded, scored = identities(study), [], []
    load, reference_scores = datasets.load_dataset, reference.reference_scores
    monkeypatch.setattr(datasets, "load_dataset", lambda *given, **how: loaded.append(given[1]) or load(*given, **how))
    monkeypatch.setattr(
        reference, "reference_scores", lambda own: scored.extend(own.info.tasks) or reference_scores(own)
    )
    after = identities(study.add_tasks(same={}, other={"from": {"s": 24}}).run("check", start="split"))
    assert (after["same"] == before["same"], after["other"] == before["other"]) == (True, False)
    assert loaded == scored == ["other"]

    clean = Bench(tmp_path / "clean", tmp_path / "empty cache").set(**QUIET).add_source("s", labelled_clips(36))
    assert contents(study) == contents(clean.add_tasks(same={}, other={"from": {"s": 24}}).run("check"))

    # What no fingerprint covers must reach the shards too.
    study.add_source("s", labelled_clips(36, sex=lambda _: "female")).run("release")
    assert set(study.release.items["sex"]) == {"female"}


@pytest.mark.slow
def test_what_passed_before_is_not_trusted_once_it_is_damaged(study):
    expected, card = contents(study), study.workspace.release / "README.md"
    card.write_text(card.read_text().replace("- data/same/test-00000.parquet", "- data/other/test-00000.parquet"))
    with pytest.raises(InputError, match="the config 'same' gives other items"):
        study.run("check", start="check")
    card.unlink()
    shard = study.workspace.release / "data/same/test-00000.parquet"
    shard.write_bytes(shard.read_bytes()[:-1])
    with pytest.raises(InputError, match="has changed since it was written"):
        study.run("check", start="check")
    shard.unlink()
    assert contents(study.run("check", start="release")) == expected


@pytest.mark.slow
def test_media_that_are_cut_otherwise_are_written_again(bench):
    bench.set(**QUIET).add_source("s", [{"id": "a", "file": "a.mp4", "emotion": "sad"}]).add_tasks(t={})
    shutil.copy(SAMPLE / "media/clip-36.mp4", bench.root / "data/s/a.mp4")
    first, files = identities(bench.run("release")), bench.release.info.files
    assert identities(bench.run("release", start="release")) == first
    assert bench.set(segment={"max_height": 64}).run("release", start="segment").release.info.files != files
