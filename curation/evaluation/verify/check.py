"""The reference evaluator: load a release as an outsider would, and see that it holds together."""

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

from curation.core.code import code_digest
from curation.core.digests import digest
from curation.core.engine.cache import Cache
from curation.core.engine.claims import claim
from curation.core.engine.processes import meanwhile
from curation.core.progress import say
from curation.evaluation.verify.configs import listing_faults, loading_faults
from curation.evaluation.verify.playback import playback_faults
from curation.release.integrity import require_intact, require_none
from curation.release.lock import Lock
from curation.release.reader import Release

_WORKERS = 2  # outside a workspace
_STEP = "checked"
_LIBRARIES = ["polars", "pyarrow", "datasets", "numpy", "scipy", "scikit-learn"]


class Check(TypedDict):
    fingerprint: str
    items: int
    decoded: int  # different media files
    tasks: dict[str, Any]  # the baselines' scores on each


class _Passed(TypedDict):
    """What the cache holds of a task whose shards have passed."""

    scores: dict[str, Any] | None  # None where its answers are withheld
    media: list[str]


def verify_release(release: str | Path, *, lock: str | Path | None = None) -> Check:
    """What `mme-emotion check --json` prints. A release that is broken, or differs from `lock`, raises `InputError`."""
    opened, locked = Release.open(release), Lock.open(lock) if lock else None
    with tempfile.TemporaryDirectory() as scratch:
        return check_release(opened, Cache(Path(scratch)), _WORKERS, locked)


def check_release(
    release: Release, cache: Cache, workers: int, lock: Lock | None = None, decoded: Mapping[str, float] = {}
) -> Check:
    """A broken release raises `InputError`. Shards that `cache` has seen pass are only compared with their digests."""
    info, keys = release.info, _keys(release)
    passed: dict[str, _Passed] = {task: known for task, key in keys.items() if (known := cache.get(_STEP, key))}
    unchecked = release.only(keys.keys() - passed.keys())
    require_intact(release, lock, unchecked)
    claim(_STEP, [*keys.values(), listing := _listing_key(release)])
    if passed:
        say(f"check: {len(unchecked.info.tasks):,} of {len(keys):,} tasks to check; the rest are unchanged")
        if not cache.get(_STEP, listing):
            require_none(release, listing_faults(release))
    if unchecked.info.tasks:
        for task, outcome in _check_tasks(unchecked, not passed, cache, workers, decoded).items():
            cache.put(_STEP, keys[task], outcome)
            passed[task] = outcome
    cache.put(_STEP, listing, {"passed": True})
    return Check(
        fingerprint=info.fingerprint,
        items=sum(part.items for task in info.tasks.values() for part in task.splits.values()),
        decoded=len({file for outcome in passed.values() for file in outcome["media"]}),
        tasks={task: passed[task]["scores"] for task in keys if passed[task]["scores"]},
    )


def _keys(release: Release) -> dict[str, str]:
    """For each task, a digest of all that its check depends on."""
    info, code = release.info, code_digest(*_LIBRARIES)
    shared = info.model_dump(mode="json", include={"edition", "cue_columns"})
    return {
        name: digest(
            code,
            shared,
            name,
            task.model_dump_json(exclude={"agreement"}),
            [info.files.get(shard) for part in task.splits.values() for shard in part.shards],
        )
        for name, task in info.tasks.items()
    }


def _listing_key(release: Release) -> str:
    """A digest of all that leads `datasets` to the shards: the card's header, and the files that are there."""
    card = (release.folder / "README.md").read_text(encoding="utf-8", errors="replace")
    header = card.split("\n---\n")[0].replace(release.info.fingerprint, "")
    header = re.sub(r", files [0-9a-f]{16}\n", "\n", header)  # these digests change with any item
    files = sorted(str(path) for path in release.folder.absolute().rglob("*.parquet"))
    return digest(code_digest(*_LIBRARIES), header, files, sorted(release.info.files))


def _check_tasks(
    release: Release, is_whole: bool, cache: Cache, workers: int, decoded: Mapping[str, float]
) -> dict[str, _Passed]:
    info = release.info
    configs: dict[str | None, list[str]] = {name: [name] for name in info.tasks}
    if is_whole and info.pooled_tasks:
        configs[None] = info.pooled_tasks
    listed = release.folder, configs, release.items.select("task", "split", "id"), info.cue_columns
    with meanwhile(workers, loading_faults, *listed) as loaded:
        from curation.evaluation.reference import reference_scores  # slow to import, so it too overlaps the loading

        tasks = reference_scores(release)
        require_none(release, loaded())
    files, faults = playback_faults(release, cache, workers, decoded)
    require_none(release, faults)
    gold = {name: t["baselines"]["gold"][t["main_metric"]] for name, t in tasks.items() if info.tasks[name].rules.exact}
    require_none(
        release,
        [f"the gold answers of {name} score {value:.1%}, not 100%" for name, value in gold.items() if value < 1 - 1e-9],
    )
    return {name: _Passed(scores=tasks.get(name), media=sorted(files[name])) for name in info.tasks}
