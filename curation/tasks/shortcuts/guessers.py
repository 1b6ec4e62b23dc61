"""The blind guessers, each as limits on one split or fold."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl
from scipy import sparse

from curation.tasks.shortcuts.answers import AnswerMatrix
from curation.tasks.shortcuts.limits import POINT, Integers, Limit, LimitState, Mask, Strategy

CONSTANT, SOURCE, SPEAKER, LENGTH, WORDS = "a constant answer", "the source", "the speaker", "the length", "the words"
_LENGTHS = 4  # ranges of duration in each source
_MOST_PICKS = 24  # labels in a constant answer
CORPUS = pl.concat_str("source", "corpus", separator="/", ignore_nulls=True)
# The columns whose values make a guesser's cells. An item with a null is in none.
METADATA = {
    SOURCE: CORPUS,
    SPEAKER: pl.coalesce(pl.format("{}/{}", "source", "speaker"), "group"),
    LENGTH: pl.format(
        "{}/{}", CORPUS, ((pl.col("duration").round(1).rank("min") - 1) * _LENGTHS // pl.len()).over(CORPUS)
    ).fill_null(CORPUS),
}


def chance(answers: AnswerMatrix, classes: Mask) -> Integers:
    """What an item gives to a guess among these classes: one at random or, for sets, the F1 of naming them all."""
    size, count = answers.given.sum(1), classes.sum(1).clip(1)
    return -(-2 * POINT * size // (count + size)) if answers.are_sets else -(-POINT // count)


def lookup(name: str, members: Integers, answers: AnswerMatrix, lead: float, values: Integers | None = None) -> Limit:
    """A guesser that gives the best answer for each set of choices and, if it is told any, for each of the `values`.

    It has to learn a value's answer from an item, so one item for each value is free. Without that, a speaker with
    one clip would count as a shortcut.
    """
    told = np.zeros_like(members) if values is None else values
    cell = np.unique(told * (answers.label_set.max() + 1) + answers.label_set, return_inverse=True)[1]
    # Where a class has no candidate, no choice of items may reach chance. The other classes are then made even.
    allowed = np.maximum(chance(answers, answers.offered) + round(lead * POINT), chance(answers, answers.present))
    at_random = allowed - round(lead * POINT)
    free = 0 if values is None else POINT - int(at_random.min())
    given, size = sparse.coo_array(answers.given), answers.given.sum(1)
    most_picks = min(answers.offered.sum(1).max() - 1, _MOST_PICKS) if answers.are_sets else 1
    strategies = [Strategy.fixed(at_random)]
    for picks in range(1, max(most_picks, 1) + 1):
        f1 = 2 * POINT // (picks + size[given.row])  # for one label and one pick, a point
        strategies.append(Strategy(sparse.coo_array((f1, given.coords), given.shape), picks, free))
    return Limit(name, members, cell, strategies, allowed)


def constant_and_chance(answers: AnswerMatrix) -> tuple[float, float]:
    """The score of the best constant answer for each set of choices, and chance."""
    members = np.arange(len(answers.given))
    limit = lookup(CONSTANT, members, answers, 0)
    earned = LimitState(limit, np.ones(len(members), bool)).excess + int(limit.allowed.sum())
    return earned / POINT / len(members), float(chance(answers, answers.offered).mean()) / POINT


def text_leads(scores: Mapping[str, Integers], answers: AnswerMatrix) -> Iterator[tuple[Integers, int]]:
    """What each item adds to a lead of the text models, and into how many parts that lead's `max_lead` is divided.

    A model that is merely wrong often still ranks the label second, and another model makes use of that. So besides
    its first guess, the label's percentile among its scores is held to chance, and so is each class by itself.
    """
    given, offered = answers.given, answers.offered
    surprise = POINT * given - offered * (POINT * given.sum(1) // offered.sum(1))[:, None]
    percentiles = [_percentiles(own, answers) for own in scores.values()]
    together = _percentiles(sum(percentiles, np.zeros_like(surprise)), answers)
    for own in [*scores.values(), together]:
        guess = np.where(offered, own, np.iinfo(np.int64).min).argmax(1)
        yield surprise[np.arange(len(guess)), guess], 1
    for percentile in percentiles:
        yield (surprise * percentile).sum(1) // POINT, 1
    for column in np.flatnonzero(given.any(0)):
        yield surprise[:, column] * together[:, column] // POINT, int(offered.sum(1).max())


def _percentiles(scores: Integers, answers: AnswerMatrix) -> Integers:
    """Each score's percentile among all items' scores for that class, from minus to plus half a point."""
    offered, percentiles = answers.offered, np.zeros_like(scores)
    scores = scores - (scores * offered).sum(1, keepdims=True) // offered.sum(1, keepdims=True)
    for column, weights in enumerate(offered.T * answers.evening_weights):
        level = np.unique(scores[:, column], return_inverse=True)[1]
        at_level = np.bincount(level, weights).astype(np.int64)
        percentiles[:, column] = (POINT * (2 * at_level.cumsum() - at_level) // (2 * weights.sum()))[level] - POINT // 2
    return percentiles * offered


def around_chance(members: Integers, answers: AnswerMatrix, leads: Integers, lead: float) -> list[Limit]:
    """At most `lead` above chance, and not below it: a guesser that is reliably wrong knows as much as a right one."""
    weights = answers.evening_weights
    least = min(0, int(leads @ weights // weights.sum()))  # luck may have put it below already
    return [
        Limit.on_sum(WORDS, members, leads - round(lead * POINT), POINT),
        Limit.on_sum(WORDS, members, least - leads, POINT),
    ]
