"""The real default models."""

import shutil
from functools import cache

import numpy as np
import pytest
import torch

from curation.core import tables
from curation.core.engine.cache import Cache
from curation.core.engine.models import find_model
from curation.core.errors import MachineError
from curation.measures.speech import acoustic_model, alignment, trust
from curation.measures.speech.languages import text_match
from curation.measures.speech.transcript import Transcriber
from curation.measures.speech.vad import overlap_seconds, speaker_activity, speaker_turns
from curation.measures.steps.transcription import transcribe, transcriber
from curation.media.probe import probe
from curation.media.sound import decode_sound, read_wav
from helpers import SAMPLE, Bench, real

TEXT = "The lamp in the hall needs a new bulb."


def sound(name):
    return decode_sound(SAMPLE / name, probe(SAMPLE / name).sound, 0, None, 16_000)


@pytest.fixture(scope="module")
def speech(tmp_path_factory, cache):
    return transcriber(Bench(tmp_path_factory.mktemp("speech") / "w", cache).workspace)


def test_a_small_whisper_does_not_say_the_sentence_twice(tmp_path):
    tiny = Transcriber(find_model("openai/whisper-tiny", tmp_path, None, Cache(tmp_path)), {})
    assert tiny.transcribe(sound("media/clip-01.mp4"), None, "en")["transcript"].count("garden") == 1


def test_words_are_timed_and_quiet_speech_is_not_lost(speech):
    samples = np.pad(sound("media/sound-only.flac"), (16_000, 0)) * 0.02
    result = speech.transcribe(samples, None, "en")
    assert text_match(TEXT, result["transcript"], "en") > 0.9
    starts = [word["start"] for word in result["words"]]
    assert (result["word_times"], starts) == ("aligned", sorted(starts))
    assert 1.1 < starts[0] < 1.6


@pytest.mark.parametrize("kind", ["silence", "noise", "music"])
def test_no_speech_gives_no_text(speech, kind):
    time = np.arange(48_000) / 16_000
    notes = 220 * 2 ** (np.floor(time * 4) % 5 / 6)
    music = sum(np.sin(2 * np.pi * k * notes * time) / k for k in range(1, 6)) * np.exp(-3 * (time * 4 % 1)) / 5
    samples = {"silence": 0 * time, "noise": np.random.RandomState(0).randn(48_000) / 10, "music": music}[kind]
    result = speech.transcribe(samples.astype(np.float32), None, "en")
    assert (result["transcript"], result["words"]) == (None, [])


def test_a_corpus_text_is_kept_with_its_numbers_timed(speech):
    result = speech.transcribe(sound("media/sound-only.flac"), "The lamp in the hall needs 1 new bulb!", "en-GB")
    assert [word["word"] for word in result["words"]] == "The lamp in the hall needs 1 new bulb!".split()
    assert 0.8 < result["transcript_match"] < 1


def test_a_word_before_a_full_stop_ends_before_the_pause(speech):
    said = sound("media/sound-only.flac")
    words = speech.transcribe(np.concatenate([said, np.zeros(32_000, np.float32), said]), f"{TEXT}.. “{TEXT}”", "en")[
        "words"
    ]
    assert [words[8]["word"], words[9]["word"]] == ["bulb...", "“The"]
    assert words[8]["end"] < len(said) / 16_000 < words[9]["start"] - 2


def test_small_numbers_time_words_as_float32_does(speech, monkeypatch):
    """bfloat16 runs on any CPU, so it is tested whichever this one would choose."""
    starts, load = [], acoustic_model.load.__wrapped__
    for bfloat16, eight_bits in [(False, lambda _: None), (True, acoustic_model._use_eight_bits)]:
        monkeypatch.setattr(acoustic_model, "load", cache(load))
        monkeypatch.setattr(acoustic_model, "has_fast_bfloat16", lambda bfloat16=bfloat16: bfloat16)
        monkeypatch.setattr(acoustic_model, "_use_eight_bits", eight_bits)
        reading = alignment.Reading(speech.aligners["en"], sound("media/sound-only.flac"))
        assert text_match(TEXT, reading.text, "en") > 0.85
        starts.append([word["start"] for word in reading.align(TEXT.split(), 0)])
    assert starts[1] == pytest.approx(starts[0], abs=0.04)


def test_clips_heard_together_get_what_each_gets_alone(speech):
    clips = [(sound(f"media/{name}"), None, "en") for name in ("sound-only.flac", "clip-01.mp4", "clip-02.mp4")]
    alone = [speech.transcribe(*clip) for clip in clips]
    assert len({result["transcript"] for result in alone}) == 3
    assert speech.transcribe_all(clips) == alone


def test_the_aligner_gives_the_same_however_many_threads_torch_has(speech):
    samples, threads, scores = sound("media/clip-02.mp4"), torch.get_num_threads(), []
    for count in (2, 1):
        torch.set_num_threads(count)
        scores.append(acoustic_model.letter_scores(speech.aligners["en"], samples))
    torch.set_num_threads(threads)
    assert torch.equal(*scores)


def test_without_an_aligner_whispers_attention_times_a_corpus_text_across_a_pause(speech):
    said = sound("media/sound-only.flac")
    samples = np.concatenate(
        [np.zeros(16_000, np.float32), said, np.zeros(24_000, np.float32), sound("media/clip-02.mp4")]
    )
    text = speech.transcribe(samples, None, "en")["transcript"]
    aligned, attended = (
        Transcriber(speech.recogniser, aligners).transcribe(samples, text, language)
        for aligners, language in ((speech.aligners, "en"), ({}, None))
    )
    assert (attended["language"], attended["word_times"], aligned["word_times"]) == ("en", "attention", "aligned")
    pairs = list(zip(aligned["words"], attended["words"], strict=True))
    errors = [abs(one[edge] - other[edge]) for one, other in pairs for edge in ("start", "end")]
    assert np.median(errors) < 0.08
    assert max(errors) < 0.3


def test_a_long_text_is_shared_out_between_the_pieces_that_were_heard():
    words = "So I left early. It was raining, and Ann had the car.".split()
    shares = alignment.share_out(words, ["so I left, early", "it was training and", "Anne had a car"])
    assert shares == [words[:4], words[4:8], words[8:]]


@pytest.mark.parametrize(
    ("text", "language", "confidence", "doubt"),
    [
        ("Człowiek żyje.", "pl", -0.3, None),
        ("我买了 iPad 和一本书。", "zh", -0.3, None),
        ("これはペンです。", "ja", -0.3, None),
        ("ሰላም ነው", "am", -0.3, None),
        ("ὅ ὅ ὅ ὅ ὅ", "am", -0.3, "wrong_script"),
        (", , , ,", "am", -0.3, "wrong_script"),
        ("यह बात है", "ur", -0.3, "wrong_script"),
        ("and then " * 20, "en", -0.1, "loop"),
        ("It has never before.", "en", -1.2, "low_confidence"),
    ],
)
def test_a_text_is_doubted_by_its_script_its_loops_and_its_confidence(text, language, confidence, doubt):
    assert trust.doubt_about(text, language, confidence) == doubt


def test_a_source_has_one_language_several_or_none():
    urdu = [{"ur": 0.6, "hi": 0.35}] * 5 + [{"hi": 0.95, "ur": 0.01}, {"en": 0.5, "ur": 0.2}]
    mixed = [{"de": 0.99}] * 7 + [{"fr": 0.99}] * 3
    unknown = [{"ar": 0.4, "he": 0.3}, {"he": 0.95}, {"en": 0.3, "am": 0.2}]
    assert [trust.shared_language(clips) for clips in (urdu, mixed, unknown, [])] == ["ur", None, None, None]
    assert [trust.each_tells_its_language(clips) for clips in (mixed, unknown, [])] == [True, False, False]


def test_real_speech_that_whisper_would_translate_or_misspell_gets_no_words(speech):
    german = real("fleurs/fleurs-de-000.ogg")
    clips = [
        (decode_sound(german, probe(german).sound, 0, None, 16_000), None, "en"),
        (read_wav(real("ased/05Angry/a5-07-01-02-45.wav")), None, "am"),
        (sound("media/sound-only.flac"), None, "Tigrinya"),
    ]
    results = speech.transcribe_all(clips)
    german, amharic, tigrinya = (result["transcript_doubt"] for result in results)
    assert (german, bool(amharic), tigrinya) == ("other_language", True, "unsupported_language")
    assert [(result["transcript"], result["heard"], result["words"]) for result in results] == [(None, None, [])] * 3


def test_a_sources_language_is_detected_and_recorded_and_a_source_can_do_without(bench, capsys):
    for name in ("heard", "off"):
        bench.add_source(name, [{"id": "a", "file": "a.flac", "emotion": "sad"}])
        shutil.copy(SAMPLE / "media/sound-only.flac", bench.root / f"data/{name}/a.flac")
    (bench.root / "sources/heard.yaml").write_text("reader: table\n")
    (bench.root / "sources/off.yaml").write_text("reader: table\ntranscribe: false\n")
    workspace = bench.add_tasks(t={}).set(speech={"model": "openai/whisper-small"}).run("segment").workspace
    found = transcribe(workspace, tables.CLIPS.read(workspace.build), [])
    assert found.select("source", "language", "language_origin", "word_times").rows() == [
        ("heard", "en", "detected", "aligned")
    ]
    assert "heard: its language is taken to be 'en'" in capsys.readouterr().err


def test_a_clip_of_a_few_milliseconds_does_no_harm(speech):
    assert speech.transcribe(sound("media/clip-02.mp4")[8000:8900], "Yes", "en")["transcript"] == "Yes"


def test_a_clip_longer_than_whispers_window_is_heard_to_its_end(speech):
    samples = np.concatenate(
        [sound("uncut/conversation.mp4"), np.zeros(160_000, np.float32), sound("media/sound-only.flac")]
    )
    result = speech.transcribe(samples, None, "en")
    assert "fence" in result["transcript"]
    assert result["words"][-1]["word"].startswith("bulb")
    assert result["words"][-1]["start"] > 32


@pytest.mark.parametrize(
    ("language", "given", "heard"),
    [("en", "It’s eleven o’clock.", "it's 11 o'clock"), ("zh", "广州 房地产，三 年", "廣州房地產3年。")],
)
def test_spelling_does_not_lower_the_match(language, given, heard):
    assert text_match(given, heard, language) == 1


def test_real_mandarin_is_detected_and_timed_character_by_character(speech):
    text = "广州市房地产中介协会分析"
    result = speech.transcribe(read_wav(real("aishell1/BAC009S0724W0121.wav")), text, None)
    assert (result["language"], result["word_times"]) == ("zh", "attention")
    assert result["transcript_match"] > 0.9
    assert [word["word"] for word in result["words"]] == list(text)
    assert 3 < len(text) / (result["words"][-1]["end"] - result["words"][0]["start"]) < 6


def test_a_text_that_the_aligner_confirms_needs_no_whisper(speech, monkeypatch):
    monkeypatch.setattr("curation.measures.speech.whisper.recognise_all", pytest.fail)
    assert speech.transcribe(sound("media/sound-only.flac"), TEXT, "English")["word_times"] == "aligned"


def test_overlap_counts_only_time_with_two_voices():
    turns = [{"start": 0, "end": 2}, {"start": 1.5, "end": 4}, {"start": 4, "end": 5}]
    assert (overlap_seconds(turns), overlap_seconds([])) == (0.5, 0)


@pytest.mark.parametrize("second_starts", [1.5, 2.3])
def test_two_voices_get_a_turn_each_and_overlap_only_when_they_do(second_starts):
    first, second = sound("media/clip-01.mp4"), sound("media/clip-08.mp4")
    samples = np.pad(second, (round(16_000 * second_starts), 8000))
    samples[: len(first)] += first
    turns = speaker_turns(speaker_activity(samples), len(samples) / 16_000)
    assert [turn["speaker"] for turn in turns] == ["S1", "S2"]
    # Each clip has 0.2 s of silence at both ends.
    together = max(0, len(first) / 16_000 - 0.2 - (second_starts + 0.2))
    assert overlap_seconds(turns) == pytest.approx(together, abs=0.15)


def test_a_real_quiet_voice_that_the_detector_misses_is_heard(speech):
    samples = read_wav(real("crema-d/AudioWAV/1030_IEO_FEA_LO.wav"))
    assert speech.transcribe(samples, "It's eleven o'clock.", "en")["transcript_match"] == 1


def test_a_model_is_looked_for_in_the_folder_first(tmp_path):
    folder = tmp_path / "models" / "whisper-small"
    folder.mkdir(parents=True)
    (folder / "config.json").write_text("{}")
    first = find_model("openai/whisper-small", tmp_path, tmp_path / "models", Cache(tmp_path))
    (folder / "model.bin").write_text("weights")
    assert first.fetch() == folder
    assert find_model("models/whisper-small", tmp_path, None, Cache(tmp_path)).revision != first.revision
    with pytest.raises(MachineError, match=r"models\.folder"):
        find_model("/no/such/model", tmp_path, None, Cache(tmp_path))
