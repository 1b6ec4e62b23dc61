"""quality/decisions.csv: the curator keeps, drops or relabels a clip, and says why."""

from pathlib import Path

import polars as pl

from curation.core import tables
from curation.core.errors import InputError, suggest
from curation.io.guarded_csv import unguarded
from curation.io.user_files import LINE, column_name, place, read_table, require_filled

COLUMNS = ["source", "clip_id", "speaker", "action", "question", "label", "reason"]
ACTIONS = ["keep", "drop", "relabel"]


def read_decisions(path: Path) -> pl.DataFrame:
    table = pl.DataFrame(schema={**dict.fromkeys(COLUMNS, pl.String), LINE: pl.Int64})
    if not path.exists():
        return table
    table = pl.concat([table, read_table(path, ["source", "action", "reason"])], how="diagonal").select(table.columns)
    require_filled(path, table, ["source", "action", "reason"])
    table = table.with_columns(
        pl.col("action").str.to_lowercase(),
        pl.col("question").map_elements(column_name, pl.String),
        unguarded(pl.col("clip_id", "label", "reason")),  # copied from the ledger or the report
    )
    for row in table.iter_rows(named=True):
        if row["action"] not in ACTIONS:
            raise InputError(f"{place(path, row)}: '{row['action']}' is no action. {suggest(row['action'], ACTIONS)}")
        if (row["clip_id"] is None) == (row["speaker"] is None):
            raise InputError(f"{place(path, row)}: fill in either clip_id or speaker.")
        if row["speaker"] and row["action"] != "drop":
            raise InputError(f"{place(path, row)}: a whole speaker can only be dropped. Name a clip_id instead.")
        if row["action"] == "relabel" and not (row["question"] and row["label"]):
            raise InputError(f"{place(path, row)}: to relabel, fill in the question and the new label.")
    by_clip = table.filter(pl.col("clip_id").is_not_null())
    actions = pl.col("action")
    contradicts = (actions == "drop").any().over(tables.CLIP) & (actions != "drop")
    relabelled_twice = (actions == "relabel") & (
        pl.col("label").n_unique().over(*tables.CLIP, "action", "question") > 1
    )
    for row in by_clip.filter(contradicts | relabelled_twice).tail(1).to_dicts():
        raise InputError(f"{place(path, row)}: another row decides otherwise about '{row['clip_id']}'. Keep one.")
    return table


def match_decisions(decisions: pl.DataFrame, clips: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """A row for each decision and each clip that it applies to. A relabelling must name a question of its source."""
    known = clips.select(*tables.CLIP, pl.col("speaker").str.to_lowercase())
    spelling = {name.lower(): name for name in known["source"].unique()}
    source = pl.col("source")
    decisions = decisions.with_columns(
        pl.when(source.is_in(list(spelling.values())))
        .then(source)
        .otherwise(source.str.to_lowercase().replace(spelling))
    )
    misnamed = decisions.filter(action="relabel").join(answers, on=["source", "question"], how="anti")
    by_clip = decisions.join(known, on=tables.CLIP, how="semi").join(misnamed, on=LINE, how="anti")
    by_speaker = decisions.drop("clip_id").join(
        known, left_on=["source", pl.col("speaker").str.to_lowercase()], right_on=["source", "speaker"]
    )
    return pl.concat([by_clip, by_speaker], how="diagonal").select(decisions.columns).sort(LINE, "clip_id")
