"""From uncut footage to clips, with the real segmentation model and pyannote's real diarization pipeline class."""

import shutil
from importlib.resources import files
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
import soundfile
from pyannote.core import Segment, Timeline
from pyannote.metrics.detection import DetectionErrorRate

from curation.audit.finding import CHECKS
from curation.core import tables
from curation.core.errors import ClipError, MachineError
from curation.core.workspace.settings import UncutSettings
from curation.corpora.sidecars import read_rttm
from curation.measures.speech import curves, diarization
from curation.measures.speech.curves import Listening
from curation.measures.speech.utterances import find_utterances
from curation.media import shots
from curation.media.clips import ClipStore, Recipe
from curation.media.probe import probe
from curation.media.sound import decode_sound, read_wav
from curation.tasks.splits import group_of
from helpers import SAMPLE, ballots, ffmpeg, real, write_rows


@pytest.fixture(scope="module")
def voices():
    """Three turns by two voices, each in a column of its own and after 1.5 s of silence."""
    paths = [SAMPLE / f"media/clip-{number}.mp4" for number in ("01", "08", "01")]
    turns = [np.pad(decode_sound(path, probe(path).sound, 0, None, 16_000), (24_000, 0)) for path in paths]
    return np.vstack([np.outer(turn, np.eye(2)[number % 2]) for number, turn in enumerate(turns)])


@pytest.fixture
def talk(bench, in_this_process):
    """Makes a source of one recording, and gives its clips."""
    folder = bench.root / "data" / "talk"
    bench.add_source("talk", [], ballots(**{"a@0-600": "sad sad sad"})).add_tasks(emotion={})
    (folder / "clips.csv").unlink()

    def segment(samples, **row):
        soundfile.write(folder / "a.wav", samples, 16_000)
        write_rows(folder / "recordings.csv", [{"file": "a.wav", **row}])
        bench.run("segment")
        segment.entry = tables.SEGMENT_PROBLEMS.read(bench.workspace.build).row(0, named=True)
        return tables.CLIPS.read(bench.workspace.build).sort("start")

    segment.folder = folder
    return segment


def test_a_participants_channel_leaves_the_interviewer_out(talk, bench, voices, in_this_process):
    stereo = voices @ [[1, 0.2], [0.2, 1]]  # each microphone hears the other speaker too
    clips = talk(stereo, participant="p1", channel="2")
    assert clips.select("found", "speaker", "channel").rows() == [(False, "p1", 2), (True, "p1", 2)]
    assert "2 clips of other voices" in talk.entry["detail"]
    found = clips.row(1, named=True)
    expected = stereo[round(found["start"] * 16_000) : round(found["end"] * 16_000), 1]
    assert read_wav(ClipStore.of(bench.workspace).sound(Recipe.of(found))) == pytest.approx(expected, abs=1e-4)
    assert np.square(expected).sum() > 0.9 * np.square(voices[:, 1]).sum()

    in_this_process.clear()
    assert talk(stereo, participant="p1", channel="2", other_voices="keep")["found"].sum() == 3
    bench.set(segment={"uncut": {"min_pause": 5, "max_seconds": 4}})
    again = talk(stereo, channel="2", other_voices="keep")
    assert (again["clip_id"][0], again["duration"].max() <= 4) == ("a@0-600", True)
    assert "listening" not in in_this_process


def test_subtitles_and_turns_beside_the_recording_are_used(talk, voices):
    cues = ["01.500 --> 00:03.700\n<v Ann>One.", "05.200 --> 00:07.200\n<v Bo>Two."]
    (talk.folder / "a.vtt").write_text("WEBVTT\n" + "".join(f"\n00:{cue}\n" for cue in cues))
    mono = voices.sum(axis=1)
    assert talk(mono).filter("found").select("speaker", "text").rows() == [("a/Ann", "One."), ("a/Bo", "Two.")]
    assert talk(mono, participant="p1", voice="bo").filter("found").select("speaker", "text").rows() == [("p1", "Two.")]


def test_with_nothing_to_tell_speakers_by_the_recording_is_the_unit_and_the_audit_says_so(talk, voices):
    clips = talk(voices.sum(axis=1))
    assert clips["found"].sum() == 3
    as_items = {"id": "clip_id", "task": pl.lit("t"), "group": group_of("speaker")}
    items = clips.filter(~pl.col("found")).with_columns(**as_items)
    (fault,) = CHECKS["unknown_speakers"].look(SimpleNamespace(items=items), 0)
    assert "the recording is the unit for splits" in fault.text
    named = talk(voices.sum(axis=1), participant="p1").with_columns(**as_items)
    assert CHECKS["unknown_speakers"].look(SimpleNamespace(items=named), 0) == []
    assert "nothing tells the participant's voice from others" in talk.entry["detail"]


def stand_in_pipeline(folder):
    """The real segmentation model, but an untrained embedding: this proves the wiring and nothing of accuracy."""
    import lightning
    import torch
    from pyannote.audio.core.task import Problem, Resolution, Specifications
    from pyannote.audio.models.embedding import XVectorMFCC

    torch.manual_seed(0)
    embedding = XVectorMFCC(dimension=128)
    embedding.specifications = Specifications(Problem.REPRESENTATION, Resolution.CHUNK, duration=5.0)
    checkpoint = {"state_dict": embedding.state_dict(), "hyper_parameters": dict(embedding.hparams)}
    embedding.on_save_checkpoint(checkpoint)
    for part in ("segmentation", "embedding", "plda"):
        (folder / part).mkdir(parents=True)
    torch.save(
        {**checkpoint, "pytorch-lightning_version": lightning.__version__}, folder / "embedding/pytorch_model.bin"
    )
    shutil.copy(files("whisperx") / "assets/pytorch_model.bin", folder / "segmentation")
    np.savez(folder / "plda/xvec_transform.npz", mean1=np.zeros(128), mean2=np.zeros(128), lda=np.eye(128))
    np.savez(folder / "plda/plda.npz", mu=np.zeros(128), tr=np.eye(128), psi=np.ones(128))
    (folder / "config.yaml").write_text(
        "pipeline:\n  name: pyannote.audio.pipelines.SpeakerDiarization\n"
        "  params: {segmentation: $model/segmentation, embedding: $model/embedding, plda: $model/plda,\n"
        "           segmentation_step: 0.4}\n"
        "params:\n  segmentation: {threshold: 0.5, min_duration_off: 0.0}\n"
        "  clustering: {threshold: 0.6, Fa: 0.07, Fb: 0.8}\n"
    )


def test_the_diarization_pipeline_names_speakers_who_become_the_unit_for_splits(talk, bench, voices, tmp_path):
    stand_in_pipeline(bench.root / "models" / "stand-in")
    bench.set(models={"folder": "models"}, speech={"diarization": "lab/stand-in"})
    write_rows(talk.folder / "votes.csv", ballots(**{"a@1500-3700": "sad sad sad"}))
    clips = talk(voices.sum(axis=1))
    assert (len(clips), clips["found"][0]) == (3, False)
    assert clips.select(group_of(None)).to_series().str.contains(r"^talk/speaker/a/S\d$").all()
    assert clips["speaker"][0] == "a/S1"
    talk(voices.sum(axis=1), participant="p1", voice="S9")
    assert talk.entry["reason"] == "no_such_voice"

    pipeline = diarization.find_pipeline(bench.workspace)
    for samples in (np.zeros(32_000), voices[30_000:30_100, 0]):
        soundfile.write(tmp_path / "little.wav", samples, 16_000)
        turns = diarization.diarize(tmp_path / "little.wav", None, pipeline)["turns"]
        assert sum(turn["end"] - turn["start"] for turn in turns) < 0.01


def test_a_pipeline_that_is_not_there_stops_the_build_with_the_remedy(bench):
    with pytest.raises(MachineError, match="HF_TOKEN"):
        diarization.find_pipeline(bench.set(speech={"diarization": "/no/such/folder"}).workspace)


def test_the_samples_six_turns_are_found_across_the_edges_of_blocks(monkeypatch):
    footage = SAMPLE / "uncut/conversation.mp4"
    in_one_block = shots.find_shots(footage)["shots"]
    monkeypatch.setattr(curves, "_BLOCK", 12)
    monkeypatch.setattr(shots, "_BLOCK", 7)
    assert shots.find_shots(footage)["shots"] == pytest.approx(in_one_block, abs=0.04)
    heard = Listening.of(curves.listen(footage, None))
    assert len(heard.speech) == pytest.approx(heard.duration * 50, abs=2)
    assert (len(in_one_block), len(find_utterances(heard, UncutSettings(), in_one_block))) == (5, 6)


def test_a_recording_that_has_lost_its_end_is_cut_as_far_as_it_goes_and_says_so(voices, tmp_path):
    soundfile.write(tmp_path / "a.wav", voices[:, 0], 16_000)
    (tmp_path / "a.wav").write_bytes((tmp_path / "a.wav").read_bytes()[:140_000])
    result = curves.listen(tmp_path / "a.wav", None)
    assert result["damage"] == "the file has lost its end"
    assert len(find_utterances(Listening.of(result), UncutSettings())) == 1


def test_a_recording_over_the_limit_is_refused_from_its_header(tmp_path):
    ffmpeg("-f", "lavfi", "-i", "anullsrc=r=1:cl=mono", "-t", 13 * 3600, tmp_path / "a.wav")
    with pytest.raises(ClipError, match=r"over_length_limit: 13\.\d hours"):
        curves.listen(tmp_path / "a.wav", None)


def test_clips_cover_the_speech_of_real_meetings():
    error, folder = DetectionErrorRate(), real("ami-excerpts")
    for name, turns in read_rttm(folder / "debug.development.rttm").items():
        found = find_utterances(Listening.of(curves.listen(folder / f"{name}.wav", None)), UncutSettings())
        sides = [[(turn["start"], turn["end"]) for turn in turns], found]
        timelines = [Timeline([Segment(*span) for span in side]).support().to_annotation() for side in sides]
        error(*timelines, uem=Timeline([Segment(0, 30)]))
    assert abs(error) <= 0.08
