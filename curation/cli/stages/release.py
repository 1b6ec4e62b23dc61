"""Write the folder that `load_dataset` opens."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from curation.core.files import keep_out_of_git
from curation.core.io.outputs import OutputFolder
from curation.core.progress import bar, say
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.measures.steps.plan import recorded_models
from curation.media.clips import ClipStore
from curation.release.assembly import describe, embed_media, joined_items, recipes
from curation.release.diff import compare, summary
from curation.release.info import ReleaseInfo
from curation.release.lock import Lock
from curation.release.unchanged import EarlierShards
from curation.release.versions import lock_before
from curation.release.writer import release_folder, write_release
from curation.review.annotation.unrated import nothing_built


def run(workspace: Workspace) -> None:
    output = release_folder(workspace.release, workspace.settings.benchmark, "release")
    keep_out_of_git(workspace.release)
    if nothing_built(workspace):  # DVC wants the output to exist; an earlier release stays as it is
        return
    items = joined_items(workspace)
    info = describe(workspace, items, recorded_models(workspace))
    if before := lock_before(workspace):
        info.changes = summary(compare(before, Lock.of_items(info, items)))
    kept: list[str] = []
    with output.replacing(keep=lambda: kept) as folder:
        kept += _write(workspace, output, folder, info, items)
        for name in kept:  # the card needed these links, and the files themselves stay where they are
            (folder / name).unlink()


def _write(
    workspace: Workspace, output: OutputFolder, folder: Path, info: ReleaseInfo, items: pl.DataFrame
) -> list[str]:
    """Fill `folder`, and give the shards that are only links to the last build's."""
    store = ClipStore.of(workspace)
    earlier = EarlierShards(output, store, info.cue_columns)
    # Items are stored by task and split, so each part is one stretch of them.
    stretches = items.select("task", "split").with_row_index().group_by("task", "split", maintain_order=True)
    parts = {
        (task, split): items.slice(start, length)
        for task, split, start, length in stretches.agg(pl.min("index"), pl.len()).iter_rows()
    }
    present = {part: shards for part, rows in parts.items() if (shards := earlier.link(rows, folder))}
    changed = {part: rows for part, rows in parts.items() if part not in present}
    store.restore([recipe for rows in changed.values() for recipe in recipes(rows)], workspace.workers)
    if present:
        say(f"release: {sum(map(len, changed.values())):,} of {len(items):,} items to write; the rest are unchanged")
    with bar("release", sum(map(len, changed.values())), "item") as progress:

        def rows_of(task: str, split: str) -> Iterator[Row]:
            for row in changed[task, split].iter_rows(named=True):
                progress.update()
                yield row | embed_media(row, store)

        written = write_release(folder, info, rows_of, present).info
    for (task, split), rows in changed.items():
        earlier.remember(rows, {name: written.files[name] for name in written.tasks[task].splits[split].shards})
    return [name for shards in present.values() for name in shards]
