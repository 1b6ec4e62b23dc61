"""Where selection fell short: which class or speaker ran out, and what would help."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl

from curation.core.errors import counted, some
from curation.core.workspace.manifest import Task
from curation.tasks.exclusions import CANDIDATE, SHORTCUT, USABLE
from curation.tasks.kinds.base import KINDS, TaskKind
from curation.tasks.shortcuts import guessers
from curation.tasks.shortcuts.answers import AnswerMatrix
from curation.tasks.shortcuts.choice import WORDS

_NAMED = 4


def shortfalls(rows: pl.DataFrame, task: Task) -> Iterator[str]:
    """`rows` are a task's, after selection."""
    kind, pool = KINDS[task.kind], rows.filter(CANDIDATE)
    for source, entry in task.entries.items():
        if entry.items and (taken := pool.filter(USABLE, source=source).height) < entry.items:
            yield f"{source} gives {taken:,} of the {entry.items:,} items asked for."
    parts = sorted(pool.partition_by("part", as_dict=True).items())
    worst = sorted(parts, key=lambda part: -part[1].filter(reason=SHORTCUT).height)[:_NAMED]
    for (part,), own in parts:
        yield from _absent(own, kind, part)
    for (part,), own in worst:
        if own.filter(reason=SHORTCUT).height:
            yield from _used_up(own, rows, kind, part)
    if left := pool.filter(reason=SHORTCUT).height:
        yield from _one_sided(pool, task)
        yield f"A `max_lead` above {task.max_lead:g} would keep more of the {left:,} left out."
    if "text" in task.without_shortcuts:
        if pool.select(WORDS).to_series().drop_nulls().n_unique() < 2:
            yield "The clips have no words that differ, so `text` changed nothing."
        elif heard := pool.filter(pl.col("text").is_null(), pl.col("transcript").is_not_null()).height:
            yield f"A model wrote the words of {counted(heard, 'clip')}, so another machine may select other items."


def _absent(pool: pl.DataFrame, kind: TaskKind, part: str) -> Iterator[str]:
    answers = AnswerMatrix.of(pool, kind)
    if absent := [*np.array(answers.classes)[(answers.offered & ~answers.present).any(0)]]:
        yield (
            f"No candidate in {part} is {some(absent, _NAMED)}, so chance may be out of reach. Add such clips, or "
            "take the label out of `labels` and map it to null."
        )


def _used_up(pool: pl.DataFrame, rows: pl.DataFrame, kind: TaskKind, part: str) -> Iterator[str]:
    """The classes that are scarcer than others among the items, and of which (nearly) every candidate was taken."""
    answers, chosen = AnswerMatrix.of(pool, kind), pool["reason"].is_null().to_numpy()
    scarce: Counter[str] = Counter()
    for label_set in np.unique(answers.label_set):
        own = answers.label_set == label_set
        have, taken = answers.given[own].sum(0), answers.given[own & chosen].sum(0)
        gone = (have > 0) & (taken >= 0.9 * have) & (have < have.max())
        if (have > taken).any():
            scarce.update({answers.classes[at]: int(have[at]) for at in np.flatnonzero(gone)})
    if not scarce:
        return
    names = sorted(scarce, key=lambda name: (scarce[name], name))
    rarest = names[0]
    lost = rows.filter(~CANDIDATE, pl.col("answer").list.join(" + ") == rarest)["reason"]
    causes = sorted(Counter(lost).items(), key=lambda cause: (-cause[1], cause[0]))[:2]
    others = " Others were left out as " + " and ".join(f"{why} ({count:,})" for why, count in causes) + "."
    yield (
        f"In {part}, these ran out: {some((f'{name} ({scarce[name]:,})' for name in names), _NAMED)}. "
        f"More clips of {rarest} would help most.{others if causes else ''}"
    )


def _one_sided(pool: pl.DataFrame, task: Task) -> Iterator[str]:
    """The sources and speakers that lost most clips, if they lost more than their share."""
    lost = (pl.col("reason") == SHORTCUT).fill_null(False)
    overall = pool.select(lost.mean()).item()
    for guesser in (guessers.SOURCE, guessers.SPEAKER) if "metadata" in task.without_shortcuts else ():
        cells = pool.group_by(name=guessers.METADATA[guesser]).agg(
            clips=pl.len(), lost=lost.sum(), label=pl.col("answer").list.join(";").filter(lost).mode().min()
        )
        cells = cells.filter(pl.col("lost") > (overall + 0.05) * pl.col("clips"), pl.col("lost") > 2)
        if len(cells):
            ranked = cells.sort("lost", "name", descending=[True, False]).iter_rows()
            named = (f"{name} (loses {count:,} of {clips:,}, mostly {label})" for name, clips, count, label in ranked)
            yield f"By {guesser}, these have too few clips of the other classes: {some(named, _NAMED)}."
