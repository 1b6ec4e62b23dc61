"""A clip's transcript: text, timed words and speaker turns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from curation.core.engine.jobs import StepResult
from curation.core.engine.models import Checkpoint
from curation.corpora.languages import language_code
from curation.measures.speech import trust, whisper
from curation.measures.speech.alignment import Reading, Word, share_out, split_words, spread_words, without_pauses
from curation.measures.speech.languages import text_match
from curation.measures.speech.numerals import has_numeral, spell_numerals
from curation.measures.speech.vad import (
    STEP,
    Activity,
    overlap_seconds,
    speaker_activity,
    speaker_turns,
    split_at_lulls,
)
from curation.measures.speech.whisper import Stretch
from curation.media.sound import SPEECH_RATE, Samples

VERSION = 7
LIBRARIES = ["whisperx", "faster-whisper", "ctranslate2", "pyannote.audio", "torch", "num2words"]
_CONFIRMED = 0.85  # a match between the corpus's text and a model's own spelling that needs no second opinion
_TIMINGS = ["aligned", "attention", "coarse"]  # best first


@dataclass(frozen=True)
class _Piece:
    """A part of a clip that is short enough for Whisper."""

    start: float
    end: float
    stretch: Stretch


@dataclass
class _Clip:
    samples: Samples
    given: str | None
    language: str | None
    activity: Activity
    whole: Reading | None  # the aligner's pass over a clip that has a given text
    confirmed: bool
    pieces: list[_Piece] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return len(self.samples) / SPEECH_RATE

    def speech(self, start: float, end: float) -> Activity:
        """How likely anyone is to be speaking, at each step."""
        return np.asarray(self.activity[round(start / STEP) : round(end / STEP) + 1].max(axis=1))


@dataclass(frozen=True)
class Transcriber:
    recogniser: Checkpoint
    aligners: Mapping[str, Checkpoint]  # by language

    def transcribe(self, samples: Samples, given: str | None, language: str | None) -> StepResult:
        """`given` is the corpus's own text. It is kept and timed, and compared with what the recogniser hears.

        With no `language`, the clip itself must tell it. `trust.UNDETERMINED` says that nothing can.
        """
        return self.transcribe_all([(samples, given, language)])[0]

    def transcribe_all(self, clips: Sequence[tuple[Samples, str | None, str | None]]) -> list[StepResult]:
        """The same as one by one, but faster."""
        begun = [self._begin(*clip) for clip in clips]
        if stretches := [piece.stretch for clip in begun for piece in clip.pieces if not piece.stretch.doubt]:
            whisper.recognise_all(self.recogniser, stretches)
        return list(map(self._finish, begun))

    def languages_in(self, samples: Samples) -> trust.Likelihoods:
        """Empty where nobody speaks."""
        speaks = speaker_activity(samples).max(initial=0) > 0.5
        return whisper.language_likelihoods(self.recogniser, samples) if speaks else {}

    def _begin(self, samples: Samples, given: str | None, language: str | None) -> _Clip:
        doubt = trust.UNKNOWN_LANGUAGE if language == trust.UNDETERMINED else None
        language = None if doubt else language_code(language)
        whole = Reading.of(self.aligners.get(language or ""), samples) if given else None
        confirmed = bool(given and whole and whole.text and text_match(given, whole.text, language) >= _CONFIRMED)
        clip = _Clip(samples, given, language, speaker_activity(samples), whole, confirmed)
        spans = [] if confirmed else split_at_lulls(clip.speech(0, clip.seconds), 0, clip.seconds, whisper.LONGEST - 2)
        for start, end in spans:
            sound = samples[round(start * SPEECH_RATE) : round(end * SPEECH_RATE)]
            if np.ptp(sound) >= 1e-4:
                clip.pieces.append(_Piece(start, end, Stretch(sound, language, doubt)))
        return clip

    def _finish(self, clip: _Clip) -> StepResult:
        clip.pieces = [piece for piece in clip.pieces if _holds_speech(clip, piece)]
        stretches = [piece.stretch for piece in clip.pieces]
        clip.language = clip.language or next((stretch.language for stretch in stretches if stretch.language), None)
        texts = [stretch.heard.text if stretch.heard else "" for stretch in stretches]
        heard = clip.whole.text if clip.whole and clip.confirmed else " ".join(texts).strip()
        doubt = next(filter(None, map(_doubt_about, stretches)), None)
        match = text_match(clip.given, heard, clip.language) if clip.given else None
        if match and match >= _CONFIRMED:
            doubt = None
        elif doubt not in (None, trust.LOW_CONFIDENCE, trust.OTHER_LANGUAGE):
            match = None  # Whisper cannot write this speech, so it says nothing about the corpus's text

        turns = speaker_turns(clip.activity, clip.seconds)
        text = clip.given or (None if doubt else heard) or None
        timed = self._timed_words(clip, texts, turns) if text and doubt != trust.OTHER_LANGUAGE else []
        return {
            "transcript": text,
            "transcript_origin": "corpus" if clip.given else text and "model",
            "transcript_doubt": doubt,
            "heard": None if doubt else heard or None,
            "transcript_match": match,
            "language": clip.language,
            "words": [word for words, _ in timed for word in words],
            "word_times": max((timing for _, timing in timed), key=_TIMINGS.index, default=None),
            "turns": turns,
            "overlap_seconds": overlap_seconds(turns),
        }

    def _timed_words(self, clip: _Clip, texts: list[str], turns: list[Word]) -> list[tuple[list[Word], str]]:
        """Runs of words, each with the best way of timing that it allows. `texts` are what Whisper heard."""
        given = split_words(clip.given or "")
        if given and clip.whole and (clip.confirmed or clip.pieces):
            words, exact = _aligned(clip.whole, given, 0, clip.language)
            if words and (exact or not clip.pieces):
                return [(words, "aligned" if exact else "coarse")]
        if given and (clip.confirmed or not all(texts)):  # nothing tells which words fall in which piece
            return [(spread_words(given, *_speaking(turns, 0, clip.seconds)), "coarse")]
        shares = share_out(given, texts) if clip.given else list(map(split_words, texts))
        pairs = zip(clip.pieces, shares, strict=True)
        return [self._timed_piece(clip, piece, words, turns) for piece, words in pairs if words]

    def _timed_piece(self, clip: _Clip, piece: _Piece, words: list[str], turns: list[Word]) -> tuple[list[Word], str]:
        aligner = None if clip.whole else self.aligners.get(clip.language or "")
        if reading := Reading.of(aligner, piece.stretch.samples):
            timed, exact = _aligned(reading, words, piece.start, clip.language)
            if timed and exact:
                return timed, "aligned"
        can_write_it = _doubt_about(piece.stretch) in (None, trust.LOW_CONFIDENCE)
        if can_write_it and (times := whisper.attention_times(self.recogniser, piece.stretch, words)):
            return without_pauses(words, times, piece.stretch.samples, piece.start), "attention"
        return spread_words(words, *_speaking(turns, piece.start, piece.end)), "coarse"


def _holds_speech(clip: _Clip, piece: _Piece) -> bool:
    """Whisper invents words on noise; the detector misses quiet voices and takes music for speech. Ask both."""
    detected, heard = clip.speech(piece.start, piece.end).max() > 0.5, piece.stretch.heard
    if heard is None:
        return bool(detected)
    if not split_words(heard.text):  # Whisper writes marks for music, and for speech that it cannot spell
        return bool(detected and heard.text and heard.no_speech < 0.5)
    if detected:
        return heard.no_speech < 0.6 or heard.confidence > -1
    return heard.no_speech < 0.5 and heard.confidence > -1


def _doubt_about(stretch: Stretch) -> str | None:
    heard = stretch.heard
    return trust.doubt_about(heard.text, str(stretch.language), heard.confidence) if heard else stretch.doubt


def _aligned(reading: Reading, words: list[str], start: float, language: str | None) -> tuple[list[Word] | None, bool]:
    """The timed words, and whether each numeral among them could be spelt."""
    spoken = spell_numerals(words, language, reading.text)
    return reading.align(words, start, spoken), not any(map(has_numeral, spoken))


def _speaking(turns: list[Word], start: float, end: float) -> tuple[float, float]:
    inside = [turn for turn in turns if turn["end"] > start and turn["start"] < end] or [{"start": start, "end": end}]
    return max(start, min(turn["start"] for turn in inside)), min(end, max(turn["end"] for turn in inside))
