"""Three ways from text to sound: Piper, a speech endpoint, and a user's function."""

import os
import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import urlsplit

import numpy as np

from curation.core.engine.models import download
from curation.core.errors import ClipError, InputError, MachineError
from curation.core.terminal import printable
from curation.generation.avatar.manner import MANNERS
from curation.generation.avatar.own_code import OwnFunction, as_file
from curation.generation.avatar.person import Person
from curation.media.programs import open_input, run_ffmpeg
from curation.media.sound import SPEECH_RATE, Samples, to_speech_rate

KEY_VARIABLE = "SPEECH_API_KEY"  # not the language model's, which may be another company's
_REPOSITORY = "rhasspy/piper-voices"
_JOHN, _LJSPEECH, _CORI = "en_US-john-medium", "en_US-ljspeech-medium", "en_GB-cori-high"
_PITCH = {"female": 200, "male": 115, "child": 270}  # Hz
_SEMITONES = {"low": -2, "mid": 0, "high": 2.5}
_FORMANTS = {"child": 1.15, "young": 1.02, "middle-aged": 0.99, "elderly": 0.96}
_AT_ENDPOINT = {
    "female": {"low": "sage", "mid": "nova", "high": "shimmer"},
    "male": {"low": "onyx", "mid": "echo", "high": "fable"},
}
_PAUSE = 0.2  # seconds around each sentence


@dataclass(frozen=True)
class Speech:
    samples: Samples  # mono, at SPEECH_RATE
    phonemes: tuple[tuple[str, float], ...] = ()  # each with its start in seconds, where the voice tells them


class Voice(Protocol):
    @property
    def about(self) -> dict[str, Any]:
        """For the record: `model`, and what else shapes the sound."""

    @property
    def place(self) -> str:
        """Tells two voices of one name apart in the cache. It is never written out."""

    def speak(self, text: str, person: Person, emotion: str, scratch: Path) -> Speech:
        """`emotion` is a key of MANNERS."""


class PiperVoice:
    """The profile chooses a stock voice, which Praat then gives the person's pitch and the emotion's."""

    place = "piper"

    def __init__(self) -> None:
        import piper  # noqa: F401  # if it is missing, say so before any request is paid for

        self.about: dict[str, Any] = {"model": "Piper", "revision": version("piper-tts")}

    def speak(self, text: str, person: Person, emotion: str, scratch: Path) -> Speech:
        from piper import SynthesisConfig

        manner, own = MANNERS[emotion], person.chance("voice")
        apart = own.uniform(-1, 1)
        model = _piper_model(person.voice or stock_voice(person))
        rate, parts, phonemes = model.config.sample_rate, [], []
        pause, position = np.zeros(round(_PAUSE * rate)), 0
        # Piper reads [[...]] as phonemes, and says the names of asterisks and emoji.
        words = "".join(letter for letter in re.sub(r"[][*_#]", " ", text) if unicodedata.category(letter) != "So")
        for sentence in model.synthesize(words, SynthesisConfig(length_scale=manner.length), include_alignments=True):
            start = position + len(pause)
            for timed in sentence.phoneme_alignments or []:
                phonemes.append((timed.phoneme, float(start / rate)))
                start += timed.num_samples
            parts += [pause, sentence.audio_float_array]
            position += len(pause) + len(sentence.audio_float_array)
        if not parts:
            raise ClipError("not_spoken", "Piper found nothing to say in the text")
        usual = _PITCH["child" if person.age == "child" else person.gender]
        pitch = usual * 2 ** ((_SEMITONES[person.timbre] + apart + manner.semitones) / 12)
        formants = _FORMANTS[person.age] + 0.03 * apart
        shaped = reshaped(np.concatenate([*parts, pause], dtype=np.float32), rate, formants, pitch, manner.pitch_range)
        samples = to_speech_rate(shaped, rate)
        return Speech(samples * np.float32(manner.volume / np.abs(samples).max()), tuple(phonemes))


def reshaped(samples: Samples, rate: int, formants: float, median_pitch: float, pitch_range: float) -> Samples:
    """The same speech at another pitch. `formants` and `pitch_range` are factors."""
    import parselmouth

    sound = parselmouth.Sound(samples, rate)
    pitch = sound.to_pitch(time_step=0.01, pitch_floor=75, pitch_ceiling=500)
    if pitch.count_voiced_frames():
        # A wider range would take a creak to 0 Hz, where Praat fails or never ends. So aim an octave down at most.
        lowest = parselmouth.praat.call(pitch, "Get quantile", 0, 0, 0.5, "Hertz") * (1 - 0.5 / pitch_range)
        pitch.formula(f"if self > 0 then max(self, {lowest}) else 0 fi")
    shaped = parselmouth.praat.call([sound, pitch], "Change gender", formants, median_pitch, pitch_range, 1)
    return np.asarray(shaped.values[0], np.float32)


def stock_voice(person: Person) -> str:
    """All three were trained on recordings in the public domain."""
    if person.age == "child":
        return _LJSPEECH
    return _JOHN if person.gender == "male" else _CORI if person.age == "elderly" else _LJSPEECH


@cache
def _piper_model(voice: str | Path) -> Any:
    import piper

    file = voice if isinstance(voice, Path) else _downloaded(voice)
    return piper.PiperVoice.load(file, include_alignments=True)


def _downloaded(voice: str) -> Path:
    if not (named := re.fullmatch(r"(([a-z]+)_[A-Z]+)-(\w+)-(\w+)", voice)):
        raise InputError(f"'{voice}' is no Piper voice. Write a name such as {_JOHN}, or the path of an .onnx file.")
    locale, language, speaker, quality = named.groups()
    files = [f"{language}/{locale}/{speaker}/{quality}/{voice}.onnx{suffix}" for suffix in ("", ".json")]

    def has_files(folder: Path) -> bool:
        return all((folder / file).is_file() for file in files)

    try:
        folder = download(_REPOSITORY, None, files, has_files)
    except (OSError, ValueError, RuntimeError) as error:
        raise MachineError(
            f"The voice {voice} could not be downloaded from {_REPOSITORY}. Check the network."
        ) from error
    if not has_files(folder):
        raise InputError(f"{_REPOSITORY} has no voice '{voice}'. Check its name.")
    return folder / files[0]


class EndpointVoice:
    """An OpenAI-compatible `/audio/speech`."""

    def __init__(self, url: str, model: str, timeout: float, retries: int) -> None:
        from curation.measures.clients.endpoint import open_client

        self.place, self._host = url.rstrip("/"), urlsplit(url).netloc.rpartition("@")[2]
        self.about: dict[str, Any] = {"model": model}
        self._key = os.environ.get(KEY_VARIABLE, "").strip() or "none"
        self._client = open_client(url, self._key, timeout, retries)

    def speak(self, text: str, person: Person, emotion: str, scratch: Path) -> Speech:
        import openai

        try:
            response = self._client.audio.speech.create(
                model=self.about["model"],
                input=text,
                voice=str(person.voice or _AT_ENDPOINT[person.gender][person.timbre]),
                instructions=f"The speaker is {person.age} and {person.gender}, and sounds {emotion}.",
                speed=round(1 / MANNERS[emotion].length, 2),
                response_format="wav",
            )
        except openai.APIConnectionError as error:
            raise MachineError(f"{self._host} gave no speech. Check it and run again; what is done is kept.") from error
        except openai.APIStatusError as error:
            said = printable(str(error.body).replace(self._key, "***"))[:200]
            if error.status_code in (400, 413, 422):  # of this text or this voice
                raise ClipError("not_spoken", f"the speech endpoint answered {error.status_code}: {said}") from error
            raise MachineError(
                f"{self._host} answered {error.status_code}: {said}. Check --voice, --voice-model and the key in "
                f"{KEY_VARIABLE}, and run again; what is done is kept."
            ) from error
        return _decoded(as_file(response.content, scratch))


class FunctionVoice:
    def __init__(self, target: str) -> None:
        self._function = OwnFunction(target, "--voice", ["text", "emotion", "person"], "not_spoken")
        self.place, self.about = self._function.name, self._function.about

    def speak(self, text: str, person: Person, emotion: str, scratch: Path) -> Speech:
        return _decoded(self._function.make_file(scratch, text=text, emotion=emotion, person=person))


def _decoded(file: Path) -> Speech:
    raw = run_ffmpeg(open_input(file).audio.output("pipe:", f="f32le", ac=1, ar=SPEECH_RATE), strict=False)
    if not (samples := np.frombuffer(raw, np.float32)).any():
        raise ClipError("not_spoken", "the voice gave silence")
    return Speech(samples)
