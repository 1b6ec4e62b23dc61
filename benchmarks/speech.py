"""The quality of transcripts, word times and cues, on real corpora."""

import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click
import jiwer
import numpy as np
import polars as pl
from sklearn.metrics import balanced_accuracy_score

from curation.core import tables
from curation.core.digests import seeded_rank
from curation.core.engine.quiet import quiet_libraries
from curation.core.errors import ClipError
from curation.core.io.yaml_files import read_yaml
from curation.core.workspace.layout import Workspace
from curation.core.workspace.sources import Source
from curation.corpora.sources import read_corpus, shipped_sources
from curation.evaluation.classifiers import predict_from_cues
from curation.measures.speech import trust, whisper
from curation.measures.speech.alignment import Reading, split_words, spread_words, without_pauses
from curation.measures.speech.languages import normalise, text_match
from curation.measures.speech.transcript import Transcriber
from curation.measures.steps.transcription import transcriber
from curation.media.probe import probe
from curation.media.sound import SPEECH_RATE, Samples, decode_sound

main = click.Group(help=__doc__)


def word_error_rate(clips: pl.DataFrame) -> float:
    """The recogniser never sees the corpus's text. A clip in which it heard nothing counts as all deletions."""
    spoken = clips.filter(pl.col("has_audio") & pl.col("text").is_not_null())
    pairs = [
        (normalise(text, "en"), normalise(heard or "", "en")) for text, heard in spoken.select("text", "heard").rows()
    ]
    return float(jiwer.wer([text for text, _ in pairs if text], [heard for text, heard in pairs if text]))


def acted_recall(clips: pl.DataFrame, build: Path) -> float:
    """Unweighted recall of the acted emotion from the audio cues, in five folds of unseen speakers."""
    acted = tables.LABELS.read(build).filter(question="emotion", origin="acted")
    items = clips.join(acted, on=tables.CLIP).with_columns(group="speaker")
    predicted = predict_from_cues(items, kinds=("audio",))
    return float(balanced_accuracy_score(items["answer"].list.first(), [answer[0] for answer in predicted]))


@main.command()
@click.argument("workspace", type=Path)
def cues(workspace: Path) -> None:
    """Compare a finished build's transcripts and cues with what the corpora know."""
    build = workspace / "build"
    for (source,), clips in sorted(
        tables.measured_clips(build).drop_nulls("duration").collect().partition_by("source", as_dict=True).items()
    ):
        print(f"{source}: {len(clips)} clips")
        print(f"  word error rate {word_error_rate(clips):.1%}; nothing heard in {clips['heard'].null_count()}")
        faces = clips["visual_measures"].struct.field("face_share").drop_nulls()
        if len(faces):
            print(
                f"  a face in {(faces > 0).sum()} of {len(faces)} clips; in half the frames of {(faces >= 0.5).sum()}"
            )
        if source == "crema-d":
            print(f"  unweighted recall of the acted emotion {acted_recall(clips, build):.1%}")


Clip = tuple[Samples, str | None, str]  # its sound, its true text and its language
CLIPS = {"crema-d": 8, "meld": 16, "nemo": 10, "urdu": 3, "ased": 4}
GOOD = 0.8  # the share of characters that a good transcript has in common with the true text


def sound_of(file: Path) -> Samples:
    sound = probe(file).sound
    assert sound
    return decode_sound(file, sound, 0, None, SPEECH_RATE)[: whisper.LONGEST * SPEECH_RATE]


def held_out(data: Path, name: str) -> Iterator[Clip]:
    corpus = read_corpus(name, read_yaml(shipped_sources()[name], Source), data / name, {}, data / "no votes")
    spans = [span for span in corpus.spans.values() if span["recording"]]
    spans.sort(key=lambda span: -seeded_rank("transcripts", span["clip_id"]))
    for span in spans[: CLIPS[name]]:
        try:
            yield sound_of(data / name / span["recording"]), span.get("text"), span["language"]
        except ClipError:
            continue


def all_sets(data: Path) -> dict[str, list[Clip]]:
    sets = {name: list(held_out(data, name)) for name in CLIPS}
    files = sorted((data / "fleurs").glob("*-001.ogg"))
    sets["fleurs"] = [(sound_of(file), file.with_suffix(".txt").read_text(), file.stem.split("-")[1]) for file in files]
    lines = (line.split(" ", 1) for line in (data / "aishell1" / "transcript.txt").read_text().splitlines())
    sets["aishell"] = [(sound_of(data / "aishell1" / f"{name}.wav"), text, "zh") for name, text in lines]
    sets["fleurs, declared as English"] = [(sound, None, "en") for sound, _, _ in sets["fleurs"]]
    sets["nemo, declared as English"] = [(sound, None, "en") for sound, _, _ in sets["nemo"][:6]]
    sets["reversed"] = [(sound[::-1].copy(), None, "en") for sound, _, _ in sets["crema-d"][:3] + sets["meld"][:3]]
    return sets


def check_transcripts(speech: Transcriber, name: str, clips: list[Clip]) -> list[whisper.Stretch]:
    stretches = [whisper.Stretch(sound, language) for sound, _, language in clips]
    whisper.recognise_all(speech.recogniser, stretches)
    doubts, good, kept = Counter[str](), Counter[bool](), []
    for stretch, (_, text, language) in zip(stretches, clips, strict=True):
        heard = stretch.heard
        doubt = trust.doubt_about(heard.text, language, heard.confidence) if heard else stretch.doubt
        doubts[doubt or "kept"] += 1
        # A true clip that was taken for another language counts as a good transcript lost.
        if text and (heard is None or text_match(text, heard.text, language) >= GOOD):
            good[doubt is None] += 1
        if text and heard and not doubt:
            kept.append([normalise(words, language).replace(" ", "") for words in (text, heard.text)])
    said, written = [pair[0] for pair in kept], [pair[1] for pair in kept]
    rate = f"; character error rate of those kept {jiwer.cer(said, written):.1%}" if kept else ""
    print(
        f"{name}: {len(clips)} clips, {dict(doubts)}; good ones kept {good[True]}, lost {good[False]}{rate}", flush=True
    )
    return stretches


def compare_times(speech: Transcriber, name: str, clips: list[Clip], stretches: list[whisper.Stretch]) -> None:
    """On the corpus's own text. Spreading by letters is given the aligner's first start and last end."""
    errors: dict[str, list[float]] = {"attention": [], "spread by letters": []}
    for (sound, text, _), stretch in zip(clips, stretches, strict=True):
        words, reading = split_words(text or ""), Reading.of(speech.aligners["en"], sound)
        aligned = reading and reading.align(words, 0)
        if aligned and (times := whisper.attention_times(speech.recogniser, stretch, words)):
            spread = spread_words(words, aligned[0]["start"], aligned[-1]["end"])
            for own, timed in zip(errors.values(), (without_pauses(words, times, sound, 0), spread), strict=True):
                own += [
                    abs(a[edge] - b[edge]) for a, b in zip(aligned, timed, strict=True) for edge in ("start", "end")
                ]
    for method, own in errors.items():
        near = np.mean(np.array(own) <= 0.1)
        print(
            f"  {name}, {method}: {len(own) // 2} words, median {1000 * np.median(own):.0f} ms, {near:.0%} within 0.1 s"
        )


@main.command()
@click.argument("data", type=Path)
def languages(data: Path) -> None:
    """What the checks on a transcript cost and catch. The limits were chosen on the other half of each corpus."""
    quiet_libraries()
    speech = transcriber(Workspace.around(Path()))
    for name, clips in all_sets(data).items():
        stretches = check_transcripts(speech, name, clips)
        if name in ("crema-d", "meld"):
            compare_times(speech, name, clips, stretches)


def without_speech() -> list[Samples]:
    """Hiss and rumble at two levels, hum, and a tune."""
    seconds = np.arange(3 * SPEECH_RATE) / SPEECH_RATE
    hiss = np.random.RandomState(0).randn(len(seconds))
    rumble = np.convolve(hiss, np.ones(50) / 7, "same")
    notes = 220 * 2 ** (np.floor(seconds * 4) % 5 / 6)
    tune = sum(np.sin(2 * np.pi * k * notes * seconds) / k for k in range(1, 6)) * np.exp(-3 * (seconds * 4 % 1))
    sounds = [hiss / 10, hiss / 500, rumble / 10, rumble / 500, np.sin(2 * np.pi * 100 * seconds) / 10, tune / 5]
    return [sound.astype(np.float32) for sound in sounds]


@main.command()
@click.argument("workspace", type=lambda folder: Workspace(Path(folder)))
@click.argument("count", type=int)
@click.argument("models", nargs=-1)
def recognisers(workspace: Workspace, count: int, models: list[str]) -> None:
    """Compare Whisper models on COUNT clips of a build of MELD, and on sounds with no speech."""
    quiet_libraries()
    clips = tables.CLIPS.read(workspace.build).filter("has_audio", source="meld")
    chosen = sorted(clips["clip_id"], key=lambda clip: seeded_rank("speed", clip))[:count]
    clips = clips.filter(pl.col("clip_id").is_in(chosen))
    files = [workspace.source_folder("meld") / path for path in clips["path"]]
    sounds = [decode_sound(file, track, 0, None, SPEECH_RATE) for file in files if (track := probe(file).sound)]
    for name in models:
        speech = Transcriber(workspace.find_model(name), {})
        invented = [speech.transcribe(sound, None, "en")["transcript"] for sound in without_speech()]
        print(f"{name} without speech: {invented}", flush=True)
        started = time.process_time()
        heard = pl.Series([speech.transcribe(sound, None, "en")["heard"] for sound in sounds], dtype=pl.String)
        rate, seconds = word_error_rate(clips.with_columns(heard=heard)), time.process_time() - started
        print(f"{name}: word error rate {rate:.1%}; {seconds / len(clips):.1f} s of processor time a clip", flush=True)


if __name__ == "__main__":
    main()
