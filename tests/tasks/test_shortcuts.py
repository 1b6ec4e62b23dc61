"""`without_shortcuts`: blind guessers end at chance, at the least cost in items."""

import random
from collections import Counter
from functools import partial
from itertools import combinations, product

import polars as pl
import pytest
from scipy.optimize import linprog
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestCentroid

from curation.core import tables
from curation.core.files import read_json
from curation.core.workspace.manifest import Task
from curation.tasks.dry_run import DryRun
from curation.tasks.exclusions import USABLE
from curation.tasks.selection import select_with_reserve
from curation.tasks.shortcuts import solver
from curation.tasks.shortcuts.choice import without_shortcuts
from curation.tasks.shortcuts.shortfall import shortfalls
from helpers import EMOTIONS, real
from without_models import build


def pool_of(labels, **columns):
    texts = dict.fromkeys(["corpus", "speaker", "text", "transcript", "stage", "reason", "detail", "copy_of"])
    rows = pl.DataFrame({"clip_id": [f"c{n}" for n in range(len(labels))], "answer": [x.split() for x in labels]})
    rows = rows.with_columns(
        **{name: pl.lit(None, pl.String) for name in texts},
        source=pl.lit("s"),
        group="clip_id",
        part=pl.lit("test"),
        choices=pl.lit(EMOTIONS),
        duration=1.0,
        was_item=False,
    )
    return rows.with_columns(pl.Series(name, values) for name, values in columns.items())


def task_of(guessers="constant", quota="all", **keys):
    keys = {"question": "q", "labels": EMOTIONS, "from": {"s": quota}, "without_shortcuts": guessers, **keys}
    return Task.model_validate(keys)


def chosen(pool, *arguments, **keys):
    return without_shortcuts(pool, task_of(*arguments, **keys), 0).filter(USABLE)


def labels_of(*counts):
    return [label for label, count in zip(EMOTIONS, counts, strict=True) for _ in range(count)]


def leaning(count):
    """Speakers and words that lean towards the labels."""
    chance = random.Random(0)
    speakers = [chance.randrange(6) for _ in range(count)]
    labels = [EMOTIONS[who % 3] if chance.random() < 0.4 else chance.choice(EMOTIONS) for who in speakers]
    texts = [
        " ".join(
            (label if chance.random() < 0.2 else chance.choice(EMOTIONS)) + str(chance.randrange(9)) for _ in "abcde"
        )
        for label in labels
    ]
    return pool_of(labels, speaker=[f"p{who}" for who in speakers], text=texts)


@pytest.mark.parametrize("seed", range(12))
def test_the_set_is_as_large_as_a_search_of_all_class_sizes_finds(seed):
    chance = random.Random(seed)
    have, lead = [chance.randint(1, 25) for _ in EMOTIONS], chance.choice([0, 0.03, 0.1])
    quota = chance.choice([12, 31, 99])

    def allowed(sizes):
        return sum(sizes) <= quota and max(sizes) <= (1 / 3 + lead) * sum(sizes) + 1e-9

    taken = chosen(pool_of(labels_of(*have)), quota=quota, max_lead=lead)["answer"].list.first().value_counts()["count"]
    assert allowed(taken.to_list())
    assert taken.sum() == max(map(sum, filter(allowed, product(*(range(size + 1) for size in have)))))


def test_sources_make_up_for_each_other_and_every_split_is_even():
    pool = pool_of(labels_of(40, 10, 10) * 2, source=["s"] * 50 + ["t"] * 10 + ["s"] * 60, part=["test", "train"] * 60)
    items = chosen(pool, max_lead=0, **{"from": {"s": "all", "t": "all"}})
    assert items.group_by("part", "answer").len()["len"].to_list() == [10] * 6


def test_no_constant_set_beats_naming_every_label():
    answers = ["angry"] * 60 + ["angry happy"] * 20 + ["happy", "sad", "happy sad"] * 8
    kept = [set(answer) for answer in chosen(pool_of(answers), kind="multi")["answer"]]

    def f1(guess):
        return sum(2 * len(gold & set(guess)) / (len(gold) + len(guess)) for gold in kept) / len(kept)

    assert max(f1(guess) for size in (1, 2) for guess in combinations(EMOTIONS, size)) <= f1(EMOTIONS) + 0.03
    assert len(kept) > 45


def test_the_speaker_tells_nothing_and_the_one_sided_are_named():
    pool = leaning(900)
    rows = without_shortcuts(pool, task_of("metadata"), 0)

    def by_speaker(items):
        return items.group_by("speaker", "answer").len().group_by("speaker").agg(pl.max("len"))["len"].sum() / len(
            items
        )

    assert by_speaker(pool) > 0.55
    assert by_speaker(rows.filter(USABLE)) < 1 / 3 + 0.03 + 0.01
    assert rows.filter(USABLE).height > 500
    pool = pool_of(labels_of(20, 20, 20) + labels_of(30, 1, 1), speaker=["ann"] * 60 + ["bo"] * 32)
    said = " ".join(shortfalls(without_shortcuts(pool, task_of("metadata"), 0), task_of("metadata")))
    assert "s/bo (loses 2" in said
    assert "s/ann" not in said


def test_an_unseen_text_model_loses_most_of_its_lead_whatever_the_solver_or_the_order(monkeypatch):
    pool = leaning(1200)
    items = chosen(pool, "text", 150)
    rest, words = pool.join(items, on="clip_id", how="anti"), TfidfVectorizer().fit(pool["text"])
    model = NearestCentroid().fit(words.transform(rest["text"]), rest["answer"].list.first())
    before, after = (model.score(words.transform(part["text"]), part["answer"].list.first()) for part in (pool, items))
    assert len(items) == 150
    assert before > 0.5
    assert 0 <= after - 1 / 3 < (before - 1 / 3) / 2

    simplex = partial(linprog, method="highs-ds")
    monkeypatch.setattr(solver, "linprog", lambda *problem, bounds, **_: simplex(*problem, bounds=bounds))
    assert set(chosen(pool.reverse(), "text", 150)["clip_id"]) == set(items["clip_id"])


def test_the_previous_versions_items_stay():
    pool = leaning(600)
    first = chosen(pool.head(300), "metadata", 90)["clip_id"].to_list()
    assert set(chosen(pool, "metadata", 90)["clip_id"]) != set(first)
    assert set(chosen(pool.with_columns(was_item=pl.col("clip_id").is_in(first)), "metadata", 90)["clip_id"]) == {
        *first
    }


def test_a_shortlist_holds_the_items_even_after_losses(bench):
    pool, task = pool_of(labels_of(200, 60, 9)), task_of(quota=60, select="gated")
    pool = pool.with_columns(kept=False)
    listed = set(select_with_reserve(bench.workspace, "t", task, pool, 0.3)["clip_id"])
    lost = pl.col("clip_id").is_in(sorted(listed)[::12])
    assert len(listed) < 80
    assert set(without_shortcuts(pool.filter(~lost), task, 0, "t").filter(USABLE)["clip_id"]) <= listed


def test_a_shortfall_is_explained_and_a_dry_run_foretells_it(bench):
    clips = [{"id": f"c{n}", "emotion": label} for n, label in enumerate(labels_of(30, 20, 4))]
    keys = {"labels": [*EMOTIONS, "calm"], "from": {"s": 40}}
    build(bench.add_source("s", clips).add_tasks(t=keys))
    bench.add_tasks(t=keys | {"without_shortcuts": ["constant"]})
    foretold = DryRun(bench.workspace, None).items(bench.workspace.tasks)
    bench.run(start="split")
    assert set(foretold["id"]) == set(bench.items["id"])
    assert Counter(bench.answers.values()) == dict.fromkeys(EMOTIONS, 4)
    assert set(bench.reasons.values()) == {"shortcut"}
    remarks = " ".join(read_json(bench.root / "build/split/selection.json")["tasks"]["t"]["remarks"])
    for said in ("s gives 12 of the 40", "No candidate in test is calm", "ran out: sad (4)"):
        assert said in remarks


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"max_lead": 3}, "0.03 for 3 points"),
        ({"kind": "text"}, "needs labels"),
        ({"guessers": [], "max_lead": 0}, "Add"),
    ],
)
def test_keys_that_cannot_work_are_refused(keys, message):
    with pytest.raises(ValueError, match=message):
        task_of(**keys)


@pytest.mark.slow
def test_the_repaired_mme_emotion(bench):
    bench.set(benchmark="mme-emotion-repaired", sources={"mme-emotion-paper": str(real("upstream/mme-emotion"))})
    items = tables.ITEMS.read(build(bench).workspace.build)
    corpora = tables.CLIPS.read(bench.workspace.build).select(*tables.CLIP, "corpus")
    single = items.filter(~pl.col("task").is_in(["FG-ER", "ML-ER"])).join(corpora, on=tables.CLIP)
    best = single.group_by("task", "corpus", "answer").len().group_by("task", "corpus").agg(pl.max("len"))["len"]
    assert len(single) >= 3800
    assert best.sum() / len(single) <= (1 / single["choices"].list.len()).mean() + 0.035
    assert items["extra"].count() == 0
