"""Write the folder that `load_dataset` opens."""

from collections.abc import Iterator

from curation.annotation.unrated import nothing_built
from curation.core.files import keep_out_of_git
from curation.core.progress import bar
from curation.core.tables import Row
from curation.media.clips import ClipStore
from curation.release.assembly import describe, embed_media, joined_items, recipes
from curation.release.diff import compare, summary
from curation.release.lock import Lock
from curation.release.versions import lock_before
from curation.release.writer import release_folder, write_release
from curation.steps.plan import recorded_models
from curation.workspace.layout import Workspace


def run(workspace: Workspace) -> None:
    output = release_folder(workspace.release, workspace.settings.benchmark, "local")
    keep_out_of_git(workspace.release)
    if nothing_built(workspace):  # DVC wants the output to exist; an earlier release stays as it is
        return
    items, store = joined_items(workspace), ClipStore.of(workspace)
    info = describe(workspace, items, recorded_models(workspace))
    if before := lock_before(workspace):
        info.changes = summary(compare(before, Lock.of_items(info, items)))
    store.restore(recipes(items), workspace.workers)
    with output.replacing() as folder, bar("release", len(items), "item") as progress:

        def rows_of(task: str, split: str) -> Iterator[Row]:
            for row in items.filter(task=task, split=split).iter_rows(named=True):
                progress.update()
                yield row | embed_media(row, store)

        write_release(folder, info, rows_of)
