"""Choose a task's items so that its blind guessers are at chance in every split or fold."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from curation.core import tables
from curation.core.digests import seeded_rank
from curation.core.workspace.manifest import Task
from curation.tasks.exclusions import SHORTCUT, USABLE, rule_out
from curation.tasks.kinds.base import KINDS
from curation.tasks.shortcuts import guessers
from curation.tasks.shortcuts.answers import AnswerMatrix
from curation.tasks.shortcuts.limits import POINT, Integers, Limit
from curation.tasks.shortcuts.solver import largest_set, obstacles

WORDS = pl.coalesce("text", "transcript")  # the corpus's own first, since a recogniser's differ between machines
_QUOTA, _SHARES = "the quota", "the shares of the splits"
_FOLDS = 5
_SHARE_TOLERANCE = 0.005


def in_turns(rows: pl.DataFrame, task: Task, *seed: object) -> pl.DataFrame:
    """The usable rows in a fixed order, with their `turn`: each source's classes take turns, as with `balance`."""
    pool = rows.filter(USABLE).sort(tables.CLIP)
    order = pl.Series([seeded_rank(*seed, *clip) for clip in pool.select(tables.CLIP).iter_rows()], dtype=pl.Float64)
    label = pl.lit("") if KINDS[task.kind].several_labels else pl.col("answer").list.join(";")
    pool = pool.with_columns(order=order, label=label)
    return pool.with_columns(
        turn=pl.int_range(pl.len()).over("source", "label", order_by=[~pl.col("was_item"), "order"])
    )


def without_shortcuts(rows: pl.DataFrame, task: Task, *seed: object) -> pl.DataFrame:
    """`rows`, with a reason on each usable one that is not chosen."""
    pool, quotas = in_turns(rows, task, *seed), {source: entry.items for source, entry in task.entries.items()}
    if pool.is_empty():
        return rows
    limits = [*_quotas(pool, quotas), *_blind(pool, task, seed), *(_shares(pool) if task.stratify else ())]
    chosen = largest_set(limits, (pool["turn"] + pool["order"]).to_numpy(), pool["was_item"].to_numpy())
    names = np.array([*(limit.name for limit in limits), guessers.CONSTANT])
    left = pool.select(*tables.CLIP, obstacle=names[obstacles(limits, chosen)], size=pl.len().over("source"))
    rows = rows.join(left.filter(~chosen), on=tables.CLIP, how="left", maintain_order="left")
    obstacle = pl.col("obstacle")
    quota = pl.col("source").replace_strict(quotas, return_dtype=pl.Int64)
    rows = rule_out(rows, obstacle == _QUOTA, "split", "over_quota", pl.format("{} of {} were chosen", quota, "size"))
    rows = rule_out(rows, obstacle == _SHARES, "split", SHORTCUT, pl.format("{} has its share of the items", "part"))
    detail = pl.format("with it, {} would be too far from chance in {}", "obstacle", "part")
    return rule_out(rows, obstacle.is_not_null(), "split", SHORTCUT, detail).drop("obstacle", "size")


def folds_by_group(pool: pl.DataFrame, *seed: object) -> Integers:
    """For cross-validation. With too few groups, each clip is one."""
    units = pool["group"] if pool["group"].n_unique() >= _FOLDS else pool.select(tables.QUALIFIED).to_series()
    order = sorted(units.unique(), key=lambda unit: seeded_rank(*seed, "guessers", unit))
    return units.replace_strict(order, np.arange(len(order)) % _FOLDS).to_numpy()


def _places(pool: pl.DataFrame, **values: str) -> Integers:
    return pool.with_row_index().filter(**values)["index"].to_numpy().astype(np.int64)


def _quotas(pool: pl.DataFrame, quotas: Mapping[str, int | None]) -> Iterator[Limit]:
    for source, quota in quotas.items():
        if quota and len(members := _places(pool, source=source)) > quota:
            yield Limit.on_sum(_QUOTA, members, np.full(len(members), POINT), quota * POINT)


def _shares(pool: pl.DataFrame) -> Iterator[Limit]:
    for source, part, share in pool.select("source", "part", "part_share").unique().sort(pl.all()).iter_rows():
        members = _places(pool, source=source)
        inside = (pool["part"].gather(members) == part).to_numpy()
        yield Limit.on_sum(_SHARES, members, POINT * inside - round((share + _SHARE_TOLERANCE) * POINT), POINT)


def _blind(pool: pl.DataFrame, task: Task, seed: tuple[object, ...]) -> Iterator[Limit]:
    """Every guesser can give a constant answer, so that one is always held."""
    answers, told, leads = AnswerMatrix.of(pool, KINDS[task.kind]), {}, []
    if "metadata" in task.without_shortcuts:
        for name, value in guessers.METADATA.items():
            cell = pool.select(value.rank("dense")).to_series().to_numpy().astype(np.int64)
            if 1 < cell.max() < len(pool):  # else it tells nothing
                told[name] = cell
    texts = pool.select(WORDS).to_series() if "text" in task.without_shortcuts else pl.Series()
    if texts.drop_nulls().n_unique() > 1:
        from curation.tasks.shortcuts.text_models import text_scores  # scikit-learn is slow to import

        scores = text_scores(texts, answers, folds_by_group(pool, *seed), pool["turn"].to_numpy())
        leads = list(guessers.text_leads(scores, answers))
    for part in pool["part"].unique().sort():
        members = _places(pool, part=part)
        own = answers.among(members)
        yield guessers.lookup(guessers.CONSTANT, members, own, task.max_lead)
        for name, cell in told.items():
            yield guessers.lookup(name, members, own, task.max_lead, cell[members])
        for lead, shared_by in leads:
            yield from guessers.around_chance(members, own, lead[members], task.max_lead / shared_by)
