"""What a leaderboard says."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from curation.core.digests import digest
from curation.core.tables import Row
from curation.core.terminal import percent
from curation.evaluation.headline import pooled
from curation.evaluation.leaderboard.entries import Entry, comparable_tasks, modalities_text
from curation.evaluation.leaderboard.judged import judged_columns, judged_tables
from curation.evaluation.leaderboard.standings import Column, make_column
from curation.evaluation.leaderboard.tables import Cell, Table, difference_tables, few_groups_notes, gap_cell, ranking
from curation.workspace.manifest import LABEL_KINDS


@dataclass(frozen=True)
class Board:
    title: str
    summary: list[str]
    tables: list[Table]
    columns: list[Column]  # the figures behind the rankings


def make_board(entries: list[Entry], wanted: Sequence[str]) -> Board:
    tasks, first = comparable_tasks(entries, wanted), entries[0].scores
    columns = _score_columns(entries, tasks)
    judged = {entry.name: entry.judgement for entry in entries if entry.judgement}
    by_rubric = judged_columns(judged, tasks) if judged else []
    whole = len(tasks) == max(len(entry.scores["tasks"]) for entry in entries)
    tables = [
        _scores(entries, columns),
        *(_headline(entries, columns[0].order) if whole else ()),
        *difference_tables(columns, "Which differences are real", folded_after=1),
        *_ablations(entries, columns),
        *judged_tables(judged, by_rubric),
        _runs(entries, tasks, columns[0].order),
    ]
    versions = dict.fromkeys("{version} ({fingerprint})".format(**entry.scores["release"]) for entry in entries)
    count = sum(first["tasks"][task]["items"] for task in tasks)
    summary = [f"Version {' and '.join(versions)}, {first['split']} split: {count:,} items. Scores are percentages."]
    if any(entry.scores["coverage"].get("left_out") or entry.scores["coverage"]["withheld"] for entry in entries):
        summary.append("These are only some of the benchmark's items, so the scores do not compare with full runs.")
    summary += _cautions(entries, tasks)
    return Board(f"{first['release']['benchmark']} leaderboard", summary, tables, list(chain(columns, *by_rubric)))


def _cautions(entries: list[Entry], tasks: list[str]) -> Iterator[str]:
    """What may make a gap that the models did not."""
    readers = defaultdict(list)
    for entry in entries:
        readers[entry.reader].append(entry.name)
    if len(readers) > 1:
        read_by = "; ".join(f"{', '.join(names)} by {reader}" for reader, names in readers.items())
        yield f"These results were read by different readers: {read_by}. Score them alike for a fair ranking."
    unrecorded = [entry.name for entry in entries if not entry.shown(tasks[0])]
    if unrecorded and len(entries) > 1:
        yield f"The results of {', '.join(unrecorded)} do not say which transcripts were shown. Score them again."
    for task in tasks:
        if deaf := [entry.name for entry in entries if entry.shown(task).get("unheard_noise")]:
            yield f"The noise in {task} never reached {', '.join(deaf)}, which got no audio."


def _score_columns(entries: list[Entry], tasks: list[str]) -> list[Column]:
    """The column to rank by comes first. It pools the tasks with labels, where there are any."""
    about = entries[0].scores["tasks"]
    items = {entry.name: entry.scores["items"] for entry in entries if "items" in entry.scores}

    def column(title: str, names: list[str]) -> Column:
        stated = {entry.name: _stated(entry.scores["tasks"], names) for entry in entries if entry.name not in items}
        metric = ", ".join(dict.fromkeys(about[name]["main_metric"] for name in names))
        return make_column(title, metric, names, items, stated)

    ranked = [task for task in tasks if about[task]["kind"] in LABEL_KINDS] or tasks
    columns = [column(task, [task]) for task in sorted(tasks, key=lambda task: task not in ranked)]
    return [column("Overall", ranked), *columns] if len(ranked) > 1 else columns


def _stated(results: Row, tasks: list[str]) -> float:
    return _pool(results, {task: results[task][results[task]["main_metric"]] for task in tasks})


def _pool(results: Row, values: dict[str, float]) -> float:
    return pooled(values, {task: results[task]["items"] for task in values})


def _is_simulated(raters: dict[str, Any]) -> bool:
    return raters.get("origin") == "simulated"  # results from 0.2.0 do not say


def _scores(entries: list[Entry], columns: list[Column]) -> Table:
    about = entries[0].scores["tasks"]

    def blind(kind: str, column: Column) -> Cell:
        values = {task: about[task]["baselines"][kind][about[task]["main_metric"]] for task in column.tasks}
        return Cell(percent(_pool(about, values)))

    def raters(simulated: bool, column: Column) -> Cell:
        parts = about[column.tasks[0]]["human"] if len(column.tasks) == 1 else []
        parts = [part for part in parts if _is_simulated(part) == simulated]
        scores = " / ".join(percent(part["score"]) + ("*" if part["small_panel"] else "") for part in parts)
        return Cell(scores or "-", " / ".join(part["source"] for part in parts))

    people = [part for column in columns for task in column.tasks for part in about[task]["human"]]
    panels = [
        ("Simulated raters" if simulated else "Human raters", [raters(simulated, column) for column in columns])
        for simulated in sorted(set(map(_is_simulated, people)) or {False})
    ]
    references = [
        [Cell(""), Cell(title), *cells]
        for title, cells in (
            *panels,
            ("Best constant answer", (blind("majority", column) for column in columns)),
            ("Random guess", (blind("random", column) for column in columns)),
        )
    ]
    notes = [
        "With each score is its 95% interval, over whole speakers or dialogues. A model's rank is one more than the "
        "number of models that are really better, so models that cannot be told apart share it.",
        *few_groups_notes(columns),
    ]
    if len(columns[0].tasks) > 1:
        notes.append(f"Overall counts every item of {', '.join(columns[0].tasks)} the same.")
    notes.append(
        "The raters' score is that of votes kept out of the label, on all the clips of the named source that have them."
        if people
        else "These tasks have no votes from which to measure a human score."
    )
    if any(part["small_panel"] for part in people):
        notes.append("A * marks a small panel, which flatters that score.")
    if untested := [entry.name for entry in entries if "items" not in entry.scores]:
        notes.append(f"Score {', '.join(untested)} again for paired tests and intervals: it lists no item scores.")
    return Table("Scores", *ranking(columns), notes, text_columns=2, references=references)


def _headline(entries: list[Entry], order: list[str]) -> Iterator[Table]:
    by_name = {entry.name: entry for entry in entries}
    if not all(entry.scores["headline"] for entry in entries):
        return
    first = entries[0].scores["headline"]
    if first["name"] == "rec_s":
        titles, blind = ["Rec-S", "Rec-S with F1 for sets"], [first["blind"], first["sound_blind"]]
        values = {name: [e.scores["headline"][key] for key in ("value", "sound")] for name, e in by_name.items()}
        notes = ["Rules read the answers here. For sets the paper counts recall, which naming every label raises."]
    else:
        titles = [*first["levels"], "Mean", "Mean without free text"]
        blind = [*[None] * (len(titles) - 1), first["without_judge"]["blind"]]
        values = {}
        for name, entry in by_name.items():
            levels = (entry.judgement or {}).get("levels") or entry.scores["headline"]
            values[name] = [
                *levels["levels"].values(),
                levels["value"],
                entry.scores["headline"]["without_judge"]["value"],
            ]
        notes = ["A level is blank while one of its scenarios is not scored; a free-text scenario needs a judge."]
    if first["absent_tasks"]:
        notes.append(f"This does not compare with the paper's figure, as it lacks {', '.join(first['absent_tasks'])}.")
    rows = [[Cell(name), *(Cell(percent(value)) for value in values[name])] for name in order]
    constant = [Cell("Best constant answer"), *(Cell(percent(value)) for value in blind)]
    yield Table("The paper's overall score", list(map(Cell, ["Model", *titles])), rows, notes, references=[constant])


def _ablations(entries: list[Entry], columns: list[Column]) -> Iterator[Table]:
    """Runs of one model that differ only in what it was shown."""
    families = defaultdict(list)
    for entry in (entry for entry in entries if "modalities" in entry.run):
        rest = {key: value for key, value in entry.run.items() if key not in ("modalities", "frames", "frame_size")}
        families[digest(rest)].append(entry)
    for family in families.values():
        if len({tuple(entry.run["modalities"]) for entry in family}) < 2:
            continue
        fullest, *others = family = sorted(family, key=lambda entry: (-len(entry.run["modalities"]), entry.name))
        rows = []
        for column in columns:
            rows.append([Cell(column.title, column.metric), Cell(percent(column.values[fullest.name]))])
            for other in others:
                found = column.between(fullest.name, other.name)
                gap = gap_cell(found, other.name) if found else Cell("")
                rows[-1].append(Cell(percent(column.values[other.name]), gap.text, gap.strong))
        shown = [
            Cell(
                modalities_text(entry.run["modalities"]),
                f"frames: {entry.run['frames']}" if "frames" in entry.run else "",
            )
            for entry in family
        ]
        note = (
            "With each score is its change from the first column; a real change is bold. A task whose own prompt "
            "quotes the spoken words shows them in every column."
        )
        title = f"Modalities: {fullest.run['model']}, {fullest.run.get('prompting')} prompting"
        yield Table(title, [Cell("Task"), *shown], rows, [note])


def _runs(entries: list[Entry], tasks: list[str], order: list[str]) -> Table:
    rows = []
    for entry in sorted(entries, key=lambda entry: order.index(entry.name)):
        run = entry.run | (
            {"modalities": modalities_text(entry.run["modalities"])} if "modalities" in entry.run else {}
        )
        settings = "; ".join(f"{key}: {str(value)[:60]}" for key, value in run.items() if value is not None)
        counts = [sum(entry.scores["tasks"][task][key] for task in tasks) for key in ("missing", "unreadable")]
        rows.append([Cell(entry.name), Cell(settings or "not recorded"), *(Cell(f"{count:,}") for count in counts)])
    headers = list(map(Cell, ["Model", "Settings", "Missing", "Unreadable"]))
    return Table("Runs", headers, rows, ["A missing or unreadable answer is wrong."], text_columns=2)
