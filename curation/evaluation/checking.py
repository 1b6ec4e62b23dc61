"""The reference evaluator: load a release as an outsider would, and see that it holds together."""

import glob
import tempfile
from collections.abc import Iterator
from typing import Any

from curation.engine.cache import Cache
from curation.errors import InputError
from curation.evaluation.baselines import reference_scores
from curation.evaluation.playback import playback_faults
from curation.release import columns
from curation.release.card import ALL
from curation.release.lock import Lock
from curation.release.reading import Release
from curation.release.verifying import require_intact, require_none


def check_release(release: Release, cache: Cache, workers: int, lock: Lock | None = None) -> dict[str, Any]:
    """The baselines' scores on each task. A broken release raises `InputError`."""
    require_intact(release, lock)
    require_none(release, list(_loading_faults(release)))
    decoded, faults = playback_faults(release, cache, workers)
    require_none(release, faults)
    tasks = reference_scores(release)
    # A free text need not score 1 against itself: ROUGE-L finds no words in "?!".
    gold = {
        name: t["baselines"]["gold"][t["main_metric"]]
        for name, t in tasks.items()
        if release.info.tasks[name].kind != "text"
    }
    require_none(
        release,
        [f"the gold answers of {name} score {value:.1%}, not 100%" for name, value in gold.items() if value < 1 - 1e-9],
    )
    return {"fingerprint": release.info.fingerprint, "items": len(release.items), "decoded": decoded, "tasks": tasks}


def _loading_faults(release: Release) -> Iterator[str]:
    import datasets

    if glob.has_magic(str(release.folder.resolve())):
        raise InputError(
            f"`datasets` cannot load from {release.folder.resolve()}: it takes [, * and ? in a path for a "
            "pattern. Rename that folder."
        )
    datasets.disable_progress_bars()
    for config in [None, *release.info.tasks]:
        expected = release.items.filter(task=config) if config else release.items
        call = f"load_dataset for the config '{config or ALL}'"
        # A cache of its own: this is the outsider's first load, and it leaves no copy of the media behind.
        with tempfile.TemporaryDirectory() as cache:
            try:
                loaded = datasets.load_dataset(str(release.folder.absolute()), config, cache_dir=cache)
            except Exception as error:  # whatever stops an outsider is a fault of the release
                if isinstance(error, OSError) and error.errno:
                    raise
                yield f"{call} fails: {type(error).__name__}: {error}"
                continue
            rows = {(split, id_) for split, part in loaded.items() for id_ in part.data["id"].to_pylist()}
            if rows != set(expected.select("split", "id").iter_rows()):
                yield f"{call} gives other items than the release lists"
            if not all(_has_our_columns(part.features) for part in loaded.values()):
                yield f"{call} gives other columns than a release has"


def _has_our_columns(features: Any) -> bool:
    ours = columns.features()
    return dict(features) == {name: ours[name] for name in ours if name in features or name not in columns.OPTIONAL}
