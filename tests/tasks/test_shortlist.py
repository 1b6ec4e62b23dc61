"""With a reserve, few clips are cut, and the items are those of a build that cuts them all."""

import numpy as np
import polars as pl
import pytest
import soundfile

import without_models
from curation.core import tables
from curation.core.errors import InputError
from helpers import EMOTIONS, cli

COUNT = 60


@pytest.fixture
def study(bench):
    clips = [{"id": f"c{n}", "file": f"{n}.wav", "speaker": f"p{n % 7}"} for n in range(COUNT)]
    # Every fifth clip has three different votes.
    votes = [
        {"id": f"c{n}", "rater": f"r{r}", "emotion": EMOTIONS[(n + r * (n % 5 == 0)) % 3]}
        for n in range(COUNT)
        for r in range(3)
    ]
    bench.add_source("lab", clips, votes)
    for n in range(COUNT):
        soundfile.write(bench.root / f"data/lab/{n}.wav", np.random.RandomState(n).randn(9600) / 20, 16_000)
    return bench


def select(bench, reserve, **task):
    bench.add_tasks(emotion={"media": "required", "from": {"lab": {"items": 10}}, **task})
    without_models.build(bench.set(shortlist={"reserve": reserve}))
    return tables.CLIPS.read(bench.workspace.build)["duration"].count()


@pytest.mark.parametrize("balance", [False, True])
def test_a_reserve_spares_the_work_and_changes_no_item(study, balance):
    assert select(study, None, balance=balance) == COUNT
    everything, reasons = study.items, study.reasons
    assert select(study, 0.3, balance=balance) == 13
    assert study.items.equals(everything)
    assert study.reasons == reasons
    assert dict(study.ledger["stage"].value_counts().rows()) == {"shortlist": COUNT - 13, "split": 3}


def test_a_reserve_that_runs_out_says_to_raise_it(study):
    select(study, 0.1)
    for clip in study.items["clip_id"][:3]:
        (study.root / f"data/lab/{clip[1:]}.wav").write_text("no sound")
    with pytest.raises(InputError, match=r"2 items short \(lost: 3 unreadable_media\). Raise `shortlist.reserve`"):
        select(study, 0.1)
    select(study, 0.3)
    assert len(study.items) == 10
    assert study.ledger.filter(pl.col("reason") == "unreadable_media").height == 3


def test_an_export_for_raters_says_what_the_shortlist_keeps_from_them(study, monkeypatch):
    select(study, 0.3)
    monkeypatch.chdir(study.root)
    assert f"{COUNT - 13} clips were not shortlisted" in cli("annotate", "export").stdout
