"""Verify a release outside any workspace."""

import tempfile
from pathlib import Path

from curation.core.engine.cache import Cache
from curation.evaluation.verify.check import Check, check_release
from curation.release.lock import Lock
from curation.release.reader import Release

_WORKERS = 2


def verify_release(release: str | Path, *, lock: str | Path | None = None) -> Check:
    """What `mme-emotion check --json` prints. A release that is broken, or differs from `lock`, raises `InputError`."""
    opened, locked = Release.open(release), Lock.open(lock) if lock else None
    with tempfile.TemporaryDirectory() as scratch:
        return check_release(opened, Cache(Path(scratch)), _WORKERS, locked)
