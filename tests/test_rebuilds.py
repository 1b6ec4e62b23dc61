"""After any change, a rebuild equals a clean build. The real DVC decides what runs; the stages run in this process."""

import shutil

import pytest
from dvc.exceptions import ReproductionError
from ruamel.yaml import YAML

from curation.cli.stages import run_stage, stamp
from curation.core import code, tables
from curation.core.errors import InputError, MachineError
from curation.core.io.yaml_files import Section
from curation.core.workspace.settings import Settings
from curation.media import clips, programs
from curation.release.lock import Lock
from curation.release.shards import read_rows
from helpers import ROOT, SAMPLE, STAGES, Bench, ballots, ffmpeg, labelled_clips, real, write_rows
from loopback_model import serving

PLUGIN = """
import curation

@curation.cue(needs=["sound"])
def peak(clip):
    return {"peak_level": float(abs(clip.samples).max())}
"""
# In the order in which they are made, each on top of the last. Speech comes last, because it is slow.
CHANGES = {
    "segment.max_height": 96,
    "measure": "all",
    "cues.frames_per_second": 2,
    "models.folder": "models",
    "cues.faces": True,
    "cues.visual": False,
    "cues.min_speaker_clips": 3,
    "plugins": ["my_lab.py"],
    "cues.audio": False,
    "segment.max_seconds": 100,
    "segment.uncut.min_pause": 0.5,
    "segment.uncut.min_seconds": 1,
    "segment.uncut.max_seconds": 10,
    "segment.uncut.shots": False,
    "benchmark": "other",
    "sources": {"lab": "data/lab", "more": "data/more"},
    "seed": 1,
    "workers": 2,
    "cache.folder": "same-cache",
    "cluster.gpus_per_worker": 0.5,
    "agreement.min_share": 0.7,
    "agreement.min_raters": 4,
    "agreement.without_votes": "drop",
    "agreement.exclude_raters": ["r4"],
    "agreement.reserve_raters": ["r0"],
    "agreement.min_probability": 0.8,
    "agreement.max_spread": 0.3,
    "agreement.label_share": 0.6,
    "agreement.min_overlap": 0.6,
    "shortlist.reserve": 1,
    "audit.media_megabytes": 1,
    "release.version": "1.0.0",
    "release.previous": "earlier.json",
    "release.publish_to": "published",
    "release.approve": "x",
    "release.private": False,
    "release.gated": "auto",
    "speech.diarization": "voices",
    "speech.batch_size": 2,
    "speech.aligners": {},
    "speech.model": "openai/whisper-tiny",
    "speech.use_corpus_text": False,
    "cues.embedding": {"model": "openai/whisper-tiny"},
    "cues.description": {"model": "listener"},  # the test adds its endpoint
    "cluster.address": "127.0.0.1:1",  # never reached, since every clip is cached by now
}
# The clean build has an empty cache after these, so that a setting that is missing from a cache key shows.
IN_CACHE_KEYS = ["segment.max_height", "cues.frames_per_second", "cues.faces"]
ONE_OF_EACH_STAGE = (
    "segment.max_height measure cues.frames_per_second plugins sources seed agreement.min_share shortlist.reserve "
    "release.version speech.model"
).split()


def keys_of(settings, prefix=""):
    for name, value in settings.items():
        is_section = isinstance(value, dict) and name not in ("sources", "aligners")
        yield from keys_of(value, f"{prefix}{name}.") if is_section else [prefix + name]


def test_every_setting_is_among_the_changes():
    declared = Settings(benchmark="b", sources={"s": "s"})
    assert all(isinstance(getattr(declared, key.partition(".")[0]), Section) for key in CHANGES if "." in key)
    assert {*keys_of(declared.model_dump()), *keys_of(YAML().load(ROOT / "params.yaml"))} == set(CHANGES)


@pytest.fixture
def study(bench, tmp_path):
    """Two clips with picture and sound, and a second source of labels alone."""
    rows = [{"id": name, "file": f"{name}.mp4", "speaker": "p", "text": "Hello there."} for name in "ab"]
    votes = ballots(a="sad sad sad sad happy sad", b="happy happy happy happy happy happy")
    bench.add_source("more", [{"id": f"m{n}", "emotion": "angry"} for n in range(9)])
    bench.add_source("lab", rows, votes, faces=True)
    for name, clip in zip("ab", ("clip-01", "clip-02"), strict=True):
        ffmpeg("-i", SAMPLE / f"media/{clip}.mp4", "-t", 1, bench.root / f"data/lab/{name}.mp4")
    bench.add_tasks(t={"from": {"lab": "all", "more": 2}})
    settings = {"sources": {"lab": "data/lab"}, "speech": {"model": None}, "cues": {"faces": False}}
    return bench.set(**settings, cache={"folder": str(tmp_path / "cache")})


def change(bench, key, value):
    settings = YAML(typ="safe").load(bench.root / "params.yaml")
    *sections, name = key.split(".")
    place = settings
    for section in sections:
        place = place.setdefault(section, {})
    place[name] = value
    bench.set(**settings)


@pytest.fixture
def listener():
    with serving(lambda _: "A short greeting.") as server:
        yield server


def contents(bench):
    release = bench.release
    return release.info, [row for _, _, shard in release.shards for row in read_rows(shard)], bench.ledger.rows()


def clean_build(bench, folder, empty_cache=False):
    shutil.rmtree(folder, ignore_errors=True)
    built = {"build", ".dvc", ".git", "study", "other"}
    shutil.copytree(bench.root, folder, symlinks=True, ignore=lambda at, _: built if at == str(bench.root) else [])
    clean = Bench.existing(folder)
    return (clean.set(cache={"folder": "empty"}) if empty_cache else clean).run("release")


@pytest.mark.parametrize(
    "keys", [ONE_OF_EACH_STAGE, pytest.param(CHANGES, marks=pytest.mark.slow)], ids=["some", "all"]
)
def test_after_a_change_of_each_setting_a_rebuild_equals_a_clean_build(study, repro, listener, tmp_path, keys):
    (study.root / "models").symlink_to(real("models"))
    (study.root / "same-cache").symlink_to(tmp_path / "cache")
    (study.root / "my_lab.py").write_text(PLUGIN)
    (study.root / "voices").mkdir()
    (study.root / "voices/config.yaml").touch()  # there is no uncut footage, so it is named but never loaded
    shutil.copy(study.root / "manifests/study.yaml", study.root / "manifests/other.yaml")
    repro(study)
    Lock.of(study.release).write(study.root / "earlier.json")
    first = contents(study)[1][0]
    for key in keys:
        value = CHANGES[key]
        change(study, key, value | {"endpoint": listener.url} if key == "cues.description" else value)
        repro(study)
        assert contents(study) == contents(clean_build(study, tmp_path / "clean", key in IN_CACHE_KEYS)), key
        if key == "segment.max_height":
            now = contents(study)[1][0]
            assert now["video"]["bytes"] != first["video"]["bytes"]
            assert now["visual_measures"] != first["visual_measures"]


def test_each_setting_changes_the_stamp_of_the_first_stage_that_reads_it(study):
    """The slow test above also builds after each change."""
    (study.root / "voices").mkdir()
    (study.root / "voices/config.yaml").touch()
    first_reader = {
        "segment": ["segment.", "shortlist.", "speech.diarization", "cues.frames_per_second", "cues.audio"],
        "agree": ["agreement."],
        "split": ["seed"],
        "transcribe": ["measure", "speech.use_corpus_text"],
        "cues": ["cues.faces", "cues.min_speaker_clips"],
        "release": ["release.version"],
        "audit": ["audit."],
        "publish": ["release.publish_to", "release.approve", "release.private", "release.gated"],
    }
    before, params = stamp.stamps(study.workspace), (study.root / "params.yaml").read_text()
    for stage, prefixes in first_reader.items():
        for key in (key for key in CHANGES if key.startswith(tuple(prefixes))):
            change(study, key, CHANGES[key])
            after = stamp.stamps(study.workspace)
            assert next(name for name in STAGES[1:] if before[name] != after[name]) == stage, key
            (study.root / "params.yaml").write_text(params)


def test_after_each_edit_of_the_curators_files_a_rebuild_equals_a_clean_build(bench, repro, tmp_path):
    clips = labelled_clips(36, text=lambda n: f"Line {n}.")
    bench.add_source("gone", [{"id": "a", "emotion": "sad"}]).add_source("lab", clips).add_tasks(t={})
    withdrawal = {"source": "lab", "speaker": "p1", "action": "drop", "reason": "asked"}
    repro(bench)
    for edit in (
        lambda: write_rows(bench.workspace.decisions_file, [withdrawal]),
        lambda: bench.set(sources={"lab": "data/lab"}),
        lambda: bench.workspace.decisions_file.unlink(),
    ):
        edit()
        repro(bench)
        assert contents(bench) == contents(clean_build(bench, tmp_path / "clean"))


def test_each_stage_names_every_table_that_it_reads_among_its_deps(study, monkeypatch):
    change(study, "shortlist.reserve", 1)
    stages, read, scan = YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"], set(), tables._scan
    monkeypatch.setattr(tables, "_scan", lambda path: read.add(path.relative_to(study.root)) or scan(path))
    study.run("ingest")
    for name in STAGES[1:-1]:
        read.clear()
        run_stage(study.workspace, name)
        allowed = [*stages[name]["deps"], f"build/{name}"]
        assert read and [path for path in read if not any(map(path.is_relative_to, allowed))] == [], name


def test_a_colleague_who_pulls_a_build_runs_no_stage_that_may_need_a_model(bench, repro, tmp_path):
    votes = ballots(**{f"c{n:03}": "sad sad sad happy" for n in range(12)})
    repro(bench.add_source("lab", labelled_clips(12), votes).add_tasks(t={}), "cues")
    bench.shell("dvc", "remote", "add", "--default", "shared", tmp_path / "remote")
    bench.shell("dvc", "push")
    clone = shutil.copytree(bench.root, tmp_path / "clone", ignore=shutil.ignore_patterns("build", "cache", "tmp"))
    colleague = Bench.existing(clone)
    colleague.shell("dvc", "pull", "segment", "filter", "split", "transcribe", "cues")
    assert repro(colleague, "cues") == ["stamp", "ingest@lab", "agree"]


def test_a_note_in_the_ledger_stops_the_next_build_and_stays(bench, repro):
    repro(bench.add_source("lab", labelled_clips(36)).add_tasks(t={"from": {"lab": 30}}), "audit")
    ledger = bench.workspace.quality / "ledger.csv"
    ledger.write_text(noted := ledger.read_text() + "ask Ann\n")
    with pytest.raises(ReproductionError) as refusal:
        repro(bench.set(seed=1), "audit")
    assert "ledger.csv was changed since" in str(refusal.value.__cause__) and ledger.read_text() == noted
    ledger.rename(bench.root / "notes.csv")
    assert "audit" in repro(bench, "audit")


def test_an_edit_of_any_code_changes_every_stamp(study, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "curation/measures/cues", tmp_path / "package/cues")
    monkeypatch.setattr(code, "_PACKAGE", tmp_path / "package")
    before = stamp.stamps(study.workspace)
    (tmp_path / "package/cues/sentences.py").write_text("# edited")
    assert [name for name, after in stamp.stamps(study.workspace).items() if after == before[name]] == []


def swap(folder):
    for old, new in (("a", "c"), ("b", "a"), ("c", "b")):
        (folder / f"{old}.mp4").rename(folder / f"{new}.mp4")


def test_files_that_swap_names_after_ingest_are_not_cut_under_each_others_hash(study, repro, tmp_path):
    change(study, "cues.visual", False)
    study.run("agree")
    swap(study.root / "data/lab")
    with pytest.raises(InputError, match=r"\.mp4 has changed since it was ingested"):
        study.run("segment", start="segment")
    assert not list((tmp_path / "cache").rglob("*.wav"))
    repro(study)
    assert contents(study) == contents(clean_build(study, tmp_path / "clean", empty_cache=True))


def test_another_ffmpeg_cuts_and_measures_again(study, monkeypatch):
    before = stamp.stamps(study.workspace)
    monkeypatch.setattr(clips, "ffmpeg_version", lambda: "99")
    after = stamp.stamps(study.workspace)
    assert {name for name in before if before[name] != after[name]} == {"segment", "cues"}


def test_a_missing_decoder_is_the_machines_fault_and_is_not_cached(study, tmp_path):
    if b" ..A.L. mpegh_3d_audio" not in programs.run(["ffmpeg", "-codecs"], ""):
        pytest.skip("this ffmpeg has a decoder for MPEG-H")
    path = study.root / "data/lab/a.mp4"
    path.write_bytes(path.read_bytes().replace(b"mp4a", b"mhm1").replace(b"esds", b"free"))
    with pytest.raises(MachineError, match=r"no decoder for mpegh_3d_audio, which .*a\.mp4 needs"):
        study.run("segment")
    assert not any(b"fault" in entry.read_bytes() for entry in (tmp_path / "cache").rglob("*.json"))
