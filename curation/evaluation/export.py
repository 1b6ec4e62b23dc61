"""Hand a release's items to other tools: examples for fine-tuning, or tasks for a harness."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypedDict

import polars as pl

from curation.core.digests import digest, file_digest
from curation.core.errors import InputError, some
from curation.core.io.outputs import OutputFolder
from curation.core.options import with_keywords
from curation.evaluation.examples import Examples, example_files
from curation.evaluation.harness import inspect, lmms, mteb
from curation.evaluation.harness.items import TaskExport
from curation.evaluation.options import ExportOptions
from curation.evaluation.run.questions import Showing, unshared_sources
from curation.release.reader import Release

_HARNESSES = {"lmms-eval": lmms, "inspect": inspect, "mteb": mteb}
_ONLY_FOR = {  # the options that some formats could not follow
    **{name: ["inspect"] for name in ("frames", "frame_size", "video_file", "video_with_sound")},
    "prompting": ["lmms-eval", "inspect"],
    "instruction": ["chat", "preferences", "lmms-eval", "inspect"],
}


class Export(TypedDict):
    benchmark: str
    format: str
    folder: str
    files: list[str]  # within the folder, without the media
    items: int
    withheld: int  # items of the split that this edition does not give
    unshared: list[str]  # the sources that do not share what the files hold
    removed: list[str]  # the files of an earlier release's exports, without their media


@with_keywords
def export_release(release: str | Path, folder: str | Path, *, chosen: ExportOptions, force: bool = False) -> Export:
    """Write a split into `folder`, beside the user's files and other exports of the same release."""
    showing, opened = _showing(chosen), Release.open(release)
    target = _ExportFolder(Path(folder), opened, force)
    with target.replacing() as new:
        if chosen.format in _HARNESSES:
            wanted = opened.select(chosen.split or "test", chosen.tasks, chosen.fold)
            items = _exportable(opened, wanted, showing)
            location = str(opened.folder.resolve()) if Path(release).exists() else str(release)
            count = _write_tasks(chosen.format, opened, location, items, showing, new)
        else:
            pairs = chosen.format == "preferences"
            ids = example_files(opened, chosen.split, chosen.tasks, chosen.fold, pairs)
            wanted = opened.items.filter(pl.col("id").is_in(pl.concat(ids.values()).implode()))
            items = _exportable(opened, wanted, showing)
            count = Examples(opened, showing, pairs).write(items, ids, new)
        files = sorted(path.name for path in new.iterdir() if path.is_file())
    return {
        "benchmark": opened.info.benchmark,
        "format": chosen.format,
        "folder": str(folder),
        "files": files,
        "items": count,
        "withheld": len(wanted) - len(items),
        "unshared": [name.partition("/")[2] for name in unshared_sources(opened, items, showing)],
        "removed": [name for name in target.outdated if name not in files],
    }


def _showing(chosen: ExportOptions) -> Showing:
    if chosen.text_only and chosen.modalities is not None:
        raise InputError("Choose one of --text-only and --modalities.")
    given = chosen.model_dump(exclude_defaults=True)
    for name, formats in _ONLY_FOR.items():
        if name in given and chosen.format not in formats:
            raise InputError(f"--{name.replace('_', '-')} is for --format {' or '.join(formats)}.")
    return Showing.of(chosen.model_copy(update={"modalities": "transcript"}) if chosen.text_only else chosen)


def _exportable(release: Release, wanted: pl.DataFrame, showing: Showing) -> pl.DataFrame:
    if (items := showing.askable(wanted).drop_nulls("answer")).is_empty():
        raise InputError(f"{release.folder} withholds these items. Complete it with `mme-emotion hydrate`.")
    return items


def _write_tasks(
    harness: str, release: Release, location: str, items: pl.DataFrame, showing: Showing, folder: Path
) -> int:
    """Give the number of items in the tasks that the harness can take."""
    tasks = [TaskExport(release, location, own, showing, folder) for own in items.partition_by("task")]
    if not (count := sum(map(_HARNESSES[harness].write_task, tasks))):
        raise InputError(f"{harness} can take none of these tasks. Choose other tasks, or another --format.")
    return count


class _ExportFolder:
    """It holds one release of a benchmark. An earlier one's train file may have items that are now in test."""

    def __init__(self, path: Path, release: Release, force: bool) -> None:
        remedy = "Name another folder, or add --force."
        self._output = OutputFolder(path, f"export {release.info.benchmark}", force=force, remedy=remedy)
        self._note = f".{release.info.benchmark}.release"
        self._release = digest(release.info.fingerprint, release.info.files)
        written, note = self._output.written(), path / self._note
        is_same = note.is_file() and note.read_text() == self._release
        self._kept = list(written) if is_same else []
        earlier = [] if is_same else [name for name in written if name != self._note and (path / name).is_file()]
        if edited := [str(path / name) for name in earlier if file_digest(path / name) not in written[name]]:
            raise InputError(
                f"{some(edited)} came from an earlier release, and was changed since, so it is kept. It may hold items "
                "that are now in test, or were withdrawn. Move it away, or name another folder."
            )
        self.outdated = sorted(name for name in earlier if not name.startswith("media/"))

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        with self._output.replacing(keep=lambda: self._kept) as new:
            yield new
            (new / self._note).write_text(self._release)


def format_export(export: Export) -> str:
    folder = Path(export["folder"])
    withheld = f" This edition withholds {export['withheld']:,} more." if export["withheld"] else ""
    lines = []
    if export["removed"]:
        lines.append(f"Removed an earlier release's {some(export['removed'])}. Export those again if you need them.")
    if export["unshared"]:
        lines.append(
            f"These files hold media or words that are not shared by: {some(export['unshared'])}. Check the licences "
            "before you pass them on, or run them with a hosted model."
        )
    if harness := _HARNESSES.get(export["format"]):
        lines += [
            f"Wrote {export['items']:,} items to {folder}.{withheld} Run them in the harness's environment:",
            "  " + harness.COMMAND.format(folder=shlex.quote(str(folder)), benchmark=export["benchmark"]),
        ]
    else:
        path = some((str(folder / name) for name in export["files"]), 2)
        lines.append(f"Wrote {export['items']:,} examples to {path}{f'.{withheld}' if withheld else ''}")
    return "\n".join(lines)
