"""What survey and experiment tools put around the answers: extra headers, their own columns, rows that are no votes."""

import re

import polars as pl

from curation.agreement.ballots import structure_in
from curation.agreement.vote_sheet import VoteSheet
from curation.core.io.frames import as_cell
from curation.core.io.user_files import column_name

# The first column of a Google Form, in the languages that most of them are in.
TIMESTAMPS = """timestamp zeitstempel horodateur marca_temporal carimbo_de_data_hora
    时间戳记 時間戳記 タイムスタンプ 타임스탬프""".split()
_QUALTRICS = """startdate enddate status ipaddress progress duration_in_seconds finished recordeddate responseid
    recipientlastname recipientfirstname recipientemail externalreference locationlatitude locationlongitude
    distributionchannel userlanguage""".split()
_QUALTRICS_EXTRA = re.compile(r".*_(first_click|last_click|page_submit|click_count|do(_\d+)?)")
_QUALTRICS_TRIALS = ["survey preview", "survey test", "spam", "survey preview spam", "1", "2", "8", "9"]
_FORMS = {*TIMESTAMPS, "email", "email_address", "name", "username"}
_MICROSOFT_FORMS = {"id", "start_time", "completion_time"}
_LABEL_STUDIO = ["annotation_id", "created_at", "updated_at", "lead_time", "agreement"]


def unwrap(sheet: VoteSheet) -> None:
    """Name the tool, and leave one header and a column for each answer."""
    names = set(sheet.titles)
    if "responseid" in names:
        _qualtrics(sheet)
    elif {"workerid", "hitid"} <= names or {"workerid", "assignmentid"} <= names:
        _mturk(sheet)
    elif {"annotation_id", "annotator"} <= names:
        sheet.tool, sheet.own = "Label Studio", names & {*_LABEL_STUDIO}
    elif next(iter(sheet.titles)) in TIMESTAMPS or _MICROSOFT_FORMS.issubset(names):
        sheet.tool, sheet.own = "a form", names & _FORMS
        if _MICROSOFT_FORMS.issubset(names):
            sheet.own |= {*_MICROSOFT_FORMS, "last_modified_time"}
    elif "trial_type" in names and not names.isdisjoint({"rt", "trial_index", "time_elapsed"}):
        sheet.tool = "jsPsych"
        _spread(sheet, "response", "response.")
    elif "psychopyversion" in names or any(title.endswith((".keys", ".thisN")) for title in sheet.titles.values()):
        sheet.tool = "PsychoPy"


def _qualtrics(sheet: VoteSheet) -> None:
    """Under the header come the questions' words, and in a CSV file their ids."""
    sheet.tool = "Qualtrics"
    sheet.own = {name for name in sheet.titles if name in _QUALTRICS or _QUALTRICS_EXTRA.fullmatch(name)}
    for row in sheet.rows.head(2).to_dicts():
        cells = {name: row[name] or "" for name in sheet.titles}
        if '"ImportId"' in cells["responseid"]:
            sheet.own |= {name for name, cell in cells.items() if "QID" not in cell}
        elif column_name(cells["responseid"]) in ("response_id", "responseid") or '"ImportId"' in _second(sheet):
            sheet.wording = cells
        else:
            break
        sheet.rows = sheet.rows.slice(1)
    if "status" in sheet.titles:
        sheet.leave_out(pl.col("status").str.to_lowercase().is_in(_QUALTRICS_TRIALS), "of previews, tests or spam")


def _second(sheet: VoteSheet) -> str:
    return "".join(sheet.rows["responseid"].slice(1, 1).drop_nulls())


def _mturk(sheet: VoteSheet) -> None:
    """`Input.clip` is the column `clip`, and `Answer.emotion` the column `emotion`, however the form spread it."""
    sheet.tool = "MTurk"
    if "assignmentstatus" in sheet.titles:
        sheet.leave_out(pl.col("assignmentstatus").str.to_lowercase() == "rejected", "of rejected work")
    written, boxes = dict(sheet.titles), dict[str, dict[str, str]]()
    if any(title.startswith("Answer.") for title in written.values()):
        sheet.own = set(written)
    _spread(sheet, "answer_taskanswers", "")
    for name, title in written.items():
        kind, _, rest = title.partition(".")
        question, _, option = rest.partition(".")
        ticks = set(sheet.rows[name].drop_nulls().str.to_lowercase())
        if kind == "Answer" and option and ticks and ticks <= {"true", "false"}:
            boxes.setdefault(question, {})[name] = option
        elif kind == "Answer" and name != "answer_taskanswers":
            sheet.add(question if option in ("label", "labels") else rest, sheet.rows[name])
    for question, options in boxes.items():
        ticked = [
            as_cell([label for label, cell in zip(options.values(), row, strict=True) if str(cell).lower() == "true"])
            for row in sheet.rows.select(list(options)).iter_rows()
        ]
        sheet.add(question, pl.Series(ticked, dtype=pl.String))
    answers = set(sheet.titles)  # an input of the same name must not take an answer's place
    for name, title in written.items():
        if title.startswith("Input."):
            sheet.add(title.removeprefix("Input."), sheet.rows[name])
    sheet.own |= sheet.titles.keys() - answers


def _spread(sheet: VoteSheet, column: str, prefix: str) -> None:
    """Give each answer in a column of JSON objects a column of its own."""
    if column not in sheet.titles:
        return
    parsed = (structure_in(cell or "") for cell in sheet.rows[column])
    inner = (value[0] if isinstance(value, list) and len(value) == 1 else value for value in parsed)
    objects = [value if isinstance(value, dict) else {} for value in inner]
    for key in dict.fromkeys(key for value in objects for key in value):
        cells = pl.Series([as_cell(value.get(key)) or None for value in objects], dtype=pl.String)
        sheet.add(prefix + as_cell(key), cells)
