"""ELAN's and Praat's files: tiers of labelled stretches in one recording."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from curation.core.errors import InputError
from curation.core.io.text_files import as_text, read_bytes, require_file
from curation.core.io.user_files import column_name
from curation.core.tables import Row

SUFFIXES = (".eaf", ".textgrid")


@dataclass(frozen=True)
class Mark:
    column: str  # the question that its tier is named after, or else the tier's name
    start: float
    end: float | None  # a point has none
    text: str
    rater: str | None = None


@dataclass(frozen=True)
class Timeline:
    marks: list[Mark]
    media: list[str]  # the files that ELAN had open. Praat records none
    duration: float | None = None

    def rows(self, path: Path, recording: str) -> Iterator[tuple[str, Row]]:
        """A row for each stretch and rater, as a sheet would hold it, and its place."""
        rows: dict[tuple[float, float | None, str | None], Row] = {}
        for mark in self.marks:
            row = rows.setdefault((mark.start, mark.end, mark.rater), {})
            row[mark.column] = f"{row[mark.column]};{mark.text}" if mark.column in row else mark.text
        for (start, end, rater), cells in rows.items():
            times = {"start": f"{start:f}", "end": None if end is None else f"{end:f}"}
            yield f"{path}, at {start:g} s", {**cells, "file": recording, **times, "rater": rater}


def read_timeline(path: Path, questions: Collection[str]) -> Timeline:
    is_elan = path.suffix.lower() == ".eaf"
    try:
        return _read_elan(path, questions) if is_elan else _read_textgrid(path, questions)
    except (InputError, OSError, MemoryError):
        raise
    except Exception as error:  # for a damaged file, both libraries raise whatever their parser meets
        program = "ELAN" if is_elan else "Praat"
        raise InputError(f"{path} is damaged, or no file of {program}. Open it there, and save it again.") from error


def _column(questions: Collection[str], tier: str, kind: str = "") -> str:
    """`emotion@Ann` is ELAN's way to keep a tier for each person who is filmed."""
    names = [*map(column_name, (tier, re.sub(r"@.*", "", tier), kind))]
    return next((name for name in names if name in questions), names[0])


def _read_elan(path: Path, questions: Collection[str]) -> Timeline:
    from pympi.Elan import Eaf, parse_eaf

    require_file(path)
    document = Eaf()
    # The parser deletes this attribute, and fails where a program has left it out.
    document.adocument["{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"] = ""
    parse_eaf(path.absolute(), document, suppress_version_warning=True)
    files = document.media_descriptors
    origin = int(files[0].get("TIME_ORIGIN", 0)) if files else 0  # where in the file ELAN's clock starts
    marks = []
    for tier, (aligned, referring, about, _) in document.tiers.items():
        column = _column(questions, tier, about.get("LINGUISTIC_TYPE_REF", ""))
        texts = {name: own[2] for name, own in aligned.items()} | {name: own[1] for name, own in referring.items()}
        for name, text in texts.items():
            start, end = _times(document, name)
            if text.strip() and None not in (start, end):
                rater = about.get("ANNOTATOR", "").strip() or None
                marks.append(Mark(column, (origin + start) / 1000, (origin + end) / 1000, text.strip(), rater))
            elif text.strip() and column in questions:
                raise InputError(f"{path}, tier {tier}: '{text}' has no times of its own. Align it in ELAN.")
    return Timeline(marks, [unquote(file["MEDIA_URL"]).removeprefix("file://") for file in files])


def _times(document: Any, annotation: str) -> list[Any]:
    """Its own, or those of the annotation that it refers to, in milliseconds."""
    for _ in document.tiers:
        aligned, referring, *_ = document.tiers[document.annotations[annotation]]
        if annotation in aligned:
            return [document.timeslots[slot] for slot in aligned[annotation][:2]]
        annotation = referring[annotation][0]
    raise ValueError("annotations refer to each other")


def _read_textgrid(path: Path, questions: Collection[str]) -> Timeline:
    from praatio.utilities.textgrid_io import parseTextgridStr

    content = read_bytes(path)
    if content.startswith(b"ooBinaryFile"):
        raise InputError(f"{path} is in Praat's binary format. Save it there with 'Save as text file'.")
    grid = parseTextgridStr(re.sub(r"\r\n?", "\n", as_text(path, content)))
    marks = [
        Mark(_column(questions, tier["name"]), float(start), float(end[0]) if end else None, text.strip())
        for tier in grid["tiers"]
        for start, *end, text in tier["entries"]
        if text.strip()
    ]
    return Timeline(marks, [], float(grid["xmax"]))
