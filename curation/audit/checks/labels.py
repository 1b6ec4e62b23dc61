"""Are the labels reliable, and are there enough of each?"""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from curation.agreement.consistency import doubt_about
from curation.audit.evidence import Evidence
from curation.audit.finding import Edit, Fault, Outcome, Skipped, check, noted
from curation.audit.luck import is_bad_luck, is_luck
from curation.core.errors import some
from curation.core.tables import Row
from curation.core.terminal import percent
from curation.core.workspace.merged_questions import counted_question
from curation.evaluation.parts import PART, has_own_choices
from curation.release.card import label_counts
from curation.release.info import TaskInfo

_NO_VOTES = Skipped("no source has votes, so agreement is unknown")
_ABOUT_RATERS = "`mme-emotion annotate raters` gives their names, and `agreement.exclude_raters` leaves one out."
_SPARE = 1.25  # a split gets its share of a larger quota only roughly


def panel_name(panel: Row) -> str:
    modality = "" if panel["modality"] == "any" else f", {panel['modality']}"
    raters = "" if panel["origin"] == "perceived" else f" ({panel['origin']} votes)"
    return f"{panel['source']}: {panel['question']}{modality}{raters}"


def items_of(evidence: Evidence, panel: Row) -> pl.DataFrame:
    """The items whose labels come from this panel."""
    tasks = [
        name
        for name, task in evidence.release.info.tasks.items()
        if panel["question"] in _counted_questions(task, panel["source"])
    ]
    items = evidence.items.lazy().filter(
        pl.col("task").is_in(tasks), source=panel["source"], label_origin=panel["origin"]
    )
    video, audio = pl.col("has_video"), pl.col("has_audio")
    shipped = {"voice": audio & ~video, "face": video & ~audio, "audiovisual": video == audio}
    kept = ["source", "clip_id", "id", "agreement", "answer", "sex", "age", "race"]
    return items.filter(shipped.get(panel["modality"], True)).select(kept).collect()


def _counted_questions(about: TaskInfo, source: str) -> list[str]:
    if source not in about.questions:
        return []
    entry = about.task.entry(source)
    return [counted_question(entry, question) for question in entry.questions]


@check(
    title="Raters agree little",
    advice="The filter keeps the clearer clips, but cannot make the question reliable. "
    "See which classes raters confuse.",
    limit=0.4,
    harms="certainty",
)
def low_agreement(evidence: Evidence, limit: float) -> Outcome:
    unrated = sorted(set(evidence.items["source"].unique()) - {panel["source"] for panel in evidence.panels})
    faults: list[Fault | Skipped] = [Skipped("no votes, so agreement is unknown", source) for source in unrated]
    for panel in evidence.panels:
        items = items_of(evidence, panel).sort("agreement", "id")
        if len(items) and (panel["alpha"] is None or panel["alpha"] < limit):
            found = (
                f"is undefined, as {panel['note']}"
                if panel["alpha"] is None
                else f"is {panel['alpha']:.2f}, under {limit:g}"
            )
            text = f"{panel_name(panel)}. Alpha {found}; {len(items):,} items rest on these votes."
            clips = noted(items, pl.format("agreement {}", pl.col("agreement").round(2)))
            faults.append(Fault(text, clips, touches=items["id"]))
    return faults if evidence.panels else _NO_VOTES


@check(
    title="Only some labels were rated",
    advice="Have the others rated with `annotate export --all`, or set `agreement.without_votes: drop`.",
    harms="certainty",
)
def partly_rated(evidence: Evidence, _: float) -> Outcome:
    faults = []
    labelled = evidence.items.select("id", "task", "source", "clip_id", "agreement", "label_origin", "answer")
    labelled = labelled.filter(pl.col("answer").is_not_null(), pl.col("label_origin") != "curator")
    for (task, source), items in labelled.partition_by("task", "source", as_dict=True).items():
        if 0 < len(unrated := items.filter(pl.col("agreement").is_null())) < len(items):
            text = (
                f"{task}: raters' votes made {len(items) - len(unrated):,} of the {len(items):,} labels from {source}. "
                "Agreement and the human score say nothing about the others."
            )
            faults.append(Fault(text, noted(unrated, pl.lit("not rated")), touches=unrated["id"]))
    return faults if evidence.items["agreement"].count() else _NO_VOTES


@check(
    title="Some raters stand out",
    advice=_ABOUT_RATERS,
    harms="certainty",
)
def doubtful_raters(evidence: Evidence, _: float) -> Outcome:
    panels = [panel for panel in evidence.panels if panel.get("raters")]
    faults = []
    for panel in panels:
        for flag in ("far from the others", "biased", "too few answers"):
            if names := [
                r["rater"] + (f" (to {r['toward']})" if flag == "biased" else "")
                for r in panel["raters"]
                if flag in r["flags"]
            ]:
                faults.append(
                    Fault(
                        f"{panel_name(panel)}. {flag.capitalize()}: {some(names, 8)}.", minor=flag == "too few answers"
                    )
                )
    return faults if panels else Skipped("no votes with raters' names are at hand")


@check(
    title="Some raters are inconsistent",
    advice=_ABOUT_RATERS,
    limit=0.6,
    harms="certainty",
)
def inconsistent_raters(evidence: Evidence, limit: float) -> Outcome:
    if not evidence.build or not evidence.build.consistency:
        return Skipped("no rater has answered a repeat or a clip with a known label")
    doubts = [doubt for rater in evidence.build.consistency if (doubt := doubt_about(rater, limit))]
    return [Fault(f"{some(doubts, 8)}.")] if doubts else []


@check(
    title="A human score rests on few raters",
    advice="Add a rater and name them in `agreement.reserve_raters`.",
    harms="certainty",
)
def small_panel(evidence: Evidence, _: float) -> Outcome:
    scores = [
        (name, part) for name, task in evidence.release.info.tasks.items() for part in task.agreement if part["human"]
    ]
    faults = [
        Fault(
            f"{name}: the human score of {percent(part['human']['score'])} on {part['source']} rests on "
            f"{part['human']['raters']:g} raters a clip, which flatters it."
        )
        for name, part in scores
        if part["human"]["small_panel"]
    ]
    return faults if scores else Skipped("no task has a human score")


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
