"""Whose answers a returned file holds. One person counted under two names would outvote the others."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from curation.core.errors import InputError, some
from curation.core.io.user_files import column_name
from curation.review.annotation.sheets import Sheet, subject_of

_CHOOSE = "Say whose it is with --rater NAME, or use --rater-from."


def name_raters(files: list[list[Sheet]], known: Collection[str], rater: str | None, rater_from: str | None) -> None:
    """Give every row its `rater`."""
    names = {name.lower() for name in known} | {n.lower() for sheets in files for s in sheets for n in s.raters}
    for sheet in (sheet for sheets in files for sheet in sheets):
        if not rater and not sheet.raters and _people_are_raters(sheet, names, rater_from):
            for _, row in sheet.rows:
                row["rater"] = row[sheet.people or ""]
    if not rater and not rater_from:
        _require_own_names([own[0] for own in files if len(own) == 1 and not own[0].raters], names)
    for sheets in files:
        for sheet in sheets:
            chosen = rater or _rater_of(sheet, sheets, names, rater_from)
            for place, row in sheet.rows:
                row["rater"] = chosen or row["rater"]
                if not row["rater"]:
                    raise InputError(f"{place}: the rater is blank. Fill it in.")


def _require_own_names(sheets: list[Sheet], known: set[str]) -> None:
    """ann/answers.csv and bo/answers.csv are not both by a rater called 'answers'."""
    first: dict[tuple[str, str | None], Path] = {}
    for sheet in sheets:
        if sheet.stem and not {sheet.stem.lower(), sheet.name.strip().lower()} & known:
            for _, row in sheet.rows:
                other = first.setdefault((sheet.stem.lower(), subject_of(row)), sheet.path)
                if other.parent != sheet.path.parent:
                    raise InputError(
                        f"{other} and {sheet.path} answer the same clip. If their folders name the raters, add "
                        "--rater-from folder. If both are one rater's, add --rater-from file."
                    )


def _people_are_raters(sheet: Sheet, known: set[str], rater_from: str | None) -> bool:
    """A column such as `participant` may name who rates, or who is rated."""
    if not sheet.people or rater_from:
        return bool(sheet.people) and rater_from == "column"
    first, *others = {row[sheet.people] or "" for _, row in sheet.rows}
    named_after = not others and _holds(sheet.path.stem, first)
    if sheet.tool or named_after or _varying(sheet, [sheet.people]):
        return True
    if {(sheet.stem or "").lower(), sheet.name.strip().lower()} & known:
        return False
    raise InputError(
        f"{sheet.path}: does the column '{sheet.people}' name the raters? If so, add --rater-from column. "
        "If it names who is rated, add --rater-from file."
    )


def _rater_of(sheet: Sheet, siblings: list[Sheet], known: set[str], rater_from: str | None) -> str | None:
    """None where each row names its own."""
    path, stem, folder = sheet.path, sheet.stem, sheet.path.absolute().parent.name
    if rater_from:
        if rater_from == "sheet" and not sheet.name:
            raise InputError(f"{path} has no sheets to name a rater. Leave out --rater-from.")
        return {"file": stem or path.stem, "folder": folder, "sheet": sheet.name.strip(), "column": None}[rater_from]
    if sheet.raters:
        (first, *others) = sheet.raters
        if not others and stem and stem.lower() in known - {first.lower()}:
            raise InputError(f"{path} is named after {stem}, but its rows say {first}. {_CHOOSE}")
        return None if others else first
    if columns := _varying(sheet, sheet.unread):
        raise InputError(
            f"{path} answers one clip several times, so it may hold several raters' answers. Name their column, as in "
            f"--column {columns[0]}=rater (it could be {some(columns)}), or one rater with --rater NAME."
        )
    if len(siblings) > 1:
        # One rater may keep a sheet for each recording. Only several raters would rate the same thing twice.
        rated = [{subject_of(row) for _, row in other.rows} for other in siblings]
        shared = len(set().union(*rated)) < sum(map(len, rated))
        if not shared and sheet.name.strip().lower() not in known:
            raise InputError(f"{path}: are its sheets several raters' or one's? Add --rater-from sheet, or file.")
        return sheet.name.strip()
    for name in filter(None, (stem, sheet.name.strip())):
        if name.lower() in known:
            return name
    if stem is None:
        if folder.lower() not in known:
            raise InputError(f"{path} is named after its recording, and names no rater. {_CHOOSE}")
        return folder
    for name in sorted(known):
        if _holds(stem, name):
            raise InputError(f"{path} could be {name}'s, or from a new rater '{stem}'. {_CHOOSE}")
    return stem


def _holds(text: str, name: str) -> bool:
    return f"_{column_name(name)}_" in f"_{column_name(text)}_"


def _varying(sheet: Sheet, columns: list[str]) -> list[str]:
    """Those that differ between two answers to one question about one clip."""
    cells = defaultdict(set)
    for _, row in sheet.rows:
        for question in row["answers"]:
            for column in columns:
                cells[column, question, subject_of(row), row["start"], row["end"]].add(row.get(column))
    return list(dict.fromkeys(key[0] for key, own in cells.items() if len(own) > 1))
