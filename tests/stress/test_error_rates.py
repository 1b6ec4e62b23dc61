"""The statistics of `stress`, against published values and simulations."""

import numpy as np
import polars as pl
import pytest

from curation.evaluation.stress.following import follows, matches, overlap
from curation.evaluation.stress.gaps import comparisons, gaps
from helpers import real


def test_the_published_answers_of_emis_follow_the_words():
    answers = pl.read_csv(real("emis/aggregated_results_v4.csv"))
    conflicts = answers.filter(pl.col("txt_cond") == "explicit", pl.col("txt_emo") != pl.col("wav_emo"))
    shares = []
    for own in conflicts.partition_by("slm"):
        given, words, voice = ([[label] for label in own[name]] for name in ("pred_emo", "txt_emo", "wav_emo"))
        by_words, by_voice = follows(given, words, voice), follows(given, voice, words)
        assert (len(own), by_words.p < 0.001, by_voice.p > 0.5) == (351, True, True)
        shares.append((round(100 * by_words.share, 1), round(100 * by_voice.share, 1)))
    assert sorted(shares) == [(80.9, 8.0), (95.4, 1.4), (96.0, 2.6), (97.7, 1.4)]


def test_chance_comes_from_the_models_own_shares():
    found = follows([["a"], ["a"], ["a"], ["b"]], [["a"], ["b"], ["b"], ["b"]], [["c"]] * 4)
    assert (found.share, found.chance) == (0.5, pytest.approx(3 / 4 * 1 / 4 + 1 / 4 * 3 / 4))


def test_a_model_with_a_taste_for_each_speaker_beats_a_guess_one_time_in_twenty():
    """Speakers have their own shares of labels too, so a test that ignored them would be fooled far more often."""
    chance, speakers = np.random.default_rng(0), np.repeat(np.arange(5), 8)

    def drawn():
        return [[str(label)] for shares in chance.dirichlet([0.5] * 3, 5) for label in chance.choice(3, 8, p=shares)]

    false = [matches(drawn(), drawn(), pl.Series(speakers), overlap).p < 0.05 for _ in range(120)]
    assert np.mean(false) <= 0.075


def people(chance, speakers=16, items=6):
    who = np.repeat(np.arange(speakers), items)
    return pl.DataFrame({"speaker": who.astype(str), "age": chance.choice([20, 40], speakers)[who]}).with_columns(
        source=pl.lit("s"),
        group="speaker",
        sex=pl.Series(np.array(["female", "male"])[who % 2]),
        corpus=pl.Series(np.array(["lab", "film"])[who % 2]),
        race=pl.lit(None, pl.String),
        language=pl.lit("en"),
    )


def found_gaps(items, scores, labels):
    compared = comparisons(items, scores, list(labels))
    return gaps(compared, len(compared))


def test_no_gap_is_called_real_where_only_speakers_and_labels_differ():
    """The women have more of the easy label, and some speakers are harder than others."""
    chance, false = np.random.default_rng(0), []
    for _ in range(60):
        items = people(chance)
        easy = chance.random(len(items)) < np.where(items["sex"] == "female", 0.7, 0.3)
        skill = np.where(easy, 0.75, 0.25) + np.repeat(chance.uniform(-0.25, 0.25, 16), 6)
        found = found_gaps(items, chance.random(len(items)) < skill, np.where(easy, "happy", "sad"))
        assert all((gap["interval"][0] > 0) == gap["real"] for gap in found.values())
        false.append(any(gap["real"] for gap in found.values()))
    assert np.mean(false) <= 0.075


def test_a_real_gap_is_found_with_what_it_cannot_be_told_from():
    chance = np.random.default_rng(1)
    items = people(chance)
    right = chance.random(len(items)) < np.where(items["sex"] == "female", 0.95, 0.3)
    found = found_gaps(items, right, np.resize(["happy", "sad"], len(items)))
    sex = found["sex"]
    assert (sex["real"], sex["worse"], sex["confounded_with"]) == (True, "male", ["corpus"])
    assert sex["gap"] == pytest.approx(right[items["sex"] == "female"].mean() - right[items["sex"] == "male"].mean())
    assert set(found) == {"sex", "age", "corpus"}
