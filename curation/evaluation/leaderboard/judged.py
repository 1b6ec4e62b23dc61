"""The tables of the models that were judged."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from curation.core.tables import Row
from curation.core.terminal import percent
from curation.evaluation.leaderboard.standings import Column, make_column
from curation.evaluation.leaderboard.tables import Cell, TextTable, difference_tables, ranking, ranking_notes
from curation.evaluation.score_text import STEP_SCORES, judge_line


def judged_columns(judgements: dict[str, Row], tasks: list[str]) -> list[list[Column]]:
    """For each rubric. The first column of each has all of its tasks."""
    first = next(iter(judgements.values()))
    items = {
        name: [
            {key: item[key] for key in ("id", "task", "group")} | {"score": next(iter(item["scores"].values()))}
            for item in judgement["items"]
        ]
        for name, judgement in judgements.items()
    }
    by_rubric = defaultdict(list)
    for task in (task for task in tasks if task in first["tasks"]):
        by_rubric[first["tasks"][task]["rubric"]["name"]].append(task)
    columns = []
    for names in by_rubric.values():
        metric = "mean rating" if "scale" in first["tasks"][names[0]]["rubric"] else "CoT-S"
        parts = [("Overall", names)] if len(names) > 1 else []
        parts += [(task, [task]) for task in names]
        columns.append([make_column(title, dict.fromkeys(pool, metric), items) for title, pool in parts])
    return columns


def judged_tables(judgements: dict[str, Row], by_rubric: list[list[Column]]) -> Iterator[TextTable]:
    for columns in by_rubric:
        first, names, metric = next(iter(judgements.values())), columns[0].tasks, columns[0].metric
        about = {task: first["tasks"][task] for task in names}
        rubric = about[names[0]]["rubric"]
        in_steps = "scale" not in rubric
        title = "Reasoning" if in_steps else f"Ratings by the {rubric['name']} rubric"
        notes = [judge_line(first["judge"], about), *ranking_notes(columns)]
        yield ranking(title, columns, columns[0].order, notes)
        results = {name: {task: judgements[name]["tasks"][task] for task in names} for name in columns[0].order}
        if in_steps:
            yield _steps(judgements, columns[0])
            yield _by_task(results)
        else:
            yield from (_dimensions(task, results) for task in names)
        yield from difference_tables(columns, f"Which differences in {metric} are real", folded_after=0)


def _steps(judgements: dict[str, Row], column: Column) -> TextTable:
    rows, points = [], []
    for name in column.order:
        items = [item for item in judgements[name]["items"] if item["task"] in column.tasks]
        steps = fmean([len(item["steps"]) for item in items if "steps" in item] or [0])
        scores = [percent(fmean(item["scores"][key] for item in items)) for key in STEP_SCORES]
        unrated = sum(item["status"] != "rated" for item in items)
        figures = [*scores, f"{steps:.1f}", f"{fmean(item['words'] for item in items):.0f}", f"{unrated:,}"]
        rows.append(list(map(Cell, [name, *figures])))
        points.append((name, steps, column.values[name]))
    headers = list(map(Cell, ["Model", *STEP_SCORES.values(), "Steps", "Words", "Unrated"]))
    note = "Steps and words are means for a response. An unrated item has no answer or no verdict, and counts as 0."
    return TextTable("Steps against score", headers, rows, [note], points=points)


def _by_task(results: dict[str, Row]) -> TextTable:
    keys = [(task, key) for task in next(iter(results.values())) for key in STEP_SCORES]
    rows = [[Cell(name), *(Cell(percent(r[task]["scores"][key])) for task, key in keys)] for name, r in results.items()]
    headers = [Cell("Model"), *(Cell(task, STEP_SCORES[key]) for task, key in keys)]
    return TextTable("Rec-S, Rea-S and CoT-S by task", headers, rows, [], folded=True)


def _dimensions(task: str, results: dict[str, Row]) -> TextTable:
    about = next(iter(results.values()))[task]
    highest, keys = about["rubric"]["scale"][1], [*list(about["scores"])[1:], "score"]
    rows = [
        [
            Cell(name),
            *(Cell(f"{r[task]['scores'][key] * highest:.2f}") for key in keys),
            Cell(f"{r[task]['unrated']:,}"),
        ]
        for name, r in results.items()
    ]
    headers = list(map(Cell, ["Model", *(key.replace("_", " ") for key in keys[:-1]), "Mean", "Unrated"]))
    return TextTable(f"{task}, rated out of {highest}", headers, rows, [])
