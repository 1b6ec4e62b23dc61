"""A Label Studio project's labelling config and tasks, and the annotations in its JSON export."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree

from curation.agreement.votes import JOINER
from curation.annotation.forms import CANT_TELL, Form
from curation.core.errors import InputError
from curation.core.files import write_json, write_text
from curation.core.tables import Row
from curation.io.user_files import read_json_file

_MEDIA = "clip-media"  # no question's name has a hyphen
_UNSURE = "-unsure"  # ends the name of the box beside a number
# Its address for a local file, or for an upload, before whose name it puts eight random characters.
_SERVED = re.compile(r"(?:\?d=|/data/upload/\d+/(?:[0-9a-f]{8}-)?)(.+)")


def write_project(folder: Path, form: Form, clips: Sequence[Row], media_url: str) -> None:
    """The clips are all video, or all sound: a project has one player."""
    view = ElementTree.Element("View")
    ElementTree.SubElement(view, "Video" if clips[0]["has_video"] else "Audio", name=_MEDIA, value="$media")
    for field in form:
        ElementTree.SubElement(view, "Header", value=f"{field.question.replace('_', ' ')}: {field.instruction}")
        if field.scale and not field.choices:
            low, high = (f"{end:g}" for end in field.scale)
            ElementTree.SubElement(view, "Number", name=field.question, toName=_MEDIA, min=low, max=high, step="any")
        name = field.question if field.choices else field.question + _UNSURE
        kind = "multiple" if field.multi else "single"
        choices = ElementTree.SubElement(view, "Choices", name=name, toName=_MEDIA, choice=kind, showInline="true")
        for label in field.offered:
            ElementTree.SubElement(choices, "Choice", value=label)
    ElementTree.indent(view)
    write_text(folder / "config.xml", ElementTree.tostring(view, encoding="unicode") + "\n")
    tasks = [{"data": {"clip": clip["code"], "media": f"{media_url}/{clip['file']}"}} for clip in clips]
    write_json(folder / "tasks.json", tasks)


def read_export(path: Path) -> Iterator[tuple[str, Row]]:
    """Each rater's last annotation of each task, as a sheet's row would hold it, and its place."""
    try:
        for task in read_json_file(path):
            rows, media = {}, {key: value for key, value in task["data"].items() if isinstance(value, str)}
            for annotation in sorted(task.get("annotations", []), key=lambda made: made.get("updated_at") or ""):
                if not annotation.get("was_cancelled"):  # skipped
                    rater = _rater(annotation["completed_by"])
                    rows[rater] = {**_names(media), "rater": rater, **dict(_answers(annotation["result"]))}
            yield from ((f"{path}, task {task.get('id')}", row) for row in rows.values())
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a Label Studio export. Export as JSON there, not as JSON-MIN.") from error


def _names(data: dict[str, str]) -> Row:
    """A project that someone set up themselves names its clips by their files. The rest of a task is no answer."""
    file = next((data[key] for key in ("media", "video", "audio") if key in data), "")
    if served := _SERVED.search(file):
        file = unquote(served[1])
    return {"clip": data.get("clip") or data.get("clip_id") or file or None}


def _rater(account: Any) -> str:
    account = account if isinstance(account, dict) else {"id": account}
    return str(account.get("email") or f"user-{account['id']}")


def _answers(results: list[Row]) -> Iterator[tuple[str, str]]:
    # The box comes last, so that it overrules a number that was typed before it was ticked.
    for result in sorted(results, key=lambda result: result.get("from_name", "").endswith(_UNSURE)):
        name, value = result.get("from_name", ""), result.get("value", {})
        answer = JOINER.join(value["choices"]) if "choices" in value else value.get("number", value.get("rating"))
        if answer not in (None, ""):
            yield name.removesuffix(_UNSURE), CANT_TELL if name.endswith(_UNSURE) else str(answer)
