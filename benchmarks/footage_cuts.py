"""How well uncut footage is cut: speaker changes in MELD's dialogues joined end to end, and speech in AMI's meetings.

python benchmarks/footage_cuts.py MELD_FOLDER AMI_FOLDER WORK_FOLDER
"""

import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
from joined_dialogues import join_dialogues
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.detection import DetectionErrorRate
from scipy.optimize import linear_sum_assignment

from curation.core.engine.cache import Cache
from curation.core.engine.jobs import Job, Step
from curation.core.engine.workers import run_step
from curation.core.errors import ClipError
from curation.core.workspace.settings import UncutSettings
from curation.corpora.sidecars import read_rttm
from curation.measures.speech import curves
from curation.measures.speech.curves import Listening
from curation.measures.speech.utterances import Span, find_utterances
from curation.measures.speech.vad import active_spans
from curation.media.shots import find_shots

TOLERANCE = 0.5  # seconds
SHOWN = "train-464"
SETTINGS = UncutSettings()


def hits(spans: list[Span], times: list[float]) -> int:
    """A cut is the boundary between two clips, with the gap that they leave. Each answers for one of `times`."""
    cuts = [(before[1] - TOLERANCE, after[0] + TOLERANCE) for before, after in pairwise(spans)]
    near = np.array([[first <= time <= last for time in times] for first, last in cuts], int).reshape(-1, len(times))
    return int(near[linear_sum_assignment(near, maximize=True)].sum())


def annotation(spans: list[Span]) -> Annotation:
    return Timeline([Segment(*span) for span in spans]).support().to_annotation()


def main(meld: Path, ami: Path, work: Path) -> None:
    dialogues = join_dialogues(meld, work)
    files = [*(dialogue.video for dialogue in dialogues.values()), *sorted(ami.glob("*.wav"))]
    step = Step("listening", {}, curves.listen, version=curves.VERSION)
    heard = {}
    for file, result in zip(
        files, run_step(step, [Job(f.name, f.name, (f, None)) for f in files], Cache(work), 1), strict=True
    ):
        if isinstance(result, ClipError):
            raise result
        heard[file.stem] = Listening.of(result)

    shots = {name: find_shots(dialogue.video)["shots"] for name, dialogue in dialogues.items()}
    for title, names in ((SHOWN, [SHOWN]), (f"the other {len(dialogues) - 1}", sorted(set(dialogues) - {SHOWN}))):
        for evidence in ("sound and picture", "sound alone"):
            counts = np.zeros(4, int)
            for name in names:
                spans = find_utterances(heard[name], SETTINGS, shots[name] if "picture" in evidence else [])
                truth = dialogues[name]
                counts += len(truth.changes), len(spans) - 1, hits(spans, truth.changes), hits(spans, truth.joins)
            changes, cuts, at_changes, at_joins = counts
            print(
                f"{title}, {evidence}: {at_changes} of {changes} speaker changes found ({at_changes / changes:.0%}) by "
                f"{cuts} cuts (precision {at_changes / cuts:.0%}; {at_joins / cuts:.0%} are at some utterance's end)"
            )

    speech, clips = DetectionErrorRate(), DetectionErrorRate()
    for name, turns in read_rttm(next(ami.glob("*.rttm"))).items():
        reference = annotation([(turn["start"], turn["end"]) for turn in turns])
        whole = Timeline([Segment(0, heard[name].duration)])
        speech(reference, annotation(active_spans(heard[name].speech, SETTINGS.min_pause, 0.1)), uem=whole)
        clips(reference, annotation(find_utterances(heard[name], SETTINGS)), uem=whole)
    print(f"AMI, detection error with no collar: speech {abs(speech):.1%}, clips with their margins {abs(clips):.1%}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
