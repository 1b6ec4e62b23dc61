"""Open what raters send back: tables, the exports of rating tools, ELAN's and Praat's files, and folders of them."""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from curation.agreement.tool_exports import PERSON_NAMES, RATER_NAMES, TIMESTAMPS, unwrap
from curation.core.errors import InputError, counted
from curation.core.io.table_formats import DATA_SUFFIXES, TABLE_SUFFIXES, Coded
from curation.core.io.text_files import read_json_file
from curation.core.io.user_files import LINE, Header, place, read_sheets
from curation.core.progress import say
from curation.corpora.folder import MEDIA_SUFFIXES, Folder
from curation.review.annotation import label_studio, timelines
from curation.review.annotation.locator import SLACK, Locator
from curation.review.annotation.sheets import CLIP_COLUMNS, FILE_COLUMNS, LABELS_SHEET, Sheet

_SUFFIXES = (*TABLE_SUFFIXES, *DATA_SUFFIXES, *timelines.SUFFIXES, ".json", ".jsonl")
# What mail programs, browsers and people add to the name of a file that they send again.
_AFFIXES = re.compile(r"(?i)^copy of |([ _-]*\(\d+\)|[ _-]+(copy|corrected|fixed|final|done|v\d+))+$")


def files_in(paths: Iterable[Path]) -> list[Path]:
    """A folder stands for the files in it that can hold answers. The others are named."""
    files: list[Path] = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        visible = [path / file for file in Folder(path).files]
        readable = [file for file in visible if file.suffix.lower() in _SUFFIXES]
        others = sorted({*visible, *(file for file in path.rglob("*") if not file.is_dir())}.difference(readable))
        names = [str(file.relative_to(path)) for file in others if file.suffix.lower() not in MEDIA_SUFFIXES]
        if len(names) < len(others):
            say(f"{path}: not read, as media hold no answers: {counted(len(others) - len(names), 'file')}.")
        if names:
            say(
                f"{path}: not read, as hidden or of another kind: {', '.join(names)}. "
                "If one holds answers, unpack it or save it as CSV."
            )
        files += readable
    return list(dict.fromkeys(files))


def open_sheets(
    path: Path, questions: Collection[str], naming: Collection[str], coded: Coded, locator: Locator
) -> list[Sheet]:
    """`naming` are further columns that name a clip or a rater."""
    stem = _AFFIXES.sub("", path.stem).strip() or path.stem
    if path.suffix.lower() in timelines.SUFFIXES:
        return [_timeline(path, stem, questions, locator)]
    if path.suffix.lower() == ".json" and label_studio.is_export(read_json_file(path)):
        return [Sheet(path, "", list(label_studio.read_export(path)), stem, label_studio.NAME)]
    return list(_tables(path, stem, naming, coded))


def _tables(path: Path, stem: str, naming: Collection[str], coded: Coded) -> Iterator[Sheet]:
    def passed_over(sheet: str) -> None:
        if sheet != LABELS_SHEET:
            say(f"{path}: the sheet {sheet} is not read, as no column there names a clip.")

    headers = [
        Header(any_of=[*CLIP_COLUMNS, *FILE_COLUMNS]),
        Header(any_of=[*naming, *RATER_NAMES, *PERSON_NAMES, *TIMESTAMPS]),
    ]
    hint = " A row names its clip in a column `clip`, or in `file`, `start` and `end`."
    tables = read_sheets(path, headers, hint, coded=coded, passed_over=passed_over)
    for name, table in tables.items():
        export = unwrap(table)
        if export.tool not in ("a form", "Qualtrics"):
            table.require_distinct(path)
        for note in export.notes:
            say(f"{path}: {note}.")
        rows = [
            (f"{path}, sheet {name}, line {row[LINE]}" if len(tables) > 1 else place(path, row), row)
            for row in export.rows.to_dicts()
        ]
        if export.tool == label_studio.NAME:
            rows = list(label_studio.read_flat_export(rows))
        titles = {column: f"{title}: {export.wording.get(column, '')}" for column, title in export.titles.items()}
        yield Sheet(path, name, rows, stem, export.tool, titles, export.own)


def _timeline(path: Path, stem: str, questions: Collection[str], locator: Locator) -> Sheet:
    """Such a file is named after its recording, its rater, or both: talk.eaf, ann.eaf, talk_ann.eaf."""
    timeline = timelines.read_timeline(path, questions)
    linked = next(filter(locator.recordings, timeline.media), next(iter(timeline.media), None))
    halves = [(stem[: gap.start()], stem[gap.end() :]) for gap in re.finditer(r"[ _.-]+", stem)]
    readings = sorted([*halves, *((last, first) for first, last in halves)], key=lambda pair: -len(pair[0]))
    for recording, rater in [(path.stem, ""), (stem, ""), *readings]:
        meant = locator.recordings(recording) if recording else set()
        if meant and (not linked or meant & locator.recordings(linked)):
            return Sheet(path, "", list(timeline.rows(path, linked or recording)), rater or None)
    recording = linked or _unnamed_recording(path, timeline.duration, locator)
    return Sheet(path, "", list(timeline.rows(path, recording)), stem)


def _unnamed_recording(path: Path, duration: float | None, locator: Locator) -> str:
    if locator.recordings(folder := path.absolute().parent.name):
        return folder
    only = locator.only_recording()
    if only and duration is not None and abs(only[1] - duration) <= SLACK:
        say(f"{path} names no recording. It is taken for the only one, {only[0]}, which is as long.")
        return only[0]
    raise InputError(f"{path} names no recording. Put that in its name, as in RECORDING_RATER{path.suffix}.")
