"""Small models that each see one part of an item. They show how much of a task that part gives away."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from curation.evaluation.ridge import letter_features, one_hot, ridge_estimates

_FOLDS = 5
_MOST_TRAINING = 20_000
_MOST_CLASSES = 60  # the commonest, of a task that has more
_MOST_WORDINGS = 10  # a task with more prompts than this asks each item a question of its own
_LENGTHS = 8  # ranges of duration
_ALSO_NAMED = 0.6  # a set has the labels that are at least this likely, beside the likeliest one
_SPEAKER = pl.format("{}/{}", "source", "speaker")
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_]+")  # Chinese and Japanese have no spaces
Target = Literal["classes", "sets", "numbers"]
Rows = NDArray[np.int64]


@dataclass(frozen=True)
class Guesses:
    """An answer for each item, from a model that was trained without it."""

    answers: list[list[str]]
    even: list[list[str]] | None = None  # the same model's, if it takes every class to be as common as any other
    credit: list[float] | None = None  # what each item earns, where choices that tie share its point

    def __iter__(self) -> Iterator[list[str]]:
        return iter(self.answers)


Predicted = Guesses | str  # or why there can be none


def predict_from_cues(
    items: pl.DataFrame, target: Target = "classes", kinds: tuple[str, ...] = ("audio", "visual")
) -> Predicted:
    """From the measured cues: trained on the task's train split, or else tested on speakers that it has not met."""
    cues = items.select(pl.col(f"{kind}_measures").struct.unnest() for kind in kinds)
    measured = [column.name for column in cues if column.drop_nulls().n_unique() > 1]
    if not measured:
        return "no cues were measured"
    if not (folds := _folds(_unit(items, pl.coalesce(_SPEAKER, "group")))):
        return "there is only one speaker"
    if "split" in items and (is_train := (items["split"] == "train").to_numpy()).any() and not is_train.all():
        folds = [(train[is_train[train]], test[is_train[test]]) for train, test in folds]
        folds.append((np.flatnonzero(is_train), np.flatnonzero(~is_train)))
    values = pl.col(measured).cast(pl.Float64).fill_nan(None)
    features = cues.select(((values - values.mean()) / values.std()).fill_null(0)).to_numpy()
    guesses = _guess(items, features, folds, target, penalty=len(measured))
    return Guesses(guesses.even or guesses.answers)


def words_of(items: pl.DataFrame) -> pl.Series:
    """The transcript, and the prompt where its authors wrote one for each item."""
    own_prompt = pl.when(pl.col("prompt_origin") == "authors").then("prompt")
    own_prompt = pl.when(own_prompt.n_unique() > _MOST_WORDINGS).then(own_prompt)
    return items.select(words=pl.concat_str(own_prompt, "transcript", separator=" ", ignore_nulls=True)).to_series()


def predict_from_text(items: pl.DataFrame, target: Target = "classes") -> Predicted:
    """Tested on groups that it has not met."""
    if len(set(words := words_of(items)) - {""}) < 2:
        return "there are no transcripts"
    if not (folds := _folds(_unit(items, pl.col("group")))):
        return "there is only one group"
    return _guess(items, letter_features(words), folds, target, penalty=2)


def predict_from_metadata(items: pl.DataFrame, target: Target = "classes", by_group: bool = True) -> Predicted:
    """From source, speaker and duration. Knowing who speaks is the shortcut, so only copies are held apart.

    With `by_group`, an item's group stands in for an unknown speaker.
    """
    length = (pl.col("duration").round(1).rank("min") - 1) * _LENGTHS // pl.len()
    known = items.select("corpus", speaker=pl.coalesce(_SPEAKER, *["group"] if by_group else []), length=length)
    telling = [column for column in known if 1 < column.n_unique() < len(column)]
    if not telling:
        return "no source, speaker or duration tells the items apart"
    units = items.select(pl.coalesce("copy_of", "id") if by_group else pl.col("group")).to_series()
    if not (folds := _folds(units)):
        return "there is only one item"
    return _guess(items, one_hot(telling), folds, target, penalty=2)


def predict_from_choices(items: pl.DataFrame) -> Predicted:
    """From the wording of each choice, for items that each have choices of their own."""
    if not (folds := _folds(_unit(items, pl.col("group")))):
        return "there is only one group"
    offers = items.select("choices", "answer").with_row_index("item").explode("choices").drop_nulls("choices")
    right = pl.col("answer").list.contains(pl.col("choices"))
    surprise = offers.select(right.cast(pl.Float64) - 1 / pl.len().over("item")).to_numpy()
    item = offers["item"].to_numpy()
    of_offers = [tuple(np.flatnonzero(np.isin(item, rows)) for rows in fold) for fold in folds]
    merits = ridge_estimates(letter_features(offers["choices"]), surprise, of_offers, 2, 4 * _MOST_TRAINING)[:, 0]
    return best_choices(items, np.split(merits.round(5), items["choices"].list.len().cum_sum().to_numpy()[:-1]))


def predict_from_overlap(items: pl.DataFrame) -> Predicted:
    """The choice that has the largest share of its words in the question."""
    if len(set(words_of(items)) - {""}) < 2:
        return "there are no transcripts"
    merits = []
    for prompt, transcript, choices in items.select("prompt", "transcript", "choices").iter_rows():
        said = set(words_in(f"{without_choices(prompt or '', choices)} {transcript or ''}"))
        own = [words_in(choice) for choice in choices]
        merits.append([sum(word in said for word in words) / max(len(words), 1) for words in own])
    return best_choices(items, merits)


def words_in(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def without_choices(prompt: str, choices: Sequence[str]) -> str:
    """A prompt without its list of the choices, where it ends in one."""
    rest = prompt
    for choice in reversed(choices):
        rest, listed, _ = rest.rpartition(choice)
        if not listed:
            return prompt
    return rest


def best_choices(items: pl.DataFrame, merits: Sequence[Any]) -> Guesses:
    """The choice of most merit in each item."""
    answers, credit = [], []
    for (choices, answer), own in zip(items.select("choices", "answer").iter_rows(), merits, strict=True):
        most = max(own, default=0)
        best = [choice for choice, merit in zip(choices, own, strict=True) if merit == most]
        answers.append(best[:1])
        credit.append(sum(choice in answer for choice in best) / max(len(best), 1))
    return Guesses(answers, credit=credit)


def _unit(items: pl.DataFrame, unit: pl.Expr) -> pl.Series:
    """A task's own folds stay whole, as they do for those who use it."""
    return items["fold"] if "fold" in items and items["fold"].n_unique() > 1 else items.select(unit).to_series()


def _folds(units: pl.Series) -> list[tuple[Rows, Rows]]:
    """The rows to train on and to test. Units are dealt out by their size, and by chance where that is equal."""
    _, unit, sizes = np.unique(units.rank("dense").fill_null(0).to_numpy(), return_inverse=True, return_counts=True)
    order = np.lexsort((np.random.RandomState(0).permutation(len(sizes)), -sizes))
    fold = (np.argsort(order) % _FOLDS)[unit]
    held_out = range(min(_FOLDS, len(sizes))) if len(sizes) > 1 else ()
    return [(np.flatnonzero(fold != held), np.flatnonzero(fold == held)) for held in held_out]


def _guess(
    items: pl.DataFrame, features: Any, folds: Sequence[tuple[Rows, Rows]], target: Target, penalty: float
) -> Guesses:
    """The model learns only how an item differs from the usual one, and the usual is that of the whole task.

    The shares of the classes in a training fold are no guide: without a few large groups, they lean against these.
    """
    if target == "numbers":
        values = items["answer"].list.first().cast(pl.Float64).to_numpy()
        estimates = values.mean() + ridge_estimates(features, values[:, None], folds, penalty, _MOST_TRAINING)[:, 0]
        return Guesses([[f"{estimate:.6g}"] for estimate in estimates])

    named = (
        items["answer"]
        if target == "sets"
        else items.select(pl.concat_list(pl.col("answer").list.join("\n"))).to_series()
    )
    classes = named.explode().drop_nulls().value_counts(name="n").sort("n", "answer").tail(_MOST_CLASSES)["answer"]
    given = np.column_stack([named.list.contains(name).to_numpy() for name in classes]).astype(float)
    shares, offered = given.mean(0), _on_offer(items, classes)
    leaning = ridge_estimates(features, given, folds, penalty, _MOST_TRAINING)
    likely, names = np.where(offered, shares + leaning, -np.inf), classes.to_numpy()
    if target == "sets":
        least = likely.max(1, keepdims=True)
        return Guesses([sorted(names[row]) for row in likely >= np.minimum(least, _ALSO_NAMED * least)])
    for train, test in folds:
        leaning[test] = leaning[test] @ _evening(given[train])
    even = np.where(offered, leaning, -np.inf)
    return Guesses(*([name.split("\n") for name in names[scores.argmax(1)]] for scores in (likely, even)))


def _evening(given: NDArray[np.float64]) -> NDArray[np.float64]:
    """Whitens estimates that were learnt from these answers. Where they are noise, each class then wins as often."""
    centred = given - given.sum(0) / max(len(given), 1)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    real = variances > 1e-6
    return axes[:, real] / np.sqrt(variances[real]) @ axes[:, real].T


def _on_offer(items: pl.DataFrame, classes: pl.Series) -> NDArray[np.bool_]:
    """For each item, the classes that its choices allow. Those of a joint task name their question too."""
    if "choices" not in items:
        return np.ones((len(items), len(classes)), bool)
    offers = items["choices"].cast(pl.List(pl.String)).list.join("\n").fill_null("")
    allowed = {}
    for offer in offers.unique():
        labels = {label for choice in offer.split("\n") for label in (choice, choice.rpartition(": ")[2])}
        allowed[offer] = [not offer or labels.issuperset(name.split("\n")) for name in classes]
    return np.array([allowed[offer] for offer in offers])
