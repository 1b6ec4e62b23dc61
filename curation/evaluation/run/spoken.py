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

import polars as pl

from curation.core.digests import digest
from curation.core.engine.cache import Cache
from curation.core.errors import ClipError, InputError, suggest
from curation.core.files import replacing
from curation.core.io.outputs import OutputFolder
from curation.core.progress import bar
from curation.core.tables import Row
from curation.evaluation.options import SpokenOptions
from curation.generation.avatar.manner import manner_named_in
from curation.generation.avatar.person import Cast, Person, read_cast
from curation.measures.clients.approval import unshared
from curation.measures.clients.exchange import Reply, Request
from curation.measures.clients.options import EndpointOptions
from curation.release.conventions import authors_notes
from curation.release.reader import Release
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


def _parse_reply(reply: str | Iterable[str]) -> list[str]:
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
    items: pl.DataFrame  # whose replies it performs

    @classmethod
    def of(
        cls, options: SpokenOptions, asking: EndpointOptions, release: Release, items: pl.DataFrame
    ) -> "Responder | None":
        """None where replies stay text."""
        if not (media := _parse_reply(options.reply)):
            if options.model_dump(exclude_defaults=True).keys() - {"reply", "consent"}:
                raise InputError("--voice, --face and --people shape a spoken reply. Add --reply speech,video.")
            return None
        from curation.generation.avatar.avatar import Avatar

        tasks = [task for task in items["task"].unique() if is_spoken(release.info.tasks[task].rules)]
        if not tasks:
            raise InputError("--reply is for tasks whose answer is free text, and none of these is. Leave it out.")
        items = items.filter(pl.col("task").is_in(tasks))
        sources = {name: release.info.sources[name] for name in items["source"].unique()}
        quoted = unshared(release.info.benchmark, sources, "annotations")  # a reply may repeat what was said
        avatar = Avatar.of(options if "video" in media else options.model_copy(update={"face": "none"}), asking, quoted)
        cast = read_cast(options.people, options.consent, "in --consent") if options.people else {}
        avatar.require_fit(cast)
        return cls(avatar, cast, options.consent, items)

    @property
    def about(self) -> Row:
        people = [Person.of(name, {}, self.cast).identity for name in sorted(self.cast)]
        return {**self.avatar.about, **({"people": digest(people)[:12], "consent": self.consent} if people else {})}

    def perform_all(self, predictions: Mapping[str, Row]) -> None:
        """One at a time, since the voice uses every core. A function's own media stay."""
        waiting = [
            (item, predictions[item["id"]])
            for item in self.items.select("id", "extra").iter_rows(named=True)
            if item["id"] in predictions and not predictions[item["id"]].keys() & {"error", "audio", "video"}
        ]
        with bar("speak", len(waiting), "reply") as progress:
            for item, prediction in waiting:
                prediction.update(self._perform(item, prediction["response"]))
                progress.update()

    def _perform(self, item: Row, response: str) -> Row:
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
