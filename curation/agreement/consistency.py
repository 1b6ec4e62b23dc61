"""How often each rater gave a repeated clip the same answer, and a known clip its label."""

from collections import defaultdict
from statistics import fmean
from typing import TypedDict

import polars as pl

from curation.agreement import vote_store
from curation.agreement.ballots import JOINER
from curation.agreement.vote_store import KNOWN, REPEAT
from curation.core.io.numbers import read_number
from curation.core.spelling import as_vote
from curation.core.workspace.layout import Workspace
from curation.core.workspace.sources import Question

FEWEST = 3  # checks of one kind that say something about a rater


class Consistency(TypedDict):
    source: str
    question: str
    rater: str
    repeats: int
    same: float | None  # from 0 to 1
    known: int
    right: float | None


def rater_consistency(workspace: Workspace) -> list[Consistency]:
    """The least consistent first."""
    answers = vote_store.latest_check_answers(workspace).join(vote_store.read_checks(workspace), ["code", "question"])
    answers = answers.filter(pl.col("source").is_in(list(workspace.sources)))
    votes = {source: _own_votes(workspace, source) for source in answers["source"].unique()}
    specs = {asked: _spec(workspace, *asked) for asked in answers.select("source", "question").unique().rows()}
    scores: dict[tuple[str, str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in answers.iter_rows(named=True):
        source, question, rater = row["source"], row["question"], row["rater"]
        own = (row["clip_id"], question, rater.lower())
        if row["kind"] == REPEAT and own in votes[source]:
            expected = votes[source][own]
        elif row["kind"] == KNOWN and row["expected"]:
            expected = row["expected"]
        else:
            continue
        scores[source, question, rater][row["kind"]].append(likeness(row["value"], expected, specs[source, question]))
    raters = [
        Consistency(
            source=source,
            question=question,
            rater=rater,
            repeats=len(own[REPEAT]),
            same=round(fmean(own[REPEAT]), 4) if own[REPEAT] else None,
            known=len(own[KNOWN]),
            right=round(fmean(own[KNOWN]), 4) if own[KNOWN] else None,
        )
        for (source, question, rater), own in sorted(scores.items())
    ]
    return sorted(raters, key=lambda rater: min(x for x in (rater["same"], rater["right"]) if x is not None))


def doubt_about(rater: Consistency, limit: float) -> str | None:
    """For the audit, where a rater falls short of `limit`. Its findings are pushed, so they name nobody."""
    kinds = (rater["same"], rater["repeats"], "repeats"), (rater["right"], rater["known"], "known labels")
    short = [
        f"{share:.0%} of {count} {what}"
        for share, count, what in kinds
        if share is not None and count >= FEWEST and share < limit
    ]
    about = f"a rater ({rater['source']}: {rater['question']})"
    return f"{about} matches {' and '.join(short)}" if short else None


def likeness(given: str | None, expected: str | None, question: Question) -> float:
    """From 0 to 1. None is "can't tell". On a scale, answers that lie half its width apart have nothing in common."""
    if given is None or expected is None or given == expected:
        return float(given == expected)
    if question.order:
        steps = {as_vote(label): float(step) for step, label in enumerate(question.order)}
        first, second, width = steps.get(given), steps.get(expected), len(steps) - 1.0
    elif question.scale:
        first, second, width = read_number(given), read_number(expected), question.scale[1] - question.scale[0]
    else:
        ours, theirs = set(given.split(JOINER)), set(expected.split(JOINER))
        return len(ours & theirs) / len(ours | theirs) if question.is_set else 0.0
    return 0.0 if first is None or second is None else max(0.0, 1 - 2 * abs(first - second) / width)


def _spec(workspace: Workspace, source: str, question: str) -> Question:
    specs = [spec for name, spec in workspace.questions(source).items() if (spec.of or name) == question]
    return next((spec for spec in specs if spec.order or spec.scale or spec.is_set), Question())


def _own_votes(workspace: Workspace, source: str) -> dict[tuple[str, str, str], str | None]:
    answers = vote_store.latest_answers(workspace.votes_file(source)).select("clip_id", "question", "rater", "value")
    return {(clip_id, question, rater.lower()): value for clip_id, question, rater, value in answers.iter_rows()}
