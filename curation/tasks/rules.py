"""Apply a task's `where`, and its sources' own."""

import polars as pl

from curation.core import tables
from curation.core.workspace.where import columns_in, meets, values_read
from curation.tasks.exclusions import USABLE, rule_out

FAILS, UNKNOWN = "where_false", "where_unknown"
# What a task adds to a clip's row, besides `label`. The split and the fold are the corpus's own.
_FROM_TASK = "answer agreement raters difficulty modalities_disagree modality label_origin split fold".split()
_KNOWN_UNCUT = {*tables.SPANS.columns, *_FROM_TASK, "label"} - {"start", "end", "language", "modality"}


def apply_rule(rows: pl.DataFrame, rule: str, clip_rows: pl.LazyFrame, place: str) -> pl.DataFrame:
    """Leave out the candidates for which the rule is false or null.

    A clip that the shortlist passed over has no measures, so it is presumed to meet a rule that reads any.
    """
    judged = rows.filter(USABLE) if needs_no_measure(rule) else rows.filter(USABLE, ~pl.col("presumed"))
    if judged.is_empty():
        return rows
    own = judged.select(*tables.CLIP, *_FROM_TASK, label=pl.col("answer").list.join(";"))
    seen = own.lazy().join(clip_rows.drop(_FROM_TASK, strict=False), on=tables.CLIP, how="left")
    meets(seen.clear().collect(), rule, place)  # refuses a misspelt column, with the nearest one
    read = seen.select(*{*tables.CLIP, *columns_in(rule)}).collect()
    met = pl.col("_met")
    outcome = pl.when(met.is_null()).then(pl.lit("null")).otherwise(pl.lit("false"))
    failed = (
        read.with_columns(_met=meets(read, rule, place))
        .filter(~met.fill_null(False))
        .select(
            *tables.CLIP,
            _reason=pl.when(met.is_null()).then(pl.lit(UNKNOWN)).otherwise(pl.lit(FAILS)),
            _detail=pl.concat_str(pl.lit(f"`{rule}` is "), outcome, pl.lit(": "), values_read(rule, read.schema)),
        )
    )
    rows = rows.join(failed, on=tables.CLIP, how="left", maintain_order="left")
    reason = pl.col("_reason")
    return rule_out(rows, reason.is_not_null(), "split", reason, pl.col("_detail")).drop("_reason", "_detail")


def needs_no_measure(rule: str) -> bool:
    return {*columns_in(rule)} <= _KNOWN_UNCUT
