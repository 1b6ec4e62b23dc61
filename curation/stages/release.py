"""Write the folder that `load_dataset` opens."""

from collections.abc import Iterator

from curation.engine.progress import bar
from curation.release.assembly import describe, joined_items, recipes, with_media
from curation.release.writing import swapping_in, write_release
from curation.stages.shared import clip_store, transcriber
from curation.tables import Row
from curation.workspace.layout import Workspace


def run(workspace: Workspace) -> None:
    items, store = joined_items(workspace), clip_store(workspace)
    info = describe(workspace, items, transcriber(workspace).revisions)
    store.restore(recipes(items), workspace.settings.workers)
    with swapping_in(workspace.release) as folder, bar("release", len(items), "item") as progress:

        def rows_of(task: str, split: str) -> Iterator[Row]:
            for row in with_media(items.filter(task=task, split=split), store):
                progress.update()
                yield row

        write_release(folder, info, rows_of)
