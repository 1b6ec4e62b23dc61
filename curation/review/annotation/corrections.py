"""Which of two answers by one rater is the later.

A page times each answer, and never lets its times run backwards. Any other answer has the time of its file.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl

from curation.agreement import vote_store
from curation.core.errors import InputError, counted, some
from curation.core.progress import say
from curation.core.tables import Row

OUTCOMES = ["new", "corrected", "had already"]
# By file and rater: the OUTCOMES; "abstentions" among the first two; "copies", which are stored but change no vote;
# and new answers to "checks", which are no votes.
Tally = dict[tuple[Path, str], Counter[str]]
_CLOCKS_APART = timedelta(hours=2)  # within this, the order of the imports says more than two different clocks


def later_answers(answers: list[Row], given: Iterable[pl.DataFrame], tally: Tally, revert: bool) -> Iterator[Row]:
    """The answers to store. `given` are the source's own votes and then the stored answers."""
    history = defaultdict(list)
    for frame in given:
        for row in frame.join(_clips(answers), on="clip_id", how="semi", maintain_order="left").to_dicts():
            history[_key(row)].append(row)
    in_file: dict[object, Row] = {}
    added: dict[object, Row] = {}
    outdated, doubtful = defaultdict(list), defaultdict(list)
    for answer in answers:
        key, counts = _key(answer), tally[answer["path"], answer["rater"]]
        earlier, first = history[key], in_file.setdefault((key, answer["path"]), answer)
        _require_same(answer, first, "Keep one.")
        changes = not earlier or earlier[-1]["value"] != answer["value"]
        if first is not answer or (_is_older(answer, earlier) and not (revert and changes)):
            counts["had already"] += 1
            if changes and first is answer:
                outdated[answer["path"]].append(answer["clip_id"])
            continue
        if added.setdefault(key, answer) is not answer:
            _require_same(answer, added[key], "Import the earlier file first, on its own.")
        if not changes or added[key] is not answer:
            # Its file and time are stored, so that neither can pass for new after a correction.
            counts.update(["had already", "copies"])
        else:
            counts["corrected" if earlier else "new"] += 1
            counts["abstentions"] += answer["value"] is None
            if earlier and not revert and (_lead(answer, earlier[-1]) or timedelta()) < timedelta():
                doubtful[answer["path"]].append(answer["clip_id"])
        yield answer
    for path, clips in outdated.items():
        say(
            f"{path} holds {counted(len(clips), 'answer')} from before a correction ({some(clips)}), and the "
            "correction stays. If this file is the later one, import it alone with --revert."
        )
    for path, clips in doubtful.items():
        say(
            f"{path} corrects {counted(len(clips), 'answer')} ({some(clips)}), though its clock says that it is a "
            "little older. If it is, import the other file alone with --revert."
        )


def _is_older(answer: Row, earlier: list[Row]) -> bool:
    """Whether the answer was imported before, or was given before the one that holds."""
    if not earlier:
        return False
    if answer["file_digest"] and any(other.get("file_digest") == answer["file_digest"] for other in earlier):
        return True
    by_page, given_before = answer["timed_by"] == "page", any(other["value"] == answer["value"] for other in earlier)
    on_pages = [_lead(answer, other) for other in earlier if by_page and other.get("timed_by") == "page"]
    if any(lead is not None and lead <= timedelta() for lead in on_pages):
        return True
    if (lead := _lead(answer, earlier[-1])) is None:
        return given_before and earlier[-1]["value"] != answer["value"]
    # A file that repeats an old answer may be an old copy, so it gets no benefit of the doubt.
    return lead < (timedelta() if given_before and not by_page else -_CLOCKS_APART)


def _lead(answer: Row, other: Row) -> timedelta | None:
    """How much later the answer is. None where the other has no time, as in a source's own votes."""
    try:
        return datetime.fromisoformat(answer["answered_at"]) - datetime.fromisoformat(other.get("answered_at") or "")
    except (ValueError, TypeError):  # a spreadsheet may have respelt the time, or dropped its zone
        return None


def _clips(answers: list[Row]) -> pl.DataFrame:
    return pl.DataFrame({"clip_id": [answer["clip_id"] for answer in answers]}, {"clip_id": pl.String})


def _key(answer: Row) -> tuple[str, ...]:
    *about, rater = (answer[name] for name in vote_store.ANSWER)
    return *about, (rater or "").lower()


def _require_same(answer: Row, first: Row, remedy: str) -> None:
    if first["value"] != answer["value"]:
        raise InputError(
            f"Nothing was imported.\n  {answer['place']}: {answer['rater']} answers this clip otherwise in "
            f"{first['place']}. {remedy}"
        )
