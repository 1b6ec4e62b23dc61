"""Who has agreed. Where a source asks for consent, only what has a yes is used."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import polars as pl

from curation.core import tables
from curation.core.errors import InputError, suggest
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.corpora.folder import AUDIO_SUFFIXES, File

if TYPE_CHECKING:
    from curation.corpora.corpus import Corpus

NO_CONSENT = "no_consent"
CASES = {
    "refused": "the answer is not yes",
    "unanswered": "there is no answer",
    "copy": "it holds the same footage as a clip that lacks consent",
    "mixed": "it has a yes, but the same person has a no elsewhere",
}
_STRETCH = ["start", "end", *tables.FRAMING]
REFUSALS = tables.Table(
    "ingest",
    "refusals",
    tables.CLIP,
    {
        **dict.fromkeys([*tables.CLIP, "case", "detail"], tables.Text),
        "sha256": tables.Text,  # null where copies need not go too, since nobody has said no
        **{name: tables.SPANS.columns[name] for name in _STRETCH},
    },
)

Meaning = Literal["yes", "no", "not this", "blank"]  # a no holds for the person, and "not this" for the row alone
_MEANINGS: dict[str, Meaning] = {
    **dict.fromkeys(["yes", "y", "true", "1", "x", "given", "granted"], "yes"),
    **dict.fromkeys(["no", "n", "false", "0", "withdrawn", "refused"], "no"),
    **dict.fromkeys(["excluded", "pending", "unknown", "na", "n/a"], "not this"),
}
_TOUCHING = 0.1  # seconds by which neighbouring turns may overlap without holding a word of each other


@dataclass(frozen=True)
class Consent:
    """One row's answer, about a clip or about a whole file."""

    meaning: Meaning
    detail: str
    speaker: str | None = None
    clip_id: str | None = None
    file: str | None = None  # as the row writes it, if it is gone

    @classmethod
    def read(cls, cell: str | None, place: str, **about: str | None) -> "Consent":
        word = (cell or "").strip().lower()
        if word and word not in _MEANINGS:
            raise InputError(f"{place}, consent: '{cell}' is not understood. {suggest(word, _MEANINGS)}")
        row = place.replace("\\", "/").rpartition("/")[2]  # the ledger names no folder of this machine
        return cls(_MEANINGS.get(word, "blank"), f"{row}: consent is {cell or 'blank'}", **about)


def require_no_misspelling(place: Path | str, columns: Iterable[str]) -> None:
    """Passed over, a misspelt column would let in those who have withdrawn."""
    names = list(columns)
    for name in [] if "consent" in names else names:
        if "consent" in name or (name != "content" and get_close_matches(name, ["consent"], cutoff=0.8)):
            raise InputError(f"{place}: there is no column 'consent', but there is '{name}'. Rename it.")


def apply_consent(corpus: "Corpus") -> None:
    """Take out all that lacks a yes, with its votes and labels: a task that needs no media must not take it either."""
    if not corpus.consents:
        return
    entries = list(_entries(corpus))
    noes = {answer.speaker.lower(): answer for answer in corpus.consents if answer.speaker and answer.meaning == "no"}
    for entry in entries:
        if entry["speaker"] and (no := _first(entry["answers"], "no")):
            noes.setdefault(entry["speaker"].lower(), no)
    for entry in entries:
        entry |= _verdict(entry["answers"], noes.get((entry["speaker"] or "").lower()))

    refused = [entry for entry in entries if entry["case"] in ("refused", "mixed") and entry["path"]]
    for entry in refused:
        entry["sha256"] = corpus.digest_of(entry["path"])
    for entry, original in _copies(_with_digests(corpus, entries, refused), refused):
        entry |= {"case": "copy", "detail": _copy_detail(original["clip_id"])}
    _take_out(corpus, [entry for entry in entries if entry["case"]])


def _entries(corpus: "Corpus") -> Iterator[Row]:
    """Each clip, each piece of footage and each other file with a row, with the answers that are about it."""
    by_clip, by_file = defaultdict(list), defaultdict(list)
    for answer in corpus.consents:
        if answer.clip_id:
            by_clip[answer.clip_id].append(answer)
        if answer.file:
            by_file[answer.file].append(answer)
    files = {str(file) for file in corpus.folder.files}
    gone = {File(name).stem.lower(): answers for name, answers in by_file.items() if name not in files}

    def entry(name: str, path: str | None, about: Row, answers: list[Consent]) -> Row:
        stretch = {column: about.get(column) for column in _STRETCH}
        speaker = about.get("speaker") or next((answer.speaker for answer in answers if answer.speaker), None)
        return {"clip_id": name, "path": path, "speaker": speaker, **stretch, "answers": answers}

    for clip_id, span in corpus.spans.items():
        recording, footage = corpus.recordings.get(span["recording"]), clip_id.rpartition("@")[0]
        answers = [*by_clip.get(clip_id, []), *by_clip.get(footage, [])]
        if recording:
            yield entry(clip_id, recording["path"], span, answers + by_file.get(recording["path"], []))
        else:
            name = File(corpus.lost_files.get(clip_id) or footage or clip_id).stem.lower()
            yield entry(clip_id, None, span, answers + gone.get(name, []))
    for name, row in corpus.recordings.items():
        if row["uncut"]:
            yield entry(row["path"], row["path"], row, [*by_clip.get(name, []), *by_file.get(row["path"], [])])
    used = {row["path"] for row in corpus.recordings.values()}
    for name in by_file.keys() - used - corpus.spans.keys():
        if not _first(by_file[name], "yes"):
            yield entry(name, name if (corpus.folder.root / name).is_file() else None, {}, by_file[name])


def _first(answers: list[Consent], *meanings: Meaning) -> Consent | None:
    return next((answer for answer in answers if answer.meaning in meanings), None)


def _verdict(answers: list[Consent], no: Consent | None) -> Row:
    """`no` is the person's, in any row."""
    yes = _first(answers, "yes")
    if no and yes and not _first(answers, "not this"):
        return {"case": "mixed", "detail": f"{no.detail}, but {yes.detail}"}
    if refusal := _first(answers, "no", "not this") or no:
        return {"case": "refused", "detail": refusal.detail}
    if yes:
        return {"case": None}
    return {"case": "unanswered", "detail": answers[0].detail if answers else "recordings.csv has no row for it"}


def _with_digests(corpus: "Corpus", entries: list[Row], refused: list[Row]) -> list[Row]:
    """The entries with a yes that could be copies. Only a file of the same size is read, and none is decoded."""

    def size(entry: Row) -> int | None:
        path = corpus.folder.root / entry["path"]
        return path.stat().st_size if path.is_file() else None

    sizes = set(map(size, refused))
    suspects = [entry for entry in entries if not entry["case"] and entry["path"] and size(entry) in sizes]
    for entry in suspects:
        entry["sha256"] = corpus.digest_of(entry["path"])
    return suspects


def _copies(rows: Iterable[Row], refused: Iterable[Row]) -> Iterator[tuple[Row, Row]]:
    by_content = defaultdict(list)
    for original in refused:
        by_content[original["sha256"]].append(original)
    for row in rows:
        if first := next((other for other in by_content.get(row["sha256"], []) if _same_footage(row, other)), None):
            yield row, first


def _same_footage(one: Row, other: Row) -> bool:
    """Of two stretches of one file. Two people are apart if each has their own channel, and their own crop."""

    def differ(name: str) -> bool:
        return bool(one.get(name) and other.get(name) and one[name] != other[name])

    shared = min(row.get("end") or inf for row in (one, other)) - max(row.get("start") or 0 for row in (one, other))
    sound_only = File(one.get("path") or "").suffix.lower() in AUDIO_SUFFIXES
    return shared > _TOUCHING and not (differ("channel") and (sound_only or differ("crop")))


def _copy_detail(original: str) -> str:
    return f"it holds the same footage as {original}, which lacks consent"


def _take_out(corpus: "Corpus", entries: list[Row]) -> None:
    names = {entry["clip_id"] for entry in entries}
    corpus.spans = {clip_id: span for clip_id, span in corpus.spans.items() if clip_id not in names}
    corpus.labels = [label for label in corpus.labels if label["clip_id"] not in names]
    corpus.votes = [votes.filter(~pl.col("clip_id").is_in(list(names))) for votes in corpus.votes]
    corpus.problems = [problem for problem in corpus.problems if problem["clip_id"] not in names]
    needed = {span["recording"] for span in corpus.spans.values()}
    touched = {entry["path"]: entry["detail"] for entry in entries if entry["path"]}
    for name, row in list(corpus.recordings.items()):
        if row["path"] in touched and name not in needed and (row["path"] in names or not row["uncut"]):
            del corpus.recordings[name]
        elif row["path"] in names:  # a stretch of it has a yes of its own
            row["uncut"] = False
    for path, detail in touched.items():
        corpus.set_aside([File(path)], detail, NO_CONSENT)
    for entry in entries:
        corpus.leave_out(entry["clip_id"], NO_CONSENT, entry["detail"])
        corpus.refusals.append({name: entry.get(name) for name in REFUSALS.columns})


def refusals(workspace: Workspace) -> pl.DataFrame:
    """What the last build left out for lack of consent, each with one of the `CASES`."""
    return REFUSALS.read(workspace.build)


def refused_copies(workspace: Workspace, clips: pl.DataFrame) -> list[Row]:
    """The ledger's rows for those `clips` that hold what another source has no consent for."""
    refused = refusals(workspace).drop_nulls("sha256")
    suspects = clips.join(refused, on="sha256", how="semi").iter_rows(named=True)
    return [
        {name: row[name] for name in tables.CLIP}
        | {"stage": "ingest", "reason": NO_CONSENT, "detail": _copy_detail("{source}/{clip_id}".format(**original))}
        for row, original in _copies(suspects, refused.iter_rows(named=True))
    ]


def require_clear_consent(workspace: Workspace) -> None:
    """Only the curator knows whether a no beside a yes is about one recording, or about the person."""
    mixed = refusals(workspace).filter(case="mixed").select("source", "detail").unique(maintain_order=True)
    if listed := "".join(f"\n  - {source}, {detail}" for source, detail in mixed.head(20).rows()):
        raise InputError(
            "A person has both a yes and a no, so the release is not published. None of their clips is in it. If they "
            "have withdrawn, write `withdrawn` in all their rows. If the no is about that row alone, write `excluded` "
            f"there. Then run `dvc repro`.{listed}"
        )
