"""What can be scored without a model."""

import random
from collections import Counter
from typing import Any

import polars as pl

from curation.evaluation.cue_classifier import predict_from_cues
from curation.evaluation.metrics import label_scores
from curation.evaluation.parsing import read_labels
from curation.release.reading import Release


def reference_scores(release: Release) -> dict[str, Any]:
    scores = {}
    for name, task in release.info.tasks.items():
        items = release.items.filter(pl.col("answer").is_not_null(), task=name)
        if items.is_empty():
            continue
        gold, choices = items["answer"].to_list(), items["choices"].to_list()
        chance = random.Random(0)
        guesses = {
            "gold": [read_labels(", ".join(a), c, task.kind == "multi") for a, c in zip(gold, choices, strict=True)],
            "random": [[chance.choice(c)] for c in choices],
            "majority": [list(Counter(map(tuple, gold)).most_common(1)[0][0])] * len(gold),
            "cues": predict_from_cues(items),
        }
        scores[name] = {k: label_scores(gold, g) for k, g in guesses.items() if not isinstance(g, str)}
    return scores
