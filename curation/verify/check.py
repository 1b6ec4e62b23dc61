"""The reference evaluator: load a release as an outsider would, and see that it holds together."""

from collections.abc import Mapping
from typing import Any

from curation.engine.cache import Cache
from curation.engine.processes import meanwhile
from curation.release.integrity import require_intact, require_none
from curation.release.lock import Lock
from curation.release.reader import Release
from curation.verify.configs import loading_faults
from curation.verify.playback import playback_faults


def check_release(
    release: Release, cache: Cache, workers: int, lock: Lock | None = None, decoded: Mapping[str, float] = {}
) -> dict[str, Any]:
    """The baselines' scores on each task. A broken release raises `InputError`."""
    require_intact(release, lock)
    listed = (
        release.folder,
        list(release.info.tasks),
        release.items.select("task", "split", "id"),
        release.info.cue_columns,
    )
    with meanwhile(workers, loading_faults, *listed) as loaded:
        from curation.evaluation.baselines import reference_scores  # slow to import, so it too overlaps the loading

        tasks = reference_scores(release)
        require_none(release, loaded())
    files, faults = playback_faults(release, cache, workers, decoded)
    require_none(release, faults)
    gold = {
        name: t["baselines"]["gold"][t["main_metric"]]
        for name, t in tasks.items()
        if release.info.tasks[name].rules.exact
    }
    require_none(
        release,
        [f"the gold answers of {name} score {value:.1%}, not 100%" for name, value in gold.items() if value < 1 - 1e-9],
    )
    return {"fingerprint": release.info.fingerprint, "items": len(release.items), "decoded": files, "tasks": tasks}
