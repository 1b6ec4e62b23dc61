"""What each cure would do to a table's rows. Nothing is changed or written here."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import polars as pl

from curation.audit.any_table.items import TableBenchmark
from curation.audit.finding import Finding
from curation.audit.repair.selection import Reason, among_classes, among_own_choices
from curation.audit.repair.shuffle import can_shuffle, new_orders
from curation.core import tables
from curation.evaluation.parts import has_own_choices
from curation.tasks.kinds.base import KINDS

CURES = {
    "leaks": "drops what is also in a later split",
    "repeats": "keeps one of each repeated item",
    "broken": "drops what cannot be answered",
    "giveaways": "drops what names its own answer",
    "shuffle": "spreads the answers over the places",
    "length": "selects against the choices' length",
    "constant": "selects against a constant answer",
    "metadata": "selects against speaker and duration",
    "text": "selects against models of the words",
}
KEPT = pl.col("cure").is_null()
_NOTHING = pl.lit(None, pl.String)


def called_for(findings: list[Finding], read: TableBenchmark) -> list[str]:
    """`text` is never among them: in a benchmark of reading, the words are meant to tell the answer."""
    status = {finding.gate: finding.status for finding in findings}
    has_classes = any(
        not can_shuffle(read.tasks[task], read.roles[table])
        for task, table in read.rows.select("task", "table").unique().rows()
    )
    found = {
        "giveaways": status["answer_in_prompt"] == "fail",
        "constant": status["constant_answer"] in ("warn", "fail") and has_classes,
        "metadata": status["metadata_shortcut"] in ("warn", "fail"),
        "text": False,
    }
    return [cure for cure in CURES if found.get(cure, True)]


@dataclass(frozen=True)
class Planner:
    read: TableBenchmark
    flawed: Mapping[str, pl.DataFrame]  # by gate: the clip_id of each item that it found, with a note
    max_lead: float
    seed: int

    def plan(self, cures: Collection[str]) -> pl.DataFrame:
        """The rows, with the `cure` that leaves one out and its `detail`, or the new `order` of its choices."""
        rows = self.read.rows.with_columns(cure=_NOTHING, detail=_NOTHING)
        for cure, gate in (("broken", "broken_items"), ("giveaways", "answer_in_prompt")):
            if cure in cures and gate in self.flawed:
                note = pl.col("clip_id").replace_strict(*self.flawed[gate].select("clip_id", "note"), default=None)
                rows = _leave_out(rows, note.is_not_null(), cure, note)
        if "leaks" in cures:
            rows = self._without_leaks(rows)
        if "repeats" in cures:
            rows = _without_repeats(rows)
        return pl.concat(self._plan_task(own, cures) for own in rows.partition_by("task"))

    def _without_leaks(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The test split stays whole, so that scores on it still compare with published ones."""
        rank = pl.col("split").replace_strict(tables.SPLITS, [0, 2, 3], default=1)
        pool = pl.when("is_fold").then("task").alias("pool")
        latest = pl.col("split").sort_by(~KEPT, -rank, "split").first().over("copy_of", pool)
        leaks = pl.col("copy_of").is_not_null() & (pl.col("split") != latest)
        return _leave_out(rows, leaks, "leaks", pl.format("it is also in {}", latest))

    def _plan_task(self, rows: pl.DataFrame, cures: Collection[str]) -> pl.DataFrame:
        task, kept = self.read.tasks[rows["task"][0]], rows.filter(KEPT)
        shuffles = "shuffle" in cures and all(
            can_shuffle(task, self.read.roles[table]) for table in rows["table"].unique()
        )
        orders = new_orders(kept, self.seed) if shuffles else [None] * len(kept)
        kept = kept.with_columns(order=pl.Series(orders, dtype=pl.List(pl.Int64)))
        in_order = pl.col("choices").list.gather(pl.col("order").fill_null([]))
        scored = kept.with_columns(choices=pl.when(pl.col("order").is_null()).then("choices").otherwise(in_order))
        scored, kind = scored.drop_nulls("answer").with_columns(corpus=pl.lit("")), KINDS[task.answers.kind]
        reasons: list[Reason] = [None] * len(scored)
        if len(scored) and kind.has_labels and not has_own_choices(scored, kind):
            reasons = among_classes(scored, task.answers.kind, cures, self.max_lead, self.seed)
        elif len(scored) and kind.has_one_label:
            reasons = among_own_choices(scored, cures, self.max_lead, self.seed)
        left = pl.DataFrame(
            [(at, *reason) for at, reason in zip(scored["in_task"], reasons, strict=True) if reason],
            {"in_task": pl.Int64, "cure": pl.String, "detail": pl.String},
            orient="row",
        )
        rows = rows.update(left, on="in_task").join(
            kept.select("in_task", "order"), on="in_task", how="left", maintain_order="left"
        )
        is_moved = pl.col("order") != pl.col("order").list.eval(tables.IN_ORDER)
        return rows.with_columns(order=pl.when(KEPT, is_moved).then("order"))


def _leave_out(rows: pl.DataFrame, when: pl.Expr, cure: str, detail: pl.Expr) -> pl.DataFrame:
    applies = KEPT & when.fill_null(False)
    return rows.with_columns(
        cure=pl.when(applies).then(pl.lit(cure)).otherwise("cure"),
        detail=pl.when(applies).then(detail).otherwise("detail"),
    )


def _without_repeats(rows: pl.DataFrame) -> pl.DataFrame:
    copies, is_copy = ("task", "split", "copy_of", KEPT.alias("kept")), pl.col("copy_of").is_not_null()
    differ = pl.col("answer").n_unique().over(copies) > 1
    rows = _leave_out(rows, is_copy & differ, "repeats", pl.lit("its copies have different answers"))
    first = pl.first("clip_id").over(copies)
    return _leave_out(rows, is_copy & (pl.col("clip_id") != first), "repeats", pl.format("it repeats {}", first))
