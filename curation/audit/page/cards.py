"""What card.js shows of one clip."""

import re
from collections import defaultdict
from typing import TypedDict

import polars as pl

from curation.audit.page.catalog import Catalog
from curation.audit.page.options import Clip, Options, options_for
from curation.audit.page.reasons import in_words, plain_detail
from curation.core.tables import CLIP, NOT_MEASURED, Row
from curation.tasks.screening.decided_labels import CURATOR
from curation.tasks.screening.gates import GATES

_TIMED = re.compile(r"(.+) (?:at|from) (\d+\.\d) s(?: to (\d+\.\d) s)?")
DECIDED = [*CLIP, "action", "question", "label"]
_EARLIER_TURNS = 3
_MOST_COPIES = 20


class Moment(TypedDict):
    text: str
    start: float
    end: float


class Turn(TypedDict):
    clip_id: str | None
    speaker: str | None
    text: str | None


class Card(TypedDict):
    source: str
    clip_id: str
    seconds: float | None
    has_sound: bool
    hidden: bool  # it is withdrawn, so it has no words or media here
    facts: list[str]
    text: str | None
    heard: str | None  # where the recogniser's words differ
    lanes: dict[str, list[Moment]]  # what is drawn below the waveform
    cues: list[str]
    not_measured: str | None  # why it has no transcript or cues
    gaps: list[str]  # why single measures are missing
    warnings: list[str]
    uses: list[Row]  # the label in each task, and the split or the reason why it has none
    other_labels: list[Row]
    dialogue: list[Turn]
    copies: list[Clip]
    options: Options


def cards_for(catalog: Catalog, wanted: pl.DataFrame) -> list[Card]:
    """In the order of `wanted`, without those that the catalog lacks."""
    wanted = wanted.select(CLIP)
    clips = catalog.clips.join(wanted, on=CLIP, how="semi")
    clips = wanted.join(clips.drop("audio_measures", "visual_measures"), on=CLIP, maintain_order="left")
    uses, labels = _by_clip(catalog.uses, wanted), _by_clip(catalog.labels, wanted)
    options, groups = options_for(catalog, wanted), defaultdict(list)
    for source, clip_id, group in catalog.copies.join(clips, on="copy_of", how="semi").sort(CLIP).iter_rows():
        groups[group].append((source, clip_id))
    cards: list[Card] = []
    for row in clips.iter_rows(named=True):
        clip, text = (row["source"], row["clip_id"]), row["transcript"] or row["text"]
        sound, sound_cues = _moments(row["audio_cues"])
        face, face_cues = _moments(row["visual_cues"])
        words: list[Moment] = [{"text": w["word"], "start": w["start"], "end": w["end"]} for w in row["words"] or []]
        turn: Turn = {"clip_id": row["clip_id"], "speaker": row["speaker"], "text": text}
        cards.append(
            {
                "source": row["source"],
                "clip_id": row["clip_id"],
                "seconds": row["duration"],
                "has_sound": bool(row["has_audio"]),
                "hidden": bool(row["hidden"]),
                "facts": _facts(row),
                "text": text,
                "heard": row["heard"] if _letters(row["heard"]) != _letters(text) else None,
                "lanes": {"words": words, "voice": sound, "face": face},
                "cues": [*sound_cues, *face_cues],
                "not_measured": _not_measured(row),
                "gaps": _gaps(row),
                "warnings": _warnings(row, uses[clip]),
                "uses": [_use(use, labels[clip]) for use in uses[clip]],
                "other_labels": [_label(label) for label in labels[clip] if not _is_used(label, uses[clip])],
                "dialogue": [*row["context"][-_EARLIER_TURNS:], turn] if row["context"] else [],
                "copies": [other for other in groups[row["copy_of"]][: _MOST_COPIES + 1] if other != clip],
                "options": options[clip],
            }
        )
    return cards


def _by_clip(rows: pl.DataFrame, wanted: pl.DataFrame) -> dict[Clip, list[Row]]:
    grouped = defaultdict(list)
    for row in rows.join(wanted, on=CLIP, how="semi", maintain_order="left").iter_rows(named=True):
        grouped[row["source"], row["clip_id"]].append(row)
    return grouped


def _moments(sentences: list[str] | None) -> tuple[list[Moment], list[str]]:
    """The cues that name a time, and the others. A release stores both as sentences."""
    timed: list[Moment] = []
    others = []
    for sentence in sentences or []:
        if found := _TIMED.fullmatch(sentence):
            timed.append({"text": found[1], "start": float(found[2]), "end": float(found[3] or found[2])})
        else:
            others.append(sentence)
    return timed, others


def _letters(text: str | None) -> str:
    return re.sub(r"\W", "", (text or "").lower())


def _facts(row: Row) -> list[str]:
    facts = [
        row["duration"] and f"{row['duration']:.1f} s",
        row["speaker"] and f"speaker {row['speaker']}",
        row["sex"],
        row["age"] and f"age {row['age']:g}",
        row["language"],
    ]
    return [fact for fact in facts if fact]


def _warnings(row: Row, uses: list[Row]) -> list[str]:
    """Without the gate that the card already gives as a reason."""
    told = {use["reason"] for use in uses}
    notes = [(note["name"], note["detail"]) for note in row["warnings"] or [] if note["name"] not in told]
    return [f"{in_words(gate) if gate in GATES else gate}: {detail}" for gate, detail in notes]


def _not_measured(row: Row) -> str | None:
    if row["stage"] == "shortlist":
        return "Not measured, as it is not on the shortlist. To measure it, empty `shortlist.reserve` in params.yaml."
    steps = [note["name"] for note in row["unmeasured"] or [] if note["detail"] == NOT_MEASURED]
    lacking = ", no ".join(step if step == "transcript" else f"{step} cues" for step in steps)
    return f"Not measured: it has no {lacking}, because {NOT_MEASURED}." if steps else None


def _gaps(row: Row) -> list[str]:
    absent = {"audio_measures": not row["has_audio"], "visual_measures": not row["has_video"]}  # as the player shows
    notes = [note for note in row["unmeasured"] or [] if not absent.get(note["name"])]
    reasons = [note["detail"] for note in notes if note["detail"] != NOT_MEASURED]
    if row["transcript_doubt"]:
        reasons.append(f"the recogniser's text is not trusted: {row['transcript_doubt']}")
    elif row["words"] is not None and row["transcript"] is None:
        reasons.append("no speech was heard")
    return list(dict.fromkeys(reasons))


def _use(use: Row, labels: list[Row]) -> Row:
    names = ["task", "id", "split", "fold", "answer", "votes", "raters", "agreement", "variant"]
    shown = {name: use[name] for name in names}
    return shown | {
        "origin": use["label_origin"],
        "abstentions": max((label["abstentions"] or 0 for label in labels if _same_votes(label, use)), default=0),
        # A prompt that the benchmark's authors wrote belongs to the item, and a template's does not.
        "asked": {"prompt": use["prompt"], "choices": use["choices"]} if use["prompt_origin"] == "authors" else None,
        "why": use["reason"] and in_words(use["reason"]),
        "detail": use["reason"] and plain_detail(use["reason"], use["detail"]),
    }


def _is_used(label: Row, uses: list[Row]) -> bool:
    return any(use["answer"] == label["answer"] and _same_votes(label, use) for use in uses)


def _same_votes(label: Row, use: Row) -> bool:
    """A task may spell a label otherwise, so its votes tell which one it took."""

    def counts(row: Row) -> list[tuple[str, int]]:
        return sorted((vote["label"], vote["count"]) for vote in row["votes"] or [])

    return use["label_origin"] == label["origin"] and counts(use) == counts(label)


def _label(label: Row) -> Row:
    basis = label["origin"] if label["modality"] == "any" else f"{label['origin']}, {label['modality']}"
    answer = None if label["tie"] else label["answer"]
    shown = {name: label[name] for name in ("question", "votes", "abstentions")}
    return shown | {"origin": basis, "answer": answer}


def built_decisions(outcomes: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    """What the last build obeyed, in the columns `DECIDED`."""
    relabelled = labels.filter(origin=CURATOR).with_columns(
        action=pl.lit("relabel"), label=pl.col("answer").list.join(";")
    )
    plain = [
        outcomes.select(*CLIP, column).filter(column).with_columns(action=pl.lit(action))
        for action, column in (("keep", "kept"), ("drop", "withdrawn"))
    ]
    return pl.concat([*plain, relabelled], how="diagonal").select(DECIDED)
