"""Write a release, and put it in the place of our earlier one when it is whole."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from curation.core.digests import file_digest
from curation.core.errors import InputError
from curation.core.files import write_json, write_text
from curation.core.io.outputs import OutputFolder
from curation.core.tables import Row
from curation.release import lock
from curation.release.card import render_card, render_terms
from curation.release.info import FILE, FORMAT, ReleaseInfo, read_stored
from curation.release.reader import Release
from curation.release.shards import write_shards

_TEXTS = ["README.md", "LICENSE.md", FILE]
_LOCK = [lock.FILE, lock.items_file(Path(lock.FILE)).name]
_WRITERS = {  # for each command that writes a release in place: its edition, its files but for shards, another place
    "release": ("local", _TEXTS, "rename the benchmark"),
    "import": ("local", _TEXTS, "name another folder with --out"),
    "hydrate": ("hydrated", [*_TEXTS, *_LOCK], "name another folder with --out"),
}


def write_release(
    folder: Path,
    info: ReleaseInfo,
    rows_of: Callable[[str, str], Iterable[Row]],
    present: Mapping[tuple[str, str], Mapping[str, str]] = {},
) -> Release:
    """`rows_of` gives the rows of a task's split. The lists of shards in `info` are filled in here.

    `present` has the names and digests of the shards that `folder` holds already, by their task and split.
    """
    info = info.model_copy(deep=True, update={"files": {}})
    folder.mkdir(parents=True, exist_ok=True)
    for task, about in info.tasks.items():
        for split, part in about.splits.items():
            shards = present.get((task, split)) or {
                name: file_digest(folder / name)
                for name in write_shards(folder, task, split, rows_of(task, split), info.cue_columns)
            }
            part.shards = list(shards)
            info.files.update(shards)
    release = Release(folder, info)
    write_text(folder / "README.md", render_card(release))
    write_text(folder / "LICENSE.md", render_terms(release))
    write_json(folder / FILE, info.model_dump(mode="json"))
    return release


def require_replaceable(folder: Path) -> None:
    """Stop a build at its start if it could not write its release, which is named after the benchmark."""
    release_folder(folder, folder.name, "release")


def release_folder(folder: Path, benchmark: str, command: str, force: bool = False) -> OutputFolder:
    """The place in which `command` writes this benchmark, unless it holds something else. This reads no shard."""
    edition, names, elsewhere = _WRITERS[command]
    remedy = f"Move or delete what is named, or {elsewhere}."
    output = OutputFolder(folder, command, force=force, last=FILE, remedy=remedy)
    if folder.is_symlink() and not folder.exists():
        raise InputError(f"{folder} is a link to {folder.readlink()}, which is absent. Attach that disk, or make it.")
    if force:  # which replaces only the files that are in the way
        return output
    if found := _description(folder):
        if (found.benchmark, found.edition) != (benchmark, edition):
            raise InputError(
                f"{folder} holds another release (the {found.edition} edition of {found.benchmark} {found.version}), "
                f"so it is not replaced. Move it, or {elsewhere}."
            )
    elif not output.has_record() and _is_occupied(folder):
        raise InputError(f"{folder} exists and is not a release, so it is not replaced. Move it, or {elsewhere}.")
    output.check(names)
    return output


def _description(folder: Path) -> ReleaseInfo | None:
    try:
        return read_stored(folder / FILE, ReleaseInfo, FORMAT) if (folder / FILE).is_file() else None
    except InputError:  # another program's file of that name, or a damaged one, which is then kept as a stranger's
        return None


def _is_occupied(folder: Path) -> bool:
    """A new disk has a lost+found, and file managers leave hidden files."""
    return folder.is_file() or any(path.name != "lost+found" for path in folder.glob("[!.]*"))
