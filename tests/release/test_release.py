"""Writing, checking and publishing."""

import json
import weakref

import datasets
import polars as pl
import pytest
from huggingface_hub import DatasetCard

from curation import InputError
from curation.core.engine.cache import Cache
from curation.evaluation.verify.check import check_release
from curation.release import columns, shards
from curation.release.reader import Release
from curation.release.writer import write_release
from helpers import cli, labelled_clips


@pytest.fixture
def small(bench):
    return bench.add_source("s", labelled_clips(36, text=lambda n: f"line {n}")).add_tasks(t={}).run("release")


def test_the_fingerprint_follows_what_scores_depend_on(small):
    first = small.release.info.fingerprint
    assert (
        small.add_source("s", labelled_clips(36, sex=lambda _: "female")).run("release").release.info.fingerprint
        == first
    )
    assert small.add_tasks(t={"prompt": "Other words: {choices}"}).run("release").release.info.fingerprint != first
    relabelled = labelled_clips(36, emotion=lambda _: "sad")
    assert small.add_source("s", relabelled).add_tasks(t={}).run("release").release.info.fingerprint != first


def test_the_card_names_absent_tasks_and_keeps_a_sources_text_as_text(small):
    small.edit("sources/s.yaml", description="<script>x</script>\n# [link](there)", language="no")
    small.add_tasks(t={}, unfed={"from": {"meld": "all"}}).run("release")
    card = DatasetCard.load(small.release.folder / "README.md")
    assert ([config["config_name"] for config in card.data["configs"]], card.data["language"]) == (["all", "t"], ["no"])
    assert "holds their questions: unfed" in card.text
    assert r"&lt;script>x&lt;/script> \# \[link\](there)" in card.text


def test_many_shards_load_as_one(small, monkeypatch, tmp_path):
    monkeypatch.setattr(shards, "ROW_GROUP_BYTES", 20_000)
    monkeypatch.setattr(shards, "SHARD_BYTES", 50_000)
    release = small.run("release", start="release").release
    assert len(release.shards) == 3
    assert check_release(release, Cache(tmp_path), 1)["items"] == 36


def test_check_holds_one_config_at_a_time_and_in_large_batches(small, monkeypatch, tmp_path):
    load, tables, seen = datasets.load_dataset, weakref.WeakSet(), []

    def watched(*arguments, **options):
        held, loaded = len(tables), load(*arguments, **options)
        tables.add(loaded["test"])
        seen.append((held, loaded["test"].data["id"].num_chunks))
        return loaded

    monkeypatch.setattr(datasets, "load_dataset", watched)
    check_release(small.release, Cache(tmp_path), 1)
    assert seen == [(0, 1), (0, 1)]


def test_a_release_from_before_a_cue_was_added_passes_its_check(small, monkeypatch, tmp_path):
    wider = pl.Struct({**columns.SCHEMA["audio_measures"].to_schema(), "laughter": pl.Float64})
    monkeypatch.setitem(columns.SCHEMA, "audio_measures", wider)
    assert check_release(small.release, Cache(tmp_path), 1)["items"] == len(small.items)


def test_a_release_from_a_later_version_says_so(small):
    path = small.workspace.release / "release.json"
    path.write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="Upgrade"):
        Release.open(path.parent)


@pytest.mark.parametrize(
    ("damage", "message"), [("byte", "has changed"), ("missing", "is missing"), ("card", "load_dataset")]
)
def test_check_fails_a_damaged_release(small, damage, message):
    shard, card = small.release.shards[0][2], small.release.folder / "README.md"
    if damage == "byte":
        shard.write_bytes(shard.read_bytes().replace(b"PAR1", b"PAR2", 1))
    elif damage == "missing":
        shard.unlink()
    else:
        card.write_text(card.read_text().replace("test-00000", "test-00001"))
    result = cli("check", small.release.folder)
    assert (result.exit_code, message in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda row: {"answer": ["bored"]}, "not among their choices"),
        (lambda row: {"prompt": "changed"}, "do not match their digest"),
        (
            lambda row: {"video": row["video"] and {**row["video"], "bytes": row["video"]["bytes"][:3000]}},
            "does not decode",
        ),
        (lambda row: {"duration": 9.0}, "not 9.00 s"),
    ],
)
def test_check_fails_a_release_that_was_written_wrong(built, tmp_path, change, message):
    info = built.release.info.model_copy(deep=True)

    def rows_of(task, split):
        rows = list(shards.read_rows(built.release.folder / info.tasks[task].splits[split].shards[0]))
        return [rows[0] | change(rows[0]), *rows[1:]]

    with pytest.raises(InputError, match=message):
        check_release(write_release(tmp_path / "wrong", info, rows_of), built.workspace.cache, 2)


def publish(bench, version):
    return (
        bench.set(release={"version": version, "publish_to": "published"}).run("publish").root
        / "published"
        / bench.workspace.settings.benchmark
        / version
    )


def test_a_published_version_never_changes(small, capsys):
    target = publish(small, "1.0.0")
    before = {path: path.read_bytes() for path in target.rglob("*.*")}
    publish(small, "1.0.0")
    assert "it was there already" in capsys.readouterr().out
    with pytest.raises(InputError, match=r"already holds version 1\.0\.0"):
        publish(small.add_source("s", labelled_clips(40)), "1.0.0")
    assert {path: path.read_bytes() for path in target.rglob("*.*")} == before
    assert len(Release.open(publish(small, "2.0.0")).items) == 40


def test_a_failed_gate_stops_publishing_and_the_report_is_still_written(small):
    with pytest.raises(InputError, match=r"failed its audit \(few_items\)"):
        publish(small.edit("quality/gates.yaml", release={"few_items": {"action": "fail", "limit": 99}}), "1.0.0")
    assert "Failed 1 of" in (small.workspace.quality / "audit.html").read_text()
    assert not (small.root / "published").exists()
