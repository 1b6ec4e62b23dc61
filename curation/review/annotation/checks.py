"""Repeats and clips with known labels. They check the rater, and never become votes.

Each has a code that only these files know, so nothing that reads votes can find a clip for it.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import polars as pl

from curation.agreement import vote_store
from curation.agreement.check_store import CHECK_COLUMNS, REPEAT, check_files, read_checks
from curation.core.digests import digest, seeded_rank
from curation.core.errors import InputError
from curation.core.io.rating_page.answers import TOOL
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.review.annotation.forms import Form
from curation.review.annotation.sheets import Sheet


def with_checks(
    orders: Mapping[str, list[Row]], known: list[Row], repeats: int, round_: str, seed: int
) -> dict[str, list[Row]]:
    """Known clips stand anywhere. Repeats are of a rater's first clips, and come at least half a page after them."""
    known_to = defaultdict(list)
    for clip in known:
        for rater in clip["goes_to"]:
            known_to[rater].append(clip)
    mixed = {}
    for rater, clips in orders.items():
        placed = [((number + 0.5) / len(clips), clip) for number, clip in enumerate(clips)]
        again = [(place, as_check(clip, REPEAT, round_)) for place, clip in placed[:repeats]]
        for first, check in again:
            earliest = min(first + 0.5, 1)
            placed.append((earliest + (1 - earliest) * seeded_rank(seed, rater, check["code"]), check))
        placed += [(seeded_rank(seed, rater, check["code"]), check) for check in known_to[rater]]
        mixed[rater] = [clip for _, clip in sorted(placed, key=lambda pair: pair[0])]
    return mixed


def as_check(clip: Row, kind: str, round_: str) -> Row:
    code = "k" + digest(kind, round_, clip["code"], clip.get("known"))[:11]
    return {"known": {}, **clip, "code": code, "check": kind}


def record_checks(workspace: Workspace, orders: Iterable[list[Row]]) -> None:
    handed = {clip["code"]: clip for clips in orders for clip in clips if "check" in clip}
    rows = [
        [code, field.question, clip["check"], clip["source"], clip["clip_id"], clip["known"].get(field.question)]
        for code, clip in handed.items()
        for field in clip["form"]
    ]
    if rows:
        path = check_files(workspace)[0]
        stored, new = (
            vote_store.read_stored(path, CHECK_COLUMNS),
            pl.DataFrame(rows, dict.fromkeys(CHECK_COLUMNS, pl.String), orient="row"),
        )
        both = pl.concat([stored.rows, new], how="diagonal").unique(["code", "question"], keep="first")
        vote_store.write_stored(path, both.sort("source", "clip_id", "code", "question"), stored.titles)


def take_answers(workspace: Workspace, sheets: list[Sheet], forms: Mapping[str, Form]) -> list[Row]:
    """Remove from the sheets the rows that answer checks, and give their answers."""
    pages = [sheet for sheet in sheets if sheet.tool == TOOL]
    sources = dict(read_checks(workspace).select("code", "source").rows()) if pages else {}
    answers = []
    for sheet in pages:
        for where, row in ((where, row) for where, row in sheet.rows if row["clip"] in sources):
            source = sources[row["clip"]]
            fields = {field.question: field for field in forms.get(source, ())}
            for question, cells in row["answers"].items():
                if question not in fields:
                    raise InputError(f"{where}: no task asks {question} of the source {source} here. Enable it.")
                reader = fields[question].reader()
                if labels := sorted({label for cell in cells for label in reader.labels(cell)}):
                    about = {"code": row["clip"], "question": question, "rater": row["rater"], "path": sheet.path}
                    answers.append({**about, "value": fields[question].vote(labels, where), "at": f"{row['at']:.3f}"})
        sheet.rows = [(where, row) for where, row in sheet.rows if row["clip"] not in sources]
    return answers
