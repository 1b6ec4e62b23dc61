"""Repeats and clips with known labels. They check the rater, and never become votes.

Each has a code that only these files know, so nothing that reads votes can find a clip for it.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from curation.agreement import vote_store
from curation.agreement.ratings import RatedSheet
from curation.core.digests import digest, seeded_rank
from curation.core.errors import InputError
from curation.core.io.rating_page.answers import TOOL
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.review.annotation.forms import Form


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
        again = [(place, as_check(clip, vote_store.REPEAT, round_)) for place, clip in placed[:repeats]]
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
        clip | {"question": field.question, "kind": clip["check"], "expected": clip["known"].get(field.question)}
        for _, clip in sorted(handed.items())
        for field in clip["form"]
    ]
    vote_store.append(vote_store.check_files(workspace)[0], vote_store.CHECKS, rows, key=["code", "question"])


def take_answers(workspace: Workspace, sheets: list[RatedSheet], forms: Mapping[str, Form]) -> list[Row]:
    """Remove from the sheets the ratings that answer checks. Gives the answers that are later than the stored ones."""
    sources = dict(vote_store.read_checks(workspace).select("code", "source").rows())
    stored = vote_store.latest_check_answers(workspace).iter_rows()
    held = {(code, question, rater.lower()): at for code, question, rater, _, at in stored}
    answers = []
    for sheet in (sheet for sheet in sheets if sheet.table.tool == TOOL):
        for rating in (rating for rating in sheet.ratings if rating.item in sources):
            source, at = sources[rating.item], f"{rating.at.timestamp() if rating.at else 0:.3f}"
            fields = {field.question: field for field in forms.get(source, ())}
            for question, cells in rating.answers.items():
                if question not in fields:
                    raise InputError(f"{rating.place}: no task asks {question} of the source {source} here. Enable it.")
                if float(at) > held.get((rating.item, question, str(rating.rater).lower()), -1):
                    value = fields[question].vote(fields[question].labels(cells), rating.place)
                    about = {"code": rating.item, "question": question, "rater": rating.rater, "path": sheet.path}
                    answers.append({**about, "value": value, "at": at})
        sheet.ratings = [rating for rating in sheet.ratings if rating.item not in sources]
    return answers
