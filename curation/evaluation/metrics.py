"""The scores of one item, and of many together. All run from 0 to 1. An answer of None scores 0 on each."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import polars as pl
from rapidfuzz.distance import LCSseq
from sklearn.metrics import f1_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import MultiLabelBinarizer

from curation.kinds.responses import action_tokens, choices_by_question
from curation.release.info import TaskInfo

Answer = list[str] | None
ItemMetric = Callable[[list[str], list[str], Sequence[str]], float]  # of the gold, the given answer and the choices

# The papers' figures that a blind answer can raise, with the sound figure to read beside each.
GAMEABLE = {
    "recall": "the paper's rule: naming every label scores 100. Read f1",
    "legality": "the paper's rule: speech counts as a legal action. Read action_legality",
    "dist_1": "the paper's rule: random words score 100. Read it beside a reference metric",
    "dist_2": "the paper's rule: random words score 100. Read it beside a reference metric",
}


def item_metrics(task: TaskInfo, choices: Sequence[str] | None) -> dict[str, ItemMetric]:
    """The task's metrics that are means over items, the main one first. `choices` are those of any one item."""
    if task.kind == "text":
        return {"rouge_l": _rouge_l} | ({"bleu_4": _bleu_4} if "bleu_4" in task.scoring.text_metrics else {})
    if task.kind == "actions":
        return {"overlap": _overlap, "lcs": _lcs, "tf_idf": _tf_idf} | (
            {"action_legality": _action_legality} if choices else {}
        )
    if task.kind == "multi":
        return {"f1": _set_f1, "recall": _recall, "accuracy": lambda gold, given, _: float(set(gold) == set(given))}
    metrics: dict[str, ItemMetric] = {"accuracy": lambda gold, given, _: float(gold == given)}
    if task.kind == "joint":
        metrics |= {f"{name}_accuracy": _part(index) for index, name in enumerate(choices_by_question(choices or []))}
    if task.scoring.coarse:
        metrics["coarse_accuracy"] = _coarse(task.scoring.coarse)
    return metrics


def score_items(items: pl.DataFrame, given: Sequence[Answer], task: TaskInfo) -> pl.DataFrame:
    """A column for each of the task's item metrics."""
    rows = list(zip(items["answer"].to_list(), given, items["choices"].to_list(), strict=True))
    return pl.DataFrame(
        {
            name: pl.Series(
                [0.0 if answer is None else metric(gold, answer, choices) for gold, answer, choices in rows],
                dtype=pl.Float64,
            )
            for name, metric in item_metrics(task, rows[0][2]).items()
        }
    )


def class_indicators(gold: Sequence[list[str]], given: Sequence[Answer], kind: str) -> tuple[Any, Any]:
    """Sparse item-by-class matrices, over the classes that either side uses. A joint answer is one class."""
    truth, guess = ([[" + ".join(a)] if a and kind == "joint" else a or [] for a in side] for side in (gold, given))
    # scikit-learn would take a single column for a two-class problem.
    classes = [*sorted({label for answer in (*truth, *guess) for label in answer}), ""]
    binarizer = MultiLabelBinarizer(classes=classes, sparse_output=True).fit([])
    return binarizer.transform(truth), binarizer.transform(guess)


def f1_scores(truth: Any, guess: Any) -> dict[str, float]:
    labels = range(truth.shape[1] - 1)
    return {
        f"{average}_f1": float(f1_score(truth, guess, labels=labels, average=average, zero_division=0))
        for average in ("macro", "weighted")
    }


def distinct_share(texts: Sequence[str], length: int) -> float:
    """Dist-n over a whole corpus of replies, on lower-cased words parted by white space."""
    from nltk import ngrams

    grams = [gram for text in texts for gram in ngrams(text.lower().split(), length)]
    return len(set(grams)) / len(grams) if grams else 0.0


def _recall(gold: list[str], given: list[str], _: Sequence[str]) -> float:
    return len(set(gold) & set(given)) / len(set(gold))


def _set_f1(gold: list[str], given: list[str], _: Sequence[str]) -> float:
    return 2 * len(set(gold) & set(given)) / (len(set(gold)) + len(set(given)))


def _part(index: int) -> ItemMetric:
    return lambda gold, given, _: float(gold[index] == given[index])


def _coarse(classes: Mapping[str, list[str]]) -> ItemMetric:
    wider = {label: name for name, labels in classes.items() for label in labels}
    return lambda gold, given, _: float(wider.get(gold[0], gold[0]) == wider.get(given[0], given[0]))


def _bleu_4(references: list[str], given: list[str], _: Sequence[str]) -> float:
    """Unsmoothed, as EmoBench-M has it: an answer with no four words in common scores 0."""
    from nltk.translate.bleu_score import sentence_bleu

    with warnings.catch_warnings(action="ignore"):
        return round(float(sentence_bleu([text.split() for text in references], given[0].split())), 12)


@cache
def _rouge() -> Any:
    from rouge_score.rouge_scorer import RougeScorer
    from rouge_score.tokenizers import DefaultTokenizer

    return RougeScorer(["rougeL"], tokenizer=DefaultTokenizer(use_stemmer=True))


def _rouge_l(references: list[str], given: list[str], _: Sequence[str]) -> float:
    return float(_rouge().score_multi(references, given[0])["rougeL"].fmeasure)


def _overlap(gold: list[str], given: list[str], _: Sequence[str]) -> float:
    return 2 * sum(action in given for action in gold) / (len(gold) + len(given)) if gold or given else 1.0


def _lcs(gold: list[str], given: list[str], _: Sequence[str]) -> float:
    return float(LCSseq.normalized_similarity(gold, given))


def _tf_idf(gold: list[str], given: list[str], _: Sequence[str]) -> float:
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer, texts = TfidfVectorizer(), [" ".join(gold), " ".join(given)]
    if gold == given or not set.intersection(*(set(vectorizer.build_analyzer()(text)) for text in texts)):
        return float(gold == given)
    return float(cosine_similarity(vectorizer.fit_transform(texts))[0, 1])


def _action_legality(_: list[str], given: list[str], legal: Sequence[str]) -> float:
    return sum(action in legal for action in given) / len(given) if given else 0.0


def paper_legality(response: str, legal: Sequence[str]) -> float:
    """EmpathyAgent's figure over ten: it counts every token in angle brackets, and <dialogue> as legal."""
    tokens = action_tokens(response)
    return sum(token in legal or token == "dialogue" for token in tokens) / len(tokens) if tokens else 0.0
