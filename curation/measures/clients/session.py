"""Ask through the cache, count the tokens, and keep several items in flight."""

import threading
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

from curation.core.digests import digest
from curation.core.engine.cache import Cache
from curation.core.engine.window import as_finished
from curation.core.errors import ClipError, MachineError
from curation.core.progress import bar
from curation.core.tables import Row
from curation.core.terminal import printable
from curation.measures.clients.exchange import Client, NoReplyError, Reply, Request

VERSION = 1
_FORMAT = 1  # of a stored reply
_PATIENCE = 8  # requests that may fail in a row


def forget_replies(model: Client, cache: Cache) -> None:
    """No later session gets what this model has replied so far, so a killed run resumes with the new replies alone."""
    cache.put("fresh-starts", _name_key(model), uuid.uuid4().hex)


def _name_key(model: Client) -> str:
    return digest(model.place, model.about["model"])


class Session:
    def __init__(self, model: Client, cache: Cache) -> None:
        self.model, self._cache = model, cache
        self.fresh_start: str | None = cache.get("fresh-starts", _name_key(model))
        self.usage: Counter[str] = Counter()
        self._lock, self._failures = threading.Lock(), 0

    def ask(self, request: Request) -> Reply:
        """Each reply is stored as it arrives, which is all that a killed run needs to resume."""
        key = digest(VERSION, self.model.place, self.model.about, request.identity, *filter(None, [self.fresh_start]))
        stored = self._stored(key)
        reply = stored or self._ask_afresh(request)
        if not stored:
            self._cache.put("replies", key, {"format": _FORMAT, **asdict(reply)})
        with self._lock:
            self._failures = 0
            self.usage.update(
                replies=1,
                cached=int(bool(stored)),
                uncounted=int(reply.input_tokens is None),
                input_tokens=reply.input_tokens or 0,
                output_tokens=reply.output_tokens or 0,
            )
        return reply

    def _stored(self, key: str) -> Reply | None:
        entry = self._cache.get("replies", key)
        # Without a format, an empty reply may be a content filter's, which 0.3.0 stored as the model's own.
        return Reply(**entry) if entry and (entry.pop("format", None) or entry["text"]) else None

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
            raise MachineError(
                f"{_PATIENCE} requests in a row failed. The last: {printable(str(error))}. Check that the model takes "
                "what it is shown, and run again; finished requests are kept."
            ) from error


def usage_text(usage: Mapping[str, int]) -> str:
    counts = Counter(usage)
    replies = f"{counts['replies']:,} replies ({counts['cached']:,} from the cache)"
    if counts["uncounted"] == counts["replies"]:  # as from a function
        return replies
    uncounted = f"; {counts['uncounted']:,} replies came with no count" if counts["uncounted"] else ""
    return f"{replies}, {counts['input_tokens']:,} tokens in and {counts['output_tokens']:,} out{uncounted}"


def for_each_item(
    title: str, work: Callable[[Row], Row], items: Iterable[Row], total: int, concurrency: int
) -> dict[str, Row]:
    """The result for each id. Only the items in flight are held in memory, because they carry their media."""
    results: dict[str, Row] = {}
    with ThreadPoolExecutor(concurrency) as pool, bar(title, total, "item") as progress:
        for id_, future in as_finished(((item["id"], pool.submit(work, item)) for item in items), concurrency):
            results[id_] = future.result()
            progress.update()
    return results
