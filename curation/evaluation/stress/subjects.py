"""What is stressed: a model that is asked, or a probe that was trained on the clean clips."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from curation.core.tables import Row
from curation.evaluation.run.questions import Showing
from curation.evaluation.scored import Response
from curation.measures.clients.exchange import NoReplyError
from curation.measures.clients.function import FunctionModel
from curation.measures.clients.session import Session
from curation.tasks.kinds.base import TaskKind

if TYPE_CHECKING:
    from curation.evaluation.probe.fitted import FittedProbe

_CHANNEL = {"audio": "sound", "video": "picture", "transcript": "words"}


class Subject(Protocol):
    @property
    def about(self) -> Row: ...

    @property
    def usage(self) -> dict[str, int]: ...

    def parts(self, item: Row) -> set[str]:
        """Which of the item's sound, picture, words and prompt reach it."""

    def may_lend(self, item: Row, other: Row) -> bool: ...

    def answer(self, rows: Iterable[Row], total: int, kind: TaskKind) -> dict[str, Response]:
        """By each row's `key`. A row that got no reply is absent."""


@dataclass(frozen=True)
class AskedModel:
    session: Session
    showing: Showing

    @property
    def about(self) -> Row:
        return {**self.session.model.about, **self.showing.about}

    @property
    def usage(self) -> dict[str, int]:
        return dict(self.session.usage)

    def parts(self, item: Row) -> set[str]:
        model = self.session.model
        channels = {_CHANNEL[name] for name in self.showing.shown(item)}
        reads = not isinstance(model, FunctionModel) or "prompt" in model.takes
        return channels | {"prompt"} if reads else channels - {"words"}

    def may_lend(self, item: Row, other: Row) -> bool:
        return True

    def answer(self, rows: Iterable[Row], total: int, kind: TaskKind) -> dict[str, Response]:
        def ask(row: Row) -> Response:
            try:
                reply = self.session.ask(self.showing.request(row, kind))
            except NoReplyError:
                return None
            return reply.probabilities or reply.text

        replies = self.session.for_each("stress", ask, (row | {"id": row["key"]} for row in rows), total)
        return {key: reply for key, reply in replies.items() if reply is not None}


@dataclass(frozen=True)
class TrainedProbe:
    probe: "FittedProbe"
    scratch: Path

    @property
    def about(self) -> Row:
        return {"model": self.probe.name, **self.probe.settings}

    @property
    def usage(self) -> dict[str, int]:
        return {}

    def parts(self, item: Row) -> set[str]:
        present = {"sound": item["has_audio"], "picture": item["has_video"], "words": item["transcript"]}
        return {channel for channel in self.probe.channels if present[channel]}

    def may_lend(self, item: Row, other: Row) -> bool:
        """A probe would follow a clip that it was trained on for that reason alone."""
        return self.probe.unseen(item["id"], other["id"])

    def answer(self, rows: Iterable[Row], total: int, kind: TaskKind) -> dict[str, Response]:
        on_disk: list[Row] = [row | {name: self._stored(row[name]) for name in ("audio", "video")} for row in rows]
        responses = zip(on_disk, self.probe.predict(on_disk), strict=True)
        return {row["key"]: response for row, response in responses if response is not None}

    def _stored(self, media: bytes | None) -> Path | None:
        if not media:
            return None
        path = self.scratch / sha256(media).hexdigest()
        path.write_bytes(media)
        return path
