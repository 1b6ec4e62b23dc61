"""Measure a cache, and remove what no current build uses."""

import re
import time
from collections import Counter, defaultdict
from contextlib import suppress

from curation.core.engine.cache import Cache
from curation.core.engine.claims import read_claims

# Only names that the cache itself gives are ever removed, whatever else lies in the folder.
_ENTRY = re.compile(r"([0-9a-f]{64})\.\w+")
_SCRATCH = re.compile(r"\.[0-9a-f]{32}\.\w+")
_ABANDONED = 3600  # seconds after which a half-written file has no writer any more


def survey(cache: Cache, prune: bool) -> tuple[dict[str, Counter[str]], list[str]]:
    """For each step its `files`, `bytes`, `unused_files` and `unused_bytes`; and the workspaces that use the cache."""
    started = time.time()
    used, workspaces = read_claims(cache)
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
