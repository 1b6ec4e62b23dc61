"""How a release says whose votes were left out, so that `hydrate` can do the same, without naming anyone.

A rater is given by their place among the source's raters, in the order of their names. A digest of a name would not
do, with a published salt or without one: anyone could try names until one fits.
"""

from collections.abc import Iterable

import polars as pl

from curation.agreement.units import is_named
from curation.core.digests import digest
from curation.core.progress import say
from curation.core.workspace.settings import AgreementSettings
from curation.release.info import LeftOutRaters, ReleaseInfo

SETTINGS = ("exclude_raters", "reserve_raters")


def left_out_raters(votes: pl.LazyFrame, sources: Iterable[str], rules: AgreementSettings) -> dict[str, LeftOutRaters]:
    """For each source that has any."""
    if not (rules.exclude_raters or rules.reserve_raters):
        return {}
    found = {}
    for source in sources:
        raters = _raters(votes.filter(source=source))
        excluded, reserved = (
            raters.with_row_index().filter(is_named(getattr(rules, setting), source))["index"].to_list()
            for setting in SETTINGS
        )
        if excluded or reserved:
            found[source] = LeftOutRaters(raters=len(raters), excluded=excluded, reserved=reserved)
    return found


def recorded_rules(info: ReleaseInfo, source: str, votes: pl.DataFrame) -> AgreementSettings:
    """The release's rules, with the names that its left-out raters have in someone's own copy of the votes."""
    recorded, names = info.settings["agreement"], _raters(votes.lazy())["rater"].to_list()
    if places := info.left_out_raters.get(source):
        if places["raters"] != len(names):
            say(
                f"The curator had votes from {places['raters']:,} raters of {source}, and your copy has "
                f"{len(names):,}. Labels may differ, because the raters who were left out are known by their order."
            )
        named = [[names[at] for at in part if at < len(names)] for part in (places["excluded"], places["reserved"])]
    else:  # up to version 0.3.0, an edition held digests of the names
        spellings = [spelling for name in names for spelling in (name, f"{source}/{name}")]
        named = [[name for name in spellings if digest("rater", name)[:12] in recorded[key]] for key in SETTINGS]
    return AgreementSettings(**recorded | dict(zip(SETTINGS, named, strict=True)))


def _raters(votes: pl.LazyFrame) -> pl.DataFrame:
    return votes.drop_nulls("value").select("rater").drop_nulls().unique().sort("rater").collect()
