"""One clip's transcript: text, timed words and speaker turns."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from curation.core.engine.jobs import StepResult
from curation.core.engine.models import Checkpoint
from curation.measures.speech import whisper
from curation.measures.speech.alignment import Reading, Word, split_words, spread_words
from curation.measures.speech.languages import language_code, text_match
from curation.measures.speech.numerals import has_numeral, spell_numerals
from curation.measures.speech.vad import STEP, overlap_seconds, speaker_activity, speaker_turns, split_at_lulls
from curation.media.sound import SPEECH_RATE, Samples

VERSION = 5
LIBRARIES = ["whisperx", "faster-whisper", "ctranslate2", "pyannote.audio", "torch", "num2words"]
_CONFIRMED = 0.85  # a match between the corpus's text and the aligner's own spelling that needs no second opinion


@dataclass(frozen=True)
class Transcriber:
    recogniser: Checkpoint
    aligners: Mapping[str, Checkpoint]  # by language

    def transcribe(self, samples: Samples, given: str | None, language: str | None) -> StepResult:
        """`given` is the corpus's own text. It is kept and timed, and compared with what the recogniser hears."""
        seconds = len(samples) / SPEECH_RATE
        activity = speaker_activity(samples)
        speech = activity.max(axis=1)
        turns = speaker_turns(activity, seconds)
        spoken_language = language_code(language)

        whole = Reading.of(self.aligners.get(spoken_language or ""), samples) if given else None
        pieces: list[tuple[float, float, str]] = []
        if given and whole and whole.text and text_match(given, whole.text, spoken_language) >= _CONFIRMED:
            pieces.append((0.0, seconds, whole.text))
        else:
            for start, end in split_at_lulls(speech, 0, seconds, whisper.LONGEST - 2):
                likelihood = float(speech[round(start / STEP) : round(end / STEP) + 1].max())
                if heard := self._hear(_between(samples, start, end), likelihood, spoken_language):
                    pieces.append((start, end, heard.text))
                    spoken_language = spoken_language or heard.language
        heard_text = " ".join(text for _, _, text in pieces)

        words: list[Word] = []
        coarse = False
        aligner = self.aligners.get(spoken_language or "")
        for start, end, text in [(0.0, seconds, given)] if given and pieces else pieces:
            if untimed := split_words(text):
                reading = whole or Reading.of(aligner, _between(samples, start, end))
                spoken = spell_numerals(untimed, spoken_language, reading.text) if reading else untimed
                timed = reading.align(untimed, start, spoken) if reading else None
                coarse = coarse or timed is None or any(map(has_numeral, spoken))
                words += timed or spread_words(untimed, *_speaking(turns, start, end))
        return {
            "transcript": given or heard_text or None,
            "transcript_origin": "corpus" if given else "model" if heard_text else None,
            "heard": heard_text or None,
            "transcript_match": text_match(given, heard_text, spoken_language) if given else None,
            "language": spoken_language,
            "words": words,
            "word_times": ("coarse" if coarse else "aligned") if words else None,
            "turns": turns,
            "overlap_seconds": overlap_seconds(turns),
        }

    def _hear(self, samples: Samples, speech_likelihood: float, language: str | None) -> whisper.Heard | None:
        """Whisper invents words on noise; the detector misses quiet voices and takes music for speech. Ask both."""
        if np.ptp(samples) < 1e-4:
            return None
        heard = whisper.recognise(self.recogniser, samples, language)
        if speech_likelihood > 0.5:
            convincing = heard.no_speech < 0.6 or heard.confidence > -1
        else:
            convincing = heard.no_speech < 0.5 and heard.confidence > -1
        return heard if convincing and split_words(heard.text) else None


def _between(samples: Samples, start: float, end: float) -> Samples:
    return samples[round(start * SPEECH_RATE) : round(end * SPEECH_RATE)]


def _speaking(turns: list[Word], start: float, end: float) -> tuple[float, float]:
    inside = [turn for turn in turns if turn["end"] > start and turn["start"] < end] or [{"start": start, "end": end}]
    return max(start, min(turn["start"] for turn in inside)), min(end, max(turn["end"] for turn in inside))
