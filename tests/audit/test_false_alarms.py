"""A sound benchmark seldom trips a gate, and a guesser that is told nothing scores chance."""

import random
from collections import Counter

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from scipy.stats import binom
from sklearn.linear_model import Ridge

from curation.audit.benchmark import audit_benchmark
from curation.audit.luck import FALSE_ALARMS, is_luck
from curation.evaluation.classifiers import predict_from_cues
from curation.evaluation.ridge import ridge_weights

LABELS = ["angry", "happy", "sad", "calm", "fearful", "proud", "bored"]
TABLES = 100


def sound_table(seed, size, classes, own_choices):
    """Labels are drawn evenly, and nothing else in a row depends on them. Some lines name a label by chance."""
    chance = random.Random(seed)
    words = ["".join(chance.choices("bdfklmnaeiou", k=chance.randint(2, 8))) for _ in range(300)]
    rows = []
    for number in range(size):
        split = "test" if number % 2 else "train"
        choices = chance.sample(sorted(set(words)), classes) if own_choices else LABELS[:classes]
        line = chance.choices(words, k=chance.choice([1, 2, 9, 9])) + chance.sample(choices, chance.random() < 0.3)
        row = {"split": split, "speaker": f"{split}{chance.randrange(6)}", "text": " ".join(line)}
        rows.append(row | {"label": chance.choice(choices)} | ({"choices": choices} if own_choices else {}))
    return pl.DataFrame(rows)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("size", "classes", "own_choices"),
    [(20, 4, False), (60, 2, False), (60, 7, False), (200, 4, False), (600, 7, False), (60, 4, True), (200, 4, True)],
)
def test_a_sound_table_trips_each_gate_at_most_once_in_twenty(size, classes, own_choices):
    trips = Counter()
    for seed in range(TABLES):
        trips.update(audit_benchmark(sound_table(seed, size, classes, own_choices), answer="label")["findings"].keys())
    del trips["few_items"]  # which is true of a small table
    print(f"\n{size} items, {classes} {'choices' if own_choices else 'classes'}: {dict(trips)} of {TABLES}")
    assert max(trips.values(), default=0) <= 0.05 * TABLES


def test_luck_is_the_binomial_tail():
    for items, usual, tries in [(20, 0.25, 4), (200, 0.5, 1), (57, 1 / 7, 30)]:
        for right in range(items + 1):
            expected = binom.sf(right - 1, items, usual) * tries > FALSE_ALARMS
            assert is_luck(right / items, usual, items, tries) == expected
    eight_of_twenty = pl.DataFrame({"label": [*LABELS[:4] * 4, *LABELS[:1] * 4]})
    assert audit_benchmark(eight_of_twenty, answer="label")["gates"]["constant_answer"] == "skipped"


def test_the_ridge_model_is_scikit_learns():
    chance = np.random.default_rng(0)
    features, targets = sparse.csr_array(chance.random((80, 15)) < 0.3, dtype=float), chance.random((80, 3))
    weights = ridge_weights(features, features.mean(axis=0), targets - targets.mean(0), penalty=2, rounds=15)
    assert weights == pytest.approx(Ridge(2).fit(features.toarray(), targets).coef_.T, abs=1e-4)


def test_cues_that_carry_nothing_score_chance_when_a_few_large_groups_are_held_out():
    """Each speaker has mostly one label, so the others' shares lean against the one who is tested."""
    scores = []
    for seed in range(40):
        chance = np.random.default_rng(seed)
        speaker = np.repeat(np.arange(3), 30)
        labels = [[LABELS[label]] for label in np.where(chance.random(90) < 0.6, speaker, chance.integers(3, size=90))]
        cues = [dict(zip("abc", row, strict=True)) for row in chance.normal(size=(90, 3))]
        items = pl.DataFrame(
            {"source": "s", "group": "g", "speaker": speaker, "answer": labels, "audio_measures": cues}
        )
        scores.append(
            np.mean([a == b for a, b in zip(predict_from_cues(items, kinds=("audio",)), labels, strict=True)])
        )
    assert np.mean(scores) == pytest.approx(1 / 3, abs=0.025)
