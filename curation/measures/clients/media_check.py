"""Whether the sound and the picture reach an endpoint's model. Some servers drop them, and report no error."""

import threading
from collections.abc import Callable
from dataclasses import replace

from curation.core.errors import InputError
from curation.measures.clients.exchange import LacksMediaError, NoReplyError, Reply, Request
from curation.measures.clients.refusals import BusyError
from curation.media.mux import plain_clip

_PADDING = "\n\nPlease answer the question above, and keep your answer as short as you can."


class MediaCheck:
    """The first request with each medium is asked once more without it. Then it must count fewer tokens."""

    def __init__(self, ask: Callable[[Request], Reply], name: str) -> None:
        self._ask, self._name = ask, name
        self._confirmed: dict[str, bool] = {}  # by medium; false where the counts tell nothing
        self._accepted: set[tuple[str, ...]] = set()  # the combinations of media that the server does not refuse
        self._lock = threading.Lock()

    def is_due(self, request: Request) -> bool:
        return bool(request.media) and request.media not in self._accepted

    def ask(self, request: Request) -> Reply:
        with self._lock:  # the other requests wait for the outcome
            reply = self._ask_first(request) if self.is_due(request) else None
        reply = reply or self._ask(request)
        return replace(reply, unconfirmed=[kind for kind in request.media if not self._confirmed[kind]] or None)

    def _ask_first(self, request: Request) -> Reply:
        try:
            reply = self._ask(request)
        except NoReplyError as refusal:
            if not (isinstance(refusal, BusyError) and refusal.is_limit):
                self._require_accepted(request, refusal)
            raise
        for kind in request.media:
            if not self._confirmed.get(kind):
                self._confirmed[kind] = self._is_counted(kind, request, reply.input_tokens)
        self._accepted.add(request.media)
        return reply

    def _is_counted(self, kind: str, request: Request, tokens: int | None) -> bool:
        lesser = request.without(kind)
        if not tokens or not (fewer := self._tokens(lesser)):
            return False
        if tokens > fewer:
            return True
        if self._tokens(replace(lesser, text=lesser.text + _PADDING)) == fewer:  # it is no count at all
            return False
        raise LacksMediaError(
            f"The server of {self._name} drops the {kind}: it counts no more tokens with it than without. (If you "
            "know that it only leaves media out of its counts, add --no-check-media)",
            request.media,
            [kind],
        )

    def _tokens(self, request: Request) -> int | None:
        try:
            return self._ask(request).input_tokens
        except NoReplyError:
            return None

    def _require_accepted(self, request: Request, refusal: NoReplyError) -> None:
        """A plain clip in place of the item's tells a fault of this item from a medium that the model does not take."""
        plain = _with_plain_media(request)
        if not self._is_refused(plain) or self._is_refused(plain.without("video").without("audio")):
            return
        for kind, other in (("audio", "video"), ("video", "audio")):
            if kind in request.media and self._is_refused(plain.without(other)):
                raise LacksMediaError(f"{self._name} takes no {kind} ({refusal})", request.media, [kind])
        raise InputError(
            f"{self._name} takes picture and sound, but not together in this form ({refusal}). "
            f"{'Leave out' if request.joined else 'Add'} --video-with-sound, or choose one with --modalities."
        )

    def _is_refused(self, request: Request) -> bool:
        try:
            self._ask(request)
        except NoReplyError:
            return True
        return False


def _with_plain_media(request: Request) -> Request:
    video, audio = plain_clip(seconds=3)  # some services take nothing shorter than two
    return replace(request, video=request.video and video, audio=request.audio and audio)
