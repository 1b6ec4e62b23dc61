"""CMU-MOSI and CMU-MOSEI: opinions on YouTube, as the MMSA toolkit repacks them or in CMU's own layout."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from curation.core.errors import InputError
from curation.core.io.numbers import read_number
from curation.core.io.text_files import read_text, require_file
from curation.core.progress import say
from curation.core.tables import Row
from curation.corpora import mmsa
from curation.corpora.annotation_files import UNEDITED
from curation.corpora.benchmarks.records import Occurrences
from curation.corpora.corpus import Corpus
from curation.corpora.folder import Folder
from curation.corpora.rated_spans import span_name
from curation.corpora.values import official_split

EMOTIONS = ["happy", "sad", "anger", "surprise", "disgust", "fear"]  # in the order of MOSEI's label vector
_EMOTION_QUESTIONS = {"emotions": 1, "compound_emotions": 2}  # each with the least number of emotions in an answer
_SAME_TIME = 0.05  # seconds


class Segment(NamedTuple):
    start: float
    end: float
    score: float
    intensities: list[float]


def read_mosi(corpus: Corpus) -> None:
    folder = corpus.folder
    if table := folder.find_table("label"):
        mmsa.add_scores(corpus, table, mmsa.read_scores(table))
        return
    labels = folder.find("CMU_MOSI_Opinion_Labels.csd")
    if labels is None:
        raise folder.mismatch("label.csv or CMU_MOSI_Opinion_Labels.csd")
    splits, transcripts = _folds(folder, "mosi"), _transcripts(folder, "*.annotprocessed")
    for video, segments in _segments(labels, emotions=0).items():
        texts = dict(re.findall(r"^(\d+)_DELIM_(.*)", transcripts.get(video, ""), re.MULTILINE))
        corpus.set_aside(folder.named(video), "the whole video; its segments are used")
        for number, segment in enumerate(segments, start=1):  # as stored, which is not always the order of time
            clip_id, text = f"{video}_{number}", texts.get(str(number), "").strip() or None
            corpus.add_named_clip(clip_id, clip_id, dialogue=video, text=text, split=splits.get(video))
            corpus.add_labels(clip_id, score=segment.score)


def read_mosei(corpus: Corpus) -> None:
    table, labels = corpus.folder.find_table("label"), corpus.folder.find("CMU_MOSEI_Labels.csd")
    if not table and not labels:
        raise corpus.folder.mismatch("label.csv or CMU_MOSEI_Labels.csd")
    if not labels and _EMOTION_QUESTIONS.keys() & corpus.source.questions.keys():
        raise InputError(
            f"A task asks {corpus.name} for emotions, which {table} does not hold. Put CMU_MOSEI_Labels.csd from "
            f"CMU's SDK beside it, or remove {corpus.name} from that task in the manifest (ML-ER in mme-emotion)."
        )
    stored = _segments(labels, len(EMOTIONS)) if labels else {}
    videos = {video: sorted(segments) for video, segments in stored.items()}  # MOSEI numbers its clips by time
    if table:
        rows = mmsa.read_scores(table)
        mmsa.add_scores(corpus, table, rows)
        segments = dict(_paired(rows, videos))
        if labels and len(segments) < len(rows):
            say(f"{labels}: no segment, and so no emotions, for {len(rows) - len(segments):,} of {len(rows):,} rows.")
    else:
        segments = dict(_cut_from_videos(corpus, videos))
    for clip_id, segment in segments.items():
        present = {name: value for name, value in zip(EMOTIONS, segment.intensities, strict=True) if value > 0}
        for question, least in _EMOTION_QUESTIONS.items():
            if len(present) >= least:
                corpus.add_label(clip_id, question, sorted(present), extra={"intensity": present})


def _cut_from_videos(corpus: Corpus, videos: dict[str, list[Segment]]) -> Iterator[tuple[str, Segment]]:
    """Labels and transcripts number their segments differently, so they are joined by time."""
    splits, transcripts = _folds(corpus.folder, "mosei"), _transcripts(corpus.folder, "Segmented/Combined/*.txt")
    occurrences = Occurrences()
    for video, segments in videos.items():
        pattern = rf"^{re.escape(video)}___(\d+)___(-?\d+\.?\d*)___(\d+\.?\d*)___(.*)"
        lines = re.findall(pattern, transcripts.get(video, ""), re.MULTILINE)
        for segment in segments:
            start = max(segment.start, 0)  # some start before their video does
            clip_id, text = span_name(video, start, segment.end), None
            for number, begins, ends, words in lines:
                if _is_time(begins, segment.start) and _is_time(ends, segment.end):
                    clip_id, text = f"{video}_{number}", words.strip() or None
            clip_id = occurrences.name(clip_id)
            corpus.add_named_clip(
                clip_id, video, start=start, end=segment.end, dialogue=video, text=text, split=splits.get(video)
            )
            corpus.add_labels(clip_id, score=segment.score)
            yield clip_id, segment


def _is_time(written: str, seconds: float) -> bool:
    return (time := read_number(written)) is not None and abs(time - seconds) < _SAME_TIME


def _paired(rows: list[Row], videos: dict[str, list[Segment]]) -> Iterator[tuple[str, Segment]]:
    """The repack has no times. Its rows are a video's segments in order, where the scores bear that out."""
    by_video = defaultdict(list)
    for row in sorted(rows, key=lambda row: row["clip_id"].zfill(9)):
        by_video[row["video_id"]].append(row)
    for video, own in by_video.items():
        segments = videos.get(video, [])
        ours = [None if row["label"] is None else round(row["label"], 2) for row in own]
        theirs = [round(segment.score, 2) for segment in segments]
        times_ours, times_theirs = Counter(ours), Counter(theirs)
        for number, (row, score) in enumerate(zip(own, ours, strict=True)):
            if ours == theirs:
                yield mmsa.clip_name(row), segments[number]
            elif score is not None and times_ours[score] == times_theirs[score] == 1:
                yield mmsa.clip_name(row), segments[theirs.index(score)]


def _segments(path: Path, emotions: int) -> dict[str, list[Segment]]:
    """Each video's segments, in the order in which a file of CMU's SDK stores them."""
    import h5py

    require_file(path)
    try:
        with h5py.File(path, "r") as file:
            (sequence,) = file.values()
            videos = {}
            for video, entry in sequence["data"].items():
                arrays = [entry["intervals"], entry["features"]]
                if any(array.file != file or array.external or array.is_virtual for array in arrays):
                    raise ValueError(f"the video {video} refers to another file")
                times, values = (array[()].astype(float).round(6) for array in arrays)
                rows = zip(times.tolist(), values.reshape(len(times), 1 + emotions).tolist(), strict=True)
                videos[video] = [Segment(start, end, score, rest) for (start, end), (score, *rest) in rows]
            return videos
    except (OSError, KeyError, ValueError, TypeError) as error:
        raise InputError(f"{path}: expected HDF5 with <name>/data/<video>/features ({error}). {UNEDITED}") from error


def _transcripts(folder: Folder, pattern: str) -> dict[str, str]:
    return {path.stem: read_text(path) for path in folder.matching(pattern)}


def _folds(folder: Folder, name: str) -> dict[str, str | None]:
    """Each video's split. The SDK lists them in a Python file, which is read as text and never run."""
    path = folder.find(f"cmu_{name}_std_folds.py")
    lists = re.findall(r"standard_(train|valid|test)_fold\s*=\s*\[([^]]*)\]", read_text(path)) if path else []
    return {
        video: official_split(split, str(path))
        for split, videos in lists
        for video in re.findall(r"""['"]([\w-]+)['"]""", videos)
    }
