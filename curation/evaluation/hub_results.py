"""A result as the Hub's `.eval_results` file, which puts a model on a dataset's leaderboard there."""

from datetime import date
from io import StringIO

from ruamel.yaml import YAML

from curation.core.errors import InputError, some
from curation.evaluation.score_result import ScoreResult
from curation.evaluation.shown import given_text
from curation.release.info import ReleaseInfo


def require_on_the_hub(info: ReleaseInfo) -> None:
    if not info.repository:
        raise InputError(
            f"--eval-results names a dataset on the Hub, and this copy of {info.benchmark} is none. Score against "
            "the published edition, as ORG/NAME@VERSION."
        )


def eval_results(result: ScoreResult, info: ReleaseInfo) -> str:
    """Only whole tasks that reached the model, since the Hub ranks every entry with every other."""
    coverage = result["coverage"]
    if result["split"] != "test" or coverage["left_out"] or coverage["withheld"] or coverage["made_on"]:
        raise InputError("--eval-results needs the whole test split: no trial, no --made-on, and no withheld answers.")
    if missed := [name for name, task in result["tasks"].items() if task["shown"]["missed"]]:
        raise InputError(
            f"--eval-results: the run missed what {some(missed)} asks about, and the Hub would rank it with runs that "
            "did not. Run it with the sound and the picture, or name the other tasks with --task."
        )
    entries = [
        {
            "dataset": {"id": info.repository, "task_id": name, "revision": f"v{info.version}"},
            "value": round(task[task["main_metric"]], 6),
            "date": date.today().isoformat(),
            "notes": f"{task['main_metric']} on {task['items']} items; given: {given_text([task['shown']])}",
        }
        for name, task in result["tasks"].items()
    ]
    YAML().dump(entries, text := StringIO())
    return text.getvalue()
