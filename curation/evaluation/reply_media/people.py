"""People's ratings of replies: what they are asked, and the means of what they answer."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import polars as pl

from curation.agreement.fields import Field
from curation.agreement.ratings import read_ratings, require_once
from curation.agreement.table_layouts import Layout
from curation.core.digests import digest
from curation.core.errors import InputError, counted
from curation.core.io.rating_page.page import PageQuestion
from curation.core.progress import say
from curation.evaluation.reply_media.result import Mean, mean_of
from curation.generation.reply_media.replies import Reply

_STEPS = ["1", "2", "3", "4", "5"]


def _question(name: str, wording: str, meanings: str) -> PageQuestion:
    return PageQuestion(
        name=name, wording=wording, choices=_STEPS, meanings=meanings.split(", "), multi=False, scale=None
    )


# The reference reply would tell a rater what to expect, so it is played only in a second part.
ALONE, BESIDE_REFERENCE = 0, 1
FORMS = [
    [
        _question("mos", "How natural does the speech sound?", "bad, poor, fair, good, excellent"),
        _question(
            "empathy",
            "How well does the reply meet what the speaker feels?",
            "not at all, a little, partly, well, fully",
        ),
    ],
    [
        _question(
            "similarity",
            "How alike are the two voices? Pay no heed to the words.",
            "not at all, a little, partly, very, the same",
        )
    ],
]


def code_of(reply: Reply, form: int) -> str:
    """It tells no model and no item, and a rating counts only for the very files that were played."""
    return "k" + digest("reply", form, reply.id, reply.digests)[:15]


def rated_by_people(paths: Sequence[Path], replies: Sequence[Reply], items: pl.DataFrame) -> dict[str, Mean]:
    """By question. Each reply counts once, with the mean of its ratings."""
    shown = {code_of(reply, form): reply.id for reply in replies for form in range(len(FORMS))}
    fields = {question["name"]: Field(question["name"], scale=(1, 5)) for form in FORMS for question in form}
    answers = read_ratings(paths, fields.values(), Layout(item_names=["clip"], is_item=shown.__contains__))
    require_once(answers, lambda answer: answer.item)
    ours = [answer for answer in answers if answer.item in shown]
    if not ours:
        raise InputError(
            f"--ratings: no answer in {', '.join(map(str, paths))} is about these replies. Name the files that raters "
            "saved, and the predictions from which their pages were made."
        )
    if others := len(answers) - len(ours):
        say(f"--ratings: left out, as about other replies or changed files: {counted(others, 'answer')}.")
    ratings: dict[str, dict[str, list[float]]] = {name: defaultdict(list) for name in fields}
    raters = defaultdict(set)
    for answer in ours:
        for name, cells in answer.answers.items():
            if vote := fields[name].vote(fields[name].labels(cells), answer.place):
                ratings[name][shown[str(answer.item)]].append(float(vote))
                raters[name].add(str(answer.rater).lower())
    means = {}
    for name, given in ratings.items():
        if given:
            means[name] = mean_of({id_: fmean(own) for id_, own in given.items()}, (1, 5), items)
            means[name]["ratings"], means[name]["raters"] = sum(map(len, given.values())), len(raters[name])
    return means
