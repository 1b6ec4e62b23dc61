"""Replies in speech and video. A cascade: a model writes, a voice reads that out, and a face follows the voice."""

import json
import re
import shutil
from base64 import b64decode
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from curation.core.digests import digest
from curation.core.engine.cache import Cache
from curation.core.errors import ClipError, InputError, suggest
from curation.core.files import replacing
from curation.core.io.outputs import OutputFolder
from curation.core.tables import Row
from curation.generation.avatar.manner import manner_named_in
from curation.generation.avatar.person import Cast, Person
from curation.measures.clients.exchange import Reply, Request
from curation.release.conventions import authors_notes
from curation.tasks.kinds.base import TaskKind
from curation.tasks.kinds.responses import read_text_answer, readable_part
from curation.tasks.kinds.standard import Text

if TYPE_CHECKING:
    from curation.generation.avatar.avatar import Avatar

_PARTS = ["text", "speech", "video"]
_SUFFIXES = {"audio": ".wav", "video": ".mp4"}
_EMOTION_THEN_REPLY = """Write two lines, each beginning with its heading:
Emotion: what the person feels
Reply: the words that you say"""
_ONLY_THE_REPLY = "Now write only the words that you say to them, in one or two sentences, with no heading."
_EMOTION = re.compile(r"(?im)(?:^[^a-z\n]{0,12}(?:speaker(?:'s)?[ _])?emotion[ *\"]*:|<emo>)\s*(.*)")


def parse_reply(reply: str | Iterable[str]) -> list[str]:
    """The media that `--reply` asks for, as a prediction names them. A face needs its speech."""
    names = set(re.findall(r"[^\s,+]+", (reply if isinstance(reply, str) else ",".join(reply)).lower()))
    if unknown := min(names - set(_PARTS), default=None):
        raise InputError(f"--reply: there is no '{unknown}'. {suggest(unknown, _PARTS)}")
    return ["audio", "video"] if "video" in names else ["audio"] if "speech" in names else []


def is_spoken(kind: TaskKind) -> bool:
    return isinstance(kind, Text)


def chain_instruction(item: Row) -> str:
    return authors_notes(item).steps or _EMOTION_THEN_REPLY


def with_reply(ask: Callable[[Request], Reply], request: Request) -> Reply:
    """A small model often ends after its chain. It is then asked for the reply alone."""
    chain = ask(request)
    steps = readable_part(chain.text).strip()
    if chain.media or not steps or read_text_answer(chain.text):
        return chain
    rest = ask(replace(request, text=f"{request.text}\n\nYou have written:\n{steps}\n\n{_ONLY_THE_REPLY}"))
    tokens: Row = {
        count: None if getattr(chain, count) is None else getattr(chain, count) + (getattr(rest, count) or 0)
        for count in ("input_tokens", "output_tokens")
    }
    words = read_text_answer(rest.text)
    return replace(rest, text=f"{chain.text}\nReply: {words[0]}" if words else chain.text, **tokens)


@dataclass(frozen=True)
class Responder:
    avatar: "Avatar"
    cast: Cast
    consent: str | None

    @property
    def about(self) -> Row:
        people = [Person.of(name, {}, self.cast).identity for name in sorted(self.cast)]
        return {**self.avatar.about, **({"people": digest(people)[:12], "consent": self.consent} if people else {})}

    def perform(self, item: Row, response: str) -> Row:
        """The prediction's further fields, with its files in the cache. Of the item, only the listener is read."""
        profile = json.loads(item["extra"] or "{}").get("listener_profile") or {}
        listener = Person.of(str(profile.get("ID", "listener")), profile, self.cast)
        stated = _EMOTION.search(readable_part(response))
        emotion = manner_named_in(stated[1]) if stated else None
        words = (read_text_answer(response) or [""])[0]
        makers = {"audio": self.avatar.audio, **({"video": self.avatar.video} if self.avatar.face else {})}
        fields: Row = {"emotion": emotion, **dict.fromkeys(makers)}
        try:
            for kind, make in makers.items():
                fields[kind] = make(words, listener, emotion or "neutral")
        except ClipError as error:
            fields["media_error"] = str(error)
        return fields


def own_media(media: Mapping[str, str], cache: Cache) -> dict[str, Path]:
    """The files that a function returned, in the cache."""
    files = {kind: cache.path("reply-media", digest(content), _SUFFIXES[kind]) for kind, content in media.items()}
    for kind, path in files.items():
        with replacing(path) as scratch:
            scratch.write_bytes(b64decode(media[kind]))
    return files


class MediaFolder:
    """Beside the predictions file, which names its files."""

    def __init__(self, out: Path, force: bool) -> None:
        self._output = OutputFolder(
            out.with_name(f"{out.stem}-media"), "run", force=force, remedy="Choose another --out, or add --force."
        )

    def check(self) -> None:
        if self._output.has_record():
            self._output.check(self._output.written())

    def receive(self, predictions: Iterable[Row]) -> None:
        """Copy in the files that are still in the cache, and rename them in `predictions`. Ours that none names go."""
        media = list(_media_of(predictions))
        if not media and not self._output.has_record():
            return
        kept = [Path(line[kind]).name for line, kind in media if isinstance(line[kind], str)]
        with self._output.replacing(keep=lambda: kept) as new:
            for line, kind in media:
                if isinstance(line[kind], Path):
                    name = quote(line["id"], safe="") + _SUFFIXES[kind]
                    shutil.copyfile(line[kind], new / name)
                    line[kind] = f"{self._output.path.name}/{name}"


def _media_of(predictions: Iterable[Row]) -> Iterator[tuple[Row, str]]:
    return ((line, kind) for line in predictions for kind in _SUFFIXES if line.get(kind))


def name_in_cache(predictions: Iterable[Row]) -> None:
    """With no predictions file, the media stay in the cache."""
    for line, kind in _media_of(predictions):
        line[kind] = str(line[kind].absolute())
