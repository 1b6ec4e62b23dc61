"""Costly steps run on the released clips alone, and the release equals that of a build that measures every clip."""

import re

import numpy as np
import polars as pl
import pytest
import soundfile

from curation.core import tables
from curation.measures.cues.speakers import with_usual_voice
from curation.measures.steps.needs import Needs
from helpers import EMOTIONS, cli, write_rows

COUNT, QUOTA = 40, 6
PLUGIN = """
import curation, polars as pl

@curation.cue(needs=["sound"], columns=["peak"])
def peak(clip):
    return {"peak": float(abs(clip.samples).max())}

@curation.cue(needs=["sound"])
def length(clip):
    assert len(clip.samples) not in BROKEN
    return {"samples": len(clip.samples)}

@curation.cue(needs=["transcript"], columns=["letters"])
def letters(clip):
    return {"letters": len(clip.transcript)}

@curation.gate(title="By an expression", action="off", columns=["pitch_hz"])
def seen_through(clips):
    return pl.col("pitch_hz") > 400

@curation.gate(title="By a series", action="off")
def opaque(clips):
    return clips["duration"] > 9
"""


def with_plugin(bench, broken=()):
    (bench.root / "my_lab.py").write_text(f"{PLUGIN}\nBROKEN = {[8000 + int(clip[1:]) for clip in broken]}")
    return bench.set(plugins=["my_lab.py"])


@pytest.fixture
def study(bench):
    """One speaker's hums, each with a pitch and a length of its own."""
    clips = [{"id": f"c{n}", "file": f"{n}.wav", "speaker": "p", "emotion": EMOTIONS[n % 3]} for n in range(COUNT)]
    bench.add_source("lab", clips)
    for n in range(COUNT):
        hum = np.sin(2 * np.pi * (110 + 3 * n) * np.arange(8000 + n) / 16_000) / 4
        soundfile.write(bench.root / f"data/lab/{n}.wav", hum + np.random.RandomState(n).randn(len(hum)) / 200, 16_000)
    bench.add_tasks(t={"media": "required", "from": {"lab": QUOTA}})
    return with_plugin(bench).set(speech={"model": None})


def seen(said, step):
    """The clips that the last run of a step was given."""
    return sum(map(int, re.findall(rf"{step}: (\d+) to process, (\d+) cached", said)[-1]))


def test_only_released_clips_are_measured_and_the_release_is_the_same(study, capsys, monkeypatch):
    spared, said = study.run("release").release, capsys.readouterr().err
    items, ledger = spared.items, study.ledger
    assert (seen(said, "peak-cues"), seen(said, "length-cues")) == (QUOTA, QUOTA)
    assert 30 <= seen(said, "audio-cues") <= 30 + QUOTA  # with the sample of the speaker's usual voice
    assert items["audio_measures"].struct.field("pitch_semitones_relative").count() == QUOTA
    monkeypatch.chdir(study.root)
    assert "measure: all" in cli("explain", ledger["clip_id"][0]).stdout
    assert "measure: all" not in cli("explain", items["clip_id"][0]).stdout

    whole = study.set(measure="all").run("release", start="transcribe").release
    assert seen(capsys.readouterr().err, "peak-cues") == COUNT
    assert whole.items.equals(items) and study.ledger.equals(ledger)
    assert whole.info.fingerprint == spared.info.fingerprint
    assert "measure: all" not in cli("explain", ledger["clip_id"][0]).stdout


def test_a_released_clip_on_which_a_cue_fails_stays_in_with_a_null_and_a_warning(study):
    before = study.set(cues={"audio": False, "peak": False}).run().items
    broken = sorted(before["clip_id"][:2])
    items = with_plugin(study, broken=broken).run("release", start="filter").release.items
    assert study.items.equals(before)
    failed = items.filter(pl.col("samples").is_null())
    assert sorted(failed["clip_id"]) == broken
    assert [[note["name"] for note in notes] for notes in failed["warnings"]] == [["step_failed"]] * 2


def test_a_gate_drops_the_clip_that_it_could_not_measure_and_no_cue_gets_a_dropped_clip(study, capsys):
    with_plugin(study, broken=["c1"]).set(cues={"audio": False, "peak": False}, measure="all")
    study.edit("quality/gates.yaml", clip={"where": "samples > 0"})
    write_rows(study.workspace.decisions_file, [{"source": "lab", "clip_id": "c2", "action": "drop", "reason": "no"}])
    study.run("cues")
    said = capsys.readouterr().err
    assert (study.reasons["c1"], study.reasons["c2"]) == ("step_failed", "curator_dropped")
    assert "filter: a rule reads what length gives" in said
    assert re.findall(r"length-cues: (\d+) to process, (\d+) cached", said) == [("39", "0"), ("1", "38")]


def test_a_rule_has_its_cue_measure_every_clip(study, capsys):
    study.set(cues={"audio": False}).add_tasks(t={"where": "samples >= 8030", "from": {"lab": QUOTA}})
    items, said = study.run("release").release.items, capsys.readouterr().err
    assert items["samples"].min() >= 8030 and items["peak"].count() == QUOTA
    assert tables.CUE_COLUMNS.read(study.workspace.build).select(pl.count("samples", "peak")).row(0) == (COUNT, QUOTA)
    assert seen(said, "peak-cues") == QUOTA


EVERY_CUE = {"audio", "visual", "peak", "length", "letters"}


@pytest.mark.parametrize(
    ("task", "gates", "cues", "transcribed"),
    [
        ({}, {}, set(), []),
        ({"where": "duration < 8 and peak_dbfs > -20 and brightness > 0.1"}, {}, set(), []),
        ({"where": "snr_db > 10"}, {}, {"audio"}, []),
        ({"where": "word_rate > 2"}, {}, {"audio"}, ["given", "none"]),
        ({"where": "transcript like '%no%'"}, {}, set(), ["none"]),
        ({"where": "peak > 0"}, {}, {"peak"}, []),
        ({"where": "samples > 0"}, {}, {"length"}, []),
        ({"where": "letters > 0"}, {}, {"letters"}, ["given", "none"]),
        ({"without_shortcuts": ["text"]}, {}, set(), ["none"]),
        ({}, {"no_face": "drop"}, {"visual"}, []),
        ({}, {"transcript_mismatch": "drop"}, set(), ["given", "none"]),
        ({}, {"noisy": {"where": "snr_db > 10", "action": "warn"}, "opaque": "warn"}, set(), []),
        ({}, {"seen_through": "drop"}, {"audio"}, []),
        ({}, {"opaque": "drop"}, EVERY_CUE, ["given", "none"]),
    ],
)
def test_what_runs_before_selection_follows_from_the_rules(bench, task, gates, cues, transcribed):
    bench.add_source("other", [{"id": "a"}]).add_source("lab", [{"id": "a"}])
    with_plugin(bench).add_tasks(t={"from": {"lab": "all"}, **task}).edit("quality/gates.yaml", clip=gates)
    needs = Needs.of_build(bench.workspace)
    assert {cue for cue, sources in needs.cues.items() if "lab" in sources} == cues
    assert gates or not any("other" in sources for sources in needs.cues.values())
    clips = pl.DataFrame({"source": "lab", "name": ["given", "none"], "text": ["Hello.", None], "language": "en"})
    assert clips.filter(needs.transcribed)["name"].to_list() == transcribed


def test_a_usual_voice_rests_on_a_sample_that_few_new_clips_change():
    def sample(count):
        clips = pl.DataFrame({"source": "s", "clip_id": [f"c{n}" for n in range(count)], "speaker": "p"})
        return set(with_usual_voice(clips.with_columns(has_audio=True), 5).filter("usual_voice")["clip_id"])

    assert (len(sample(12)), len(sample(200))) == (12, 30)
    assert len(sample(200) - sample(203)) <= 3
