"""A Label Studio project's labelling config and tasks, and the annotations in its exports."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree

from curation.agreement.ballots import labels_of, split_labels, structure_in
from curation.core.errors import InputError
from curation.core.files import write_json, write_text
from curation.core.io.frames import as_cell
from curation.core.io.rating_page.page import CANT_TELL
from curation.core.io.text_files import read_json_file
from curation.core.io.user_files import column_name
from curation.core.tables import Row
from curation.review.annotation.forms import Form

NAME = "Label Studio"
_MEDIA = "clip-media"  # no question's name has a hyphen
_UNSURE = "-unsure"  # ends the name of the box beside a number
# Its address for a local file, or for an upload, before whose name it puts eight random characters.
_SERVED = re.compile(r"(?:\?d=|/data/upload/\d+/(?:[0-9a-f]{8}-)?)(.+)")
_FILE_KEYS = ("media", "video", "audio", "video_url", "audio_url", "url")
_NO_ANSWERS = {
    *_FILE_KEYS,
    *"clip clip_id id annotator annotation_id created_at updated_at lead_time agreement".split(),
}
UNTIMED = "<a region without seconds>"  # in place of an answer; a mistake only if a task asks for it
Result = tuple[str, Any]  # a control's name, and its value


def write_project(folder: Path, form: Form, clips: Sequence[Row], media_url: str) -> None:
    """The clips are all video, or all sound: a project has one player."""
    view = ElementTree.Element("View")
    ElementTree.SubElement(view, "Video" if clips[0]["has_video"] else "Audio", name=_MEDIA, value="$media")
    for field in form:
        ElementTree.SubElement(view, "Header", value=f"{field.question.replace('_', ' ')}: {field.instruction}")
        if field.scale and not field.choices:
            low, high = (f"{end:g}" for end in field.scale)
            ElementTree.SubElement(view, "Number", name=field.question, toName=_MEDIA, min=low, max=high, step="any")
        if field.typed:
            ElementTree.SubElement(view, "TextArea", name=field.question, toName=_MEDIA, editable="true")
        name = field.question if field.choices else field.question + _UNSURE
        kind = "multiple" if field.multi else "single"
        choices = ElementTree.SubElement(view, "Choices", name=name, toName=_MEDIA, choice=kind, showInline="true")
        for label in field.offered:
            ElementTree.SubElement(choices, "Choice", value=label)
    ElementTree.indent(view)
    write_text(folder / "config.xml", ElementTree.tostring(view, encoding="unicode") + "\n")
    tasks = [{"data": {"clip": clip["code"], "media": f"{media_url}/{clip['file']}"}} for clip in clips]
    write_json(folder / "tasks.json", tasks)


def is_export(content: Any) -> bool:
    """Whether JSON is a list of tasks, and not a table."""
    return isinstance(content, list) and all(isinstance(task, dict) and "data" in task for task in content)


def read_export(path: Path) -> Iterator[tuple[str, Row]]:
    """Each rater's last annotation of each task, as a sheet's rows would hold it, and its place."""
    try:
        for task in read_json_file(path):
            last, place = {}, f"{path}, task {task.get('id')}"
            for annotation in sorted(task.get("annotations", []), key=lambda made: made.get("updated_at") or ""):
                if not annotation.get("was_cancelled"):  # skipped
                    last[_rater(annotation["completed_by"])] = annotation["result"]
            for rater, results in last.items():
                values = [(result.get("from_name", ""), result.get("value", {})) for result in results]
                yield from _rows(place, task["data"], rater, values)
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a whole Label Studio export. Export it again, as JSON.") from error


def read_flat_export(table: Iterable[tuple[str, Row]], typed: Collection[str] = ()) -> Iterator[tuple[str, Row]]:
    """The same from its CSV or JSON-MIN, which have a row for each annotation and a column for each control.

    `typed` are the questions whose answers are free words.
    """
    ordered = sorted(table, key=lambda entry: entry[1].get("updated_at") or "")
    last = {(row.get("id") or place, row["annotator"]): (place, row) for place, row in ordered if row["annotator"]}
    for place, row in last.values():
        values: list[Result] = []
        for column, cell in row.items():
            if cell and column not in _NO_ANSWERS and not column.startswith("_"):
                value, name = structure_in(cell) or cell, re.sub("_unsure$", _UNSURE, column)
                key = "text" if name in typed else "choices"
                parts = value if isinstance(value, list) else [value]
                values += [(name, part if isinstance(part, dict) else {key: [part]}) for part in parts]
        # A single choice is written bare, so nothing says which region it was for.
        if any("start" in value for _, value in values):
            values = [(name, value if "start" in value else {**value, "unplaced": True}) for name, value in values]
        annotator = row["annotator"]
        yield from _rows(place, row, f"user-{annotator}" if annotator.isdecimal() else annotator, values)


def _rows(place: str, data: Mapping[str, Any], rater: str, values: list[Result]) -> Iterator[tuple[str, Row]]:
    """One for the task as a whole, and one for each region."""
    regions: dict[tuple[str | None, ...], Row] = {} if values else {(None, None): {}}
    # The box comes last, so that it overrules a number that was typed before it was ticked.
    for name, value in sorted(values, key=lambda result: result[0].endswith(_UNSURE)):
        start, end = (as_cell(value.get(key)) or None for key in ("start", "end"))
        cells, column = regions.setdefault((start, end), {}), column_name(name.removesuffix(_UNSURE))
        labels = labels_of({key: value[key] for key in ("choices", "labels", "rating", "number") if key in value})
        if "text" in value and "start" not in value:  # typed words
            labels = [word for line in labels_of(value["text"]) or [] for word in split_labels(line)]
        if "ranges" in value or "sequence" in value or "unplaced" in value:
            cells[column] = UNTIMED
        elif name.endswith(_UNSURE) and labels:
            cells[column] = CANT_TELL
        elif labels:
            cells[column] = as_cell([*(structure_in(cells.get(column, "")) or []), *labels])
    for (start, end), cells in regions.items():
        yield place, {**cells, "clip": _clip(data), "rater": rater, "start": start, "end": end}


def _clip(data: Mapping[str, Any]) -> str | None:
    """A project that someone set up themselves names its clips by their files. The rest of a task is no answer."""
    file = next((as_cell(data[key]) for key in _FILE_KEYS if data.get(key)), "")
    if served := _SERVED.search(file):
        file = unquote(served[1])
    return as_cell(data.get("clip")) or as_cell(data.get("clip_id")) or file or None


def _rater(account: Any) -> str:
    account = account if isinstance(account, dict) else {"id": account}
    return as_cell(account.get("email") or f"user-{account['id']}")
