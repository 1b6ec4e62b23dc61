"""Locks, diffs and what a new version owes to the one before."""

import json
import shutil

import mlcroissant
import polars as pl
import pytest

from curation import InputError, score
from curation.release.diff import compare
from curation.release.lock import Lock
from helpers import Bench, cli, labelled_clips, write_rows

OFFICIAL = {"splits": "official", "prompt": "{text} {choices}"}
SHARES = {"train": 0.5, "test": 0.5}


def clips(count=36):
    return labelled_clips(count, split=lambda n: "test" if n % 12 < 6 else "train", text=lambda n: f"line {n}")


def publish(bench, version, **settings):
    bench.set(release={"version": version, "publish_to": "out", **settings}).run("release")
    return bench.publish().root / "out/study" / version


@pytest.fixture
def first(bench):
    publish(bench.add_source("s", clips()).add_tasks(t=OFFICIAL), "1.0.0")
    return bench


def test_diff_lists_each_kind_of_change(first):
    changed = clips(37)[1:]
    changed[0]["emotion"], changed[1]["text"], changed[2]["split"] = "sad", "other words", "train"
    first.add_source("s", changed).add_tasks(t=OFFICIAL, new={}).set(release={"version": "2.0.0"}).run("release")
    result = json.loads(cli("diff", first.workspace.lock_file("1.0.0"), first.release.folder, "--json").stdout)
    task = result["tasks"]["t"]
    listed = {
        change: [item["clip_id"] for item in task[change]]
        for change in ("added", "removed", "relabelled", "reworded", "moved")
    }
    assert listed == {
        "added": ["c036"],
        "removed": ["c000"],
        "relabelled": ["c001"],
        "reworded": ["c002"],
        "moved": ["c003"],
    }
    assert (task["scores_compare"], result["tasks"]["new"]["status"], result["least_version"]) == (
        False,
        "new",
        "2.0.0",
    )
    assert "s/c003 (test -> train)" in cli("diff", first.root / "out/study/1.0.0", first.release.folder).stdout
    assert "| t | changed | no | 1 | 1 | 1 | 1 | 0 | 1 |" in (first.release.folder / "README.md").read_text()


@pytest.mark.parametrize(
    ("rows", "tasks", "too_small", "right"),
    [
        (clips()[1:], {"t": OFFICIAL}, "1.9.0", "2.0.0"),
        (clips(), {"other": OFFICIAL}, "1.1.0", "2.0.0"),
        (clips(), {"t": OFFICIAL, "new": OFFICIAL}, "1.0.1", "1.1.0"),
        ([*clips(), clips(43)[-1]], {"t": OFFICIAL}, "1.0.1", "1.1.0"),
        (clips()[:-1], {"t": OFFICIAL}, "1.0.0", "1.0.1"),
    ],
)
def test_a_version_that_is_too_small_is_refused_naming_the_right_one(first, rows, tasks, too_small, right):
    first.add_source("s", rows).add_tasks(**tasks)
    with pytest.raises(InputError, match=f"to {right}"):
        publish(first, too_small)
    assert Lock.open(publish(first, right)).header == Lock.read(first.workspace.lock_file(right)).header


def test_check_holds_an_edition_to_its_lock(first):
    edition, lock = first.root / "out/study/1.0.0", first.workspace.lock_file("1.0.0")
    assert cli("check", edition, "--lock", lock).exit_code == 0
    first.add_source("s", clips()[1:]).run("release")
    assert "1 items are not as the lock lists them" in cli("check", first.release.folder, "--lock", lock).stderr
    with (edition / "LICENSE.md").open("a") as terms:
        terms.write(" ")
    assert "LICENSE.md has changed" in cli("check", edition).stderr


def test_the_editions_croissant_is_valid_and_reads_its_records(first):
    path = first.root / "out/study/1.0.0/croissant.json"
    required = {"@context", "@type", "conformsTo", "name", "description", "license", "url", "creator", "datePublished"}
    assert required <= json.loads(path.read_text()).keys()
    shutil.copytree(path.parent, plain := first.root.parent / "plain")
    dataset = mlcroissant.Dataset(plain / path.name)
    assert not dataset.metadata.issues.errors
    assert len(list(dataset.records("t_test-00000"))) == 18


def test_with_previous_items_and_splits_stay_and_test_never_goes_to_train(bench):
    def placed():
        return set(bench.items.select("clip_id", "split").rows())

    publish(bench.add_source("s", labelled_clips(60)).add_tasks(t={"splits": SHARES, "from": {"s": 30}}), "1.0.0")
    before = placed()
    bench.add_source("s", labelled_clips(200, speakers=12)).set(seed=7)
    assert not before <= set(bench.run().items.select("clip_id", "split").rows())
    publish(bench.add_tasks(t={"splits": SHARES, "from": {"s": 40}}), "2.0.0", previous="1.0.0")
    assert before < placed()

    tested = {clip for clip, split in placed() if split == "test"}
    others = [clip for clip in labelled_clips(200) if clip["id"] not in tested]
    publish(
        bench.add_source("s", others).add_tasks(t={"splits": {"train": 1}}),
        "3.0.0",
        previous="manifests/study/2.0.0.json",
    )
    bench.add_source("s", labelled_clips(200)).set(release={"version": "3.1.0", "previous": "3.0.0"}).run()
    assert bench.reasons == dict.fromkeys(tested, "was_in_test")
    with pytest.raises(InputError, match=r"Published versions: 1\.0\.0, 2\.0\.0, 3\.0\.0"):
        bench.set(release={"previous": "4.0.0"}).run()


def test_predictions_carry_over_for_the_items_that_did_not_change(first, tmp_path):
    responses = {row["id"]: row["answer"][0] for row in first.items.to_dicts()}
    changed = clips(37)[1:]
    changed[0]["emotion"] = "sad"
    release = first.add_source("s", changed).run("release").release
    result = score(release.folder, responses, made_on=first.workspace.lock_file("1.0.0"))
    assert (result["overall"]["accuracy"], result["problems"]["unknown"]) == (1, [])
    assert (result["coverage"]["items"], result["coverage"]["made_on"]) == (18, {"version": "1.0.0", "shared": 16})


def test_a_withdrawn_speaker_leaves_the_context_and_the_audit_names_the_versions(bench):
    header = "Utterance,Speaker,Emotion,Sentiment,Dialogue_ID,Utterance_ID\n"
    (bench.root / "meld").mkdir()
    (bench.root / "meld/test_sent_emo.csv").write_text(header + "My secret.,Ann,sad,x,0,0\nOh.,Bo,happy,x,0,1\n")
    publish(bench.set(sources={"meld": "meld"}).add_tasks(t={"prompt": "{context} {choices}"}), "1.0.0")
    write_rows(
        bench.workspace.decisions_file, [{"source": "meld", "speaker": "Ann", "action": "drop", "reason": "consent"}]
    )
    bench.set(release={"version": "2.0.0"}).run("audit")
    assert "secret" not in str(bench.release.items.to_dicts())
    assert "Version 1.0.0 still holds 1 clips" in (bench.workspace.quality / "audit.html").read_text()


def test_a_lock_keeps_awkward_names(bench, tmp_path):
    names = ["-aB3", "'quoted", '=a,"b"', "007"]
    lock = Lock.of(
        bench.add_source("s", [{"id": name, "emotion": "sad"} for name in names]).add_tasks(t={}).run("release").release
    )
    lock.write(tmp_path / "1.0.0.json")
    assert Lock.read(tmp_path / "1.0.0.json").rows.equals(lock.rows)
    assert compare(lock, lock)["tasks"]["t"]["status"] == "unchanged"


def test_a_colleague_pulls_changes_a_threshold_and_returns_to_the_old_commit(rebuilt, tmp_path):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    rebuilt.shell("dvc", "remote", "add", "--default", "store", tmp_path / "remote")
    rebuilt.shell(*git, "add", "--all")
    rebuilt.shell(*git, "commit", "-qm", "Build the sample")
    rebuilt.shell("dvc", "push")
    assert not any(b"ftyp" in path.read_bytes() for path in (tmp_path / "remote").rglob("*") if path.is_file())
    assert ".parquet" not in rebuilt.shell("git", "ls-files")

    rebuilt.shell("git", "clone", "-q", ".", tmp_path / "clone")
    colleague = Bench.existing(tmp_path / "clone")
    shutil.copytree(colleague.root / "sources/sample", tmp_path / "elsewhere")
    own = {"cache": {"folder": ".cache"}, "sources": {"sample": str(tmp_path / "elsewhere")}}
    for step in ("transcribe", "audio-cues", "visual-cues"):  # only to save time; every clip is still cut again
        shutil.copytree(rebuilt.workspace.cache.folder / step, colleague.root / ".cache" / step)
    colleague.shell("dvc", "pull")
    output = colleague.set(**own, agreement={"min_share": 0.8}).shell("dvc", "repro", "release")
    assert "Running stage 'segment'" not in output
    assert colleague.release.items.filter(pl.col("agreement") < 0.8, task="IR").is_empty()
    colleague.shell("git", "checkout", "--", ".")
    colleague.set(**own).shell("dvc", "repro", "release")
    assert colleague.release.info.fingerprint == rebuilt.release.info.fingerprint
