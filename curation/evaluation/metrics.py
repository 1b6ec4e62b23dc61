"""Scores for answers that are labels. A missing or unreadable answer is None, and is wrong."""

from collections.abc import Sequence

from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

Answer = list[str] | None


def label_scores(gold: Sequence[list[str]], given: Sequence[Answer]) -> dict[str, float]:
    """Accuracy is an exact match. F1 is over the labels that the gold or the given answers hold."""
    binarizer = MultiLabelBinarizer(sparse_output=True).fit([*gold, *filter(None, given), ["", " "]])
    real = [index for index, label in enumerate(binarizer.classes_) if label.strip()]
    truth, guess = binarizer.transform(gold), binarizer.transform([answer or [] for answer in given])
    return {
        "accuracy": sum(set(a) == set(b or []) for a, b in zip(gold, given, strict=True)) / len(gold),
        **{
            f"{average}_f1": float(f1_score(truth, guess, labels=real, average=average, zero_division=0))
            for average in ("macro", "weighted")
        },
    }
