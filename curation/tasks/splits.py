"""Keep each speaker, dialogue or recording on one side of the splits."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import accumulate

import polars as pl

from curation.core.digests import seeded_rank

_FALLBACK = ["dialogue", "speaker", "recording", "clip_id"]


def group_of(group_by: str | None) -> pl.Expr:
    """A clip's group. One that lacks `group_by` falls back on its dialogue, speaker or recording."""
    columns = [group_by, *_FALLBACK] if group_by else _FALLBACK
    return pl.coalesce(pl.format(f"{{}}/{column}/{{}}", "source", column) for column in columns)


def join_copies(clips: pl.DataFrame) -> pl.DataFrame:
    """Merge the groups that hold copies of one clip, so that no two tasks put those on different sides."""
    links = clips.drop_nulls("copy_of").select("group", other=pl.min("group").over("copy_of"))
    links = links.filter(pl.col("group") != pl.col("other"))
    if links.is_empty():
        return clips
    from scipy.cluster.hierarchy import DisjointSet  # slow to import, and most builds have nothing to merge

    merged = DisjointSet([*links["group"], *links["other"]])
    for group, other in links.iter_rows():
        merged.merge(group, other)
    names = {group: name for subset in merged.subsets() for name in [min(subset)] for group in subset}
    return clips.with_columns(pl.col("group").replace(names))


def assign_splits(
    groups: Iterable[str], shares: Mapping[str, float], seed: int, pinned: Mapping[str, str]
) -> dict[str, str]:
    """Each group's split, unless it is `pinned`, from its own hash: neither other groups nor the task move it.

    Only where chance leaves a split with no group does it take the nearest one from a split that can spare it.
    """
    order = [split for split in ("test", "validation", "train") if split in shares]
    ends = dict(zip(order, accumulate(shares[split] for split in order), strict=True))
    positions = {group: seeded_rank(seed, "split", group) for group in groups}
    splits = {group: next((s for s in order if at < ends[s]), order[-1]) for group, at in positions.items()}
    splits |= {group: pinned[group] for group in splits.keys() & pinned.keys()}
    for split in order:
        sizes = Counter(splits.values())
        if not sizes[split] and (
            spare := [group for group in splits if sizes[splits[group]] > 1 and group not in pinned]
        ):
            middle = ends[split] - shares[split] / 2
            splits[min((abs(positions[group] - middle), group) for group in spare)[1]] = split
    return splits
