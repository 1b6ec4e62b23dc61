"""Which entries of a cache each workspace's latest build uses, and pruning the rest.

A stage lists its entries before it makes them, so a build that is running or was killed keeps them too.
"""

import re
import socket
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from curation.core.digests import digest
from curation.core.engine.cache import Cache
from curation.core.files import read_json, write_json, write_text

FOLDER = "claims"
_OWNER = "workspace.json"
# Only names that the cache itself gives are ever removed, whatever else lies in the folder.
_ENTRY = re.compile(r"([0-9a-f]{64})\.\w+")
_SCRATCH = re.compile(r"\.[0-9a-f]{32}\.\w+")
_ABANDONED = 3600  # seconds after which a half-written file has no writer any more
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


def _read_claims(cache: Cache) -> tuple[dict[str, set[str]], list[str]]:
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


def survey(cache: Cache, prune: bool) -> tuple[dict[str, Counter[str]], list[str]]:
    """For each step its `files`, `bytes`, `unused_files` and `unused_bytes`; and the workspaces that use the cache."""
    started = time.time()
    used, workspaces = _read_claims(cache)
    steps: dict[str, Counter[str]] = defaultdict(Counter)
    for path in cache.folder.glob("*/??/*"):
        step, entry = path.parts[-3], _ENTRY.fullmatch(path.name)
        with suppress(FileNotFoundError):  # a build may be running
            state = path.stat()
            if entry:
                unused = step in used and entry[1] not in used[step] and state.st_mtime < started
            elif _SCRATCH.fullmatch(path.name):
                unused = state.st_mtime < started - _ABANDONED
            else:
                continue
            steps[step].update(files=1, bytes=state.st_size, unused_files=unused, unused_bytes=unused * state.st_size)
            if unused and prune:
                path.unlink()
    return dict(sorted(steps.items())), workspaces
