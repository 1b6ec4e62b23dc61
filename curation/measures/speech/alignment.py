"""Time the words of a text against its sound."""

import re
from itertools import islice
from types import SimpleNamespace
from typing import Any

import numpy as np

from curation.core.engine.models import Checkpoint
from curation.media.sound import SPEECH_RATE, Samples

LONGEST = 60  # seconds; the aligner's memory grows with the square of a clip's length
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Chinese characters are timed one by one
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


def spread_words(words: list[str], start: float, end: float) -> list[Word]:
    """Coarse times: the stretch of speech, shared out by the words' lengths."""
    edges = start + (end - start) * np.cumsum([0, *map(len, words)]) / sum(map(len, words))
    return [_word(word, edges[index], edges[index + 1]) for index, word in enumerate(words)]


def _word(word: str, start: float, end: float) -> Word:
    return {"word": word, "start": round(float(start), 3), "end": round(float(end), 3)}
