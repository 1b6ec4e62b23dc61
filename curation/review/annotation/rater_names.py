"""Whose answers a returned file holds. One person counted under two names would outvote the others."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

from curation.agreement.ratings import RatedSheet, Rating
from curation.core.errors import InputError, some, suggest
from curation.core.io.user_files import column_name
from curation.review.annotation.locator import FILE_COLUMNS
from curation.review.annotation.returned import Stems

_CHOOSE = "Say whose it is with --rater NAME, or use --rater-from."


def name_raters(
    sheets: list[RatedSheet], stems: Stems, known: Collection[str], rater: str | None, rater_from: str | None
) -> None:
    """Give every rating its `rater`."""
    names = {name.lower() for name in known} | {name.lower() for sheet in sheets for name in _raters(sheet)}
    files = defaultdict(list)
    for sheet in sheets:
        files[sheet.path].append(sheet)
        people = None if rater or _raters(sheet) else sheet.table.first_of(sheet.table.people())
        if people and _people_are_raters(sheet, people, names, rater_from, stems[sheet.path]):
            for rating in sheet.ratings:
                rating.rater = rating.row[people]
    if not rater and not rater_from:
        _require_own_names([own[0] for own in files.values() if len(own) == 1 and not _raters(own[0])], stems, names)
    for sheet in sheets:
        chosen = rater or _rater_of(sheet, stems[sheet.path], files[sheet.path], names, rater_from)
        for rating in sheet.ratings:
            rating.rater = chosen or rating.rater
            if not rating.rater:
                raise InputError(f"{rating.place}: the rater is blank. Fill it in.")


def respell_raters(sheets: list[RatedSheet], known: Collection[str], renamed: Mapping[str, str]) -> None:
    """Ann and ann are one rater."""
    found = {name.lower() for sheet in sheets for name in _raters(sheet)}
    for old in renamed:
        if old.lower() not in found:
            raise InputError(f"--rename: these files have no rater '{old}'. {suggest(old, found)}")
    new_names, spelling = {old.lower(): new for old, new in renamed.items()}, {name.lower(): name for name in known}
    for rating in (rating for sheet in sheets for rating in sheet.ratings):
        name = new_names.get(str(rating.rater).lower(), str(rating.rater))
        rating.rater = spelling.setdefault(name.lower(), name)


def _raters(sheet: RatedSheet) -> set[str]:
    return {rating.rater for rating in sheet.ratings if rating.rater}


def _subject(rating: Rating) -> str | None:
    return next(filter(None, map(rating.row.get, FILE_COLUMNS)), rating.item)


def _require_own_names(sheets: list[RatedSheet], stems: Stems, known: set[str]) -> None:
    """ann/answers.csv and bo/answers.csv are not both by a rater called 'answers'."""
    first: dict[tuple[str, str | None], Path] = {}
    for sheet in sheets:
        if (stem := stems[sheet.path]) and not {stem.lower(), sheet.table.name.strip().lower()} & known:
            for rating in sheet.ratings:
                other = first.setdefault((stem.lower(), _subject(rating)), sheet.path)
                if other.parent != sheet.path.parent:
                    raise InputError(
                        f"{other} and {sheet.path} answer the same clip. If their folders name the raters, add "
                        "--rater-from folder. If both are one rater's, add --rater-from file."
                    )


def _people_are_raters(
    sheet: RatedSheet, column: str, known: set[str], rater_from: str | None, stem: str | None
) -> bool:
    """A column such as `participant` may name who rates, or who is rated."""
    if rater_from:
        return rater_from == "column"
    first, *others = {rating.row[column] or "" for rating in sheet.ratings}
    named_after = not others and _holds(sheet.path.stem, first)
    if sheet.table.tool or named_after or _varying(sheet, [column]):
        return True
    if {(stem or "").lower(), sheet.table.name.strip().lower()} & known:
        return False
    raise InputError(
        f"{sheet.path}: does the column '{column}' name the raters? If so, add --rater-from column. "
        "If it names who is rated, add --rater-from file."
    )


def _rater_of(
    sheet: RatedSheet, stem: str | None, siblings: list[RatedSheet], known: set[str], rater_from: str | None
) -> str | None:
    """None where each row names its own."""
    path, title, folder = sheet.path, sheet.table.name.strip(), sheet.path.absolute().parent.name
    if rater_from:
        if rater_from == "sheet" and not title:
            raise InputError(f"{path} has no sheets to name a rater. Leave out --rater-from.")
        return {"file": stem or path.stem, "folder": folder, "sheet": title, "column": None}[rater_from]
    if raters := _raters(sheet):
        first, *others = raters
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
        rated = [set(map(_subject, other.ratings)) for other in siblings]
        shared = len(set().union(*rated)) < sum(map(len, rated))
        if not shared and title.lower() not in known:
            raise InputError(f"{path}: are its sheets several raters' or one's? Add --rater-from sheet, or file.")
        return title
    for name in filter(None, (stem, title)):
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


def _varying(sheet: RatedSheet, columns: list[str]) -> list[str]:
    """Those that differ between two answers to one question about one clip."""
    cells = defaultdict(set)
    for rating in sheet.ratings:
        clip = _subject(rating), rating.row.get("start"), rating.row.get("end")
        for question in rating.answers:
            for column in columns:
                cells[column, question, clip].add(rating.row.get(column))
    return list(dict.fromkeys(key[0] for key, own in cells.items() if len(own) > 1))
