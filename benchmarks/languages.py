"""What the checks on a transcript cost and catch, and how near Whisper's word times are to the aligner's.

python benchmarks/languages.py DATA_FOLDER

Each corpus is halved by a seed. The limits were chosen on one half, and this reads the other.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import jiwer
import numpy as np

from curation.core.digests import seeded_rank
from curation.core.engine.quiet import quiet_libraries
from curation.core.errors import ClipError
from curation.core.io.yaml_files import read_yaml
from curation.core.workspace.layout import Workspace
from curation.core.workspace.sources import Source
from curation.corpora.sources import read_corpus, shipped_sources
from curation.measures.speech import trust, whisper
from curation.measures.speech.alignment import Reading, split_words, spread_words, without_pauses
from curation.measures.speech.languages import normalise, text_match
from curation.measures.speech.transcript import Transcriber
from curation.measures.steps.transcription import transcriber
from curation.media.probe import probe
from curation.media.sound import SPEECH_RATE, Samples, decode_sound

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


def main(data: Path) -> None:
    quiet_libraries()
    speech = transcriber(Workspace.around(Path()))
    for name, clips in all_sets(data).items():
        stretches = check_transcripts(speech, name, clips)
        if name in ("crema-d", "meld"):
            compare_times(speech, name, clips, stretches)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
