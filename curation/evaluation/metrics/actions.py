"""Metrics of a sequence of actions, as EmpathyAgent has them."""

from collections.abc import Sequence

from curation.evaluation.metrics.answers import Answers
from curation.evaluation.metrics.declaration import metric
from curation.evaluation.metrics.measures import Mean, Measure
from curation.tasks.kinds.base import Answer
from curation.tasks.kinds.responses import action_tokens


@metric(kinds=["actions"], over="task")
def overlap(answers: Answers) -> Measure:
    pairs = zip(answers.gold, answers.given, strict=True)
    return Mean([0 if given is None else _overlap(gold, given) for gold, given in pairs])


def _overlap(gold: Answer, given: Answer) -> float:
    """As in the paper, each repeat of a gold action is a hit, so that an item can pass 1."""
    return 2 * sum(action in given for action in gold) / (len(gold) + len(given)) if gold or given else 1.0


@metric(kinds=["actions"])
def lcs(gold: Answer, given: Answer, _: Sequence[str]) -> float:
    from rapidfuzz.distance import LCSseq

    return float(LCSseq.normalized_similarity(gold, given))


@metric(kinds=["actions"])
def tf_idf(gold: Answer, given: Answer, _: Sequence[str]) -> float:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics.pairwise import cosine_similarity

    vectorizer, texts = TfidfVectorizer(), [" ".join(gold), " ".join(given)]
    if gold == given or not set.intersection(*(set(vectorizer.build_analyzer()(text)) for text in texts)):
        return float(gold == given)
    return float(cosine_similarity(vectorizer.fit_transform(texts))[0, 1])


@metric(kinds=["actions"], over="task")
def action_legality(answers: Answers) -> Measure | None:
    if not answers.choices[0]:
        return None
    pairs = zip(answers.given, answers.choices, strict=True)
    return Mean([sum(action in legal for action in given) / len(given) if given else 0 for given, legal in pairs])


@metric(
    kinds=["actions"], over="task", gameable="the paper's rule: speech counts as a legal action. Read action_legality"
)
def legality(answers: Answers) -> Measure | None:
    if answers.responses is None or not answers.choices[0]:
        return None
    pairs = zip(answers.responses, answers.choices, strict=True)
    return Mean([paper_legality(response or "", legal) for response, legal in pairs])


def paper_legality(response: str, legal: Sequence[str]) -> float:
    """EmpathyAgent's figure over ten: it counts every token in angle brackets, and <dialogue> as legal."""
    tokens = action_tokens(response)
    return sum(token in legal or token == "dialogue" for token in tokens) / len(tokens) if tokens else 0.0
