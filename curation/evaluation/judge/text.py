"""A judgement as text for a terminal."""

from collections.abc import Iterator

from curation.core.errors import some
from curation.core.tables import Row
from curation.core.terminal import percent, printable, table
from curation.evaluation.judge.agents import PROBLEMS
from curation.evaluation.score_text import (
    STEP_SCORES,
    given_notes,
    heading,
    judge_line,
    no_interval_notes,
    span,
)
from curation.measures.clients.session import usage_text


def format_judgement(result: Row) -> str:
    tasks = result["tasks"]
    blocks = [
        f"{heading(result['scores'])}\n{printable(judge_line(result['judge'], tasks))}",
        _step_table(result),
        *(_dimension_table(name, task) for name, task in tasks.items() if "scale" in task["rubric"]),
        _people_table(result["people"]),
        "\n".join(map(printable, _notes(result))),
    ]
    return "\n\n".join(filter(None, blocks))


def _step_table(result: Row) -> str | None:
    parts = [(name, task) for name, task in result["tasks"].items() if "scale" not in task["rubric"]]
    rows = [
        [
            name,
            *(percent(part["scores"][key]) for key in STEP_SCORES),
            span(part["intervals"]["cot_s"]),
            "-" if part["steps"] is None else f"{part['steps']:.1f}",
            f"{part['words']:.0f}",
            *(f"{part[key]:,}" for key in ("items", "unrated")),
        ]
        for name, part in [*parts, *([("overall", result["overall"])] if len(parts) > 1 else [])]
    ]
    headers = ["task", *STEP_SCORES.values(), "95% interval", "steps", "words", "items", "unrated"]
    return table(rows, headers) if rows else None


def _dimension_table(name: str, task: Row) -> str:
    highest = task["rubric"]["scale"][1]
    rows = [
        ["mean" if key == "score" else key, f"{value * highest:.2f}", percent(value), span(task["intervals"][key])]
        for key, value in task["scores"].items()
    ]
    title = f"{name} ({task['items']:,} items, {task['unrated']:,} unrated)"
    return table([*rows[1:], rows[0]], [title, f"of {highest}", "percent", "95% interval"])


def _people_table(people: Row | None) -> str | None:
    figures = {"spearman": "Spearman", "kappa": "kappa", "weighted_kappa": "weighted kappa", "icc": "ICC(2,1)"}
    rows = [
        [
            aspect,
            *("undefined" if part[key] is None else f"{part[key]:.3f}" for key in figures),
            *(f"{part[key]:,}" for key in ("compared", "not_judged")),
        ]
        for aspect, part in (people or {}).items()
    ]
    return table(rows, ["against people", *figures.values(), "compared", "not judged"]) if rows else None


def _notes(result: Row) -> Iterator[str]:
    scores = result["scores"]
    yield from no_interval_notes(result["tasks"])
    yield from given_notes(scores["tasks"])
    if levels := result["levels"]:
        means = ", ".join(f"{level} {percent(value)}" for level, value in levels["levels"].items())
        yield f"Levels as in the paper: {means}; mean {percent(levels['value'])}"
    for status, ids in result["problems"].items():
        if ids:
            yield f"{len(ids):,} items {PROBLEMS[status]}, which counts as 0: {some(ids, 3)}"
    if result["not_judged"]:
        yield f"Not judged, as no rubric suits them: {some(result['not_judged'])}."
    if result["overall"] and any(task["kind"] == "multi" for task in scores["tasks"].values()):
        yield "For sets, Rec-S is recall, as in the paper: naming every label scores 100. `score` gives F1."
    if result["sound"]:
        yield "The sound was described by: " + ", ".join(f"{by} ({n:,})" for by, n in result["sound"].items()) + "."
    if "authors' clues" in result["sound"]:
        yield "Most of the authors' clues name the label, which leads the judge."
    if rules := result["against_rules"]:
        counts = [f"{part['agreed']:,} of the {part['items']:,} {name}" for name, part in rules.items()]
        yield f"The judge agrees with `score` on {' and '.join(counts)} answers. A sound judge agrees on nearly all."
    if (speech := result["speech"]) and "not_computed" in speech:
        yield f"The {speech['files']:,} audio files were not checked: {speech['not_computed']}"
    elif speech:
        yield (
            f"{speech['say_the_text']:,} of {speech['files']:,} audio files say their text ({speech['unplayable']:,} "
            f"are absent or do not play); the mean match is {percent(speech['match'])}%."
        )
    if left_out := scores["coverage"]["left_out"]:
        yield f"A trial: {left_out:,} items are left out."
    if withheld := scores["coverage"]["media_withheld"]:
        yield f"{withheld:,} items were judged without their clip, which this edition withholds until it is hydrated."
    yield from (f"The {name.replace('_', ' ')}: {usage_text(usage)}." for name, usage in result["usage"].items())
