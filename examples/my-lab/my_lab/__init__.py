"""One of each thing that a plug-in can add: a reader, a cue, a gate, a check, a task kind and a metric."""

import json
import re
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

import curation


@curation.reader()
def diary(corpus: curation.Corpus) -> None:
    """Each recording has a JSON file beside it, with who speaks and their feelings from strongest to weakest."""
    for file in corpus.folder.media:
        entry = json.loads((corpus.folder.root / file).with_suffix(".json").read_text(encoding="utf-8"))
        corpus.add_clip(file.stem, [file], speaker=entry["writer"])
        corpus.add_label(file.stem, "feelings", entry["feelings"], origin="acted")


@curation.cue(version=1, needs=["sound"])
def level(clip: curation.Clip, parts: int = 4) -> dict[str, object]:
    """A number, a vector and a text."""
    assert clip.samples is not None
    peaks = [float(np.abs(part).max()) for part in np.array_split(clip.samples, parts)]
    return {"peak_level": max(peaks), "envelope": peaks, "shape": "rising" if peaks[-1] > peaks[0] else "falling"}


@curation.gate(trips="below", limit=0.02, action="drop", columns=["peak_level"], title="Clips that are barely audible")
def faint(clips: pl.DataFrame) -> pl.Series:
    return clips["peak_level"]


@curation.check(limit=0.5, title="One speaker gives most of a task", advice="Add speakers, or set a quota.")
def one_speaker(audit: curation.Evidence, limit: float) -> Iterator[curation.Fault]:
    for (task, speaker), own in audit.items.drop_nulls("speaker").group_by("task", "speaker", maintain_order=True):
        share = len(own) / len(audit.items.filter(task=task))
        if share > limit:
            yield curation.Fault(f"{task}: {speaker} gives {share:.0%} of the items.", own)


@curation.task_kind()
class Ranking(curation.TaskKind):
    """The answer is every label, in order."""

    prompt = "Order these {question} from strongest to weakest, with > between them: {choices}."
    answer_line = "gives every choice in order, with > between them."
    main_metric = "pairs_in_order"

    def read(self, response: str, choices: Sequence[str]) -> list[str] | None:
        last_line = response.strip().lower().rpartition("\n")[2].removeprefix("answer:")
        order = [re.sub(r"^\W+|\W+$", "", part) for part in last_line.split(">")]
        return order if sorted(order) == sorted(choices) else None

    def write(self, answer: Sequence[str], choices: Sequence[str]) -> str:
        return " > ".join(answer)


@curation.metric(kinds=["ranking"], higher_is_better=True)
def pairs_in_order(gold: list[str], given: list[str], choices: Sequence[str]) -> float:
    """The share of all pairs of labels that the answer puts in the right order."""
    pairs = [(first, second) for at, first in enumerate(gold) for second in gold[at + 1 :]]
    return sum(given.index(first) < given.index(second) for first, second in pairs) / len(pairs)
