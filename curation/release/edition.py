"""The edition that may leave the machine: a release with null in place of what its sources do not share."""

from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from curation.release.columns import SHARING
from curation.release.reading import Release
from curation.release.shards import read_rows
from curation.release.writing import write_release
from curation.tables import Row
from curation.workspace.sources import Sharing

_LEVELS = get_args(Sharing)


def withheld_columns(share: str) -> list[str]:
    return [name for name, level in SHARING.items() if _LEVELS.index(level) > _LEVELS.index(share)]


def write_edition(release: Release, folder: Path) -> Release:
    shares = {name: source.license.share for name, source in release.info.sources.items()}
    blanks = {name: dict.fromkeys(withheld_columns(share)) for name, share in shares.items()}

    def rows_of(task: str, split: str) -> Iterator[Row]:
        for shard in release.info.tasks[task].splits[split].shards:
            for row in read_rows(release.folder / shard):
                if row["transcript_origin"] == "model" and shares[row["source"]] != "media":
                    row["transcript"] = None  # it is drawn from the sound, and withheld with it
                yield row | blanks[row["source"]]

    # A reason can quote a label or a line.
    decisions = [row for row in release.info.decisions if shares.get(row["source"], "ids") != "ids"]
    withheld = {name: share for name, share in shares.items() if share != "media"}
    return write_release(
        folder, release.info.model_copy(update={"withheld": withheld, "decisions": decisions}), rows_of
    )
