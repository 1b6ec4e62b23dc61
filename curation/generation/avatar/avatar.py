"""A voice and a face, chosen by a command's options, whose work is kept in the cache."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from curation.core.digests import digest, file_digest
from curation.core.engine.cache import Cache
from curation.core.errors import ClipError, InputError
from curation.core.io.outputs import scratch_folder
from curation.generation.avatar.faces import DrawnFace, Face, FunctionFace, ProgramFace
from curation.generation.avatar.person import Cast, Person
from curation.generation.avatar.voices import EndpointVoice, FunctionVoice, PiperVoice, Speech, Voice
from curation.generation.options import AvatarOptions
from curation.measures.clients.approval import require_approval
from curation.measures.clients.options import EndpointOptions
from curation.media.sound import read_wav, write_wav

VERSION = 1
LONGEST = 1000  # characters of one line, which is about a minute of speech
_FUNCTION = re.compile(r"[^{}]+\.py:\w+")


@dataclass(frozen=True)
class Avatar:
    voice: Voice
    face: Face | None
    cache: Cache

    @classmethod
    def of(cls, options: AvatarOptions, asking: EndpointOptions, unshared: Collection[str]) -> "Avatar":
        """`unshared` has the sources that do not share the words which the voice will get."""
        return cls(_voice(options, asking, unshared), _face(options.face, asking.timeout), Cache(asking.cache))

    @property
    def about(self) -> dict[str, dict[str, Any]]:
        return {"speech": self.voice.about, **({"video": self.face.about} if self.face else {})}

    def require_fit(self, cast: Cast) -> None:
        """A person's file must not be passed over in silence."""
        for name, fixed in cast.items():
            if "portrait" in fixed and isinstance(self.face, DrawnFace):
                raise InputError(f"The drawn face cannot use {name}'s portrait. Name a program or function in --face.")
            if "recording" in fixed and not isinstance(self.voice, FunctionVoice):
                raise InputError(f"Only a function can imitate {name}'s recording. Name one in --voice.")

    def audio(self, text: str, person: Person, emotion: str) -> Path:
        """A 16 kHz WAV file in the cache. `emotion` is a key of MANNERS."""
        if len(text) > LONGEST or not re.search(r"[^\W_]", text):
            raise ClipError("not_spoken", f"a line must hold a word, and at most {LONGEST:,} characters")
        key = digest(VERSION, self.voice.place, self.voice.about, text, person.identity, emotion)
        path = self.cache.path("avatar", key, ".wav")
        if not path.is_file() or self.cache.get("avatar", key) is None:
            with scratch_folder(self.cache.folder) as scratch:
                speech = self.voice.speak(text, person, emotion, scratch)
            write_wav(path, speech.samples)
            self.cache.put("avatar", key, speech.phonemes)
        return path

    def video(self, text: str, person: Person, emotion: str) -> Path:
        """An MP4 in the cache, with the sound that `audio` gives."""
        assert self.face
        audio = self.audio(text, person, emotion)
        # Piper's sound differs each time, so a picture goes by the sound itself.
        key = digest(VERSION, self.face.about, file_digest(audio), person.identity, emotion)
        if not (path := self.cache.path("avatar", key, ".mp4")).is_file():
            speech = Speech(read_wav(audio), tuple(map(tuple, self.cache.get("avatar", audio.stem))))
            path.parent.mkdir(exist_ok=True)
            with scratch_folder(self.cache.folder) as scratch:
                self.face.animate(speech, audio.absolute(), person, emotion, scratch).replace(path)
        return path


def _voice(options: AvatarOptions, asking: EndpointOptions, unshared: Collection[str]) -> Voice:
    name, model = options.voice, options.voice_model
    if name.startswith(("http://", "https://")):
        if not model:
            raise InputError("Name the speech endpoint's model with --voice-model.")
        require_approval(name, unshared, asking.approve)
        return EndpointVoice(name, model, asking.timeout, asking.retries)
    if model:
        raise InputError("--voice-model is for a speech endpoint. Give its address in --voice.")
    if _FUNCTION.fullmatch(name):
        return FunctionVoice(name)
    if name != "piper":
        raise InputError(
            f"--voice {name}: write `piper`, an address such as http://localhost:8880/v1, or FILE.py:NAME."
        )
    return PiperVoice()


def _face(name: str, timeout: float) -> Face | None:
    if name in ("drawn", "none"):
        return DrawnFace() if name == "drawn" else None
    return FunctionFace(name) if _FUNCTION.fullmatch(name) else ProgramFace(name, timeout)
