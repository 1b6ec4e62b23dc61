"""What survey and experiment tools put around the answers: extra headers, their own columns, rows that are no votes."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import polars as pl

from curation.agreement.ballots import structure_in
from curation.core.errors import InputError, counted, suggest
from curation.core.io.frames import as_cell
from curation.core.io.user_files import Titled, column_name

RATER_NAMES = "rater rater_id worker worker_id annotator annotator_id coder judge workerid rater_name coder_id".split()
# These name the rater in an experiment, and the person who is filmed in a corpus.
PERSON_NAMES = """participant participant_id subject subject_id subj prolific_pid prolific_id respondent respondent_id
    user user_id username email_address email responseid response_id run_id""".split()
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


@dataclass
class Export:
    """A table with one header, and a column for each answer."""

    rows: pl.DataFrame
    titles: dict[str, str]
    tool: str | None = None
    own: set[str] = field(default_factory=set)  # the tool's columns, which hold no votes
    wording: dict[str, str] = field(default_factory=dict)  # a survey's question behind each column
    notes: list[str] = field(default_factory=list)  # what was left out

    @property
    def columns(self) -> list[str]:
        return [name for name in self.rows.columns if not name.startswith("_")]

    def first_of(self, names: Iterable[str]) -> str | None:
        """The first of these columns that holds anything."""
        return next((name for name in names if name in self.titles and self.rows[name].count()), None)

    def leave_out(self, unwanted: pl.Expr, what: str) -> None:
        kept = self.rows.filter(~unwanted.fill_null(False))
        if gone := len(self.rows) - len(kept):
            self.notes.append(f"{counted(gone, 'row')} {what} {'is' if gone == 1 else 'are'} left out")
        self.rows = kept

    def narrow(self, name: str, where: Mapping[str, str]) -> None:
        for title, wanted in where.items():
            column = self.rows[self.column(name, title)]
            self.rows = self.rows.filter(column.str.to_lowercase() == wanted.lower())
            if self.rows.is_empty():
                raise InputError(
                    f"{name}: no row has {title} = '{wanted}'. {suggest(wanted, set(column.drop_nulls()))}"
                )

    def column(self, name: str, title: str) -> str:
        """The column that the user means. -1 and 1 differ only as titles."""
        exact = (column for column, own in self.titles.items() if own == title)
        if (column := next(exact, column_name(title))) not in self.titles:
            raise InputError(f"{name} has no column '{title}'. {suggest(title, self.columns)}")
        return column

    def add(self, title: str, cells: pl.Series) -> None:
        if (name := column_name(title)) and name not in self.titles:
            self.rows, self.titles[name] = self.rows.with_columns(cells.alias(name)), title


def unwrap(table: Titled) -> Export:
    export, names = Export(table.rows, dict(table.titles)), set(table.titles)
    if "responseid" in names:
        _qualtrics(export)
    elif {"workerid", "hitid"} <= names or {"workerid", "assignmentid"} <= names:
        _mturk(export)
    elif {"annotation_id", "annotator"} <= names:
        export.tool, export.own = "Label Studio", names & {*_LABEL_STUDIO}
    elif next(iter(table.titles)) in TIMESTAMPS or _MICROSOFT_FORMS.issubset(names):
        export.tool, export.own = "a form", names & _FORMS
        if _MICROSOFT_FORMS.issubset(names):
            export.own |= {*_MICROSOFT_FORMS, "last_modified_time"}
    elif "trial_type" in names and not names.isdisjoint({"rt", "trial_index", "time_elapsed"}):
        export.tool = "jsPsych"
        _spread(export, "response", "response.")
    elif "psychopyversion" in names or any(title.endswith((".keys", ".thisN")) for title in table.titles.values()):
        export.tool = "PsychoPy"
    return export


def _qualtrics(export: Export) -> None:
    """Under the header come the questions' words, and in a CSV file their ids."""
    export.tool = "Qualtrics"
    export.own = {name for name in export.titles if name in _QUALTRICS or _QUALTRICS_EXTRA.fullmatch(name)}
    for row in export.rows.head(2).to_dicts():
        cells = {name: row[name] or "" for name in export.titles}
        if '"ImportId"' in cells["responseid"]:
            export.own |= {name for name, cell in cells.items() if "QID" not in cell}
        elif column_name(cells["responseid"]) in ("response_id", "responseid") or '"ImportId"' in _second(export):
            export.wording = cells
        else:
            break
        export.rows = export.rows.slice(1)
    if "status" in export.titles:
        export.leave_out(pl.col("status").str.to_lowercase().is_in(_QUALTRICS_TRIALS), "of previews, tests or spam")


def _second(export: Export) -> str:
    return "".join(export.rows["responseid"].slice(1, 1).drop_nulls())


def _mturk(export: Export) -> None:
    """`Input.clip` is the column `clip`, and `Answer.emotion` the column `emotion`, however the form spread it."""
    export.tool = "MTurk"
    if "assignmentstatus" in export.titles:
        export.leave_out(pl.col("assignmentstatus").str.to_lowercase() == "rejected", "of rejected work")
    written, boxes = dict(export.titles), dict[str, dict[str, str]]()
    if any(title.startswith("Answer.") for title in written.values()):
        export.own = set(written)
    _spread(export, "answer_taskanswers", "")
    for name, title in written.items():
        kind, _, rest = title.partition(".")
        question, _, option = rest.partition(".")
        ticks = set(export.rows[name].drop_nulls().str.to_lowercase())
        if kind == "Answer" and option and ticks and ticks <= {"true", "false"}:
            boxes.setdefault(question, {})[name] = option
        elif kind == "Answer" and name != "answer_taskanswers":
            export.add(question if option in ("label", "labels") else rest, export.rows[name])
    for question, options in boxes.items():
        ticked = [
            as_cell([label for label, cell in zip(options.values(), row, strict=True) if str(cell).lower() == "true"])
            for row in export.rows.select(list(options)).iter_rows()
        ]
        export.add(question, pl.Series(ticked, dtype=pl.String))
    answers = set(export.titles)  # an input of the same name must not take an answer's place
    for name, title in written.items():
        if title.startswith("Input."):
            export.add(title.removeprefix("Input."), export.rows[name])
    export.own |= export.titles.keys() - answers


def _spread(export: Export, column: str, prefix: str) -> None:
    """Give each answer in a column of JSON objects a column of its own."""
    if column not in export.titles:
        return
    parsed = (structure_in(cell or "") for cell in export.rows[column])
    inner = (value[0] if isinstance(value, list) and len(value) == 1 else value for value in parsed)
    objects = [value if isinstance(value, dict) else {} for value in inner]
    for key in dict.fromkeys(key for value in objects for key in value):
        cells = pl.Series([as_cell(value.get(key)) or None for value in objects], dtype=pl.String)
        export.add(prefix + as_cell(key), cells)
