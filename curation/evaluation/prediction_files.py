"""The records of a file of predictions: ours, the benchmark authors', a log of inspect-ai, or a column of a table."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from curation.core.errors import InputError, counted, some, suggest
from curation.core.io.frames import as_cell
from curation.core.io.records import Record, read_records
from curation.core.io.text_files import read_json_file, read_text
from curation.core.io.user_files import Header, column_name
from curation.core.progress import say
from curation.evaluation.inspect_log import is_inspect_log, read_eval_file, sample_records
from curation.release.conventions import RESPONSE_KEYS

ANY_RESPONSE_KEY = ["response", *RESPONSE_KEYS]
_ANSWERING = [*ANY_RESPONSE_KEY, "probabilities"]


def file_records(path: Path, label_columns: Collection[str], column: str | None) -> list[Record]:
    """`label_columns` may stand in a table in place of the response, and so may the `column` that the user named."""
    if path.suffix.lower() == ".eval":
        return sample_records(path, read_eval_file(path))
    if path.suffix.lower() == ".txt" and not column and not (text := read_text(path)).lstrip().startswith(("{", "[{")):
        return [Record(f"{path}, line {number}", line) for number, line in enumerate(text.rstrip().split("\n"), 1)]
    if is_inspect_log(path):
        return sample_records(path, read_json_file(path))
    named = [Header([column])] if column else [Header(any_of=_ANSWERING), Header(["id"], list(label_columns)), Header()]
    return read_records(path, named)


def as_predictions(
    records: list[Record], items: pl.DataFrame, scored: pl.DataFrame, column: str | None
) -> list[Record]:
    """One file's records with an `id` and a `response`, where it gives those in another way. Others stay as they are.

    `items` are all of the split, and `scored` those of the tasks that are being scored.
    """
    imported = _has_rows(scored)
    if imported and all(isinstance(fields, str | int | float) for _, fields in records):
        records = [Record(place, {"response": fields}) for place, fields in records]
    if not records or not (imported or column) or not all(isinstance(fields, Mapping) for _, fields in records):
        return records
    rows = [{column_name(str(key)): value for key, value in fields.items()} for _, fields in records]
    keys = list(dict.fromkeys(key for row in rows for key in row))
    answering = _named_column(records[0].place, column, keys) if column else None
    others = [key for key in keys if key not in (answering, *_ANSWERING)]
    naming = "id" if "id" in keys else _id_column(rows, others, items)
    if naming and len(others) == len(keys) == 2:  # beside the ids, the one other column can only be the response
        answering = next(key for key in keys if key != naming)
    if answering:
        rows = [row | {"response": row.get(answering)} for row in rows]
    if naming:
        rows = [row | {"id": row.get(naming)} for row in rows]
    elif imported and others != keys:
        ids = _ids_in_table(records, _ids_by_words(rows, others, items), items, scored)
        rows = [row | {"id": id_} for row, id_ in zip(rows, ids, strict=True)]
    return [Record(place, row) for (place, _), row in zip(records, rows, strict=True)]


def own_column(items: pl.DataFrame, column: str) -> list[dict[str, Any]]:
    """Predictions that came into an imported release as a column of its table."""
    rows = [{column_name(key): value for key, value in json.loads(extra or "{}").items()} for extra in items["extra"]]
    key = _named_column("The release", column, list(dict.fromkeys(key for row in rows for key in row)))
    return [{"id": id_, "response": row[key]} for id_, row in zip(items["id"], rows, strict=True) if key in row]


def _named_column(where: str, column: str, keys: Sequence[str]) -> str:
    if column_name(column) not in keys:
        raise InputError(f"{where}: there is no column '{column}'. {suggest(column_name(column), keys)}")
    return column_name(column)


def _id_column(rows: list[dict[str, Any]], keys: list[str], items: pl.DataFrame) -> str | None:
    """The one whose cells are all different ids of the table that the release was made from."""
    own_ids = set(items["clip_id"])
    for key in keys:
        cells = {as_cell(row.get(key)).strip() for row in rows}
        if len(cells) == len(rows) and cells <= own_ids:
            return key
    return None


def _rows_of(items: pl.DataFrame) -> pl.Series:
    return items["extra"].str.json_path_match("$.row").cast(pl.Int64, strict=False)


def _has_rows(items: pl.DataFrame) -> bool:
    """Whether the items come from a table. Only then do they have an order that a file can follow."""
    return len(items) > 0 and not _rows_of(items).has_nulls()


def _ids_by_words(rows: list[dict[str, Any]], keys: list[str], items: pl.DataFrame) -> list[str | None]:
    """Each row's item, where a column repeats most items' question, text or choices. Else the list is empty."""
    having = defaultdict(set)
    for id_, prompt, transcript, choices in items.select("id", "prompt", "transcript", "choices").iter_rows():
        lines = (prompt or "").splitlines()
        for text in (*lines, *(line.partition(": ")[2] for line in lines), transcript, "".join(choices or [])):
            having[_letters(text)].add(id_)
    owners = {text: ids.pop() for text, ids in having.items() if text and len(ids) == 1}
    by_column = ([owners.get(_letters(row.get(key))) for row in rows] for key in keys)
    best = max(by_column, key=lambda ids: len(set(ids)), default=[])
    return best if 2 * len(set(best) - {None}) > len(rows) else []


def _letters(cell: Any) -> str:
    return "".join(filter(str.isalnum, as_cell(cell).casefold()))


def _ids_in_table(
    records: list[Record], by_words: list[str | None], items: pl.DataFrame, scored: pl.DataFrame
) -> list[str]:
    """By their places, unless their words show another order. A line too many would shift every later answer."""
    for table in (scored, items):
        if _has_rows(table) and sorted(_rows_of(table)) == list(range(len(records))):
            by_place = table.sort(_rows_of(table))["id"].to_list()
            if all(id_ in (None, at) for id_, at in zip(by_words, by_place, strict=False)):
                return by_place
    if by_words:
        say("The predictions are not in the table's order, so they are matched by the items' words.")
        return [id_ or place for id_, (place, _) in zip(by_words, records, strict=True)]
    sizes = [f"{task} has {count:,}" for task, count in scored["task"].value_counts().sort("task").rows()]
    raise InputError(
        f"{records[-1].place}: these {counted(len(records), 'prediction')} have no ids, so there must be one for each "
        f"row of the table, in its order; {some(sizes)}. Check --split and --task, and remove any header."
    )
