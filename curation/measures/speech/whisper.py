"""Recognise up to 30 seconds of speech with WhisperX's model."""

import math
import tempfile
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from pebble import concurrent
from platformdirs import user_cache_path

from curation.core.engine.batches import batched
from curation.core.engine.models import Checkpoint
from curation.core.engine.quiet import quiet_libraries
from curation.core.errors import InputError
from curation.core.progress import say
from curation.measures.speech.device import best_device, in_groups
from curation.media.sound import SPEECH_RATE, Samples

LONGEST = 30  # seconds
_BEAM = 5  # as in WhisperX. A first try without it costs more in second tries than it saves
_MOST_FRAMES = 6000  # in one call of the decoder on a CPU, where each takes 0.1 MB


@dataclass(frozen=True)
class Heard:
    text: str
    language: str
    no_speech: float  # Whisper's own probability that nobody speaks
    confidence: float  # mean log probability of a token


def prepare_whisper(model: Checkpoint) -> Path:
    """The model in CTranslate2 form. A Transformers checkpoint is converted once for all workspaces."""
    converted = user_cache_path("mme-emotion") / "whisper" / model.revision
    if converted.is_dir():
        return converted
    original = model.fetch()
    if (original / "model.bin").is_file():
        return original
    converted.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(converted.with_suffix(".lock")), tempfile.TemporaryDirectory(dir=converted.parent) as scratch:
        if not converted.is_dir():
            say(f"Converting {model.name} for WhisperX; this happens once.")
            _convert(model.name, original, Path(scratch, "model")).result()
            Path(scratch, "model").rename(converted)
    return converted


@concurrent.process  # a process of its own gives the memory back
def _convert(name: str, original: Path, target: Path) -> None:
    quiet_libraries()
    from ctranslate2.converters import TransformersConverter
    from transformers import AutoConfig, WhisperFeatureExtractor, WhisperTokenizerFast

    if (family := AutoConfig.from_pretrained(original).model_type) != "whisper":
        raise InputError(f"params.yaml, speech.model: '{name}' is a {family} model. Name a Whisper model.")
    TransformersConverter(str(original)).convert(str(target), quantization="int8")
    # Fine-tuned checkpoints often lack tokenizer.json, and faster-whisper would then download another model's.
    WhisperTokenizerFast.from_pretrained(original).backend_tokenizer.save(str(target / "tokenizer.json"))
    WhisperFeatureExtractor.from_pretrained(original).save_pretrained(target)


@cache
def _load(model: Checkpoint) -> Any:
    from whisperx.asr import WhisperModel

    numbers = "float16" if best_device() == "cuda" else "int8"
    return WhisperModel(str(prepare_whisper(model)), device=best_device(), compute_type=numbers, cpu_threads=1)


def recognise(model: Checkpoint, samples: Samples, language: str | None) -> Heard:
    """The text of `samples`, in `language` where Whisper knows it, else in the one that it detects."""
    whisper = _load(model)
    seconds = len(samples) / SPEECH_RATE
    # Whisper's usual 30 s of padding is most of its cost. Less depends on this clip's length alone.
    padded = min(LONGEST, max(6, math.ceil(seconds + 3)))
    encoded = _encode(whisper, samples, padded)
    if not whisper.model.is_multilingual:
        language = "en"
    elif (language := _known_language(whisper, language)) is None:
        language, sureness = _detect(whisper, encoded)
        if sureness < 0.9 and padded < LONGEST:
            padded, encoded = LONGEST, _encode(whisper, samples, LONGEST)
            language, _ = _detect(whisper, encoded)
    heard = _decode(whisper, encoded, language, seconds)
    # With little padding Whisper can miss that the speech has ended, and say it again.
    if _repeats(heard.text) and padded < LONGEST:
        encoded = _encode(whisper, samples, min(LONGEST, padded + 6))
        heard = _decode(whisper, encoded, language, seconds)
    if _loops(heard.text):
        encoded = _encode(whisper, samples, LONGEST)
        heard = _decode(whisper, encoded, language, seconds, no_repeat_ngram_size=4)
    elif heard.confidence < -0.85 and heard.no_speech < 0.3 and seconds >= 1 and padded < LONGEST:
        # Someone surely speaks, but unclearly: that is where the full padding, which Whisper was trained on, helps.
        again = _decode(whisper, _encode(whisper, samples, LONGEST), language, seconds)
        heard = max(heard, again, key=lambda attempt: attempt.confidence)
    return heard


def _known_language(whisper: Any, language: str | None) -> str | None:
    """faster-whisper claims every language for every model, so the model's own tokens are asked."""
    # Cantonese got its token with large-v3. Earlier models learnt it as Chinese.
    for code in [language, "zh"] if language == "yue" else [language]:
        if code in whisper.supported_languages and whisper.hf_tokenizer.token_to_id(f"<|{code}|>") is not None:
            return code
    return None


def _detect(whisper: Any, encoded: Any) -> tuple[str, float]:
    token, probability = whisper.model.detect_language(_stacked([encoded]))[0][0]
    return token.strip("<|>"), probability


def _encode(whisper: Any, samples: Samples, seconds: int) -> Any:
    from whisperx.audio import log_mel_spectrogram

    level = samples * (0.5 / max(float(np.abs(samples).max()), 1e-3))
    features = log_mel_spectrogram(level, whisper.model.n_mels, padding=max(0, seconds * SPEECH_RATE - len(samples)))
    return _encode_all((whisper, seconds), features.numpy()[:, : 100 * seconds])


@batched
def _encode_all(shared: tuple[Any, int], features: list[Any]) -> list[Any]:
    """Only clips of one padded length go together, so none bears on another's result."""
    whisper, _ = shared
    groups = in_groups(features)
    return [own for group in groups for own in np.array(whisper.model.encode(_stacked(group), to_cpu=True))]


def _decode(whisper: Any, encoded: Any, language: str, seconds: float, no_repeat_ngram_size: int = 0) -> Heard:
    # Nobody speaks faster than 30 tokens a second, and a loop ends sooner with this limit.
    most = min(whisper.max_length, 40 + 30 * max(3, math.ceil(seconds)))
    return _decode_all(_Search(whisper, len(encoded), most, no_repeat_ngram_size), (encoded, language))


@dataclass(frozen=True)
class _Search:
    """What the clips that are decoded together have in common."""

    whisper: Any
    frames: int
    max_length: int
    no_repeat_ngram_size: int


@batched
def _decode_all(search: _Search, clips: list[tuple[Any, str]]) -> list[Heard]:
    """The decoder reads all its weights for each token, so even a CPU is much faster with several clips at once."""
    return [heard for group in in_groups(clips, _MOST_FRAMES // search.frames) for heard in _generate(search, group)]


def _generate(search: _Search, clips: list[tuple[Any, str]]) -> list[Heard]:
    from faster_whisper.tokenizer import Tokenizer

    whisper, languages = search.whisper, [language for _, language in clips]
    tokenizers = [
        Tokenizer(whisper.hf_tokenizer, whisper.model.is_multilingual, "transcribe", own) for own in languages
    ]
    results = whisper.model.generate(
        _stacked([encoded for encoded, _ in clips]),
        [whisper.get_prompt(tokenizer, [], without_timestamps=True) for tokenizer in tokenizers],
        max_length=search.max_length,
        beam_size=_BEAM,
        no_repeat_ngram_size=search.no_repeat_ngram_size,
        suppress_tokens=[-1],
        return_scores=True,
        return_no_speech_prob=True,
    )
    return [
        Heard(tokenizer.decode(result.sequences_ids[0]).strip(), language, result.no_speech_prob, result.scores[0])
        for tokenizer, language, result in zip(tokenizers, languages, results, strict=True)
    ]


def _stacked(arrays: list[Any]) -> Any:
    from ctranslate2 import StorageView

    return StorageView.from_array(np.stack(arrays))


def _repeats(text: str) -> bool:
    """Whether the text's opening comes again."""
    letters = "".join(filter(str.isalnum, text.lower()))
    opening = letters[: max(4, min(12, len(letters) // 3))]
    return bool(opening) and letters.count(opening) > 1


def _loops(text: str) -> bool:
    raw = text.encode()
    return len(raw) > 2.4 * len(zlib.compress(raw))  # Whisper's own test
