"""Read a file of predictions, and match it to a release's items."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from curation.errors import InputError, some
from curation.workspace.user_files import read_text

Predictions = str | Path | Mapping[str, Any] | Iterable[Mapping[str, Any]]


@dataclass(frozen=True)
class Responses:
    by_id: dict[str, str]
    unknown: list[str]  # ids that the release does not have
    repeated: list[str]


def match_predictions(predictions: Predictions, items: pl.DataFrame) -> Responses:
    known = set(items["id"])
    given = defaultdict(list)
    for where, record in _records(predictions):
        if not isinstance(record, Mapping) or not {"id", "response"} <= record.keys():
            found = some(map(str, record)) if isinstance(record, Mapping) else type(record).__name__
            raise InputError(f"{where}: a prediction needs the keys id and response. Found: {found}.")
        response = record["response"]
        given[str(record["id"])].append(
            response if isinstance(response, str) else "" if response is None else json.dumps(response)
        )
    return Responses(
        # Two different responses to one item are no answer to it.
        by_id={id_: texts[0] if len(set(texts)) == 1 else "" for id_, texts in given.items() if id_ in known},
        unknown=sorted(given.keys() - known),
        repeated=sorted(id_ for id_, texts in given.items() if len(texts) > 1),
    )


def _records(predictions: Predictions) -> Iterable[tuple[str, Any]]:
    if isinstance(predictions, Mapping):
        return ((f"'{id_}'", {"id": id_, "response": response}) for id_, response in predictions.items())
    if not isinstance(predictions, str | Path):
        return ((f"prediction {number}", record) for number, record in enumerate(predictions, start=1))
    records = []
    for number, line in enumerate(read_text(Path(predictions)).split("\n"), start=1):
        try:
            if line.strip():
                records.append((f"{predictions}, line {number}", json.loads(line)))
        except json.JSONDecodeError as error:
            raise InputError(f"{predictions}, line {number}: not valid JSON ({error.msg}).") from error
    return records
