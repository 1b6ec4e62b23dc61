"""Select among clips that have not been cut, so that a shortlist changes no item unless its reserve runs out."""

import polars as pl

from curation.core import tables
from curation.core.errors import InputError, counted
from curation.core.workspace.layout import Workspace
from curation.corpora.folder import AUDIO_SUFFIXES
from curation.tasks import rules
from curation.tasks.exclusions import USABLE

_LOSING = ["segment", "filter"]  # the stages that can cost a shortlisted clip
NOT_SHORTLISTED = {
    "stage": pl.lit("shortlist"),
    "reason": pl.lit("not_shortlisted"),
    "detail": pl.lit("no task needs it"),
}


def passed_over(workspace: Workspace) -> pl.DataFrame:
    """The clips that the shortlist spares the work."""
    return tables.PASSED_OVER.read(workspace.build)


def presume_sound(clips: pl.DataFrame) -> pl.DataFrame:
    """Let the clips that were passed over compete, marked `presumed`, with the streams that their suffixes imply."""
    presumed = (pl.col("stage") == "shortlist").fill_null(False)
    sound_only = pl.col("path").str.to_lowercase().str.extract(r"(\.\w+)$").is_in(AUDIO_SUFFIXES)
    return clips.with_columns(
        pl.when(~presumed).then(pl.col("stage", "reason", "detail")),
        has_audio=pl.when(presumed).then(True).otherwise("has_audio"),
        has_video=pl.when(presumed).then(~sound_only).otherwise("has_video"),
        presumed=presumed,
    )


def require_reserve(rows: pl.DataFrame, reserve: float | None, where: str) -> pl.DataFrame:
    """Refuse a selection that reaches past the shortlist. The ledger names that stage, with the task's own reason."""
    if short := rows.filter(USABLE, "presumed").height:
        by_rule = pl.col("reason").is_in([rules.FAILS, rules.UNKNOWN])
        lost = rows.filter(~pl.col("presumed"), pl.col("stage").is_in(_LOSING) | by_rule)
        why = ", ".join(
            f"{count:,} {reason}" for reason, count in lost["reason"].value_counts(sort=True).head(3).rows()
        )
        causes = f" (lost: {why})" if why else ""
        raise InputError(
            f"{where}: the reserve has run out, {counted(short, 'item')} short{causes}. Raise "
            f"`shortlist.reserve` in params.yaml from {reserve}; the clips that are done are kept."
        )
    later = pl.col("presumed") & (pl.col("stage") != "agree")
    return rows.with_columns(stage=pl.when(later).then(pl.lit("shortlist")).otherwise("stage"))
