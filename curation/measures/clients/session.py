"""Reach a model where the options say, ask it through the cache, and keep several items in flight."""

import threading
import uuid
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import TypeVar

from curation.core.digests import digest
from curation.core.engine.cache import Cache
from curation.core.engine.models import find_model
from curation.core.engine.window import as_finished
from curation.core.errors import ClipError, InputError, MachineError
from curation.core.progress import bar
from curation.core.tables import Row
from curation.core.terminal import printable
from curation.measures.clients.approval import require_approval
from curation.measures.clients.exchange import Client, NoReplyError, Reply, Request
from curation.measures.clients.function import FunctionModel
from curation.measures.clients.options import EndpointOptions, ModelOptions

VERSION = 1
_FORMAT = 2  # of a stored reply. Before 2, nobody checked that its media reached the model
_PATIENCE = 8  # requests that may fail in a row
Outcome = TypeVar("Outcome")


def connect(options: EndpointOptions, unshared: Collection[str]) -> "Session":
    """`unshared` has the sources that do not share what will be sent, as `approval.unshared` names them."""
    chosen, cache = ModelOptions.of(dict(options)), Cache(options.cache)
    if sum(map(bool, (chosen.endpoint, chosen.local, chosen.function is not None))) != 1:
        ways = "one of --endpoint, --local and --function" if isinstance(options, ModelOptions) else "--endpoint"
        raise InputError(f"Say where the model runs, with {ways}.")
    if chosen.function is not None:
        function = FunctionModel(chosen.function, chosen.model, chosen.request_fields)
        # A callable's weights may have changed by the next run, so its replies would never be read again.
        return Session(function, None if callable(chosen.function) else cache, chosen.concurrency or 1, chosen.fresh)
    if not chosen.model:
        raise InputError("Name the model with --model.")
    if chosen.endpoint:
        from curation.measures.clients.endpoint import Endpoint  # needs the `eval` extra

        endpoint = Endpoint(chosen, cache)
        require_approval(chosen.endpoint, unshared, chosen.approve)
        return Session(endpoint, cache, chosen.concurrency or 4, chosen.fresh)
    from curation.measures.clients.local import LocalModel  # needs the `build` extra

    local = LocalModel(find_model(chosen.model, Path(), None, cache), chosen.request_fields)
    return Session(local, cache, 1, chosen.fresh)


class Session:
    def __init__(self, model: Client, cache: Cache | None, concurrency: int = 1, fresh: bool = False) -> None:
        """With no `cache`, replies are kept only as long as the session. `fresh` forgets the stored ones."""
        self.model, self._cache, self._concurrency = model, cache, concurrency
        self.usage: Counter[str] = Counter()
        self._name = digest(model.place, model.about["model"])
        # It is part of each reply's key, so a killed run resumes with the new replies alone.
        self.fresh_start = uuid.uuid4().hex if fresh or not cache else cache.get("fresh-starts", self._name)
        self._start_is_stored = not fresh
        self._kept: dict[str, Reply] = {}
        self._lock, self._failures = threading.Lock(), 0

    def ask(self, request: Request) -> Reply:
        """Each reply is stored as it arrives, which is all that a killed run needs to resume."""
        key = self._key(request)
        stored = self._stored(key, request)
        reply = stored or self._ask_afresh(request)
        if not stored:
            self._store(key, reply)
        with self._lock:
            self._failures = 0
            self.usage.update(
                replies=1,
                cached=int(bool(stored)),
                uncounted=int(reply.input_tokens is None),
                input_tokens=reply.input_tokens or 0,
                output_tokens=reply.output_tokens or 0,
            )
            self.usage.update(["unconfirmed"] if reply.unconfirmed else [])
        return reply

    def is_stored(self, request: Request) -> bool:
        return self._stored(self._key(request), request) is not None

    def for_each(
        self, title: str, work: Callable[[Row], Outcome], items: Iterable[Row], total: int
    ) -> dict[str, Outcome]:
        """The outcome for each id. Only the items in flight are held in memory, because they carry their media."""
        outcomes: dict[str, Outcome] = {}
        with ThreadPoolExecutor(self._concurrency) as pool, bar(title, total, "item") as progress:
            starting = ((item["id"], pool.submit(work, item)) for item in items)
            for id_, future in as_finished(starting, self._concurrency):
                outcomes[id_] = future.result()
                progress.update()
        return outcomes

    def _key(self, request: Request) -> str:
        return digest(VERSION, self.model.place, self.model.about, request.identity, *filter(None, [self.fresh_start]))

    def _stored(self, key: str, request: Request) -> Reply | None:
        if not self._cache:
            return self._kept.get(key)
        if not (entry := self._cache.get("replies", key)):
            return None
        stored_as = entry.pop("format", 0)
        if not stored_as and not entry["text"]:  # 0.3.0 stored a content filter's empty reply as the model's own
            return None
        return None if stored_as < _FORMAT and self.model.must_check(request) else Reply(**entry)

    def _store(self, key: str, reply: Reply) -> None:
        if not self._cache:
            self._kept[key] = reply
            return
        if not self._start_is_stored:  # only now, so that a run which is refused forgets nothing
            self._cache.put("fresh-starts", self._name, self.fresh_start)
            self._start_is_stored = True
        self._cache.put("replies", key, {"format": _FORMAT, **asdict(reply)})

    def _ask_afresh(self, request: Request) -> Reply:
        try:
            return self.model.answer(request)
        except ClipError as error:
            raise NoReplyError(str(error), passing=False) from error
        except NoReplyError as error:
            with self._lock:
                self._failures += 1
                # Once the model has replied at all, a stretch of requests that it refuses must not bar the rest.
                if self._failures < _PATIENCE or (self.usage["replies"] and not error.passing):
                    raise
            advice = "Wait, or lower --concurrency" if error.passing else "Check that the model takes what it is shown"
            raise MachineError(
                f"{_PATIENCE} requests in a row failed. The last: {printable(str(error))}. {advice}, and run again; "
                "finished requests are kept."
            ) from error


def usage_text(usage: Mapping[str, int]) -> str:
    counts = Counter(usage)
    text = f"{counts['replies']:,} replies ({counts['cached']:,} from the cache)"
    if counts["uncounted"] < counts["replies"]:  # a function counts nothing
        text += f", {counts['input_tokens']:,} tokens in and {counts['output_tokens']:,} out"
        text += f"; {counts['uncounted']:,} replies came with no count" if counts["uncounted"] else ""
    if counts["unconfirmed"]:
        text += f"; for {counts['unconfirmed']:,}, it is not confirmed that the media reached the model"
    return text
