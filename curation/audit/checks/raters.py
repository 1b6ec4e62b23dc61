"""Can the raters' labels be relied on?"""

import polars as pl

from curation.agreement.consistency import doubt_about
from curation.audit.evidence import Evidence
from curation.audit.finding import Fault, Outcome, Skipped, check, noted
from curation.core.errors import some
from curation.core.tables import Row
from curation.core.terminal import percent
from curation.core.workspace.merged_questions import counted_question
from curation.release.info import TaskInfo

_NO_VOTES = Skipped("no source has votes, so agreement is unknown")
_ABOUT_RATERS = "`mme-emotion annotate raters` gives their names, and `agreement.exclude_raters` leaves one out."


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
