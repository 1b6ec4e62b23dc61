"""A label that a task does not know stops the build before a clip is cut."""

import shutil

import pytest

from curation import InputError
from curation.tasks.stray_labels import may_have_stray_labels
from helpers import SAMPLE, ballots, write_rows


def study(bench, votes=(), task=None, **clip):
    bench.add_source("s", [{"id": "a", "file": "a.mp4", **clip}], votes).add_tasks(t=task or {})
    shutil.copy(SAMPLE / "media/clip-01.mp4", bench.root / "data/s/a.mp4")
    return bench


def relabel(bench, label):
    decision = {"source": "s", "clip_id": "a", "action": "relabel", "question": "emotion", "label": label}
    write_rows(bench.workspace.decisions_file, [{**decision, "reason": "listened"}])
    return bench


@pytest.mark.parametrize(
    "misspelt",
    [
        lambda bench: study(bench, emotion="hapy"),
        lambda bench: study(bench, ballots(a="happy happy happy hapy")),
        lambda bench: study(bench, ballots(a="sad;happy sad sad;hapy"), {"kind": "multi"}),
        lambda bench: relabel(study(bench, emotion="sad"), "hapy"),
    ],
    ids=["label", "losing vote", "tick", "decision"],
)
def test_it_is_named_before_the_clips_are_cut(bench, misspelt):
    with pytest.raises(InputError, match=r"the label 'hapy' \(clip a\).* Did you mean 'happy'"):
        misspelt(bench).run("segment")


def test_a_label_that_a_decision_replaces_is_no_mistake(bench):
    relabel(study(bench, emotion="hapy"), "happy").run("segment")
    assert may_have_stray_labels(bench.workspace)


def test_known_and_mapped_labels_cost_no_second_look(bench):
    study(bench, ballots(a="Happy happy glad odd"), {"from": {"s": {"map": {"glad": "happy", "odd": None}}}})
    assert not may_have_stray_labels(bench.run("agree").workspace)
