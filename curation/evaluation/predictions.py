"""Read predictions, in our format or in the benchmark authors' own, and match them to a release's items."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias, Union, cast

import polars as pl

from curation.core.characters import whole_characters
from curation.core.errors import InputError, some
from curation.io.frames import Frame, as_cell, frame_records, is_frame
from curation.io.user_files import TABLE_SUFFIXES, column_name, place, read_table, read_text

RUN_FORMAT = 1  # of the `run` object in each prediction that `mme-emotion run` writes
Record = Mapping[str, Any]
Predictions: TypeAlias = Union[str, Path, Mapping[str, Any], Iterable[Record | str | Path], Frame]  # noqa: UP007
_VIDEO_KEYS = ["video_id", "video", "modal_path"]
_RESPONSE_KEYS = ["response", "model_response", "predicted_value", "prediction"]


@dataclass(frozen=True)
class Responses:
    by_id: dict[str, str]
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


def match_predictions(predictions: Predictions, items: pl.DataFrame, tasks: list[str], split: str) -> Responses:
    """Our ids are looked up among all `items`; the authors' names only in the `tasks` and `split` being scored."""
    known, names = set(items["id"]), _AuthorsNames(items.filter(pl.col("task").is_in(tasks), split=split))
    given, unknown, records = defaultdict(list), set(), {}
    for file, batch in _batches(predictions):
        entries = [(where, record, *entry) for where, record in batch for entry in _entries(where, record)]
        matches = [
            {"": [key]} if form == "id" and key in known else names.find(form, key) for *_, form, key, _ in entries
        ]
        # The authors keep a file for each task, so its unmistakable entries tell which task that is.
        certain = {task for match in matches if len(match) == 1 for task in match}
        seen: Counter[str] = Counter()
        for (where, record, _, key, response), match in zip(entries, matches, strict=True):
            options = list(match) if len(match) == 1 else [task for task in match if task in certain]
            if not match:
                unknown.add(key)
            elif len(options) != 1:
                raise InputError(
                    f"{where}: '{key}' is asked in {some(match)}. Say which this file answers with --task."
                )
            else:
                ids = match[options[0]]  # more than one where the benchmark asks about a video twice
                id_ = ids[seen[ids[0]] % len(ids)]
                given[id_].append(response)
                records[id_] = _fields(record) | {"file": file}
                seen[ids[0]] += 1
    return Responses(
        # Two different responses to one item are no answer to it.
        by_id={id_: texts[0] if len(set(texts)) == 1 else "" for id_, texts in given.items()},
        unknown=sorted(unknown),
        repeated=sorted(id_ for id_, texts in given.items() if len(texts) > 1),
        records=records,
    )


class _AuthorsNames:
    """Finds items by video, by position or by dialogue and turn, as the authors' response files name them."""

    def __init__(self, items: pl.DataFrame) -> None:
        self.items = items

    @cached_property
    def _index(self) -> dict[tuple[str, str], list[tuple[str, str, str]]]:
        index = defaultdict(list)
        for id_, task, clip_id, choices, extra in (
            self.items.sort("clip_id").select("id", "task", "clip_id", "choices", "extra").iter_rows()
        ):
            video, facts = re.sub(r"#\d+$", "", clip_id), json.loads(extra or "{}")
            keys = [("video", "/".join(video.split("/")[depth:])) for depth in range(video.count("/") + 1)]
            if "data_idx" in facts:
                keys.append(("position", str(facts["data_idx"])))
            if "conversation_id" in facts:
                keys.append(("turn", _turn_key(facts["conversation_id"], "emotion" if choices else facts["turn_id"])))
            for key in keys:
                index[key].append((task, video, id_))
        return index

    def find(self, form: str, key: str) -> dict[str, list[str]]:
        """The matching items' ids, by task. A video matches on the longest ending of its path."""
        parts = key.replace("\\", "/").split("/")
        endings = ["/".join(parts[depth:]) for depth in range(len(parts))] if form == "video" else [key]
        found = (
            next((self._index[form, ending] for ending in endings if (form, ending) in self._index), [])
            if form != "id"
            else []
        )
        by_task = defaultdict(list)
        for task, video, id_ in found:
            by_task[task].append((video, id_))
        # A bare file name that several of a task's folders hold names none of them.
        return {
            task: [id_ for _, id_ in pairs]
            for task, pairs in by_task.items()
            if len({video for video, _ in pairs}) == 1
        }


def _turn_key(conversation: object, turn: object) -> str:
    return f"{_text(conversation).lstrip('0') or 0}/{_text(turn)}"


def _entries(where: str, record: Any) -> Iterator[tuple[str, str, str]]:
    """How a record names its item, that name, and the response. One AvaMERG record answers several items."""
    if not isinstance(record, Mapping):
        raise InputError(f'{where}: a prediction is an object such as {{"id": ..., "response": ...}}.')
    fields = _fields(record)
    if "conversation_id" in fields and "id" not in fields:
        if "emotion" in fields:
            yield "turn", _turn_key(fields["conversation_id"], "emotion"), _text(fields["emotion"])
        turns = fields.get("turns")
        for turn in [] if turns is None else turns if isinstance(turns, Iterable) else [turns]:
            if not isinstance(turn, Mapping) or "turn_id" not in turn:
                raise InputError(f"{where}: each of its turns needs a turn_id and a response.")
            yield "turn", _turn_key(fields["conversation_id"], turn["turn_id"]), _text(turn.get("response"))
        return
    if "predicted_emotion" in fields:
        fields["response"] = {part: fields.get(f"predicted_{part}") for part in ("emotion", "intent")}
    response = next((key for key in _RESPONSE_KEYS if key in fields), None)
    # EmoBench-M's records have an id of their own beside the video.
    ours = ["id"] if response == "response" and "predicted_emotion" not in fields else []
    name = next((key for key in (*ours, *_VIDEO_KEYS, "data_idx", "id") if fields.get(key) is not None), None)
    if not name or not response:
        found = [f"{key} (blank)" if value is None else str(key) for key, value in record.items()]
        found = [whole_characters(key) for key in found]
        raise InputError(f"{where}: a prediction needs an id and a response. Found: {some(found, 8)}.")
    yield {"id": "id", "data_idx": "position"}.get(name, "video"), _text(fields[name]).strip(), _text(fields[response])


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


def _batches(predictions: Predictions) -> Iterator[tuple[Path | None, list[tuple[str, Any]]]]:
    """Each file and its records, with the place of each."""
    listed = as_listed(predictions)
    yield from ((Path(entry), read_records(Path(entry))) for entry in listed if isinstance(entry, str | Path))
    yield (
        None,
        [
            (f"prediction {number}", entry)
            for number, entry in enumerate(listed, 1)
            if not isinstance(entry, str | Path)
        ],
    )


def read_records(path: Path) -> list[tuple[str, Any]]:
    """JSON Lines, a JSON array, or a table."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        table = read_table(path, [], any_of=_RESPONSE_KEYS)
        return [(place(path, row), {k: v for k, v in row.items() if not k.startswith("_")}) for row in table.to_dicts()]
    text, decoder, records, position, line = read_text(path), json.JSONDecoder(), [], 0, 1
    visible = re.compile(r"\S")
    while start := visible.search(text, position):
        line += text.count("\n", position, start.start())
        try:
            value, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}, line {error.lineno}: not valid JSON ({error.msg}). Mend or remove it."
            ) from error
        except (RecursionError, ValueError) as error:
            raise InputError(
                f"{path}, line {line}: its JSON is nested too deeply, or has a number that is too long. Write the "
                "response as a string."
            ) from error
        listed = value.get("examples", value) if isinstance(value, dict) else value
        if isinstance(listed, list):
            records += [(f"{path}, entry {number}", record) for number, record in enumerate(listed, start=1)]
        else:
            records.append((f"{path}, line {line}", value))
        line += text.count("\n", start.start(), position)
    return records
