"""A table of text turns: ours, or one with the columns of EmpatheticDialogues."""

import re
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import polars as pl

from curation.core.digests import digest
from curation.core.errors import InputError
from curation.core.io.text_files import read_text
from curation.core.io.user_files import (
    LINE,
    first_row,
    in_one_spelling,
    parse_numbers,
    place,
    read_table,
    require_filled,
)
from curation.corpora.values import official_split

_OPTIONAL = ["turn", "person", "emotion", "situation", "split"]
_THEIRS = {
    "conv_id": "dialogue",
    "utterance": "text",
    "utterance_idx": "turn",
    "speaker_idx": "person",
    "context": "emotion",
    "prompt": "situation",
}
_ROLES = ["speaker", "listener"]


@dataclass(frozen=True)
class Line:
    person: str
    text: str


@dataclass(frozen=True)
class Dialogue:
    name: str
    lines: list[Line]  # neighbours are by different people
    emotion: str | None
    situation: str | None
    split: str

    @property
    def number(self) -> str:
        """AvaMERG's form wants one. It must not move when rows are added, or votes would pass to other clips."""
        return (
            self.name if re.fullmatch(r"[1-9][0-9]{0,12}", self.name) else str(10**13 + int(digest(self.name)[:11], 16))
        )

    def clip_id(self, index: int) -> str:
        return f"{self.split}/dia{self.number}utt{index}"


def read_dialogues(path: Path) -> list[Dialogue]:
    table = _rows(path)
    require_filled(path, table, ["dialogue", "text", *(c for c in ("turn", "person") if table[c].count())])
    table = in_one_spelling(parse_numbers(path, table, ["turn"]), ["person"])
    if row := first_row(table, pl.col("turn").is_not_null() & ~pl.struct("dialogue", "turn").is_first_distinct()):
        raise InputError(f"{place(path, row)}: the dialogue {row['dialogue']} has turn {row['turn']:g} twice.")
    dialogues = []
    for (name,), part in table.group_by("dialogue", maintain_order=True):
        rows = part.sort("turn", LINE).to_dicts()
        for index, row in enumerate(rows):
            # A role is not a name: each dialogue then has two people of its own.
            if (role := (row["person"] or _ROLES[index % 2]).lower()) in _ROLES:
                row["person"] = f"{name}-{role}"
        runs = groupby(rows, lambda row: row["person"])
        lines = [Line(person, " ".join(row["text"] for row in run)) for person, run in runs]
        emotion, situation = (next(iter(part[column].drop_nulls()), None) for column in ("emotion", "situation"))
        splits = {split for row in rows if (split := official_split(row["split"], place(path, row)))}
        if len(splits) > 1:
            raise InputError(f"{place(path, rows[0])}: the dialogue {name} is in two splits. Give it one.")
        dialogues.append(Dialogue(str(name), lines, emotion, situation, splits.pop() if splits else "test"))
    return dialogues


def _rows(path: Path) -> pl.DataFrame:
    if path.suffix.lower() == ".csv" and read_text(path).startswith("conv_id,utterance_idx,context,prompt,speaker_idx"):
        table = _as_downloaded(path)
    else:
        hint = "Write one row for each turn, with the columns `dialogue` and `text`."
        table = read_table(path, [], ["dialogue", "conv_id"], hint)
    if "conv_id" in table.columns:
        table = table.rename(_THEIRS, strict=False).with_columns(pl.col(pl.String).str.replace_all("_comma_", ","))
    elif "person" not in table.columns:
        table = table.rename({"speaker": "person"}, strict=False)
    if "text" not in table.columns:
        raise InputError(f"{path} has no column `text`. Give that name to the column with each turn's words.")
    return table.with_columns(pl.lit(None, pl.String).alias(name) for name in _OPTIONAL if name not in table.columns)


def _as_downloaded(path: Path) -> pl.DataFrame:
    """EmpatheticDialogues quotes nothing, writes its commas as a word, and has rows with more cells than its header."""
    header, *rows = (line.split(",")[:6] for line in read_text(path).split("\n"))
    records = [
        {**{name: cell.strip() or None for name, cell in zip(header, row, strict=False)}, LINE: number}
        for number, row in enumerate(rows, start=2)
        if row[0].strip()
    ]
    return pl.DataFrame(records, schema={**dict.fromkeys(header, pl.String), LINE: pl.Int64})
