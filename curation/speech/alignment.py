"""Time the words of a text against its sound."""

import re
from functools import cache
from itertools import islice
from types import SimpleNamespace
from typing import Any

import numpy as np

from curation.core.errors import InputError
from curation.engine.models import Checkpoint
from curation.media.sound import SPEECH_RATE, Samples
from curation.speech.device import best_device, has_fast_bfloat16

LONGEST = 60  # seconds; the aligner's memory grows with the square of a clip's length
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Chinese characters are timed one by one
Word = dict[str, Any]


def split_words(text: str) -> list[str]:
    pieces = re.findall(rf"[{_UNSPACED}][^\w\s]*|[^\s{_UNSPACED}]+", text)
    return [piece for piece in pieces if re.search(r"[^\W_]", piece)]


@cache
def _load(model: Checkpoint) -> tuple[Any, dict[str, Any]]:
    import whisperx.alignment
    from torch.nn.utils import parametrize

    # WhisperX would download a sentence splitter, and sentences play no part here.
    whisperx.alignment.nltk_load = lambda _: SimpleNamespace(span_tokenize=lambda text: [(0, len(text))])
    try:
        # Words arrive already split by spaces, so WhisperX is told English whatever the language.
        aligner, metadata = whisperx.alignment.load_align_model("en", best_device(), model_name=str(model.fetch()))
    except ValueError as error:
        raise InputError(f"params.yaml, speech.aligners: '{model.name}' is not a wav2vec2 CTC model.") from error
    for layer in filter(parametrize.is_parametrized, list(aligner.modules())):
        parametrize.remove_parametrizations(layer, "weight")  # or it is normalised again for every clip
    return (aligner.bfloat16() if has_fast_bfloat16() else aligner).eval(), metadata


class Reading:
    """An aligner's one pass over a stretch of sound. It gives both its own spelling of it, and any text's times."""

    def __init__(self, model: Checkpoint, samples: Samples) -> None:
        import torch

        aligner, self._metadata = _load(model)
        self._samples = samples
        level = (samples - samples.mean()) / (samples.std() + 1e-7)  # as wav2vec2 was trained
        with torch.inference_mode():
            self._output = aligner(torch.from_numpy(level)[None].to(best_device(), aligner.dtype))
        self._output.logits = self._output.logits.float()  # WhisperX sums them along the whole clip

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
