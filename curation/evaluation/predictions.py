"""Read predictions, in our format or in the benchmark authors' own, and match them to a release's items."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias, Union, cast

import polars as pl

from curation.core.characters import whole_characters
from curation.core.errors import InputError, some
from curation.core.io.frames import Frame, as_cell, frame_records, is_frame
from curation.core.io.records import Record as Placed
from curation.core.io.user_files import column_name
from curation.evaluation.prediction_files import ANY_RESPONSE_KEY, as_predictions, file_records
from curation.evaluation.probabilities import label_columns
from curation.release.conventions import NAME_KEYS, VIDEO, authors_notes, plain_predictions

RUN_FORMAT = 1  # of the `run` object in each prediction that `mme-emotion run` writes
Record = Mapping[str, Any]
Predictions: TypeAlias = Union[str, Path, Mapping[str, Any], Iterable[Record | str | Path], Frame]  # noqa: UP007


@dataclass(frozen=True)
class _Entry:
    """One item's prediction."""

    where: str
    record: Record
    form: str  # of its name: `id`, or one of the authors'
    name: str
    response: str
    probabilities: Any  # as they were given, or None


@dataclass(frozen=True)
class Responses:
    by_id: dict[str, str]
    probabilities: dict[str, tuple[str, Any]]  # by id: where they stand, and as they were given
    unknown: list[str]  # names that the release does not have
    repeated: list[str]
    records: Mapping[str, Record]  # by id: the whole prediction, with the `file` that it stands in

    def run(self, ids: Iterable[str]) -> dict[str, Any] | None:
        """The model and settings behind these items' predictions, where all of them record the same."""
        runs = [self.records[id_].get("run") for id_ in ids if id_ in self.records]
        ours = [run for run in runs if isinstance(run, dict) and isinstance(run.get("format"), int) and "model" in run]
        if any(run["format"] > RUN_FORMAT for run in ours):
            raise InputError("These predictions are from a later mme-emotion. Upgrade this one.")
        settings = [{key: value for key, value in run.items() if key != "release"} for run in ours]
        if not ours or settings.count(settings[0]) != len(runs):
            return None
        return cast(dict[str, Any], json.loads(_as_json(ours[0]), parse_constant=_finite, parse_float=_finite))


def _finite(text: str) -> float | None:
    """Python writes NaN into JSON, which a result must not hold."""
    return number if math.isfinite(number := float(text)) else None


def match_predictions(
    predictions: Predictions, items: pl.DataFrame, tasks: list[str], split: str, column: str | None = None
) -> Responses:
    """Our ids are looked up among all `items`; other names only in the `tasks` and `split` being scored."""
    scored = items.filter(pl.col("task").is_in(tasks), split=split)
    known, names = set(items["id"]), _AuthorsNames(scored)
    labels = items["choices"].explode().drop_nulls().unique().sort().to_list()
    columns, spellings = label_columns(labels), set(map(column_name, labels))
    given, unknown, records = defaultdict(list), set(), {}
    listed = as_listed(predictions)
    files = [Path(entry) for entry in listed if isinstance(entry, str | Path)]
    others = [
        Placed(f"prediction {n}", entry) for n, entry in enumerate(listed, 1) if not isinstance(entry, str | Path)
    ]
    for file in [*files, None]:
        batch = file_records(file, columns, column) if file else others
        batch = as_predictions(batch, items.filter(split=split), scored, column)
        entries = [entry for where, record in batch for entry in _entries(where, record, columns, spellings)]
        matches = [
            {"": [e.name]} if e.form == "id" and e.name in known else names.find(e.form, e.name) for e in entries
        ]
        # The authors keep a file for each task, so its unmistakable entries tell which task that is.
        certain = {task for match in matches if len(match) == 1 for task in match}
        seen: Counter[str] = Counter()
        for entry, match in zip(entries, matches, strict=True):
            options = list(match) if len(match) == 1 else [task for task in match if task in certain]
            if not match:
                unknown.add(entry.name)
            elif len(options) != 1:
                raise InputError(
                    f"{entry.where}: '{entry.name}' is asked in {some(match)}. Say which this file answers with --task."
                )
            else:
                ids = match[options[0]]  # more than one where the benchmark asks about a video twice
                id_ = ids[seen[ids[0]] % len(ids)]
                given[id_].append(entry)
                records[id_] = _upgraded(_fields(entry.record)) | {"file": file}
                seen[ids[0]] += 1
    # Two different predictions for one item are no answer to it.
    agreed = {
        id_: first
        for id_, (first, *others) in given.items()
        if all((other.response, other.probabilities) == (first.response, first.probabilities) for other in others)
    }
    return Responses(
        by_id={id_: agreed[id_].response if id_ in agreed else "" for id_ in given},
        probabilities={id_: (e.where, e.probabilities) for id_, e in agreed.items() if e.probabilities is not None},
        unknown=sorted(unknown),
        repeated=sorted(id_ for id_, entries in given.items() if len(entries) > 1),
        records=records,
    )


def _upgraded(fields: dict[str, Any]) -> dict[str, Any]:
    """With `shown` and `unconfirmed` as lists. Before version 0.3.0 only the run said what it showed."""
    run, shown = fields.get("run"), fields.get("shown")
    if shown is None and isinstance(run, Mapping):
        shown = run.get("modalities")
    return fields | {"shown": _as_names(shown), "unconfirmed": _as_names(fields.get("unconfirmed")) or []}


def _as_names(value: Any) -> list[str] | None:
    """From a list, an array or a table's cell."""
    return re.findall(r"video|audio|transcript", str(value)) if isinstance(value, Iterable) else None


class _AuthorsNames:
    """Finds items by a table's own id, or by video, position, or dialogue and turn, as authors' files name them."""

    def __init__(self, items: pl.DataFrame) -> None:
        self.items = items

    @cached_property
    def _index(self) -> dict[tuple[str, str], list[tuple[str, str, str]]]:
        index = defaultdict(list)
        for item in (
            self.items.sort("clip_id").select("id", "task", "clip_id", "choices", "extra").iter_rows(named=True)
        ):
            video = re.sub(r"#\d+$", "", item["clip_id"])
            keys = [(VIDEO, "/".join(video.split("/")[depth:])) for depth in range(video.count("/") + 1)]
            for key in filter(None, [*keys, ("id", item["clip_id"]), authors_notes(item).name]):
                index[key].append((item["task"], video, item["id"]))
        return index

    def find(self, form: str, key: str) -> dict[str, list[str]]:
        """The matching items' ids, by task. A video matches on the longest ending of its path."""
        parts = key.replace("\\", "/").split("/")
        endings = ["/".join(parts[depth:]) for depth in range(len(parts))] if form == VIDEO else [key]
        found = next((self._index[form, ending] for ending in endings if (form, ending) in self._index), [])
        by_task = defaultdict(list)
        for task, video, id_ in found:
            by_task[task].append((video, id_))
        # A bare file name that several of a task's folders hold names none of them.
        return {
            task: [id_ for _, id_ in pairs]
            for task, pairs in by_task.items()
            if len({video for video, _ in pairs}) == 1
        }


def _entries(where: str, record: Any, columns: Mapping[str, str], spellings: set[str]) -> Iterator[_Entry]:
    if not isinstance(record, Mapping):
        raise InputError(f'{where}: a prediction is an object such as {{"id": ..., "response": ...}}.')
    for fields in plain_predictions(_fields(record), where):
        key = next((key for key in ANY_RESPONSE_KEY if key in fields), None)
        response = fields.get(key or "")
        probabilities: Any = fields.get("probabilities")
        if hasattr(probabilities, "tolist") and not hasattr(probabilities, "items"):  # pandas keeps a list as an array
            probabilities = probabilities.tolist()
        if probabilities is None and _names_labels(response, spellings):
            response, probabilities = None, response
        elif probabilities is None and not key:
            probabilities = _from_columns(fields, columns)
        # Beside the authors' field for the response, an id is their own, and the video names the item.
        ours = ["id"] if key in ("response", None) else []
        name = next((key for key in (*ours, *NAME_KEYS, "id") if fields.get(key) is not None), None)
        if not name or not (key or probabilities is not None or "probabilities" in fields):
            found = [f"{key} (blank)" if value is None else str(key) for key, value in record.items()]
            found = [whole_characters(key) for key in found]
            raise InputError(
                f"{where}: a prediction needs an id and a response. Found: {some(found, 8)}. If one of these is the "
                "response, name it with --column."
            )
        yield _Entry(
            where, record, NAME_KEYS.get(name, "id"), _text(fields[name]).strip(), _text(response), probabilities
        )


def _names_labels(response: Any, spellings: set[str]) -> bool:
    """Whether a response is itself a mapping from labels to numbers, as in `{id: {label: probability}}`."""
    if not isinstance(response, Mapping) or sum(column_name(str(key)) in spellings for key in response) < 2:
        return False
    return all(
        value is None or (isinstance(value, Real) and not isinstance(value, bool)) for value in response.values()
    )


def _from_columns(fields: Record, columns: Mapping[str, str]) -> dict[str, Any] | None:
    """From a table with a column for each label."""
    named = [key for key in fields if key in columns]
    shares = {columns[key]: fields[key] for key in named}
    return shares if len(named) == len(shares) > 1 else None


def _fields(record: Record) -> dict[str, Any]:
    return {column_name(str(key)): value for key, value in record.items()}


def _text(value: object) -> str:
    if isinstance(value, str):
        return whole_characters(value)
    return _as_json(value) if isinstance(value, dict | list | bool) else as_cell(value)


def _as_json(value: object) -> str:
    try:
        return whole_characters(json.dumps(value, ensure_ascii=False, default=as_cell))
    except (RecursionError, ValueError, TypeError) as error:
        raise InputError(f"A prediction holds a value that is no plain JSON ({error}). Give it as text.") from error


def as_listed(predictions: Predictions) -> list[Any]:
    """Files and records, in whatever form they were given."""
    if is_frame(predictions):
        return list(frame_records(cast(Frame, predictions)))
    if isinstance(predictions, str | Path):
        return [predictions]
    if hasattr(predictions, "items"):  # a mapping, or a pandas Series
        return [{"id": id_, "response": response} for id_, response in predictions.items()]
    if not isinstance(predictions, Iterable):
        raise InputError(f"Predictions are files, records, a mapping or a frame, not a {type(predictions).__name__}.")
    return list(predictions)
