"""Folds by corpus and by language, and tasks that stand apart."""

import polars as pl
import pytest
from ruamel.yaml import YAML

from curation import InputError, open_release
from curation.evaluation.verify.configs import listing_faults
from curation.release.lock import Lock
from helpers import labelled_clips

POOLED = {"splits": {"train": 0.6, "test": 0.4}}
ACROSS = {"from": {"english": {"splits": {"train": 1}}, "polish": {"splits": {"test": 1}}}}


@pytest.fixture
def corpora(bench):
    return bench.add_source("english", labelled_clips(36)).add_source("polish", labelled_clips(36), language="pl")


def test_each_corpus_or_language_is_a_fold_and_no_speaker_is_in_two(corpora):
    bilingual = labelled_clips(36, language=lambda n: "pl" if n < 12 else "de")
    corpora.add_source("both", bilingual)
    corpora.add_tasks(c={"splits": {"folds": "corpus"}}, l={"splits": {"folds": "language"}}).run("release")
    release = corpora.release
    by_corpus, by_language = release.info.tasks.values()
    assert (by_corpus.fold_names, by_corpus.folds) == ({1: "both", 2: "english", 3: "polish"}, {1: 36, 2: 36, 3: 36})
    assert (by_language.fold_names, by_language.folds) == ({1: "de", 2: "en", 3: "pl"}, {1: 24, 2: 36, 3: 36})
    assert corpora.ledger.group_by("task", "source", "reason").len().rows() == [("l", "both", "other_fold", 12)]
    assert set(release.select("train", ["l"], 3)["language"]) == {"de", "en"}
    assert not listing_faults(release)
    with pytest.raises(InputError, match=r"has its own protocol\. Name one: c, l"):
        open_release(release.folder).part(split="train", fold=1)
    with pytest.raises(InputError, match="`folds: language` needs each clip's language, and c000 has none"):
        corpora.add_source("both", labelled_clips(36), language=None).run()


def test_a_task_across_corpora_is_out_of_all_and_moves_no_other_task(corpora):
    def pooled():
        return corpora.items.filter(task="pooled").select("id", "split").rows()

    corpora.add_tasks(pooled=POOLED, across=ACROSS).set(release={"version": "1.0.0", "publish_to": "out"})
    release, before = corpora.run("release").publish().release, pooled()
    assert (release.info.pooled_tasks, listing_faults(release)) == (["pooled"], [])
    card = (release.folder / "README.md").read_text()
    default = YAML(typ="safe").load(card.split("---")[1])["configs"][0]
    assert (default["config_name"], "across" in str(default["data_files"])) == ("all", False)
    assert set(release.select("train", [])["task"]) == set(open_release(release.folder).part()["task"]) == {"pooled"}

    corpora.set(release={"version": "1.0.1", "previous": "1.0.0"}).run(start="split")
    assert (pooled(), len(corpora.items.filter(task="across"))) == (before, 72)
    corpora.add_tasks(pooled=POOLED).set(release={"version": "2.0.0", "previous": "1.0.0", "publish_to": "out"})
    tested = Lock.read(corpora.run("release").publish().workspace.lock_file("2.0.0")).ever_tested
    assert len(tested.filter(pl.col("task") == "across")) == 36
    corpora.set(release={"version": "2.0.1", "previous": "2.0.0"}).run(start="split")
    assert pooled() == before
