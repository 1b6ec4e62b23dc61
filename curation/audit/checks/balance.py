"""Are there enough items, and enough of each class?"""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from curation.audit.evidence import Evidence
from curation.audit.finding import Edit, Fault, Outcome, Skipped, check, noted
from curation.audit.luck import is_bad_luck, is_luck
from curation.core.errors import some
from curation.evaluation.parts import PART, has_own_choices
from curation.release.card import label_counts

_SPARE = 1.25  # a split gets its share of a larger quota only roughly


@check(
    title="A task has few items",
    advice="Add a source, raise a quota or lower a threshold.",
    limit=30,
    harms="certainty",
)
def few_items(evidence: Evidence, limit: float) -> Outcome:
    faults = []
    for name, sizes in evidence.part_sizes.items():
        if small := {part: size for part, size in sizes.items() if size < limit}:
            counts = some(
                f"{n:,} items in {part}" if " " in part else f"{n:,} {part} items" for part, n in small.items()
            )
            growth = _SPARE * limit / min(small.values())
            quotas = evidence.release.info.tasks[name].quotas
            larger = {"from": {source: {"items": math.ceil(growth * quota)} for source, quota in quotas.items()}}
            faults.append(
                Fault(
                    f"{name} has {counts}, so its scores will be very uncertain.",
                    touches=evidence.of_task(name).filter(PART.is_in(list(small)))["id"],
                    edits=_each_way(evidence, name, [larger] if quotas else [], shares_alone=True),
                )
            )
    return faults


@check(
    title="Classes are uneven, or missing from a split",
    advice="Add clips of the rare classes, merge or drop those classes with `map`, or read macro F1.",
    limit=10,
    harms="certainty",
)
def imbalance(evidence: Evidence, limit: float) -> Outcome:
    found: list[Fault | Skipped] = []
    tasks = evidence.release.info.tasks
    classed = {
        name: items for name, items in evidence.labelled.items() if not has_own_choices(items, tasks[name].rules)
    }
    tries = sum(len(evidence.part_sizes[name]) for name in classed)
    for name, all_columns in classed.items():
        items = all_columns.select("id", "source", "clip_id", "answer", "choices", PART)
        offered = {choice.rpartition(": ")[2] for choice in items["choices"].explode().drop_nulls().unique()}
        classes = max(len(offered), len(label_counts(items)))
        parts = {part: rows for (part,), rows in items.partition_by("part", as_dict=True).items()}
        telling = {
            part: rows for part, rows in parts.items() if not is_bad_luck(0, 1 / classes, len(rows), tries * classes)
        }
        if small := [part for part in parts if part not in telling]:
            found.append(Skipped(f"too few items in {some(small)} to tell a rare class from bad luck", name))
        uneven = {part: rows for part, rows in parts.items() if not _could_be_even(rows, classes, tries)}
        found += [*_uneven(evidence, name, uneven, limit), *_lacking(evidence, name, items, telling)]
        unused = sorted(offered - {label.rpartition(": ")[2] for label, _ in label_counts(items)})
        if unused and not is_bad_luck(0, 1 / classes, len(items), tries * classes):
            found.append(Fault(f"{name} offers choices that are never the answer: {some(unused)}.", minor=True))
    return found if classed else Skipped("no task has classes that its items share")


def _could_be_even(items: pl.DataFrame, classes: int, tries: int) -> bool:
    counts = [count for _, count in label_counts(items)]
    usual, tries = sum(counts) / len(items) / classes, 2 * tries * classes
    return is_luck(counts[0] / len(items), usual, len(items), tries) and is_bad_luck(
        counts[-1], usual, len(items), tries
    )


def _uneven(evidence: Evidence, task: str, parts: Mapping[str, pl.DataFrame], limit: float) -> Iterator[Fault]:
    counts = {part: label_counts(items) for part, items in parts.items()}
    ratios = {part: own[0][1] / own[-1][1] for part, own in counts.items() if own and own[0][1] > limit * own[-1][1]}
    if not ratios:
        return
    worst = "test" if "test" in ratios else max(ratios, key=ratios.__getitem__)
    (commonest, most), (rarest, least) = counts[worst][0], counts[worst][-1]
    place = f" in {worst}" if len(evidence.part_sizes[task]) > 1 else ""
    text = f"{task} has {most:,} of {commonest} but {least:,} of {rarest}{place}."
    if others := [part for part in ratios if part != worst]:
        text += f" Likewise in {some(others)}."
    rare = pl.concat(parts[part].filter(pl.col("answer").list.contains(counts[part][-1][0])) for part in ratios)
    by_source = evidence.labelled[task].select("source", "answer").partition_by("source", as_dict=True)
    # Classes take turns within a quota, so one that is this small gives none more than half the limit.
    quotas = {
        source: {"items": min(len(items), max(1, int(limit / 2)) * own[-1][1] * (len(own) - 1) + own[-1][1])}
        for (source,), items in by_source.items()
        if (own := label_counts(items))
    }
    ways: list[dict[str, Any]] = [
        {"balance": True},
        {"balance": True, "from": quotas},
        {"without_shortcuts": ["constant"]},
    ]
    touched = pl.concat([parts[part]["id"] for part in ratios])
    yield Fault(text, noted(rare, pl.lit("the rarest label")), touches=touched, edits=_each_way(evidence, task, ways))


def _lacking(evidence: Evidence, task: str, items: pl.DataFrame, parts: Mapping[str, pl.DataFrame]) -> Iterator[Fault]:
    classes = {label for label, _ in label_counts(items)}
    absent = {part: sorted(classes - {label for label, _ in label_counts(own)}) for part, own in parts.items()}
    if absent := {part: labels for part, labels in absent.items() if labels}:
        gaps = [f"{part} has no item of {some(labels)}" for part, labels in absent.items()]
        more = f"; and so on in {len(gaps) - 3} more" if gaps[3:] else ""
        elsewhere = pl.col("answer").list.set_intersection(sorted(set().union(*absent.values()))).list.len() > 0
        yield Fault(
            f"{task}: {'; '.join(gaps[:3])}{more}.",
            noted(items.filter(elsewhere), pl.format("in {}, of a class that is missing elsewhere", "part")),
            touches=pl.concat([parts[part]["id"] for part in absent]),
            edits=_each_way(evidence, task, [], shares_alone=True),
        )


def _each_way(evidence: Evidence, task: str, ways: list[dict[str, Any]], shares_alone: bool = False) -> list[Edit]:
    """Each set of keys, and then each with `stratify` where the build divides the task."""
    about = evidence.release.info.tasks[task]
    if len(evidence.part_sizes[task]) > 1 and set(about.official_splits) != set(about.questions):
        ways = [*ways, *({**keys, "stratify": True} for keys in ([{}, *ways] if shares_alone else ways))]
    return [{task: keys} for keys in ways]
