"""Load every config of a release with `datasets`, as an outsider would."""

import glob
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from curation.core.errors import InputError
from curation.release import columns
from curation.release.card import ALL, tasks_by_config
from curation.release.info import CueColumn
from curation.release.reader import Release

# For video, `datasets` would keep ten rows to a batch, at 8 GB for a million rows. It reads a row group at a time
# either way, so larger batches hold no more media in memory.
_BATCH_ROWS = 10_000
CueColumns = dict[str, CueColumn]


def loading_faults(
    folder: Path, configs: dict[str | None, list[str]], items: pl.DataFrame, cues: CueColumns
) -> list[str]:
    """`items` has the `task`, `split` and `id` of each config's tasks. None is the default config."""
    _require_plain_path(folder)
    return [
        f"load_dataset for the config '{config or ALL}' {fault}"
        for config, tasks in configs.items()
        for fault in _config_faults(folder, config, items.filter(pl.col("task").is_in(tasks)), cues)
    ]


def listing_faults(release: Release) -> list[str]:
    """For shards that have loaded before: whether the card leads `datasets` to just those. This reads none of them."""
    import datasets

    _require_plain_path(release.folder)
    with tempfile.TemporaryDirectory() as cache:
        try:
            builder = datasets.load_dataset_builder(str(release.folder.absolute()), cache_dir=cache)
        except Exception as error:  # whatever stops an outsider is a fault of the release
            if isinstance(error, OSError) and error.errno:
                raise
            return [f"load_dataset fails: {type(error).__name__}: {error}"]
    listed = {name: config.data_files for name, config in builder.builder_configs.items()}
    configs = tasks_by_config(release.info)
    listed[next(iter(configs))] = builder.config.data_files  # the default
    return [
        f"load_dataset for the config '{config}' gives other items than the release lists"
        for config, tasks in configs.items()
        if {(split, Path(file).parts[-3:]) for split, files in listed.get(config, {}).items() for file in files}
        != {(split, path.parts[-3:]) for task, split, path in release.shards if task in tasks}
    ]


def _require_plain_path(folder: Path) -> None:
    if glob.has_magic(str(folder.resolve())):
        raise InputError(
            f"`datasets` cannot load from {folder.resolve()}: it takes [, * and ? in a path for a "
            "pattern. Rename that folder."
        )


def _config_faults(folder: Path, config: str | None, expected: pl.DataFrame, cues: CueColumns) -> Iterator[str]:
    import datasets

    datasets.disable_progress_bars()
    # A cache of its own: this is the outsider's first load, and it leaves no copy of the media behind.
    with tempfile.TemporaryDirectory() as cache:
        try:
            loaded = datasets.load_dataset(
                str(folder.absolute()), config, cache_dir=cache, writer_batch_size=_BATCH_ROWS
            )
        except Exception as error:  # whatever stops an outsider is a fault of the release
            if isinstance(error, OSError) and error.errno:
                raise
            yield f"fails: {type(error).__name__}: {error}"
            return
        rows = {(split, id_) for split, part in loaded.items() for id_ in part.data["id"].to_pylist()}
        if rows != set(expected.select("split", "id").iter_rows()):
            yield "gives other items than the release lists"
        if not all(_has_our_columns(part.features, cues) for part in loaded.values()):
            yield "gives other columns than a release has"


def _has_our_columns(features: Any, cues: CueColumns) -> bool:
    """A release from before a column or a cue was added lacks it."""
    ours = {
        name: kind for name, kind in columns.features(cues).items() if name in features or name not in columns.OPTIONAL
    }
    for name in features.keys() & {"audio_measures", "visual_measures"}:
        if isinstance(features[name], dict):
            ours[name] = {measure: kind for measure, kind in ours[name].items() if measure in features[name]}
    return dict(features) == ours
