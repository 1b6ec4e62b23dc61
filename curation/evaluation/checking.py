"""The reference evaluator: load a release as an outsider would, and see that it holds together."""

import tempfile
from collections.abc import Iterator
from typing import Any

import polars as pl

from curation.digests import file_digest
from curation.engine.cache import Cache
from curation.errors import InputError, some
from curation.evaluation.baselines import reference_scores
from curation.evaluation.playback import playback_faults
from curation.release import columns
from curation.release.card import ALL
from curation.release.fingerprint import item_digests, release_fingerprint, split_fingerprint
from curation.release.reading import Release


def check_release(release: Release, cache: Cache, workers: int) -> dict[str, Any]:
    """The baselines' scores on each task. A broken release raises `InputError`."""
    _require_none(release, list(_file_faults(release)))
    _require_none(release, [*_item_faults(release), *_loading_faults(release)])
    decoded, faults = playback_faults(release, cache, workers)
    _require_none(release, faults)
    tasks = reference_scores(release)
    # A free text need not score 1 against itself: ROUGE-L finds no words in "?!".
    gold = {
        name: t["baselines"]["gold"][t["main_metric"]]
        for name, t in tasks.items()
        if release.info.tasks[name].kind != "text"
    }
    _require_none(
        release,
        [f"the gold answers of {name} score {value:.1%}, not 100%" for name, value in gold.items() if value < 1 - 1e-9],
    )
    return {"fingerprint": release.info.fingerprint, "items": len(release.items), "decoded": decoded, "tasks": tasks}


def _require_none(release: Release, faults: list[str]) -> None:
    if faults:
        listed = "".join(f"\n  - {fault}" for fault in faults[:20])
        raise InputError(f"{release.folder} is broken ({len(faults)} faults). Build or fetch it again.{listed}")


def _file_faults(release: Release) -> Iterator[str]:
    for _, _, shard in release.shards:
        name = shard.relative_to(release.folder).as_posix()
        if not shard.is_file():
            yield f"{name} is missing"
        elif file_digest(shard) != release.info.files.get(name):
            yield f"{name} has changed since it was written"


def _item_faults(release: Release) -> Iterator[str]:
    info, items = release.info, release.items
    complete = items.filter(~pl.col("source").is_in(list(info.withheld)))
    answered = items.filter(
        pl.col("task").is_in([n for n, task in info.tasks.items() if task.kind in ("single", "multi")])
    )
    off_list = pl.col("answer").list.set_difference("choices").list.len() > 0
    for what, wrong in {
        "share their id with another": items.filter(pl.col("id").is_duplicated()),
        "have no prompt or no answer": complete.filter(pl.col("prompt").is_null() | pl.col("answer").is_null()),
        "have an answer that is not among their choices": answered.filter(off_list),
        "do not match their digest": complete.filter(item_digests(complete) != complete["digest"]),
        "have lost their media": complete.filter(
            pl.col("media_sha256").is_not_null() & ~pl.col("has_video") & ~pl.col("has_audio")
        ),
    }.items():
        if len(wrong):
            yield f"{len(wrong)} items {what}: {some(wrong['id'])}"
    for task, about in info.tasks.items():
        for split, part in about.splits.items():
            digests = items.filter(task=task, split=split)["digest"]
            if len(digests) != part.items:
                yield f"{task}/{split} has {len(digests)} items, not {part.items}"
            elif not digests.has_nulls() and split_fingerprint(digests) != part.fingerprint:
                yield f"{task}/{split} does not match its fingerprint"
    stated = {
        task: {split: part.fingerprint for split, part in about.splits.items()} for task, about in info.tasks.items()
    }
    if release_fingerprint(stated) != info.fingerprint:
        yield "the release's fingerprint does not match its tasks'"


def _loading_faults(release: Release) -> Iterator[str]:
    import datasets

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
            if any(part.features != columns.features() for part in loaded.values()):
                yield f"{call} gives other columns than a release has"
