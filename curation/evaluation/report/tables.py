"""A paper's tables: each as it is printed, and as plain numbers for its CSV file."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from curation.core.tables import Row
from curation.evaluation.intervals import Interval
from curation.evaluation.leaderboard.board import Board
from curation.evaluation.leaderboard.columns import blind_score, described
from curation.evaluation.leaderboard.entries import Entry
from curation.evaluation.leaderboard.scores_table import (
    BLIND,
    FEW_RATERS,
    Grid,
    Panel,
    given_table,
    panels,
    rated_items_table,
)
from curation.evaluation.leaderboard.standings import Column
from curation.evaluation.leaderboard.tables import Cell, TextTable, difference_tables
from curation.evaluation.reference import reference_scores
from curation.evaluation.report.composition import composition, splits_in_order
from curation.evaluation.results import human_scores, rated_by
from curation.evaluation.score_text import figure
from curation.release.reader import Release

_MOST_SPLITS = 10  # that are printed as columns
_BASELINES = {"random": "Chance", "majority": "Constant", "metadata": "Metadata", "text": "Words", "cues": "Cues"}


@dataclass(frozen=True)
class PaperTable:
    name: str  # of its files
    printed: TextTable
    numbers: pl.DataFrame


def _frame(rows: list[Row]) -> pl.DataFrame:
    return pl.DataFrame(rows, infer_schema_length=None)


def _cells(*texts: str) -> list[Cell]:
    return list(map(Cell, texts))


def _number(value: float | None, form: str = ",") -> str:
    return "-" if value is None else format(value, form)


def _ends(interval: Interval) -> dict[str, float | None]:
    return {"low": interval[0] if interval else None, "high": interval[1] if interval else None}


def composition_table(task: str, items: pl.DataFrame) -> PaperTable:
    counts, splits = composition(items), splits_in_order(items)
    found = {(row["source"], row["class"], row["split"]): row for row in counts.to_dicts()}
    shown: list[str | None] = [*splits, None] if 1 < len(splits) <= _MOST_SPLITS else [None]

    def row(source: str | None, label: str | None) -> list[Cell]:
        whole = found[source, label, None]
        numbers = (_number(found.get((source, label, split), {}).get("items", 0)) for split in shown)
        return _cells(
            source or "All", label or "All", *numbers, _number(whole["speakers"]), _number(whole["hours"], ".2f")
        )

    def by_split(name: str, form: str) -> list[Cell]:
        return _cells("All", name.title(), *(_number(found[None, None, split][name], form) for split in shown), "", "")

    rows = [row(source, label) for source, label, split in found if source and not split]
    totals = [row(None, None)] if items["source"].n_unique() > 1 else []
    totals += [by_split("speakers", ","), by_split("hours", ".2f")] if len(shown) > 1 else []
    notes = ["A dash marks what is unknown."] if counts["speakers"].has_nulls() or counts["hours"].has_nulls() else []
    if 0 < items["speaker"].null_count() < len(items):
        notes.append(f"The speaker of {items['speaker'].null_count():,} items is unknown.")
    if items["classes"].list.len().max() not in (0, 1):
        notes.append("An item counts under each of its classes.")
    if len(splits) > _MOST_SPLITS:
        notes.append(f"The CSV file has each of the {len(splits)} folds.")
    headers = _cells("Source", "Class", *((split or "Items").title() for split in shown), "Speakers", "Hours")
    title = f"The items of {task}" + (f", all in the {splits[0]} split" if len(splits) == 1 else "")
    return PaperTable(
        f"items-{task}", TextTable(title, headers, rows, notes, text_columns=2, references=totals), counts
    )


def agreement_table(release: Release) -> Iterator[PaperTable]:
    def alpha(part: Row) -> Cell:
        return Cell(_number(part["alpha"], ".3f"), " to ".join(f"{end:.3f}" for end in part.get("interval") or []))

    key, rows, numbers = ("source", "question", "modality", "origin"), [], []
    for panel in release.info.agreement:
        kept = panel["kept"]
        counts = _cells(*(panel[name] for name in key), _number(panel["clips"]), _number(panel["votes"]))
        rows.append([*counts, alpha(panel), Cell(_number(kept["clips"])), alpha(kept)])
        numbers += [
            {name: panel[name] for name in (*key, "level")}
            | {
                "over": over,
                **{name: part[name] for name in ("clips", "votes", "alpha")},
                **_ends(part.get("interval")),
            }
            for over, part in (("all rated clips", panel), ("clips that pass", kept))
        ]
    headers = _cells("Source", "Question", "Modality", "Votes are", "Clips", "Votes", "Alpha", "Pass", "Alpha after")
    note = (
        "Krippendorff's alpha with its 95% interval, over all rated clips and over those that pass the thresholds. "
        "Filtering raises it, so the first figure describes the raters."
    )
    if rows:
        yield PaperTable("agreement", TextTable("Agreement between raters", headers, rows, [note], 4), _frame(numbers))


def funnel_table(steps: pl.DataFrame, whole: bool) -> PaperTable:
    rows = [
        _cells(source, step, "" if lost is None else _number(lost), _number(left))
        for source, step, lost, left in steps.rows()
    ]
    note = (
        "A clip that is in no task is counted once, under the reason that ended it in the task where it got furthest."
        if whole
        else "The build's ledger was not at hand, so these are only the counts that the release records."
    )
    printed = TextTable("From the sources to the release", _cells("Source", "Step", "Lost", "Left"), rows, [note], 2)
    return PaperTable("funnel", printed, steps)


def baselines_table(release: Release) -> Iterator[PaperTable]:
    rows, numbers = [], []
    for task, scores in reference_scores(release).items():
        metric = scores["main_metric"]
        about = scores["about_metrics"][metric]
        found = {title: scores["baselines"].get(name, {}).get(metric) for name, title in _BASELINES.items()}
        raters = list(_raters_of_all(release, task, metric))
        texts = ["-" if value is None else figure(value, about) for value in found.values()]
        people = " / ".join(figure(panel.score or 0, about) + ("*" if panel.is_small else "") for panel in raters)
        who = " / ".join(f"{p.source}, simulated" if p.is_simulated else p.source for p in raters)
        rows.append([*_cells(task, metric, *texts), Cell(people or "-", who)])
        found |= {f"{panel.title} of {panel.source}": panel.score for panel in raters}
        numbers += [{"task": task, "metric": metric, "baseline": name, "score": value} for name, value in found.items()]
    notes = [
        "Constant is the best single answer. The next three are small classifiers that see only an item's source, "
        "speaker and length; only its transcript; or only its measured cues. The raters' score is that of votes kept "
        "out of the label, and stands only where they rated all of a task's items."
    ]
    if any("*" in row[-1].text for row in rows):
        notes.append(FEW_RATERS)
    headers = _cells("Task", "Metric", *_BASELINES.values(), "Raters")
    if rows:
        yield PaperTable(
            "baselines", TextTable("Baselines", headers, rows, notes, 2), _frame(numbers).drop_nulls("score")
        )


def _raters_of_all(release: Release, task: str, metric: str) -> Iterator[Panel]:
    info, items = release.info.tasks[task], release.items.filter(task=task)
    for part in info.agreement:
        if part["human"] and len(items.filter(rated_by(part))) == len(items) and metric in human_scores(info, part):
            yield Panel.of({**part, **part["human"], "scores": human_scores(info, part), "rated": len(items)}, metric)


def _grid_table(grid: Grid) -> PaperTable:
    row_name, column_name = ("trained_on", "tested_on") if grid.is_matrix else ("model", "part")
    numbers = [
        {row_name: row, column_name: header, "metric": grid.column.metric, "score": score, **_ends(interval)}
        for row, cells in grid.cells.items()
        for header, (score, interval) in cells.items()
    ]
    return PaperTable(grid.name, grid.table, _frame(numbers))


def _as_printed(name: str, printed: TextTable) -> PaperTable:
    texts = [[cell.text for cell in row] for row in printed.rows]
    return PaperTable(name, printed, pl.DataFrame(texts, [cell.text for cell in printed.headers], orient="row"))


def result_tables(board: Board, entries: list[Entry]) -> Iterator[PaperTable]:
    ours, *published = board.scores
    numbers = [row for column in board.columns for row in _standings(column, entries)]
    yield PaperTable("results", replace(ours, title="Results"), _frame(numbers))
    for task in (column.tasks[0] for column in board.columns if len(column.tasks) == 1):
        yield _every_metric(task, entries)
    yield from (_as_printed("given", printed) for printed in given_table(entries, board.columns))
    yield from (_as_printed("rated-items", printed) for printed in rated_items_table(entries, board.columns))
    yield from map(_grid_table, board.grids)
    first = board.columns[0]
    for printed in difference_tables([first], "Paired tests", folded_after=1):
        pairs = [{**row, **_ends(row["interval"])} for row in first.ranking["differences"]]
        yield PaperTable("differences", printed, _frame(pairs).drop("interval"))
    for number, printed in enumerate(published, start=1):
        yield _as_printed(f"published-{number}", printed)


def _standings(column: Column, entries: list[Entry]) -> Iterator[Row]:
    place = {"task": column.title, "metric": column.metric}
    for model in column.ranking["models"]:
        yield place | {
            "model": model["name"],
            "score": model["score"],
            **_ends(model["interval"]),
            "rank": model["rank"],
            "beats_constant": model["beats_constant"],
            "given": model["given"],
            "missed": model["missed"],
        }
    others = {f"{panel.title} of {panel.source}": panel.score for panel in panels(entries, column)}
    others |= {title: blind_score(entries, column.metrics, name) for name, title in BLIND.items()}
    yield from (place | {"model": name, "score": score} for name, score in others.items() if score is not None)


def _every_metric(task: str, entries: list[Entry]) -> PaperTable:
    results = {entry.name: entry.scores["tasks"][task] for entry in entries}
    metrics = list(dict.fromkeys(name for result in results.values() for name in result["metrics"]))
    abouts = {name: described(entries, task, name)["about_metrics"][name] for name in metrics}

    def cell(result: Row, metric: str) -> Cell:
        if result.get(metric) is None:
            return Cell("-")
        ends = (figure(end, abouts[metric]) for end in result["intervals"].get(metric) or [])
        return Cell(figure(result[metric], abouts[metric]), " to ".join(ends))

    headers = [Cell(name, "" if about["higher_is_better"] else "lower is better") for name, about in abouts.items()]
    given = {entry.name: entry.given([task]) for entry in entries if entry.shown(task)["recorded"]}
    rows = [
        [Cell(model, given.get(model, "")), *(cell(result, name) for name in metrics)]
        for model, result in results.items()
    ]
    numbers = [
        {"model": model, "metric": name, "score": result[name], **_ends(result["intervals"].get(name))}
        for model, result in results.items()
        for name in result["metrics"]
    ]
    printed = TextTable(f"Every metric on {task}, with 95% intervals", [Cell("Model"), *headers], rows, [])
    return PaperTable(f"results-{task}", printed, _frame(numbers))
