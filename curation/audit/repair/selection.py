"""Choose among one task's rows so that blind guessers stay near chance in every split."""

from collections.abc import Collection, Iterator
from typing import get_args

import numpy as np
import polars as pl

from curation.core.digests import seeded_rank
from curation.core.workspace.manifest import Shortcut, Task
from curation.evaluation import classifiers
from curation.evaluation.classifiers import Guesses, best_choices
from curation.tasks.shortcuts.choice import without_shortcuts
from curation.tasks.shortcuts.limits import POINT, Limit
from curation.tasks.shortcuts.solver import largest_set, obstacles

_CURE_OF = {"the words": "text", "the speaker": "metadata", "the length": "metadata", "the source": "metadata"}
Reason = tuple[str, str] | None  # the cure that leaves a row out, and why


def among_classes(rows: pl.DataFrame, kind: str, cures: Collection[str], max_lead: float, seed: int) -> list[Reason]:
    """As a manifest's `without_shortcuts` does."""
    if not (guessers := [name for name in get_args(Shortcut) if name in cures]):
        return [None] * len(rows)
    definition = {"question": "answer", "kind": kind, "select": "given", "from": {"table": "all"}}
    task = Task.model_validate(definition | {"without_shortcuts": guessers, "max_lead": max_lead})
    pool = rows.select(
        "clip_id",
        "answer",
        "choices",
        "speaker",
        "group",
        "duration",
        "transcript",
        text=pl.concat_str("question", "transcript", separator=" ", ignore_nulls=True),
        part="split",
        was_item=False,
        **dict.fromkeys(["source", "corpus"], pl.lit("table")),
        **dict.fromkeys(["stage", "reason", "detail"], pl.lit(None, pl.String)),
    )
    return [
        detail and (next((cure for words, cure in _CURE_OF.items() if words in detail), "constant"), detail)
        for detail in without_shortcuts(pool, task, seed)["detail"]
    ]


def among_own_choices(rows: pl.DataFrame, cures: Collection[str], max_lead: float, seed: int) -> list[Reason]:
    if not {"length", "constant", "text"} & set(cures):
        return [None] * len(rows)
    allowed = POINT // rows["choices"].list.len().to_numpy().astype(np.int64).clip(1) + int(max_lead * POINT)
    limits, reasons = [], []
    for cure, guesser, guesses in _guessers(rows, cures):
        points = np.ceil(np.array(guesses.credit) * POINT).astype(np.int64)
        for split in rows["split"].unique().sort():
            members = np.flatnonzero((rows["split"] == split).to_numpy())
            limits.append(Limit.on_sum(guesser, members, (points - allowed)[members], 0))
            reasons.append((cure, f"with it, {guesser} would be too far from chance in {split}"))
    order = np.array([seeded_rank(seed, name) for name in rows["clip_id"]])
    chosen = largest_set(limits, order, np.zeros(len(rows), bool))
    return [None if taken else reasons[limit] for taken, limit in zip(chosen, obstacles(limits, chosen), strict=True)]


def _guessers(rows: pl.DataFrame, cures: Collection[str]) -> Iterator[tuple[str, str, Guesses]]:
    """Each with the cure that holds it. If only the longest choice were held, the second longest would lead."""
    lengths = [[len(choice) for choice in own] for own in rows["choices"].to_list()]
    most = max(map(len, lengths))
    for rank in range(most) if "length" in cures else ():
        for end, longest_first in (("longest", True), ("shortest", False)):
            wanted = [sorted(own, reverse=longest_first)[min(rank, len(own) - 1)] for own in lengths]
            ties = [[length == target for length in own] for own, target in zip(lengths, wanted, strict=True)]
            yield "length", f"the {end} choice{f' but {rank}' if rank else ''}", best_choices(rows, ties)
            if not rank:  # a guesser may also settle a tie by place
                firsts = [np.arange(len(own)) == own.index(True) for own in ties]
                yield "length", f"the {end} choice", best_choices(rows, firsts)
    if "text" in cures:
        items = rows.with_columns(prompt_origin=pl.lit("authors"))
        models = {
            "the choices' wording": classifiers.predict_from_choices,
            "the question's words": classifiers.predict_from_overlap,
        }
        yield from (
            ("text", name, found) for name, model in models.items() if isinstance(found := model(items), Guesses)
        )
    # Whatever else is left out must not undo a shuffle.
    for place in range(most) if {"constant", "shuffle"} & set(cures) else ():
        merits = [np.arange(len(own)) == min(place, len(own) - 1) for own in lengths]
        cure = next(cure for cure in ("constant", "length", "text") if cure in cures)
        yield cure, f"choice {place + 1}", best_choices(rows, merits)
