"""Write rows with embedded media as Parquet, holding one row group in memory at a time."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count, groupby
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from curation.core.tables import Row
from curation.release import columns
from curation.release.info import CueColumn

# The Hub's viewer reads a whole row group to show one row.
ROW_GROUP_BYTES = 32 * 1024**2
SHARD_BYTES = 320 * 1024**2
_ROW_OVERHEAD = 4096  # stands for the columns that are not media


def write_shards(
    folder: Path, task: str, split: str, rows: Iterable[Row], cue_columns: Mapping[str, CueColumn] = {}
) -> list[str]:
    """The shards' paths within `folder`."""
    schema = columns.arrow_schema(cue_columns)
    names, numbers = [], count()
    (folder / "data" / task).mkdir(parents=True, exist_ok=True)
    for _, groups in groupby(_row_groups(rows), key=lambda group: group[0] // SHARD_BYTES):
        names.append(f"data/{task}/{split}-{next(numbers):05}.parquet")
        (folder / names[-1]).unlink(missing_ok=True)  # never write through a link to an earlier shard
        with pq.ParquetWriter(
            folder / names[-1], schema, write_page_index=True, use_content_defined_chunking=True
        ) as file:
            for _, group in groups:
                file.write_table(pa.Table.from_pylist(group, schema))
    return names


def media_cell(file: Path, item_id: str) -> Row:
    """Named after the item, because a corpus's own file name often tells the label."""
    return {"bytes": file.read_bytes(), "path": item_id + file.suffix}


def read_rows(shard: Path) -> Iterator[Row]:
    """A shard's rows, media included."""
    file = pq.ParquetFile(shard)
    for group in range(file.num_row_groups):
        yield from file.read_row_group(group).to_pylist()


def _row_groups(rows: Iterable[Row]) -> Iterator[tuple[int, list[Row]]]:
    """Each group with the number of bytes before it."""
    before, size = 0, 0
    group: list[Row] = []
    for row in rows:
        group.append(row)
        size += _ROW_OVERHEAD + sum(len(row[name]["bytes"]) for name in columns.MEDIA if row[name])
        if size >= ROW_GROUP_BYTES:
            yield before, group
            before, size, group = before + size, 0, []
    if group:
        yield before, group
