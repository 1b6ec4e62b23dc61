"""What a leaderboard says."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from curation.core.digests import digest
from curation.core.terminal import percent
from curation.evaluation.leaderboard import errors
from curation.evaluation.leaderboard.columns import score_column, score_columns
from curation.evaluation.leaderboard.entries import Entry, comparable_tasks, modalities_text
from curation.evaluation.leaderboard.figures import Confusion, Radar, confusions, radar
from curation.evaluation.leaderboard.judged import judged_columns, judged_tables
from curation.evaluation.leaderboard.published import published_tables
from curation.evaluation.leaderboard.scores_table import Grid, given_table, grids, rated_items_table, scores_table
from curation.evaluation.leaderboard.standings import Column
from curation.evaluation.leaderboard.tables import MISSED, Cell, TextTable, difference_tables, gap_cell, verdict
from curation.evaluation.score_text import wheel_notes

_OF_SHOWING = ("modalities", "words_without_media", "frames", "frame_size")  # the settings of a run


@dataclass(frozen=True)
class Board:
    title: str
    summary: list[str]
    entries: list[Entry]  # the best first
    scores: list[TextTable]  # ours, then the published ones
    details: list[TextTable]
    columns: list[Column]  # the figures behind our scores
    judged: list[Column]
    radar: Radar | None
    confusions: dict[str, list[Confusion]]  # by task
    to_review: list[errors.Disputed]
    difficulty: list[errors.DifficultyEffect]
    grids: list[Grid]  # the figures behind the tables by corpus and language

    @property
    def tables(self) -> list[TextTable]:
        return [*self.scores, *self.details]


def make_board(
    entries: list[Entry], wanted: Sequence[str] | None, metric: str | None, published: Sequence[str | Path]
) -> Board:
    tasks, first = comparable_tasks(entries, [wanted] if isinstance(wanted, str) else wanted or []), entries[0].scores
    columns = score_columns(entries, tasks, metric)
    order = list(dict.fromkeys([*(name for column in columns for name in column.order), *(e.name for e in entries)]))
    entries = sorted(entries, key=lambda entry: order.index(entry.name))
    judged = {entry.name: entry.judgement for entry in entries if entry.judgement}
    by_rubric = judged_columns(judged, tasks) if judged else []
    answers = {task: errors.answers_by_item(entries, task) for task in tasks}
    to_review = sorted(chain.from_iterable(_disputed(entries, columns)), key=errors.by_doubt)
    parts = list(grids(entries, columns))
    difficulty = [effect for task in tasks if (effect := errors.difficulty_effect(task, answers[task]))]
    whole = len(tasks) == max(len(entry.scores["tasks"]) for entry in entries)
    details = [
        *given_table(entries, columns),
        *rated_items_table(entries, columns),
        *(grid.table for grid in parts),
        *(_headline(entries) if whole else ()),
        *difference_tables(columns, "Which differences are real", folded_after=1),
        *_ablations(entries, columns),
        *judged_tables(judged, by_rubric),
        *([errors.difficulty_table(difficulty)] if difficulty else []),
        *([errors.review_table(to_review)] if to_review else []),
        _runs(entries, tasks),
    ]
    return Board(
        f"{first['release']['benchmark']} leaderboard",
        [*_summary(entries, tasks, columns), *_caveats(entries, tasks)],
        entries,
        [scores_table(entries, columns), *chain.from_iterable(map(published_tables, as_paths(published)))],
        details,
        columns,
        list(chain(*by_rubric)),
        radar(columns),
        {task: found for task in tasks if (found := confusions(entries, task))},
        to_review,
        difficulty,
        parts,
    )


def _disputed(entries: list[Entry], columns: list[Column]) -> Iterator[list[errors.Disputed]]:
    """A model that does not beat a constant, or missed what the task is about, is no witness against a label."""
    for column in (column for column in columns if len(column.tasks) == 1):
        witnesses = [entry for entry in entries if entry.name in column.beat_constant - column.missed.keys()]
        yield errors.disputed(errors.answers_by_item(witnesses, column.title))


def as_paths(files: Sequence[str | Path]) -> list[Path]:
    return [Path(files)] if isinstance(files, str | Path) else list(map(Path, files))


def _summary(entries: list[Entry], tasks: list[str], columns: list[Column]) -> Iterator[str]:
    first = entries[0].scores
    versions = sorted({"{version} ({fingerprint})".format(**entry.scores["release"]) for entry in entries})
    count = sum(first["tasks"][task]["items"] for task in tasks)
    scale = " Scores are percentages."
    if others := dict.fromkeys(column.metric for column in columns if not column.is_share):
        scale = f" Scores are percentages, but for {', '.join(others)}." if any(c.is_share for c in columns) else ""
    yield f"Version {' and '.join(versions)}, {first['split']} split: {count:,} items.{scale}"
    if any(entry.scores["coverage"]["left_out"] or entry.scores["coverage"]["withheld"] for entry in entries):
        yield "These are only some of the benchmark's items, so the scores do not compare with full runs."
    if unranked := [task for task in tasks if all(task not in column.tasks for column in columns)]:
        yield f"No result has {columns[0].metric} for {', '.join(unranked)}, so the scores leave that out."


def _caveats(entries: list[Entry], tasks: list[str]) -> Iterator[str]:
    """What may make a gap that the models did not."""
    readers = defaultdict(list)
    for entry in entries:
        readers[entry.reader].append(entry.name)
    if len(readers) > 1:
        read_by = "; ".join(f"{', '.join(names)} by {reader}" for reader, names in readers.items())
        yield f"These results were read by different readers: {read_by}. Score them alike for a fair ranking."
    unrecorded = [entry.name for entry in entries if not any(entry.shown(task)["recorded"] for task in tasks)]
    if 0 < len(unrecorded) < len(entries):
        yield f"The results of {', '.join(unrecorded)} do not say what the model was given, so they may not compare."
    for task in tasks:
        missing = defaultdict(list)
        for entry in (entry for entry in entries if entry.shown(task)["missed"]):
            missing[entry.shown(task)["missed"]].append(entry.name)
        yield from (f"In {task}, {what} never reached {', '.join(names)}." for what, names in missing.items())
        yield from wheel_notes(task, entries[0].scores["tasks"][task])


def _headline(entries: list[Entry]) -> Iterator[TextTable]:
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
    marks = {e.name: MISSED if any(e.shown(task)["missed"] for task in e.scores["tasks"]) else "" for e in entries}
    rows = [[Cell(name + marks[name]), *(Cell(percent(value)) for value in values[name])] for name in by_name]
    constant = [Cell("Best constant answer"), *(Cell(percent(value)) for value in blind)]
    yield TextTable(
        "The paper's overall score", list(map(Cell, ["Model", *titles])), rows, notes, references=[constant]
    )


def _ablations(entries: list[Entry], columns: list[Column]) -> Iterator[TextTable]:
    """Runs of one model that differ only in what it was shown."""
    families = defaultdict(list)
    for entry in (entry for entry in entries if "modalities" in entry.run):
        rest = {key: value for key, value in entry.run.items() if key not in _OF_SHOWING}
        families[digest(rest)].append(entry)
    for family in families.values():
        if len({tuple(entry.run["modalities"]) for entry in family}) < 2:
            continue
        fullest, *others = family = sorted(family, key=lambda entry: (-len(entry.run["modalities"]), entry.name))
        rows = []
        for column in (score_column(family, own.title, own.metrics, alike=True) for own in columns):
            rows.append([Cell(column.title, column.metric), Cell(column.text(column.values.get(fullest.name)))])
            for other in others:
                change = ""
                if found := column.between(fullest.name, other.name):
                    sign = column.sign if found.better == other.name else -column.sign
                    change = f"{gap_cell(found, sign, column).text} {verdict(found)}"
                rows[-1].append(Cell(column.text(column.values.get(other.name)), change))
        shown = [
            Cell(
                modalities_text(entry.run["modalities"]),
                f"frames: {entry.run['frames']}" if "frames" in entry.run else "",
            )
            for entry in family
        ]
        note = (
            "With each score is its change from the first column. A task whose own prompt "
            "quotes the spoken words shows them in every column."
        )
        title = f"Modalities: {fullest.run['model']}, {fullest.run.get('prompting')} prompting"
        yield TextTable(title, [Cell("Task"), *shown], rows, [note])


def _runs(entries: list[Entry], tasks: list[str]) -> TextTable:
    rows = []
    for entry in entries:
        run = entry.run | (
            {"modalities": modalities_text(entry.run["modalities"])} if "modalities" in entry.run else {}
        )
        settings = "; ".join(f"{key}: {str(value)[:60]}" for key, value in run.items() if value is not None)
        counts = [sum(entry.scores["tasks"][task][key] for task in tasks) for key in ("missing", "unreadable")]
        rows.append([Cell(entry.name), Cell(settings or "not recorded"), *(Cell(f"{count:,}") for count in counts)])
    headers = list(map(Cell, ["Model", "Settings", "Missing", "Unreadable"]))
    return TextTable("Runs", headers, rows, ["A missing or unreadable answer is wrong."], text_columns=2)
