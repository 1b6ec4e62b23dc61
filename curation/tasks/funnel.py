"""Where every row and file of each source ended."""

import polars as pl

from curation.core import tables


def exits(ledger: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """One ledger row for each entry that is in no task: that of the task in which it got furthest."""
    order = pl.col("stage").replace_strict({stage: index for index, stage in enumerate(tables.STAGES)})
    return ledger.join(items, on=tables.CLIP, how="anti").sort(order, "task").unique(tables.CLIP, keep="last")


def ledger_with_decisions(ledger: pl.DataFrame, outcomes: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """The ledger as it is handed out: what was left out, and the released clips that the curator decided on."""
    decided = outcomes.drop_nulls("decision").join(items, on=tables.CLIP, how="semi")
    reason = pl.when("kept").then(pl.lit("curator_kept")).otherwise(pl.lit("curator_relabelled"))
    released = tables.LEDGER.conform(
        decided.select(*tables.CLIP, stage=pl.lit("filter"), reason=reason, detail="decision")
    )
    parts = [
        rows.with_columns(outcome=pl.lit(outcome)) for outcome, rows in (("left_out", ledger), ("released", released))
    ]
    return pl.concat(parts).sort(tables.LEDGER.key)


def source_counts(entries: pl.DataFrame, items: pl.DataFrame, left_out: pl.DataFrame) -> dict[str, dict[str, int]]:
    """Each count comes from a table of its own, so that their adding up is a real check."""
    parts = {"ingested": entries, "released": items.select(tables.CLIP).unique(), "left_out": left_out}
    return {
        source: {name: part.filter(source=source).height for name, part in parts.items()}
        for source in sorted(set(entries["source"]))
    }
