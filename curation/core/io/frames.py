"""Tables that a caller holds in memory: a polars or pandas frame, or a `datasets.Dataset`."""

import json
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import polars as pl

from curation.core.errors import InputError

if TYPE_CHECKING:
    import datasets
    import pandas

Frame: TypeAlias = Union[pl.DataFrame, pl.LazyFrame, "pandas.DataFrame", "datasets.Dataset"]
_MEDIA_FEATURES = {"Audio", "Video", "Image"}


def is_frame(value: object) -> bool:
    return isinstance(value, pl.DataFrame | pl.LazyFrame) or _is_pandas(value) or _is_dataset(value)


def _is_pandas(value: object) -> bool:
    # Whoever holds such a frame has loaded its library. No one else should wait for it.
    return isinstance(value, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def _is_dataset(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("datasets"), "Dataset", ()))


def frame_records(frame: Frame) -> Iterator[dict[str, Any]]:
    """Each row with its values as they are, and None for a gap."""
    names, rows = _contents(frame)
    return (dict(zip(names, row, strict=True)) for row in rows)


def frame_rows(frame: Frame) -> Iterator[list[str]]:
    """The header, and then each row, as a CSV file would hold them."""
    names, rows = _contents(frame)
    yield names
    yield from ([*map(as_cell, row)] for row in rows)


def record_rows(records: Sequence[Mapping[str, object]]) -> Iterator[list[str]]:
    names = list(dict.fromkeys(name for record in records for name in record))
    yield [*map(as_cell, names)]
    yield from ([as_cell(record.get(name)) for name in names] for record in records)


def as_cell(value: Any) -> str:
    """A whole number has no decimals, though a gap made its column one of floats. A list or a mapping is JSON."""
    if value is None or isinstance(value, bytes):
        return ""
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    if hasattr(value, "tolist"):  # NumPy's
        value = value.tolist()
    if isinstance(value, list | tuple | set | dict):
        value = json.dumps(list(value) if isinstance(value, set) else value, ensure_ascii=False, default=as_cell)
    return str(value).encode(errors="replace").decode()  # JSON can hold half an emoji, and a frame cannot


def _contents(frame: Any) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
    if _is_pandas(frame):
        if any(frame.index.names) or frame.index.dtype.kind not in "iu":  # the index says what a row is
            kept = [name for name in frame.index.names if name in frame.columns]
            frame = frame if kept else frame.reset_index(names=[name or "" for name in frame.index.names])
        # A pivot table's columns have levels, of which the last tells them apart.
        names = [as_cell(name[-1] or name[0] if isinstance(name, tuple) else name) for name in frame.columns]
        return names, frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    if _is_dataset(frame):
        frame = _of_dataset(frame)
    if not is_frame(frame):
        raise InputError(
            f"A table is a file's path, a polars or pandas frame, or a Dataset, not a {type(frame).__name__}."
        )
    frame = frame.lazy().collect()
    return frame.columns, frame.iter_rows()


def _of_dataset(dataset: Any) -> pl.DataFrame:
    """Classes by their names, and media by their paths, so that nothing is decoded."""
    frame = pl.DataFrame(dataset.with_format("arrow")[:])
    for name, feature in dataset.features.items():
        if type(feature).__name__ in _MEDIA_FEATURES:
            frame = frame.with_columns(pl.col(name).struct.field("path").alias(name))
        elif classes := getattr(getattr(feature, "feature", feature), "names", None):
            named = pl.element().replace_strict(range(len(classes)), classes, default=None)
            if hasattr(feature, "feature"):
                frame = frame.with_columns(pl.col(name).list.eval(named))
            else:
                frame = frame.with_columns(pl.col(name).replace_strict(range(len(classes)), classes, default=None))
    return frame
