"""Take a withdrawn person's clips out of the rounds that were handed out."""

import polars as pl

from curation.agreement import vote_store
from curation.core import tables
from curation.core.errors import some
from curation.core.progress import say
from curation.core.workspace.layout import Workspace
from curation.corpora.rated_spans import FOUND_IN


def recall_clips(workspace: Workspace, withdrawn: pl.DataFrame) -> None:
    """Delete the files of these clips, which are given by `source` and `clip_id`."""
    if withdrawn.is_empty():
        return
    handed = pl.concat([vote_store.read_codes(workspace), vote_store.read_checks(workspace)], how="diagonal")
    gone = handed.join(withdrawn, on=tables.CLIP, how="semi")
    # Footage is withdrawn by its file's name, and takes along the clips that were found in it.
    footage = withdrawn.select("source", recording=pl.col("clip_id").str.replace(r"\.\w+$", ""))
    found = handed.with_columns(recording=FOUND_IN).join(footage, on=["source", "recording"], how="semi")
    codes = {*gone["code"], *found["code"]}
    rounds = {workspace.root / "rating", *map(workspace.resolve, handed["folder"].drop_nulls().unique())}
    files = {file for folder in rounds for file in folder.glob("**/clips/*") if file.stem in codes} if codes else ()
    for file in files:
        file.unlink(missing_ok=True)
    if files:
        say(
            f"Deleted the withdrawn clips {some(sorted({file.name for file in files}))} from the rounds of rating. "
            "Ask the raters to delete their copies, and take them off any server."
        )
