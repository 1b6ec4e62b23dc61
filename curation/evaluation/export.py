"""Hand a release's items to other tools: examples for fine-tuning, or tasks for lmms-eval."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypedDict

import polars as pl

from curation.core.errors import counted, some
from curation.evaluation.examples import Examples, example_files
from curation.evaluation.export_folder import ExportFolder
from curation.evaluation.run.questions import Showing
from curation.release.reader import Release

Format = Literal["chat", "preferences", "lmms-eval"]


class Export(TypedDict):
    benchmark: str
    format: Format
    folder: str
    files: list[str]  # within the folder, without the media
    items: int
    withheld: int  # items of the split that this edition does not give
    removed: dict[str, int]  # by earlier export in the folder: its items that the release no longer has
    outdated: dict[str, int]  # the same for files that are not ours to change, and still hold those items


def export_release(
    release: str | Path,
    folder: str | Path,
    *,
    format: Format = "chat",
    split: str | None = None,
    tasks: Sequence[str] = (),
    fold: int | None = None,
    text_only: bool = False,
    modalities: str = "video,transcript",
    prompting: str = "direct",
    instruction: Path | None = None,
    force: bool = False,
) -> Export:
    """Write a split into `folder`, beside the user's files and earlier exports of other splits."""
    opened = Release.open(release)
    target = ExportFolder(Path(folder), opened, force)
    if format == "lmms-eval":
        from curation.evaluation.lmms import tasks as lmms  # it needs ffmpeg, which the other formats do not

        showing = Showing.of(modalities, prompting, instruction)
        wanted = opened.select(split or "test", tasks, fold)
        items = lmms.askable_items(opened, wanted, showing)
        files, count, withheld = lmms.file_names(opened, items), len(items), len(wanted) - len(items)
        with target.replacing(files) as new:
            lmms.write_tasks(opened, str(release), items, showing, new)
    else:
        pairs = format == "preferences"
        ids = example_files(opened, split, tasks, fold, pairs)
        wanted = opened.items.filter(pl.col("id").is_in(pl.concat(ids.values()).implode()))
        files, withheld = list(ids), wanted["answer"].null_count()
        with target.replacing(files) as new:
            count = Examples(opened, pairs, text_only).write(ids, new)
    return {
        "benchmark": opened.info.benchmark,
        "format": format,
        "folder": str(folder),
        "files": files,
        "items": count,
        "withheld": withheld,
        "removed": target.removed,
        "outdated": target.outdated,
    }


def format_export(export: Export) -> str:
    folder = Path(export["folder"])
    withheld = f" This edition withholds {export['withheld']:,} more." if export["withheld"] else ""
    lines = [
        f"Removed {counted(count, 'item')} from {folder / name}: this release lacks them, or words them otherwise."
        for name, count in export["removed"].items()
    ]
    lines += [
        f"{folder / name} still holds {counted(count, 'item')} that this release lacks, or words otherwise. It is "
        "yours, so it is kept with its media. Delete it if someone withdrew, and export again."
        for name, count in export["outdated"].items()
    ]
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
