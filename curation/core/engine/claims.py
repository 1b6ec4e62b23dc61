"""Which entries of a cache each workspace's latest build uses, so that the rest can be pruned.

A stage lists its entries before it makes them, so a build that is running or was killed keeps them too.
"""

import socket
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from curation.core.digests import digest
from curation.core.engine.cache import Cache
from curation.core.files import read_json, write_json, write_text

FOLDER = "claims"
_OWNER = "workspace.json"
_open_list: ContextVar[Path | None] = ContextVar("open_list", default=None)


@contextmanager
def claiming(cache: Cache, workspace: Path, stage: str) -> Iterator[None]:
    """What is claimed in the block replaces the stage's earlier claims, if the block succeeds."""
    owner = {"format": 1, "host": socket.gethostname(), "folder": str(workspace.resolve())}
    unfinished = cache.folder / FOLDER / digest(owner)[:16] / f"{stage}.part"
    write_json(unfinished.with_name(_OWNER), owner)
    earlier = unfinished.stat().st_size if unfinished.exists() else 0
    token = _open_list.set(unfinished)
    try:
        yield
    finally:
        _open_list.reset(token)
    finished = unfinished.with_suffix(".txt")
    # A step that is no longer claimed keeps its name here, because only the entries of known steps are pruned.
    steps = {line.split()[0] for listing in (finished, unfinished) for line in _lines(listing)}
    claimed = unfinished.read_bytes()[earlier:].decode() if unfinished.exists() else ""
    write_text(finished, "\n".join(sorted(steps)) + claimed)
    unfinished.unlink(missing_ok=True)


def _lines(listing: Path) -> list[str]:
    return list(filter(str.strip, listing.read_text().splitlines())) if listing.exists() else []


def claim(step: str, keys: Iterable[str]) -> None:
    if listing := _open_list.get():
        with listing.open("a") as file:
            file.write(f"\n{step} {' '.join(keys)}")


def read_claims(cache: Cache) -> tuple[dict[str, set[str]], list[str]]:
    """The keys in use for each step that has ever been claimed, and the workspaces that use them."""
    used: dict[str, set[str]] = defaultdict(set)
    workspaces = []
    for record in sorted((cache.folder / FOLDER).glob(f"*/{_OWNER}")):
        owner = read_json(record)
        here = owner["host"] == socket.gethostname()
        # Whether another machine's workspace is still there cannot be seen from here.
        current = not here or Path(owner["folder"], "params.yaml").exists()
        if current:
            workspaces.append(owner["folder"] if here else f"{owner['host']}:{owner['folder']}")
        for listing in [*record.parent.glob("*.txt"), *record.parent.glob("*.part")]:
            for step, *keys in map(str.split, _lines(listing)):
                used[step].update(keys if current else ())
    return used, workspaces
