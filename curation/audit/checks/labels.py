"""Are the labels reliable, and are there enough of each?"""

import polars as pl

from curation.audit.evidence import Evidence
from curation.audit.finding import Fault, Outcome, Skipped, check, noted
from curation.core.errors import some
from curation.core.tables import Row
from curation.core.terminal import percent
from curation.release.card import label_counts
from curation.release.info import TaskInfo
from curation.workspace.merged_questions import counted_question

_NO_VOTES = Skipped("no source has votes, so agreement is unknown")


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
)
def low_agreement(evidence: Evidence, limit: float) -> Outcome:
    faults = []
    for panel in evidence.panels:
        items = items_of(evidence, panel).sort("agreement", "id")
        if len(items) and (panel["alpha"] is None or panel["alpha"] < limit):
            found = (
                f"is undefined, as {panel['note']}"
                if panel["alpha"] is None
                else f"is {panel['alpha']:.2f}, under {limit:g}"
            )
            text = f"{panel_name(panel)}. Alpha {found}; {len(items):,} items rest on these votes."
            faults.append(Fault(text, noted(items, pl.format("agreement {}", pl.col("agreement").round(2)))))
    return faults if evidence.panels else _NO_VOTES


@check(title="Some raters stand out", advice="Look at their votes; `agreement.exclude_raters` leaves a rater out.")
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


@check(title="A human score rests on few raters", advice="Add a rater and name them in `agreement.reserve_raters`.")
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


@check(title="A task has few items", advice="Add a source, raise a quota or lower a threshold.", limit=30)
def few_items(evidence: Evidence, limit: float) -> Outcome:
    return [
        Fault(f"{name} has {part.items:,} {split} items, so its scores will be very uncertain.")
        for name, task in evidence.release.info.tasks.items()
        for split, part in task.splits.items()
        if part.items < limit
    ]


@check(title="Classes are uneven", advice="Set `balance: true` with a smaller quota, or read macro F1.", limit=10)
def imbalance(evidence: Evidence, limit: float) -> Outcome:
    faults = []
    for name, items in evidence.labelled.items():
        counts = label_counts(items)
        (commonest, most), (rarest, least) = counts[0], counts[-1]
        if most > limit * least:
            rare = items.select("source", "clip_id", "answer").filter(pl.col("answer").list.contains(rarest))
            faults.append(
                Fault(
                    f"{name} has {most:,} of {commonest} but {least:,} of {rarest}.",
                    noted(rare, pl.lit("the rarest label")),
                )
            )
        offered = {choice.rpartition(": ")[2] for choice in items["choices"].explode().unique()}
        if unused := sorted(offered - {label for label, _ in counts}):
            faults.append(Fault(f"{name} offers choices that are never the answer: {some(unused)}.", minor=True))
    return faults if evidence.labelled else Skipped("no task has labels that this edition shares")
