"""Hand a release's items to other tools: examples for fine-tuning, or tasks for lmms-eval."""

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
from curation.evaluation.options import ExportOptions
from curation.evaluation.run.questions import Showing
from curation.release.reader import Release


class Export(TypedDict):
    benchmark: str
    format: str
    folder: str
    files: list[str]  # within the folder, without the media
    items: int
    withheld: int  # items of the split that this edition does not give
    removed: list[str]  # the files of an earlier release's exports, without their media


@with_keywords
def export_release(release: str | Path, folder: str | Path, *, chosen: ExportOptions, force: bool = False) -> Export:
    """Write a split into `folder`, beside the user's files and other exports of the same release."""
    if chosen.text_only and chosen.modalities is not None:
        raise InputError("Choose one of --text-only and --modalities.")
    showing = Showing.of(chosen.model_copy(update={"modalities": "transcript"}) if chosen.text_only else chosen)
    opened = Release.open(release)
    target = _ExportFolder(Path(folder), opened, force)
    if chosen.format == "lmms-eval":
        from curation.evaluation.lmms import tasks as lmms  # it needs ffmpeg, which the other formats do not

        wanted = opened.select(chosen.split or "test", chosen.tasks, chosen.fold)
        items = _exportable(opened, wanted, showing)
        with target.replacing() as new:
            lmms.write_tasks(opened, str(release), items, showing, new)
        files, count = lmms.file_names(opened, items), len(items)
    else:
        if showing.prompting == "steps":
            raise InputError("--prompting steps is for a harness: an example's answer has no steps to learn from.")
        pairs = chosen.format == "preferences"
        ids = example_files(opened, chosen.split, chosen.tasks, chosen.fold, pairs)
        wanted = opened.items.filter(pl.col("id").is_in(pl.concat(ids.values()).implode()))
        items = _exportable(opened, wanted, showing)
        with target.replacing() as new:
            files, count = list(ids), Examples(opened, showing, pairs).write(items, ids, new)
    return {
        "benchmark": opened.info.benchmark,
        "format": chosen.format,
        "folder": str(folder),
        "files": files,
        "items": count,
        "withheld": len(wanted) - len(items),
        "removed": [name for name in target.outdated if name not in files],
    }


def _exportable(release: Release, wanted: pl.DataFrame, showing: Showing) -> pl.DataFrame:
    if (items := showing.askable(wanted).drop_nulls("answer")).is_empty():
        raise InputError(f"{release.folder} withholds these items. Complete it with `mme-emotion hydrate`.")
    return items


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
    if export["format"] == "lmms-eval":
        lines += [
            f"Wrote {export['items']:,} items to {folder}.{withheld} With `mme-emotion` on the PATH, run them:",
            f"  lmms-eval --include_path {shlex.quote(str(folder))} --tasks {export['benchmark']} --model MODEL "
            "--output_path results",
        ]
    else:
        path = some((str(folder / name) for name in export["files"]), 2)
        lines.append(f"Wrote {export['items']:,} examples to {path}{f'.{withheld}' if withheld else ''}")
    return "\n".join(lines)
