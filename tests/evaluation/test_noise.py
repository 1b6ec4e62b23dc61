"""A figure within the noise is no finding: chance, the worst group, labels to review, and a blind probe."""

import numpy as np
import polars as pl
import pytest

from curation.core.workspace.manifest import Scoring
from curation.evaluation.baselines import chance
from curation.evaluation.breakdowns import by_people
from curation.evaluation.leaderboard.errors import disputed
from curation.evaluation.probe.fitted import TaskProbe
from curation.evaluation.scored import Scored, changes
from curation.release.info import TaskInfo

LABELS = ["angry", "happy", "neutral", "sad"]


def task(kind="single"):
    return TaskInfo.model_construct(kind=kind, scoring=Scoring(), fold_by=None)


def frame(gold, groups, choices=LABELS):
    answers = [[str(label)] for label in gold]
    items = pl.DataFrame({"answer": answers, "group": list(map(str, groups)), "choices": [choices] * len(gold)})
    return items.with_columns(id=pl.int_range(pl.len()).cast(pl.String), split=pl.lit("test"), fold=None)


def test_chance_is_the_expectation_of_a_guess():
    items = frame(["angry"] * 5 + LABELS, range(9))
    assert [chance(task(), items)[name] for name in ("accuracy", "uar")] == [0.25, 0.25]
    assert chance(task("multi"), items)["f1"] == pytest.approx(2 / 5)  # naming all four
    numbers = np.array([1, 2, 2, 7])
    found = chance(task("regression"), frame(numbers, range(4), ["1", "9"]))
    assert (found["ccc"], found["mae"]) == (0, pytest.approx(abs(numbers - numbers[:, None]).mean()))


def test_a_group_is_named_the_worst_only_where_the_gap_is_real():
    random, speakers = np.random.default_rng(0), np.arange(400) // 10
    items = frame(["sad"] * 400, speakers).with_columns(
        source=pl.lit("s"), speaker="group", dialogue=None, sex=pl.Series(speakers % 2), age=pl.Series(20.0 + speakers)
    )

    def worst(gap):
        right = random.random(400) < random.beta(14, 6, 40)[speakers] - gap * (speakers % 2)
        given = ["sad" if one else "happy" for one in right]
        return by_people(items.cast({"sex": pl.String}), Scored.of(task(), items, given).scores)["worst"]

    assert sum(bool(worst(0).keys() & {"sex", "age"}) for _ in range(20)) <= 1
    assert worst(0.4)["sex"] == "1"


def test_a_label_is_doubted_only_on_evidence_beyond_chance():
    random, truth = np.random.default_rng(0), np.arange(300) % 4

    def listed(gold, accuracy):
        guesses = [np.where(random.random(300) < accuracy, truth, random.integers(4, size=300)) for _ in range(3)]
        about = dict.fromkeys(("task", "source", "clip_id", "difficulty", "probabilities"))
        rows = [[about | {"id": n, "gold": [gold[n]], "answer": [own[n]]} for own in guesses] for n in range(300)]
        return {item["id"] for item in disputed(rows)}

    assert sum(bool(listed(truth, accuracy)) for accuracy in (0, 0.3, 0.6, 0.9) for _ in range(10)) <= 2
    mislabelled = np.where(np.arange(300) < 8, (truth + 1) % 4, truth)
    assert len(found := listed(mislabelled, 0.95)) >= 5 and found <= set(range(8))


@pytest.mark.parametrize("kind", ["single", "regression"])
def test_a_probe_on_empty_features_scores_chance_where_groups_differ(kind):
    """Each of four large groups has mostly one answer, so the other folds' commonest is never the right one."""
    random, groups = np.random.default_rng(0), np.arange(240) // 60
    gold = np.where(np.arange(240) % 60 < 20, groups, np.arange(240) % 4)
    items = frame(gold, groups, ["0", "1", "2", "3"] if kind == "single" else ["0", "3"])
    scores = []
    for _ in range(2):
        probe = TaskProbe(task(kind), items, dict(zip(items["id"], random.normal(size=(240, 4)), strict=True)), "test")
        responses = probe.predict(items.to_dicts(), [probe.vectors[id_] for id_ in items["id"]])
        scores.append(
            Scored.of(task(kind), items, responses).scores.values["accuracy" if kind == "single" else "pearson"]
        )
    assert np.mean(scores) == pytest.approx(0.25 if kind == "single" else 0, abs=0.05 if kind == "single" else 0.12)


def test_a_change_is_signed_and_tested_in_pairs():
    items = frame(LABELS * 10, range(40))
    base, worse = (Scored.of(task(), items, responses) for responses in (LABELS * 10, ["sad"] * 40))
    found = changes(base, {"worse": worse, "same": base})
    assert (found["worse"].change, found["worse"].is_real, found["worse"].interval[1] < 0) == (-0.75, True, True)
    assert (found["same"].change, found["same"].is_real) == (0, False)
