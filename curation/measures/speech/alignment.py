"""Time the words of a text against its sound."""

import re
from collections.abc import Sequence
from itertools import islice
from types import SimpleNamespace
from typing import Any

import numpy as np
from rapidfuzz.distance import Indel

from curation.core.engine.models import Checkpoint
from curation.media.signals import runs
from curation.media.sound import SPEECH_RATE, Samples

LONGEST = 60  # seconds; the aligner's memory grows with the square of a clip's length
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Chinese characters are timed one by one
_STEP = 0.02  # seconds
_QUIET = 0.06  # of the power of a word's loudest moment: 12 dB below it
_SHORTEST_PAUSE = 0.2  # seconds
Word = dict[str, Any]


def split_words(text: str) -> list[str]:
    pieces = re.findall(rf"[{_UNSPACED}][^\w\s]*|[^\s{_UNSPACED}]+", text)
    return [piece for piece in pieces if re.search(r"[^\W_]", piece)]


class Reading:
    """An aligner's one pass over a stretch of sound. It gives both its own spelling of it, and any text's times."""

    def __init__(self, model: Checkpoint, samples: Samples) -> None:
        from curation.measures.speech.acoustic_model import (  # needs torch, which only workers import
            letter_scores,
            load,
        )

        self._metadata, self._samples = load(model)[1], samples
        self._output = SimpleNamespace(logits=letter_scores(model, samples))

    @classmethod
    def of(cls, model: Checkpoint | None, samples: Samples) -> "Reading | None":
        return cls(model, samples) if model and 0.1 <= len(samples) / SPEECH_RATE <= LONGEST else None

    @property
    def text(self) -> str:
        letters = {code: letter for letter, code in self._metadata["dictionary"].items() if len(letter) == 1}
        codes = self._output.logits[0].argmax(dim=-1).unique_consecutive().tolist()
        return " ".join("".join(letters.get(code, "") for code in codes).replace("|", " ").split())

    def align(self, words: list[str], offset: float, spoken: list[str] | None = None) -> list[Word] | None:
        """Each word with its start and end, or None where the text cannot be laid over the sound.

        `spoken` has each of the words as it was said, where that is not as it is written.
        """
        import whisperx

        seconds, spoken = len(self._samples) / SPEECH_RATE, spoken or words
        # Punctuation stays in: WhisperX lets it stand for any sound, so it takes up laughs and unwritten words.
        text = " ".join(spoken).replace("’", "'")
        segment = {"text": text, "start": 0.0, "end": seconds}
        aligned = whisperx.align(
            [segment], lambda _: self._output, self._metadata, self._samples, "cpu", return_char_alignments=True
        )
        characters = iter(aligned["segments"][0]["chars"])
        timed = []
        for word, said in zip(words, spoken, strict=True):
            # Only letters give times, or a word would stretch into the pause after it.
            letters = [mark for mark in islice(characters, len(said) + 1) if mark["char"].isalnum() and "start" in mark]
            if not letters:
                return None
            timed.append(_word(word, offset + letters[0]["start"], offset + min(letters[-1]["end"], seconds)))
        return timed


def share_out(words: list[str], heard: Sequence[str]) -> list[list[str]]:
    """The words of a text that fall in each piece of a clip, by what was heard in each."""
    pieces = ["".join(split_words(text)).lower() for text in heard]
    blocks = Indel.opcodes("".join(pieces), "".join(words).lower()).as_matching_blocks()
    ends = np.cumsum(list(map(len, pieces)))[:-1]
    borders = np.interp(ends, [0, *(block.a for block in blocks)], [0, *(block.b for block in blocks)])
    lengths = np.array(list(map(len, words)))
    falls_in = np.searchsorted(borders, np.cumsum(lengths) - lengths / 2)
    return [[word for word, own in zip(words, falls_in, strict=True) if own == piece] for piece in range(len(pieces))]


def without_pauses(words: list[str], times: list[tuple[float, float]], samples: Samples, offset: float) -> list[Word]:
    """Attention gives each moment to some word. Of a word's time, this keeps the strongest run of sound."""
    size = round(_STEP * SPEECH_RATE)
    power = np.square(samples[: len(samples) // size * size]).reshape(-1, size).mean(axis=1)
    timed = []
    for word, (start, end) in zip(words, times, strict=True):
        first = min(round(start / _STEP), len(power) - 1)
        own = power[first : max(first + 1, round(end / _STEP))]
        sounds = runs(own >= _QUIET * own.max(), bridge=round(_SHORTEST_PAUSE / _STEP))
        begin, stop = sounds[int(np.argmax([own[slice(*run)].sum() for run in sounds]))]
        timed.append(_word(word, offset + (first + begin) * _STEP, offset + (first + stop) * _STEP))
    return timed


def spread_words(words: list[str], start: float, end: float) -> list[Word]:
    """Coarse times: the stretch of speech, shared out by the words' lengths."""
    edges = start + (end - start) * np.cumsum([0, *map(len, words)]) / sum(map(len, words))
    return [_word(word, edges[index], edges[index + 1]) for index, word in enumerate(words)]


def _word(word: str, start: float, end: float) -> Word:
    return {"word": word, "start": round(float(start), 3), "end": round(float(end), 3)}
