"""IEMOCAP: acted dialogues, filmed whole with both actors in view, and rated turn by turn."""

import re
from collections.abc import Iterator
from functools import lru_cache
from math import inf
from pathlib import Path

from curation.agreement.ballots import JOINER, split_labels
from curation.agreement.ticks import TICKS
from curation.core import tables
from curation.core.errors import ClipError, InputError
from curation.core.io.text_files import read_text
from curation.core.tables import Row
from curation.corpora.annotation_files import UNEDITED, decoded
from curation.corpora.corpus import Corpus
from curation.corpora.folder import VIDEO_SUFFIXES
from curation.media.crop import SIDES
from curation.media.probe import probe

EMOTIONS = {
    name[:3]: name for name in "neutral happiness excited sadness anger frustration surprise fear disgust other".split()
}
_DIMENSIONS = {"val": "valence", "act": "activation", "dom": "dominance"}
_TURN = re.compile(r"\[([\d.]+) *- *([\d.]+)\]\s+(Ses\w+_[FM]\d+)\s+(\w+)")
_RATING = re.compile(r"([AC])-(E\d+):([^(]*)")  # the raters F1, M1, ... are the actors, rating themselves
_LINE = re.compile(r"^(Ses\w+_[FM]\w+) +\[([\d.]+)-[\d.]+\]:(.*)", re.MULTILINE)
_SLACK = 0.1  # seconds that a turn may run past the end of its video
_TAG = re.compile(r"\[[A-Za-z _]+\]")  # [LAUGHTER] and [laughter] are no speech


def read(corpus: Corpus) -> None:
    evaluations = {path.stem: path for path in reversed(corpus.folder.matching("EmoEvaluation/Ses*.txt"))}
    if not evaluations:
        raise corpus.folder.mismatch("Session1/dialog/EmoEvaluation/Ses01F_impro01.txt and the like")
    transcripts = {path.stem: path for path in corpus.folder.matching("transcriptions/Ses*.txt")}
    votes: list[Row] = []
    for dialogue, path in evaluations.items():
        lines = _lines(transcripts[dialogue]) if dialogue in transcripts else []
        turn = None
        for number, line in enumerate(read_text(path).splitlines(), start=1):
            where = f"{path}, line {number}"
            if heading := _TURN.match(line):
                start, end, turn, code = heading.groups()
                _add_turn(corpus, dialogue, turn, float(start), float(end), lines)
                if code != "xxx":  # no majority
                    corpus.add_label(turn, "published_emotion", decoded(code, EMOTIONS, where))
            elif line.startswith("["):
                raise InputError(f"{where}: expected '[start - end] turn emotion'. {UNEDITED}")
            elif turn and (rating := _RATING.match(line)):
                given = _categories(rating[3], where) if rating[1] == "C" else _dimensions(rating[3])
                votes += [{"clip_id": turn, "rater": rating[2], "question": q, "value": value} for q, value in given]
    corpus.add_votes(tables.VOTES.of(votes))


def _add_turn(corpus: Corpus, dialogue: str, turn: str, start: float, end: float, lines: list[Row]) -> None:
    """From the dialogue's video if it lasts long enough, else the turn's own file, else the dialogue's sound."""
    folder = corpus.folder
    whole, own = ([f for f in folder.named(name) if not folder.is_lfs_pointer(f)] for name in (dialogue, turn))
    if whole and (own or whole[1:]) and end > _video_seconds(folder.root / whole[0]) + _SLACK:
        corpus.set_aside(whole[:1], "it ends before its turns do")
        whole = whole[1:]
    filmed = bool(whole) and whole[0].suffix.lower() in VIDEO_SUFFIXES
    fields: Row = {}
    if filmed or (whole and not own):
        # The dialogue's name has the letter of the actor on the left.
        crop = SIDES["left" if _speaker(turn) == dialogue[:6] else "right"]
        fields = {"start": start, "end": end, "crop": crop if filmed else None}
    corpus.add_clip(
        turn,
        [*whole, *own] if fields else [*own, *whole] or [*folder.named(turn), *folder.named(dialogue)],
        f"no file like {dialogue}.avi or {turn}.wav",
        **fields,
        corpus="improvised" if "_impro" in dialogue else "scripted",
        speaker=_speaker(turn),
        sex="female" if _speaker(turn).endswith("F") else "male",
        dialogue=dialogue,
        episode=dialogue[:5],
        fold=int(dialogue[3:5]),  # papers leave out one session at a time
        text=next((line["text"] for line in lines if line["clip_id"] == turn), None),
        context=[line for line in lines if line["start"] < start and line["clip_id"] != turn],
    )


@lru_cache(maxsize=1)  # a dialogue's turns come together
def _video_seconds(path: Path) -> float:
    """Endless for a sound file, and for a broken video, which `segment` will report."""
    try:
        return (path.suffix.lower() in VIDEO_SUFFIXES and probe(path).duration) or inf
    except ClipError:
        return inf


def _speaker(turn: str) -> str:
    """The session and the turn's own letter."""
    return turn[:5] + turn.rpartition("_")[2][0]


def _lines(path: Path) -> list[Row]:
    lines = [
        {
            "clip_id": turn,
            "speaker": _speaker(turn),
            "start": float(start),
            "text": " ".join(_TAG.sub(" ", text).split()) or None,
        }
        for turn, start, text in _LINE.findall(read_text(path))
    ]
    return sorted(lines, key=lambda line: line["start"])


def _categories(text: str, where: str) -> Iterator[tuple[str, str]]:
    """A rater may tick several. They share that rater's one vote on `emotion`."""
    ticked = sorted({decoded(word[:3], EMOTIONS, where) for word in split_labels(text)})
    if ticked:
        yield "emotion", TICKS.join(ticked)
        yield "emotions", JOINER.join(ticked)


def _dimensions(text: str) -> Iterator[tuple[str, str]]:
    for code, value in re.findall(r"(val|act|dom) +(\d+(?:\.\d+)?)", text):
        if 1 <= float(value) <= 5:
            yield _DIMENSIONS[code], value
