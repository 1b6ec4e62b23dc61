"""Recognise up to 30 seconds of speech with WhisperX's model, tell its language, and time its words."""

import math
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from curation.core.engine.models import Checkpoint
from curation.core.engine.processes import in_own_process
from curation.core.engine.quiet import quiet_libraries
from curation.core.errors import InputError
from curation.core.progress import say
from curation.corpora.languages import language_code
from curation.measures.speech import trust
from curation.measures.speech.device import best_device, in_groups
from curation.media.sound import SPEECH_RATE, Samples

LONGEST = 30  # seconds
_BEAM = 5  # as in WhisperX. A first try without it costs more in second tries than it saves
_MOST_FRAMES = 6000  # in one call of the decoder on a CPU, where each takes 0.1 MB
_CLOSING = '.,!?;:…"”»)。，、？！：；۔،؟።।'
_LEAD = 0.06  # seconds by which the decoder's attention runs ahead of the sound
_FRAME = 0.02  # seconds for each of the encoder's outputs


@dataclass(frozen=True)
class Heard:
    text: str
    no_speech: float  # Whisper's own probability that nobody speaks
    confidence: float  # mean log probability of a token


@dataclass
class Stretch:
    """Some sound, and what Whisper has made of it so far."""

    samples: Samples
    language: str | None  # None until it is detected, and where Whisper cannot tell it
    doubt: str | None = None  # about the language. Such a stretch is not recognised
    heard: Heard | None = None
    padded: int = 0  # the seconds that `encoded` covers
    encoded: Any = field(default=None, repr=False)

    @property
    def seconds(self) -> float:
        return len(self.samples) / SPEECH_RATE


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


@in_own_process  # which gives the memory back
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


def recognise_all(model: Checkpoint, stretches: Sequence[Stretch]) -> None:
    """Give each stretch its `heard`, or else its `doubt`. None of them bears on another's result."""
    whisper, alike = _load(model), defaultdict(list)
    for stretch in stretches:
        _check_language(whisper, stretch)
        if not stretch.doubt:
            alike[len(stretch.encoded), _most_tokens(whisper, stretch)].append(stretch)
    # The decoder reads all its weights for each token, so even a CPU is much faster with several clips at once.
    for (frames, _), own in alike.items():
        for group in in_groups(own, _MOST_FRAMES // frames):
            for stretch, heard in zip(group, _decode(whisper, group), strict=True):
                stretch.heard = _improved(whisper, stretch, heard)


def language_likelihoods(model: Checkpoint, samples: Samples) -> trust.Likelihoods:
    """With the full padding, unless less leaves no doubt."""
    return _detect(_load(model), Stretch(samples[: LONGEST * SPEECH_RATE], None))


def attention_times(model: Checkpoint, stretch: Stretch, words: Sequence[str]) -> list[tuple[float, float]] | None:
    """When the decoder attends to each word, by dynamic time warping. None for more words than it can take."""
    whisper = _load(model)
    tokenizer, tokens, edges = _tokenizer(whisper, stretch), list[int](), []
    for word in words:
        # Closing punctuation gets tokens of its own, which take up the pause.
        letters = word.rstrip(_CLOSING) or word
        spaced = "" if tokenizer.language_code in ("zh", "yue", "ja") and not letters.isascii() else " "
        first = len(tokens)
        tokens += tokenizer.encode(spaced + letters)
        edges.append((first, len(tokens)))
        tokens += tokenizer.encode(word[len(letters) :])
    frames = round(stretch.seconds / _FRAME)
    if len(tokens) > whisper.max_length - 8 or frames < 8:
        return None
    (result,) = whisper.model.align(_stacked([stretch.encoded]), tokenizer.sot_sequence, [tokens], 2 * frames)
    positions, times = np.array(result.alignments).T
    begins = _LEAD + _FRAME * times[np.searchsorted(positions, np.arange(len(tokens) + 1)).clip(max=len(times) - 1)]
    return [(begins[first], begins[last]) for first, last in edges]


def _check_language(whisper: Any, stretch: Stretch) -> None:
    if stretch.language is None:
        likelihoods = _detect(whisper, stretch)
        best = trust.likeliest(likelihoods)
        if trust.likelihood(best, likelihoods) >= trust.SURE:
            stretch.language = best
        else:
            stretch.doubt = trust.UNKNOWN_LANGUAGE
    elif _own_code(whisper, stretch.language) is None:
        stretch.doubt = trust.UNSUPPORTED_LANGUAGE
    else:
        _encode(whisper, stretch)
        # Told that German is English, Whisper translates it fluently. Only its sense of the language gives that away.
        if trust.is_another_language(stretch.language, _likelihoods(whisper, stretch)):
            stretch.doubt = trust.OTHER_LANGUAGE


def _detect(whisper: Any, stretch: Stretch) -> trust.Likelihoods:
    _encode(whisper, stretch)
    likelihoods = _likelihoods(whisper, stretch)
    if max(likelihoods.values()) < trust.SURE and stretch.padded < LONGEST:
        _encode(whisper, stretch, LONGEST)
        likelihoods = _likelihoods(whisper, stretch)
    return likelihoods


def _likelihoods(whisper: Any, stretch: Stretch) -> trust.Likelihoods:
    if not whisper.model.is_multilingual:
        return {"en": 1.0}
    (found,) = whisper.model.detect_language(_stacked([stretch.encoded]))
    return {str(language_code(token.strip("<|>"))): round(share, 4) for token, share in found if share > 1e-4}


@cache
def _own_code(whisper: Any, language: str | None) -> str | None:
    """The model's name for a language. faster-whisper claims every one for every model, so the tokens are asked."""
    codes = {language_code(code): code for code in whisper.supported_languages}
    # Cantonese got its token with large-v3. Earlier models learnt it as Chinese.
    for code in [codes.get(language), "zh"] if language == "yue" else [codes.get(language)]:
        if code in whisper.supported_languages and whisper.hf_tokenizer.token_to_id(f"<|{code}|>") is not None:
            return str(code)
    return None


def _improved(whisper: Any, stretch: Stretch, heard: Heard) -> Heard:
    """`heard`, or another try where it shows that it had too little padding."""
    # With little padding Whisper can miss that the speech has ended, and say it again.
    for seconds in (min(LONGEST, stretch.padded + 6), LONGEST):
        if _repeats(heard.text) and stretch.padded < seconds:
            _encode(whisper, stretch, seconds)
            (heard,) = _decode(whisper, [stretch])
    unclear = heard.confidence < -0.85 and heard.no_speech < 0.3 and stretch.seconds >= 1
    # Someone surely speaks, but unclearly: that is where the full padding, which Whisper was trained on, helps.
    if (unclear or trust.loops(heard.text)) and stretch.padded < LONGEST:
        _encode(whisper, stretch, LONGEST)
        (again,) = _decode(whisper, [stretch])
        heard = max(heard, again, key=lambda attempt: (not trust.loops(attempt.text), attempt.confidence))
    return heard


def _encode(whisper: Any, stretch: Stretch, seconds: int | None = None) -> None:
    from whisperx.audio import log_mel_spectrogram

    # Whisper's usual 30 s of padding is most of its cost. Less depends on this clip's length alone.
    samples, seconds = stretch.samples, seconds or min(LONGEST, max(6, math.ceil(stretch.seconds + 3)))
    level = samples * (0.5 / max(float(np.abs(samples).max()), 1e-3))
    features = log_mel_spectrogram(level, whisper.model.n_mels, padding=max(0, seconds * SPEECH_RATE - len(samples)))
    encoded = whisper.model.encode(_stacked([features.numpy()[:, : 100 * seconds]]), to_cpu=True)
    stretch.padded, stretch.encoded = seconds, np.array(encoded)[0]


def _most_tokens(whisper: Any, stretch: Stretch) -> int:
    """Nobody speaks faster than 30 tokens a second, and a loop ends sooner with this limit."""
    return int(min(whisper.max_length, 40 + 30 * max(3, math.ceil(stretch.seconds))))


def _tokenizer(whisper: Any, stretch: Stretch) -> Any:
    from faster_whisper.tokenizer import Tokenizer

    code = _own_code(whisper, stretch.language)
    return Tokenizer(whisper.hf_tokenizer, whisper.model.is_multilingual, "transcribe", code)


def _decode(whisper: Any, stretches: Sequence[Stretch]) -> list[Heard]:
    """They must be alike in their padding and in `_most_tokens`."""
    tokenizers = [_tokenizer(whisper, stretch) for stretch in stretches]
    results = whisper.model.generate(
        _stacked([stretch.encoded for stretch in stretches]),
        [whisper.get_prompt(tokenizer, [], without_timestamps=True) for tokenizer in tokenizers],
        max_length=_most_tokens(whisper, stretches[0]),
        beam_size=_BEAM,
        suppress_tokens=[-1],
        return_scores=True,
        return_no_speech_prob=True,
    )
    return [
        Heard(tokenizer.decode(result.sequences_ids[0]).strip(), result.no_speech_prob, result.scores[0])
        for tokenizer, result in zip(tokenizers, results, strict=True)
    ]


def _stacked(arrays: list[Any]) -> Any:
    from ctranslate2 import StorageView

    return StorageView.from_array(np.stack(arrays))


def _repeats(text: str) -> bool:
    """Whether the text's opening comes again."""
    letters = "".join(filter(str.isalnum, text.lower()))
    opening = letters[: max(4, min(12, len(letters) // 3))]
    return bool(opening) and letters.count(opening) > 1
