"""Write a release beside the old one, and swap it in when it is whole."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from curation.core.digests import file_digest
from curation.core.errors import InputError
from curation.core.files import write_json, write_text
from curation.core.tables import Row
from curation.release.card import render_card, render_terms
from curation.release.info import FILE, ReleaseInfo
from curation.release.reader import Release
from curation.release.shards import write_shards


def write_release(folder: Path, info: ReleaseInfo, rows_of: Callable[[str, str], Iterable[Row]]) -> Release:
    """`rows_of` gives the rows of a task's split. The lists of shards in `info` are filled in here."""
    info = info.model_copy(deep=True, update={"files": {}})
    folder.mkdir(parents=True, exist_ok=True)
    for task, about in info.tasks.items():
        for split, part in about.splits.items():
            part.shards = write_shards(folder, task, split, rows_of(task, split))
            info.files.update({shard: file_digest(folder / shard) for shard in part.shards})
    release = Release(folder, info)
    write_text(folder / "README.md", render_card(release))
    write_text(folder / "LICENSE.md", render_terms(release))
    write_json(folder / FILE, info.model_dump(mode="json"))
    return release


def require_replaceable(folder: Path) -> None:
    occupied = folder.is_file() or any(path.name != ".gitignore" for path in folder.glob("*"))
    if occupied and not (folder / FILE).is_file():
        raise InputError(
            f"{folder} exists and is not a release, so it is not replaced. Move it, or rename the benchmark."
        )


@contextmanager
def swapping_in(folder: Path) -> Iterator[Path]:
    """A new folder that takes the place of `folder` if the block succeeds. Until then the old one stays whole."""
    require_replaceable(folder)
    new, old = (folder.with_name(f".{folder.name}.{age}") for age in ("new", "old"))
    shutil.rmtree(new, ignore_errors=True)
    if old.exists() and not folder.exists():  # a run was killed between the two renames
        old.rename(folder)
    try:
        yield new
        shutil.rmtree(old, ignore_errors=True)
        if folder.exists():
            folder.rename(old)
        new.rename(folder)
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(new, ignore_errors=True)
