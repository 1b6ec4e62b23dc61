"""What `annotate import` reads beside tables and pages: the files of Label Studio, ELAN and Praat."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from curation.agreement import ratings
from curation.agreement.fields import Field
from curation.agreement.table_layouts import Layout, narrow
from curation.agreement.vote_sheet import VoteSheet
from curation.core.errors import InputError
from curation.core.io.rating_page.answers import TOOL
from curation.core.io.text_files import read_json_file
from curation.core.progress import say
from curation.review.annotation import label_studio, timelines
from curation.review.annotation.locator import SLACK, Locator

# The last two of each are from ELAN's export as text.
_TIMES = {
    "start": "start start_time start_s begin begin_time onset from begin_time_ss_msec begin_time_hh_mm_ss_ms".split(),
    "end": "end end_time end_s stop offset to end_time_ss_msec end_time_hh_mm_ss_ms".split(),
}
# What mail programs, browsers and people add to the name of a file that they send again.
_AFFIXES = re.compile(r"(?i)^copy of |([ _-]*\(\d+\)|[ _-]+(copy|corrected|fixed|final|done|v\d+))+$")
Stems = dict[Path, str | None]  # what each file's name says of its rater


def read_returned(
    paths: Iterable[Path], fields: Collection[Field], layout: Layout, locator: Locator
) -> tuple[list[ratings.RatedSheet], Stems]:
    sheets: list[VoteSheet] = []
    stems: Stems = {}
    for path in ratings.files_in(paths, [*ratings.SUFFIXES, *timelines.SUFFIXES]):
        stems[path] = stem = _AFFIXES.sub("", path.stem).strip() or path.stem
        if path.suffix.lower() in timelines.SUFFIXES:
            sheet, stems[path] = _timeline(path, stem, {field.question for field in fields}, locator)
            sheets.append(sheet)
        elif path.suffix.lower() == ".json" and label_studio.is_export(read_json_file(path)):
            sheets.append(VoteSheet.of_rows(path, label_studio.read_export(path), label_studio.NAME))
        else:
            sheets += [_by_region(path, sheet, fields) for sheet in ratings.open_file(path, fields, layout)]
    narrow(sheets, layout)
    for sheet in sheets:
        if sheet.tool == TOOL:  # a page names its rater, whatever its file is called
            stems[Path(sheet.file)] = None
        found = {new: sheet.first_of(name for name in names if name not in sheet.own) for new, names in _TIMES.items()}
        sheet.rename({old: new for new, old in found.items() if old})
    return ratings.find_ratings(sheets, fields, layout, beside=["source", *_TIMES]), stems


def _by_region(path: Path, sheet: VoteSheet, fields: Collection[Field]) -> VoteSheet:
    """A table from Label Studio with a row for each region, and any other table as it is."""
    if sheet.tool != label_studio.NAME:
        return sheet
    rows, typed = [(sheet.place(row), row) for row in sheet.rows.to_dicts()], [f.question for f in fields if f.typed]
    return VoteSheet.of_rows(path, label_studio.read_flat_export(rows, typed), sheet.tool)


def _timeline(path: Path, stem: str, questions: Collection[str], locator: Locator) -> tuple[VoteSheet, str | None]:
    """Its rows and its rater. The file is named after its recording, its rater, or both, as in talk_ann.eaf."""
    timeline = timelines.read_timeline(path, questions)
    linked = next(filter(locator.recordings, timeline.media), next(iter(timeline.media), None))
    halves = [(stem[: gap.start()], stem[gap.end() :]) for gap in re.finditer(r"[ _.-]+", stem)]
    readings = sorted([*halves, *((last, first) for first, last in halves)], key=lambda pair: -len(pair[0]))
    for recording, rater in [(path.stem, ""), (stem, ""), *readings]:
        meant = locator.recordings(recording) if recording else set()
        if meant and (not linked or meant & locator.recordings(linked)):
            return VoteSheet.of_rows(path, timeline.rows(path, linked or recording)), rater or None
    recording = linked or _unnamed_recording(path, timeline.duration, locator)
    return VoteSheet.of_rows(path, timeline.rows(path, recording)), stem


def _unnamed_recording(path: Path, duration: float | None, locator: Locator) -> str:
    if locator.recordings(folder := path.absolute().parent.name):
        return folder
    only = locator.only_recording()
    if only and duration is not None and abs(only[1] - duration) <= SLACK:
        say(f"{path} names no recording. It is taken for the only one, {only[0]}, which is as long.")
        return only[0]
    raise InputError(f"{path} names no recording. Put that in its name, as in RECORDING_RATER{path.suffix}.")
