"""Metrics of free text. A task has ROUGE-L, and those in its `scoring.text_metrics`."""

import re
import unicodedata
import warnings
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from curation.core.errors import MachineError
from curation.core.workspace.manifest import BertScore
from curation.evaluation.intervals import Floats, Groups
from curation.evaluation.metrics.answers import Answers
from curation.evaluation.metrics.declaration import NotComputedError, metric
from curation.evaluation.metrics.measures import Mean, Measure, Recomputed
from curation.tasks.kinds.base import Answer

_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")  # Thai, Japanese and Chinese
_RANDOM_WORDS = "the paper's rule: random words score 100. Read it beside a reference metric"


@metric(kinds=["text"])
def rouge_l(references: Answer, given: Answer, _: Sequence[str]) -> float:
    return float(_rouge().score_multi(references, given[0])["rougeL"].fmeasure)


@cache
def _rouge() -> Any:
    from nltk.stem.porter import PorterStemmer
    from rouge_score.rouge_scorer import RougeScorer

    stem = cache(PorterStemmer().stem)

    def tokenize(text: str) -> list[str]:
        """As the library's own for English, which would drop every other script."""
        letters = "".join(mark if unicodedata.category(mark)[0] in "LMN" else " " for mark in text.lower())
        return [stem(word) if len(word) > 3 and word.isascii() else word for word in _split(letters)]

    return RougeScorer(["rougeL"], tokenizer=SimpleNamespace(tokenize=tokenize))


def _split(text: str) -> list[str]:
    """At white space, and around each character of a script that is written without it."""
    return _UNSPACED.sub(r" \g<0> ", text).split()


@metric(kinds=["text"], over="task")
def bleu_4(answers: Answers) -> Measure | None:
    """Unsmoothed, as EmoBench-M has it: an answer with no four words in common scores 0."""
    if "bleu_4" not in answers.task.scoring.text_metrics:
        return None
    from nltk.translate.bleu_score import sentence_bleu

    with warnings.catch_warnings(action="ignore"):
        scores = [
            round(sentence_bleu(list(map(_split, references)), _split(given[0])), 12) if given else 0
            for references, given in zip(answers.gold, answers.given, strict=True)
        ]
    return Mean(scores)


def _asked_of_a_model(name: str, answers: Answers) -> bool:
    return name in answers.task.scoring.text_metrics and answers.responses is not None


@metric(kinds=["text"], over="task")
def bertscore(answers: Answers) -> Measure | None:
    if not _asked_of_a_model("bertscore", answers):
        return None
    if not answers.with_models:
        raise NotComputedError("it was turned off")
    return Mean(bertscores(answers.gold, answers.given, answers.task.scoring.bertscore))


def bertscores(references: Sequence[list[str]], given: Sequence[Answer | None], settings: BertScore) -> list[float]:
    """Unrescaled F1 against the nearest reference; 0 for no answer. Raises `MachineError` where it cannot be had."""
    answered = [(answer[0], gold) for answer, gold in zip(given, references, strict=True) if answer]
    scorer = _bert_scorer(settings)
    scores = iter(scorer.score(*map(list, zip(*answered, strict=True)), batch_size=16)[2].tolist() if answered else [])
    return [min(1.0, next(scores)) if answer else 0.0 for answer in given]


@cache
def _bert_scorer(settings: BertScore) -> Any:
    if not find_spec("bert_score"):
        raise MachineError("it needs the `build` extra, which brings bert-score and torch")
    from bert_score import BERTScorer
    from platformdirs import user_cache_path

    from curation.core.engine.cache import Cache
    from curation.core.engine.models import find_model

    model = find_model(settings.model, Path(), None, Cache(user_cache_path("mme-emotion")))
    return BERTScorer(model_type=str(model.fetch()), num_layers=settings.layer)


@metric(kinds=["text"], over="task", gameable=_RANDOM_WORDS)
def dist_1(answers: Answers) -> Measure | None:
    return _Distinct(lambda part: _distinct_share(part, 1), answers) if _asked_of_a_model("dist_1", answers) else None


@metric(kinds=["text"], over="task", gameable=_RANDOM_WORDS)
def dist_2(answers: Answers) -> Measure | None:
    return _Distinct(lambda part: _distinct_share(part, 2), answers) if _asked_of_a_model("dist_2", answers) else None


class _Distinct(Recomputed):
    def without_each(self, groups: Groups) -> Floats:
        """Dist-n falls as replies are added, so it estimates nothing, and has no interval."""
        return np.full(groups.count, np.nan)


def _distinct_share(answers: Answers, length: int) -> float:
    """Dist-n over a whole corpus of replies, on lower-cased words."""
    from nltk import ngrams

    grams = [gram for answer in answers.given if answer for gram in ngrams(_split(answer[0].lower()), length)]
    return len(set(grams)) / len(grams) if grams else 0.0
