"""The decisions that can work on a clip. Nothing else is offered, so no row stops a build or is without effect."""

from collections.abc import Iterator
from typing import NamedTuple, TypedDict

import polars as pl

from curation.agreement import thresholds
from curation.agreement.ballots import split_labels
from curation.audit.page.catalog import Catalog
from curation.core.errors import suggest
from curation.core.io.user_files import column_name
from curation.core.spelling import fold_label
from curation.core.tables import CLIP, Row
from curation.tasks.kinds.base import KINDS
from curation.tasks.label_maps import label_rules
from curation.tasks.screening.gates import GATES
from curation.tasks.selection import CONFLICT

Clip = tuple[str, str]
WAITING = ["over_quota", "class_balance", "not_shortlisted", "shortcut"]  # it would do, and others were taken
_COPY = ["duplicate", CONFLICT]


class Choice(TypedDict):
    value: str  # as decisions.csv spells it
    shown: str  # as the tasks do


class Relabelling(TypedDict):
    question: str
    tasks: list[str]  # that ask it
    several: bool
    choices: list[Choice]
    current: list[str]  # the values that would change nothing


class Options(TypedDict):
    keep: bool
    drop: bool
    relabel: list[Relabelling]
    relabel_keeps: bool  # a gate holds the clip back too, so a new label needs a `keep` beside it


class _Use(NamedTuple):
    task: str
    choices: tuple[str, ...]
    answer: tuple[str, ...]  # empty unless the task can use it


def options_for(catalog: Catalog, wanted: pl.DataFrame) -> dict[Clip, Options]:
    reason = pl.col("reason")
    lifted = reason.is_in([*GATES, CONFLICT, *thresholds.REASONS]) & pl.col("usable_if_kept")
    stands = reason.is_null() | reason.is_in(WAITING)
    open_to_labels = pl.col("usable_if_relabelled") & ~reason.is_in(_COPY).fill_null(False)
    by_clip = (
        catalog.uses.join(wanted, on=CLIP, how="semi")
        .with_columns(answer=pl.when(stands).then("answer"))
        .group_by(CLIP)
        .agg(
            keep=lifted.any(),
            stands=stands.any(),
            uses=pl.struct("task", "choices", "answer").filter(open_to_labels),
        )
    )
    # The ledger names the earliest reason, so a drop shows only on a clip that came as far as the filter.
    reached = pl.col("stage").fill_null("filter").is_in(["shortlist", "filter"]) | pl.col("stands")
    warned = pl.col("stands") & (pl.col("warnings").list.len() > 0)  # `keep` then marks it as checked
    rows = (
        by_clip.join(catalog.clips.select(*CLIP, "is_clip", "stage", "reason", "kept", "warnings"), on=CLIP)
        .join(catalog.quoted.select(*CLIP, quoted=True), on=CLIP, how="left")
        .select(
            *CLIP,
            "uses",
            keep=(pl.col("keep") | pl.col("kept") | warned).fill_null(False),
            drop=(pl.col("is_clip") & reached) | pl.col("quoted").fill_null(False),
            gated=(reason.is_in(list(GATES)) & ~pl.col("stands")).fill_null(False),
        )
    )
    options: dict[Clip, Options] = {}
    known: dict[tuple[str, tuple[_Use, ...]], list[Relabelling]] = {}  # few differ among many clips
    for source, clip_id, listed, keep, drop, gated in rows.iter_rows():
        uses = tuple(_Use(use["task"], tuple(use["choices"] or ()), tuple(use["answer"] or ())) for use in listed)
        if (source, uses) not in known:
            known[source, uses] = list(_relabellings(catalog, source, uses))
        options[source, clip_id] = {"keep": keep, "drop": drop, "relabel": known[source, uses], "relabel_keeps": gated}
    return options


def allows(options: Options, decision: Row) -> bool:
    if decision["action"] != "relabel":
        return options["keep"] if decision["action"] == "keep" else options["drop"]
    for offer in options["relabel"]:
        if offer["question"] == decision["question"]:
            chosen = set(decision["label"].split(";") if offer["several"] else [decision["label"]])
            return chosen <= {choice["value"] for choice in offer["choices"]} and chosen != set(offer["current"])
    return False


def unknown_label(catalog: Catalog, source: str, question: str, label: str) -> str | None:
    """A sentence about a new label that would stop the build, with the nearest one that would not."""
    for task, rules in _label_rules(catalog, source, _asking(catalog, source).get(question, {})).items():
        for part in split_labels(label) if (source, question) in catalog.multi_label else [label]:
            if fold_label(part) not in rules:
                return f"the task {task} has no label '{part}'. {suggest(part, rules)}"
    return None


def _asking(catalog: Catalog, source: str) -> dict[str, dict[str, int]]:
    """By question, each task that asks it, with the question's place among the task's own."""
    asking: dict[str, dict[str, int]] = {}
    for name, task in catalog.tasks.items():
        for place, question in enumerate(task.entry(source).questions if source in task.entries else []):
            asking.setdefault(column_name(question), {})[name] = place
    return asking


def _label_rules(catalog: Catalog, source: str, places: dict[str, int]) -> dict[str, dict[str, str | None]]:
    """Of the tasks that take only their own labels."""
    rules = {}
    for name, place in places.items():
        task = catalog.tasks[name]
        if task.select == "gated" and KINDS[task.kind].has_labels:
            entry = task.entry(source)
            rules[name] = label_rules(list(entry.questions.values())[place] or [], entry.map)
    return rules


def _relabellings(catalog: Catalog, source: str, uses: tuple[_Use, ...]) -> Iterator[Relabelling]:
    for question, places in _asking(catalog, source).items():
        concerned = [use for use in uses if use.task in places]
        if concerned and all(KINDS[catalog.tasks[name].kind].has_labels for name in places):
            offer = _relabelling(catalog, source, question, places, concerned)
            if offer["choices"]:
                yield offer


def _relabelling(catalog: Catalog, source: str, question: str, places: dict[str, int], uses: list[_Use]) -> Relabelling:
    """One row serves every task that asks the question, so a label must be known to each of them."""
    rules, spellings = _label_rules(catalog, source, places), []
    for use in uses:
        labels = KINDS[catalog.tasks[use.task].kind].questions(use.choices) if use.choices else []
        spellings += labels[places[use.task]] if places[use.task] < len(labels) else []
    for name in rules:
        spellings += catalog.tasks[name].entry(source).map
    several = (source, question) in catalog.multi_label
    by_outcome: dict[tuple[str | None, ...], str] = {}
    for value in spellings:
        folded = fold_label(value)
        if all(folded in known for known in rules.values()) and (not several or split_labels(value) == [folded]):
            outcome = tuple(rules[use.task][folded] if use.task in rules else value for use in uses)
            if any(outcome):
                by_outcome.setdefault(outcome, value)

    def has(use: _Use, label: str | None) -> bool:
        joint = KINDS[catalog.tasks[use.task].kind].several_questions
        own = use.answer[places[use.task] :][:1] if joint else use.answer
        return label in own if label else not own

    return {
        "question": question,
        "tasks": list(places),
        "several": several,
        "choices": [
            {"value": value, "shown": " / ".join(dict.fromkeys(filter(None, outcome)))}
            for outcome, value in by_outcome.items()
        ],
        "current": [value for outcome, value in by_outcome.items() if all(map(has, uses, outcome))],
    }
