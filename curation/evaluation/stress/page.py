"""The page of a result: the answer, curves, and some clips on which the model changed its mind."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from curation.core.pages import render_page
from curation.core.pages.charts import Chart, Curves, Estimate, Intervals, Point
from curation.evaluation.stress import text
from curation.evaluation.stress.analysis import Analysis
from curation.evaluation.stress.experiment import CLEAN
from curation.evaluation.stress.result import StressResult, TaskResult
from curation.media.conditions.declaration import Stimulus
from curation.tasks.kinds.base import Answer

_FOR_EACH_TRIAL = 2
_ROOM = 25_000_000  # bytes of media in the page


@dataclass(frozen=True)
class Side:
    stimulus: Stimulus
    answer: str


@dataclass(frozen=True)
class Flip:
    id: str
    gold: str
    before: Side
    after: Side


def stress_page(result: StressResult, analyses: Mapping[str, Analysis]) -> str:
    flips = {name: _flips(analysis, _ROOM / len(analyses)) for name, analysis in analyses.items()}
    charts = {name: list(_charts(task)) for name, task in result["tasks"].items()}
    return render_page("evaluation/stress/page.html.j2", result=result, flips=flips, charts=charts, text=text)


def _charts(task: TaskResult) -> Iterator[Chart]:
    scale = 100 if task["is_share"] else 1
    changes = [
        Estimate(name, scale * own["change"], own["interval"] and [scale * end for end in own["interval"]])
        for name, own, _ in text.outcomes(task)
    ]
    if changes:
        yield Intervals(f"Change in {task['metric']}", changes, "{:+.1f}" if task["is_share"] else "{:+.3f}")
    for name, condition in task["conditions"].items():
        if len(condition["levels"]) > 1:
            clean = Point("clean", scale * task["score"], task["interval"] and [scale * e for e in task["interval"]])
            points = [clean, *(Point(f"{own['level']:g}", scale * own["score"]) for own in condition["levels"])]
            guess = [] if task["chance"] is None else [("blind guess", scale * task["chance"])]
            yield Curves(f"Under {name}", "level", task["metric"], [(name, points)], guess)


def _flips(analysis: Analysis, room: float) -> dict[str, list[Flip]]:
    """By the trial's title. Each trial gets one clip before any gets a second."""
    experiment = analysis.experiment
    found: dict[str, list[Flip]] = {}
    for turn in range(_FOR_EACH_TRIAL):
        for trial in analysis.trials:
            for id_ in analysis.flipped(trial.key)[turn : turn + 1]:
                clean = experiment.clean(id_)
                if room > 2 * _size(clean) and (changed := experiment.changed(clean, trial)):
                    room -= _size(clean) + _size(changed)
                    before, after = (_said(analysis.given[key][id_]) for key in (CLEAN, trial.key))
                    flip = Flip(id_, _said(experiment.rows[id_]["answer"]), Side(clean, before), Side(changed, after))
                    found.setdefault(trial.condition.describe(trial.level), []).append(flip)
    return found


def _size(stimulus: Stimulus) -> int:
    return len(stimulus.audio or b"") + len(stimulus.video or b"")


def _said(answer: Answer | None) -> str:
    return ", ".join(answer) if answer else "unreadable"
