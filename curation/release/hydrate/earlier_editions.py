"""Editions of version 0.3.0 and before named what later ones give by its place."""

import polars as pl

from curation.core.digests import digest
from curation.release.info import LeftOutRaters, Redaction, ReleaseInfo
from curation.release.raters import SETTINGS, rater_names
from curation.tasks.screening.withdrawal import context_turns


def in_current_form(info: ReleaseInfo, source: str, spans: pl.DataFrame, votes: pl.DataFrame) -> ReleaseInfo:
    """`info` as a later version would have recorded it of `source`. Only a copy of the source tells the places."""
    info = info.model_copy(deep=True)
    if dropped := info.withdrawn.get(source):
        turns = context_turns(spans.lazy()).filter(pl.col("turn").is_in(dropped))
        lost = turns.group_by("clip_id").agg("position").iter_rows()
        info.redactions[source] = {clip_id: Redaction(lost_turns=places, lost_notes=False) for clip_id, places in lost}
    names = rater_names(votes.lazy())["rater"]
    digests = [{digest("rater", name)[:12], digest("rater", f"{source}/{name}")[:12]} for name in names]
    excluded, reserved = (
        [place for place, own in enumerate(digests) if own.intersection(info.settings["agreement"][setting])]
        for setting in SETTINGS
    )
    if excluded or reserved:
        info.left_out_raters[source] = LeftOutRaters(raters=len(names), excluded=excluded, reserved=reserved)
    return info
