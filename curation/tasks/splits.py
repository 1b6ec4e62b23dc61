"""Keep each speaker, dialogue or recording on one side of the splits, or in one fold."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import accumulate, count
from typing import TypeVar

import polars as pl

from curation.core import tables
from curation.core.digests import seeded_rank
from curation.core.errors import InputError, counted, suggest
from curation.core.workspace.manifest import SourceEntry, Task
from curation.core.workspace.splits import Splits
from curation.tasks.exclusions import USABLE, rule_out
from curation.tasks.kinds.base import KINDS
from curation.tasks.previous import guard_test_clips, pinned_folds, pinned_splits
from curation.tasks.strata import deal, strata_counts

Part = TypeVar("Part", str, int)  # a split or a fold
_MOST_GROUPS = 1000  # with a fold for each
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


@dataclass(frozen=True)
class _Draw:
    """What one task may take from one source."""

    name: str
    task: Task
    source: str
    rows: pl.DataFrame
    where: str

    @property
    def splits(self) -> Splits | None:
        return self.task.entry(self.source).splits


def with_splits(
    pools: Mapping[str, pl.DataFrame], tasks: Mapping[str, Task], seed: int, manifest: object
) -> dict[str, pl.DataFrame]:
    """Give each task's candidates a `split` and `fold`, the `part` that names either, and the `part_share` it is due.

    Tasks that divide a source in the same way do so together, so that none trains on what another tests, unless
    they stand apart. A pool has a row for each clip of its sources, and `passes` marks those that no gate has dropped.
    """
    draws = [
        _Draw(name, tasks[name], source, pool.filter(source=source), f"{manifest}, tasks.{name}.from.{source}")
        for name, pool in pools.items()
        for source in pool["source"].unique(maintain_order=True)
    ]
    ways = defaultdict(list)
    for draw in draws:
        alone = draw.name if draw.task.stands_apart else None
        ways[alone, draw.splits and draw.splits.model_dump_json()].append(draw)
    divided = {
        (draw.name, draw.source): _with_parts(guard_test_clips(rows), draw.splits)
        for alike in ways.values()
        for draw, rows in zip(alike, _divide(alike, seed), strict=True)
    }
    return {
        name: pl.concat(
            [divided[name, draw.source] for draw in draws if draw.name == name] or [_with_parts(pool, None)]
        )
        for name, pool in pools.items()
    }


def divided_as_a_whole(tasks: Mapping[str, Task]) -> set[str]:
    """The sources in which one clip's fate can move other groups, so that a shortlist may spare none."""
    return {
        source
        for task in tasks.values()
        for source in task.entries
        if (splits := task.entry(source).splits)
        and (splits.folds not in (None, "official") or (task.stratify and len(splits.shares) > 1))
    }


def require_parts(chosen: pl.DataFrame, entries: Iterable[SourceEntry], where: str) -> None:
    """Refuse a task's items if they leave a split or a fold empty."""
    ways = [entry.splits for entry in entries if entry.splits]
    wanted = {f"the split '{split}'" for way in ways for split in [*way.shares, *way.speakers]}
    wanted |= {f"fold {fold}" for way in ways if isinstance(way.folds, int) for fold in range(1, way.folds + 1)}
    filled = {part if part.startswith("fold") else f"the split '{part}'" for part in chosen["part"].unique()}
    if wanted - filled:
        problem = f"{min(wanted - filled)} comes out empty"
    elif chosen["fold"].count() and len(filled) == 1:
        problem = "all items are in one fold, which leaves nothing to train on"
    else:
        return
    raise InputError(
        f"{where}: {problem}. The task's {len(chosen):,} items form {counted(chosen['group'].n_unique(), 'group')}, "
        "and a group stays on one side. Add clips, choose a finer `group_by`, or change `splits` or the `seed`."
    )


def _divide(draws: list[_Draw], seed: int) -> list[pl.DataFrame]:
    """The rows of draws that have the same `splits`, with `split` and `fold`."""
    splits = draws[0].splits
    if splits is None:
        return [_officially_split(draw) for draw in draws]
    if splits.folds == "official":
        return [_officially_folded(draw) for draw in draws]
    if splits.folds == "corpus" or splits.folds == "language":
        return _folded_by(splits.folds, draws, seed)
    if splits.folds:
        folds = _fold_for_each(draws) if splits.folds == "each" else _even_folds(draws, splits.folds, seed)
        fold = pl.col("group").replace_strict(folds, default=None, return_dtype=tables.Count)
        return [draw.rows.with_columns(split=pl.lit("test"), fold=fold) for draw in draws]
    return _shared_out(draws, splits, seed)


def _shared_out(draws: list[_Draw], splits: Splits, seed: int) -> list[pl.DataFrame]:
    named = _named_groups(draws, splits.speakers)
    stratified: dict[str, str] = {}  # grows from source to source, since a group of copies can lie in several
    divided: dict[tuple[str, str], dict[str, str]] = {}
    for family in _families(draws):
        if any(draw.task.stratify for draw in family) and splits.shares:
            past = pinned_splits(pl.concat(_past(draw) for draw in family), splits.shares)
            stratified |= _dealt(family, splits.shares, past | stratified, seed, without=named)
            divided |= {(draw.name, draw.source): stratified for draw in family}
        else:
            divided |= {(draw.name, draw.source): _by_chance(draw, splits.shares, seed, named) for draw in family}
    return [_with_split(draw.rows, divided[draw.name, draw.source] | named) for draw in draws]


def _families(draws: list[_Draw]) -> list[list[_Draw]]:
    """The draws that have the same groups. The manifest's order must not matter."""
    families = defaultdict(list)
    for draw in sorted(draws, key=lambda draw: (draw.source, draw.name)):
        kinds = draw.rows["group"].str.split("/").list.get(1).unique().sort()
        families[draw.source, *kinds].append(draw)
    return list(families.values())


def _past(draw: _Draw) -> pl.DataFrame:
    return draw.rows.select("group", "was_tested", "was_in", "was_fold")


def _with_parts(rows: pl.DataFrame, splits: Splits | None) -> pl.DataFrame:
    rows = rows.with_columns(part=tables.PART)
    share = USABLE.sum().over("part") / USABLE.sum()
    if splits and isinstance(splits.folds, int):
        share = pl.lit(1 / splits.folds)
    elif splits and splits.shares and not splits.speakers:
        share = pl.col("split").replace_strict(splits.shares, default=None, return_dtype=pl.Float64)
    return rows.with_columns(part_share=share)


def _with_split(rows: pl.DataFrame, splits: Mapping[str, str]) -> pl.DataFrame:
    split = pl.col("group").replace_strict(splits, default=None, return_dtype=pl.String)
    rows = rows.with_columns(split=split, fold=pl.lit(None, tables.Count))
    return rule_out(rows, USABLE & pl.col("split").is_null(), "split", "other_speaker", "`splits` does not name them")


def _officially_split(draw: _Draw) -> pl.DataFrame:
    rows = draw.rows.with_columns(fold=pl.lit(None, tables.Count))
    return rule_out(rows, pl.col("split").is_null(), "split", "no_official_split", "`splits` is official")


def _officially_folded(draw: _Draw) -> pl.DataFrame:
    if not draw.rows["fold"].count():
        raise InputError(
            f"{draw.where}: the source has no official folds, or your copy lacks some of their files. Write a number, "
            "as in `splits: {folds: 5}`, or give your own table of clips a column `fold` of whole numbers."
        )
    rows = draw.rows.with_columns(split=pl.lit("test"))
    return rule_out(rows, pl.col("fold").is_null(), "split", "no_official_fold", "`folds` is official")


def _folded_by(column: str, draws: list[_Draw], seed: int) -> list[pl.DataFrame]:
    """A fold for each corpus or language, in the order of their names. A group lies where most of its clips do."""
    value = pl.coalesce("corpus", "source") if column == "corpus" else pl.col(column)
    for draw in draws:
        if len(unknown := draw.rows.filter(USABLE, value.is_null())):
            raise InputError(
                f"{draw.where}: `folds: {column}` needs each clip's {column}, and {min(unknown['clip_id'])} has none. "
                f"Set `{column}` in sources/{draw.source}.yaml, or give its table of clips that column."
            )
    sizes = pl.concat(draw.rows.filter(USABLE).select("group", value=value) for draw in draws).group_by(pl.all()).len()
    ties = [seeded_rank(seed, "fold", *pair) for pair in sizes.select("group", "value").rows()]
    homes = sizes.with_columns(tie=pl.Series(ties, dtype=pl.Float64)).sort("len", "tie").unique("group", keep="last")
    home = pl.col("group").replace_strict(homes["group"], homes["value"], default=None, return_dtype=pl.String)
    numbers = {name: number for number, name in enumerate(homes["value"].unique().sort(), 1)}
    fold = home.replace_strict(numbers, default=None, return_dtype=tables.Count)
    detail = pl.format("its group is in the fold of {}; a finer `group_by` would keep it", home)
    return [
        rule_out(draw.rows, USABLE & (value != home), "split", "other_fold", detail).with_columns(
            split=pl.lit("test"), fold=fold
        )
        for draw in draws
    ]


def _named_groups(draws: list[_Draw], speakers: Mapping[str, list[str]]) -> dict[str, str]:
    """The split of each group in which a named speaker speaks: test before validation before train."""
    if not speakers:
        return {}
    spoken = pl.concat(draw.rows.select("source", "speaker", "group") for draw in draws).drop_nulls().unique()
    spoken = pl.concat([spoken, spoken.with_columns(speaker=pl.format("{}/{}", "source", "speaker"))])
    known = set(spoken["speaker"])
    if unknown := [name for names in speakers.values() for name in names if name not in known]:
        hint = suggest(unknown[0], known) if known else "The source names no speakers; use shares."
        raise InputError(f"{draws[0].where}: `splits` names the speaker '{unknown[0]}', who has no clip. {hint}")
    return {
        group: split
        for split in tables.SPLITS
        for group in spoken.filter(pl.col("speaker").is_in(speakers.get(split, [])))["group"]
    }


def _fold_for_each(draws: list[_Draw]) -> dict[str, int]:
    """Numbered in the order of the groups' names. A group keeps the number that it had to itself before."""
    groups = pl.concat(draw.rows.filter(USABLE)["group"] for draw in draws).unique().sort()
    if len(groups) > _MOST_GROUPS:
        raise InputError(
            f"{draws[0].where}: `folds: each` would make {len(groups):,} folds, and the most is {_MOST_GROUPS:,}. "
            "Choose a wider `group_by`, or write a number of folds."
        )
    past = pinned_folds(pl.concat(map(_past, draws)))
    past = past if len(set(past.values())) == len(past) else {}
    numbers = count(max(past.values(), default=0) + 1)
    return {group: past[group] if group in past else next(numbers) for group in groups}


def _even_folds(draws: list[_Draw], number: int, seed: int) -> dict[str, int]:
    shares = dict.fromkeys(range(1, number + 1), 1 / number)
    folds: dict[str, int] = {}
    past = pinned_folds(pl.concat(map(_past, draws)))
    past = past if max(past.values(), default=0) == number else {}  # another number of folds is a new start
    for family in _families(draws):
        folds |= _dealt(family, shares, past | folds, seed)
    return folds


def _dealt(
    family: list[_Draw],
    shares: Mapping[Part, float],
    pinned: Mapping[str, Part],
    seed: int,
    without: Iterable[str] = (),
) -> dict[str, Part]:
    """Each group's part, so that every task gets its shares, and its classes too where it asks to `stratify`."""
    wanted = USABLE & ~pl.col("group").is_in(list(without))
    pools = [
        (draw.rows.filter(wanted).select("group", "answer"), KINDS[draw.task.kind] if draw.task.stratify else None)
        for draw in family
    ]
    present = pl.concat(rows["group"] for rows, _ in pools).unique()
    groups, parts = sorted(present, key=lambda group: seeded_rank(seed, "split", group)), list(shares)
    if not groups:
        return {}
    settled = [parts.index(pinned[group]) if pinned.get(group) in shares else None for group in groups]
    dealt = deal(*strata_counts(pools, groups), list(shares.values()), settled)
    return {group: parts[index] for group, index in zip(groups, dealt, strict=True)}


def _by_chance(draw: _Draw, shares: Mapping[str, float], seed: int, named: Mapping[str, str]) -> dict[str, str]:
    # Over all of the source's groups, not just this task's, so that tasks agree on who is in test.
    groups = set(draw.rows.filter(USABLE | pl.col("passes"))["group"].unique()) - named.keys()
    return assign_splits(groups, shares, seed, pinned_splits(draw.rows, shares)) if shares else {}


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
