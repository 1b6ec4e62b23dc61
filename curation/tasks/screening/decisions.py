"""quality/decisions.csv: the curator keeps, drops or relabels a clip, and says why."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from curation.core import tables
from curation.core.digests import digest
from curation.core.errors import InputError, suggest
from curation.core.io.guarded_csv import unguarded
from curation.core.io.user_files import LINE, column_name, place, read_table, require_filled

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
    if len(clashing := by_clip.filter(contradicts | relabelled_twice)):
        row = clashing.row(-1, named=True)
        raise InputError(f"{place(path, row)}: another row decides otherwise about '{row['clip_id']}'. Keep one.")
    return table


def decisions_digest(decisions: pl.DataFrame) -> str:
    return digest(decisions.rows())


def in_sources_spelling(decisions: pl.DataFrame, sources: Iterable[str]) -> pl.DataFrame:
    names, source = list(sources), pl.col("source")
    respelt = source.str.to_lowercase().replace({name.lower(): name for name in names})
    return decisions.with_columns(pl.when(source.is_in(names)).then(source).otherwise(respelt))


def match_decisions(decisions: pl.DataFrame, clips: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """A row for each decision and each clip that it applies to. A relabelling must name a question of its source."""
    known = clips.select(*tables.CLIP, "speaker")
    decisions = in_sources_spelling(decisions, known["source"].unique())
    misnamed = decisions.filter(action="relabel").join(answers, on=["source", "question"], how="anti")
    by_clip = decisions.join(known, on=tables.CLIP, how="semi").join(misnamed, on=LINE, how="anti")
    matched = pl.concat([by_clip, by_speaker(decisions, known)], how="diagonal")
    return matched.select(decisions.columns).sort(LINE, "clip_id")


def by_speaker(decisions: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Each of `rows` whose speaker a decision names, alone or as one of several, with that decision's columns."""
    name = pl.col("speaker").str.normalize("NFC").str.to_lowercase()
    people = rows.select("source", "speaker").unique().with_columns(name=pl.concat_list(name, _people(name)))
    people = people.explode("name").unique().rename({"speaker": "listed"})
    named = decisions.drop("clip_id").with_columns(name=name).join(people, on=["source", "name"])
    return rows.rename({"speaker": "listed"}).join(named, on=["source", "listed"]).drop("listed", "name")


def people_in(speaker: str | None) -> list[str]:
    """Whom a speaker's name stands for, which is several people in "Ann and Bo"."""
    return list(pl.select(_people(pl.lit(speaker))).item()) if speaker else []


def _people(name: pl.Expr) -> pl.Expr:
    # A comma parts people only in a list: "Ann, Bo and Cy", but "Lee, Ann".
    listed = name.str.replace_all("(?i),? (and|&) |, ", "/")
    return pl.when(name.str.contains("(?i) and | & ")).then(listed).otherwise(name).str.split("/")
