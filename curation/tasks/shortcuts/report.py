"""What `without_shortcuts` did to a task: what it cost, what ran out, and what it left for other guessers."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TypedDict

import polars as pl

from curation.core.files import write_json
from curation.core.progress import say
from curation.core.terminal import printable
from curation.core.workspace.manifest import Task
from curation.tasks.agreement import Certainty, certainty
from curation.tasks.exclusions import CANDIDATE, USABLE
from curation.tasks.kinds.base import KINDS

FORMAT = 1


class PartReport(TypedDict):
    items: int
    chance: float
    constant: float


class UnseenReport(TypedDict):
    """How often a kind of text model that selection never saw is right, by what it has learnt from."""

    chance: float
    other_clips: float | None
    chosen_items: float | None


class Report(TypedDict):
    candidates: int
    items: int
    parts: dict[str, PartReport]  # by split or fold
    unseen_text_model: UnseenReport | None
    before: Certainty | None  # of the candidates, with the items' shares of the classes
    after: Certainty | None
    remarks: list[str]


def report_on(rows: pl.DataFrame, task: Task, trials: pl.DataFrame) -> Report:
    """`rows` are a task's, after selection."""
    # These load scipy, which other builds can do without.
    from curation.tasks.shortcuts.answers import AnswerMatrix
    from curation.tasks.shortcuts.guessers import constant_and_chance
    from curation.tasks.shortcuts.shortfall import shortfalls

    pool, items, parts = rows.filter(CANDIDATE), rows.filter(USABLE), {}
    for (part,), own in sorted(items.partition_by("part", as_dict=True).items()):
        constant, chance = constant_and_chance(AnswerMatrix.of(own, KINDS[task.kind]))
        parts[part] = PartReport(items=len(own), chance=round(chance, 4), constant=round(constant, 4))
    unseen = None
    if "text" in task.without_shortcuts:
        from curation.tasks.shortcuts.unseen import unseen_text_model

        unseen = unseen_text_model(pool, KINDS[task.kind])
    return Report(
        candidates=len(pool),
        items=len(items),
        parts=parts,
        unseen_text_model=UnseenReport(**unseen._asdict()) if unseen else None,  # type: ignore[typeddict-item]
        before=certainty(pool, items, task, trials),
        after=certainty(items, items, task, trials),
        remarks=list(shortfalls(rows, task)),
    )


def write_reports(build: Path, reports: Mapping[str, Report]) -> None:
    """They are also said, since nobody should have to look for a shortfall."""
    write_json(build / "split" / "selection.json", {"format": FORMAT, "tasks": reports})
    for name, report in reports.items():
        say(f"{name}: " + "\n  ".join(map(printable, sentences(report))))


def sentences(report: Report) -> Iterator[str]:
    name, worst = max(report["parts"].items(), key=lambda part: part[1]["constant"] - part[1]["chance"])
    among = f" in {name}, where it leads most" if len(report["parts"]) > 1 else ""
    yield (
        f"{report['items']:,} of {report['candidates']:,} candidates are chosen. A constant answer scores "
        f"{worst['constant']:.1%}{among}; chance is {worst['chance']:.1%}."
    )
    if unseen := report["unseen_text_model"]:
        scores = {"the other clips": unseen["other_clips"], "the chosen items": unseen["chosen_items"]}
        said = [f"{score:.1%} after training on {what}" for what, score in scores.items() if score is not None]
        yield f"A forest on the words, which selection never saw, scores {' and '.join(said)}."
    before, after = report["before"], report["after"]
    if before and after and report["items"] < report["candidates"]:
        human = before["human"] is not None and after["human"] is not None
        yield f"Mean agreement goes from {before['agreement']:.2f} to {after['agreement']:.2f}" + (
            f", and the human score from {before['human']:.1%} to {after['human']:.1%}." if human else "."
        )
    yield from report["remarks"]
