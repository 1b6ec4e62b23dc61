"""How a release says whose votes were left out, so that `hydrate` can do the same, without naming anyone.

A rater is given by their place among the source's raters, in the order of their names. A digest of a name would not
do, with a published salt or without one: anyone could try names until one fits.
"""

from collections.abc import Iterable

import polars as pl

from curation.agreement.units import is_named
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
        raters = rater_names(votes.filter(source=source))
        excluded, reserved = (
            raters.with_row_index().filter(is_named(getattr(rules, setting), source))["index"].to_list()
            for setting in SETTINGS
        )
        if excluded or reserved:
            found[source] = LeftOutRaters(raters=len(raters), excluded=excluded, reserved=reserved)
    return found


def recorded_rules(info: ReleaseInfo, source: str, votes: pl.DataFrame) -> AgreementSettings:
    """The release's rules, with the names that its left-out raters have in someone's own copy of the votes."""
    names = rater_names(votes.lazy())["rater"].to_list()
    places = info.left_out_raters.get(source, LeftOutRaters(raters=len(names), excluded=[], reserved=[]))
    if places["raters"] != len(names):
        say(
            f"The curator had votes from {places['raters']:,} raters of {source}, and your copy has "
            f"{len(names):,}. Labels may differ, because the raters who were left out are known by their order."
        )
    named = [[names[at] for at in part if at < len(names)] for part in (places["excluded"], places["reserved"])]
    return AgreementSettings(**info.settings["agreement"] | dict(zip(SETTINGS, named, strict=True)))


def rater_names(votes: pl.LazyFrame) -> pl.DataFrame:
    return votes.drop_nulls("value").select("rater").drop_nulls().unique().sort("rater").collect()
