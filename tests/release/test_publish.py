"""What `publish` refuses, and what a release records of its transcripts."""

import json

import pyarrow.parquet as pq
import pytest

from curation import InputError
from curation.release.diff import diff_releases
from curation.release.hydrate.restore import hydrate
from curation.release.lock import Lock
from helpers import cli, labelled_clips


@pytest.fixture
def study(bench):
    bench.add_source("s", labelled_clips(36, text=lambda n: f"line {n}")).add_tasks(t={})
    return bench.set(release={"version": "1.0.0", "publish_to": "out"})


@pytest.mark.parametrize("destination", ["data/s/out", "link", "study", "build/split"])
def test_a_destination_inside_a_source_or_the_build_is_refused(study, destination):
    (study.root / "link").symlink_to(study.root / "data/s")
    with pytest.raises(InputError, match="is inside"):
        study.set(release={"publish_to": destination}).run("release").publish()
    assert [path.name for path in (study.root / "data/s").iterdir()] == ["clips.csv"]


def test_another_builds_metrics_stop_publish_and_other_commands_say_so(study):
    study.run("audit").edit("sources/s.yaml", license={"share": "ids"}).run("release", start="release")
    assert "belong to different builds (the same items, but" in cli("diff", *[study.workspace.release] * 2).stderr
    with pytest.raises(InputError, match="belong to different builds"):
        study.run("publish", start="publish")
    with pytest.raises(InputError, match=r"different builds \(fingerprints"):
        study.add_source("s", labelled_clips(40)).run("release").run("publish", start="publish")
    assert not (study.root / "out").exists()


def test_a_person_with_a_yes_and_a_no_stops_publish_until_the_rows_agree(study):
    def consents(first):
        return study.add_source("s", labelled_clips(36, consent=lambda n: "yes" if n else first)).run("release")

    with pytest.raises(InputError, match="both a yes and a no"):
        consents("withdrawn").publish()
    assert not (study.root / "out").exists()
    assert len(Lock.read(consents("excluded").publish().workspace.lock_file("1.0.0")).items) == 35


def test_an_open_task_has_no_choices_and_is_hydrated(study, tmp_path):
    study.add_source("s", labelled_clips(4, emotion=lambda _: "tense; worn out"), license={"share": "ids"})
    study.add_tasks(t={"kind": "open", "labels": None}).run("release").publish()
    assert study.release.items.select("choices", "answer").unique().rows() == [(None, ["tense", "worn out"])]
    assert hydrate(study.root / "out/study/1.0.0", {"s": study.root / "data/s"}, out=tmp_path / "mine")["complete"]
    with pytest.raises(InputError, match="any words that fit"):
        study.add_tasks(t={"kind": "open"}).run()


def test_an_experiment_does_not_take_the_version(study, monkeypatch, capsys):
    monkeypatch.setenv("DVC_EXP_BASELINE_REV", "0" * 40)
    study.run("release").publish()
    assert "an experiment never publishes" in capsys.readouterr().out
    assert not (study.root / "out").exists()


def test_a_strangers_list_is_not_taken_for_the_locks(study):
    listing = study.workspace.lock_file("1.0.0").with_suffix(".items.csv")
    listing.parent.mkdir()
    listing.write_text("mine")
    with pytest.raises(InputError, match="exists without its"):
        study.run("release").publish()
    assert listing.read_text() == "mine"


@pytest.mark.parametrize(("share", "listed"), [("media", ["c003"]), ("ids", [])])
def test_diff_sees_a_transcript_that_the_fingerprint_does_not(study, share, listed):
    lock, terms = study.workspace.lock_file("1.0.0"), {"license": {"share": share}}
    study.edit("sources/s.yaml", **terms).run("release").publish()
    assert diff_releases(lock, study.workspace.release)["tasks"]["t"]["same_transcripts"] is True
    study.add_source("s", labelled_clips(36, text=lambda n: "I am angry" if n == 3 else f"line {n}"), **terms)
    result = diff_releases(lock, study.run("release").workspace.release)
    task = result["tasks"]["t"]
    assert (result["old"], task["status"], task["same_transcripts"]) == (result["new"], "changed", False)
    assert [item["clip_id"] for item in task["retranscribed"]] == listed
    # Without media, nothing secret would go into a withheld line's digest.
    assert Lock.read(lock).items["transcript"].null_count() == (36 if share == "ids" else 0)
    assert json.loads(cli("diff", lock, study.workspace.release, "--json").stdout) == result
    said = cli("diff", lock, study.workspace.release).stdout
    assert ("The transcripts of t differ" in said, "are the same" in said) == (True, False)


def test_shards_declare_no_feature_that_datasets_3_lacks(study):
    _, _, shard = study.run("release").release.shards[0]
    declared = json.loads(pq.read_schema(shard.open("rb")).metadata[b"huggingface"])["info"]["features"]
    assert {feature["_type"] for feature in declared.values()} == {"Audio", "Video"}
