"""A round's rating pages, and the files that they save, as sheets of answers."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from curation.core.io.rating_page.answers import TOOL, is_page_file, read_page_answers
from curation.core.io.rating_page.page import PageQuestion, Trial, write_page
from curation.core.io.text_files import read_json_file
from curation.core.progress import bar, say
from curation.core.tables import Row
from curation.review.annotation.forms import Field
from curation.review.annotation.sheets import Sheet


def write_pages(
    folder: Path, orders: Mapping[str, list[Row]], media: Path | str, instructions: str, round_: str
) -> None:
    """Each clip has a `code`, a `file` and a `form`, and nothing else of it is written."""
    with bar("pages", len(orders), "file") as progress:
        for rater, clips in orders.items():
            forms = {form: number for number, form in enumerate(dict.fromkeys(clip["form"] for clip in clips))}
            trials = [Trial(code=clip["code"], form=forms[clip["form"]], files={"": clip["file"]}) for clip in clips]
            questions = [[_question(field) for field in form] for form in forms]
            write_page(folder / rater, rater, questions, trials, media, instructions, round_)
            progress.update()


def _question(field: Field) -> PageQuestion:
    return {
        "name": field.question,
        "wording": f"{field.question.replace('_', ' ').capitalize()}. {field.instruction}",
        "choices": [choice for choice in field.choices if choice not in field.dropped],
        "multi": field.multi,
        "scale": field.scale,
    }


def is_saved_page(path: Path) -> bool:
    return path.suffix.lower() == ".json" and path.is_file() and is_page_file(read_json_file(path))


def read_pages(paths: Iterable[Path]) -> list[list[Sheet]]:
    """As `read_files` gives them. A page names its rater, whatever its file is called."""
    sheets = {path: Sheet(path, "", [], None, TOOL) for path in paths}
    for answer in read_page_answers(sheets):
        if given := {question: labels for question, labels in answer.values.items() if labels}:
            row = {"clip": answer.code, "rater": answer.rater, "answers": given, "at": answer.at}
            sheets[answer.path].rows.append((answer.place, row))
    for path, sheet in sheets.items():
        if not sheet.rows:
            say(f"{path} holds no answers, or only some that another of these files has too.")
    return [[sheet] for sheet in sheets.values() if sheet.rows]
