"""Find the clip that a rater's row means: by its code, its id, or a file and times."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray

from curation.core.errors import ClipError, InputError, some, suggest
from curation.core.tables import Row
from curation.corpora.corpus import Corpus
from curation.corpora.folder import MediaNames
from curation.corpora.links import Downloads
from curation.corpora.rated_spans import FOUND_CLIP, ratable_recordings, span_name
from curation.corpora.rows import times_of

CLIP_COLUMNS = ["clip", "clip_id", "id"]
FILE_COLUMNS = "file filename file_name recording video audio url stimulus sound audio_url video_url".split()
SLACK = 0.3  # seconds by which a rater's last stretch may outlast its recording
# Of their time; more than a half, so that two stretches that do not overlap are never one clip.
_SAME = 0.5 + 1e-9
Stretch = tuple[float, float]


class SourceClips:
    """One source's clips and recordings, by the names that people give them."""

    def __init__(self, corpus: Corpus, handed_out: list[str]) -> None:
        self.corpus = corpus
        self.files = ratable_recordings(corpus)
        self._names = {file.with_suffix(""): name for name, file in self.files.items()}
        self._folded = {name.lower(): name for name in self.files}
        self._handed_out = handed_out
        self._durations: dict[str, float] = {}

    def has_clip(self, clip_id: str) -> bool:
        found = FOUND_CLIP.fullmatch(clip_id)
        return clip_id in self.corpus.spans or bool(found and found[1] in self.files)

    def recordings(self, name: str) -> set[str]:
        if name.lower() in self._folded:
            return {self._folded[name.lower()]}
        fetched, path = Downloads(self.corpus.folder.root).get(name).file, name.replace("\\", "/")
        # A rater's copy lies in folders of their own.
        files = self._media.ending_in(path) or self._media.ending_in(path.rpartition("/")[2])
        stems = {file.with_suffix("") for file in ([fetched] if fetched else files)}
        return {self._names[stem] for stem in stems if stem in self._names}

    def clips_in(self, recording: str) -> dict[str, Stretch]:
        """Those that are listed, rated or handed out."""
        clips = self._clips[recording]
        return {name: (start or 0, end or self.duration(recording)) for name, (start, end) in clips.items()}

    def whole(self, recording: str) -> str | None:
        """The clip that a file's name alone can mean."""
        clips = self._clips[recording]
        return next(iter(clips)) if len(clips) == 1 and not FOUND_CLIP.fullmatch(next(iter(clips))) else None

    def duration(self, recording: str) -> float:
        from curation.media.probe import probe  # only sheets with times need ffmpeg

        if recording not in self._durations:
            path = self.corpus.folder.root / self.files[recording]
            try:
                self._durations[recording] = probe(path).duration
            except ClipError as error:
                raise InputError(f"{path} cannot be played ({error.detail}). Fix it, or remove its rows.") from error
        return self._durations[recording]

    @cached_property
    def _media(self) -> MediaNames:
        return MediaNames(self.corpus.folder)

    @cached_property
    def _clips(self) -> dict[str, dict[str, tuple[float | None, float | None]]]:
        clips: dict[str, dict[str, tuple[float | None, float | None]]] = defaultdict(dict)
        for found in filter(None, map(FOUND_CLIP.fullmatch, self._handed_out)):
            clips[found[1]][found[0]] = (int(found[2]) / 1000, int(found[3]) / 1000)
        for clip_id, span in self.corpus.spans.items():
            if span["recording"]:
                file = PurePosixPath(self.corpus.recordings[span["recording"]]["path"]).with_suffix("")
                clips[self._names.get(file, "")][clip_id] = (span.get("start"), span.get("end"))
        return clips


class Locator:
    """Sets `source` and `clip_id` on rows: `locate` each of them, then `settle` those with times together."""

    def __init__(self, corpora: Mapping[str, Corpus], codes: Mapping[str, tuple[str, str]]) -> None:
        self._codes = codes
        self._sources = {
            name: SourceClips(corpus, [clip_id for source, clip_id in codes.values() if source == name])
            for name, corpus in corpora.items()
        }
        self._timed: dict[tuple[str, str], list[tuple[Row, Stretch]]] = defaultdict(list)

    def knows(self, name: str) -> bool:
        listed = any(own.has_clip(name) for own in self._sources.values())
        return bool(listed or self._handed_out_as(name) or self.recordings(name))

    def recordings(self, name: str) -> set[tuple[str, str]]:
        """Each source and recording, or handed-out clip, that a file's name can mean."""
        if clip := self._handed_out_as(name):
            return {clip}
        return {(source, file) for source, own in self._sources.items() for file in own.recordings(name)}

    def only_recording(self) -> tuple[str, float] | None:
        """Its name and length, if the sources have just one."""
        files = [(name, own) for own in self._sources.values() for name in own.files]
        return (files[0][0], files[0][1].duration(files[0][0])) if len(files) == 1 else None

    def _handed_out_as(self, name: str) -> tuple[str, str] | None:
        return self._codes.get(PurePosixPath(name.lower().replace("\\", "/")).stem)

    def locate(self, row: Row, where: str) -> None:
        start, end = times_of(row, where)
        timed = start is not None or end is not None
        columns = [*FILE_COLUMNS, *CLIP_COLUMNS] if timed else [*CLIP_COLUMNS, *FILE_COLUMNS]
        names = [row[column] for column in columns if row.get(column)]
        if not names:
            raise InputError(f"{where}: the row has an answer, but names no clip or file.")
        sources = {row["source"]: self._sources[row["source"]]} if row.get("source") in self._sources else self._sources
        for name in names:
            if clip := self._handed_out_as(name):
                if clip[0] not in self._sources:
                    raise InputError(f"{where}: '{name}' is a clip of {clip[0]}, which is left out here. Enable it.")
                row["source"], row["clip_id"] = clip
                return
            clips = [(source, name) for source, own in sources.items() if own.has_clip(name)]
            files = [(source, file) for source, own in sources.items() for file in sorted(own.recordings(name))]
            by_file = bool(files) and (timed or not clips)
            if len(found := files if by_file else clips) > 1:
                options = some(f"{source}/{own}" for source, own in found)
                raise InputError(f"{where}: '{name}' could be {options}. Write its whole path, or add --source.")
            if found:
                row["source"], row["clip_id"] = found[0]
                return self._in_recording(row, where, start, end) if by_file else None
        known = [name for own in sources.values() for name in (*own.corpus.spans, *own.files)]
        raise InputError(f"{where}: there is no clip or file '{names[0]}'. {suggest(names[0], known)}")

    def _in_recording(self, row: Row, where: str, start: float | None, end: float | None) -> None:
        recording, own = row["clip_id"], self._sources[row["source"]]
        if start is None and end is None and (whole := own.whole(recording)):
            row["clip_id"] = whole
            return
        if start is None or end is None or round(end, 3) <= round(start, 3):
            raise InputError(f"{where}: which part of {recording} is meant? Give a start and a later end.")
        if end > own.duration(recording) + SLACK or start >= own.duration(recording):
            raise InputError(
                f"{where}: {recording} lasts {own.duration(recording):.1f} s, and this row ends at {end:g} s. "
                "A spreadsheet takes 1:15 for hours and minutes: write 0:01:15, or seconds."
            )
        self._timed[row["source"], recording].append((row, (round(start, 3), round(end, 3))))

    def settle(self) -> None:
        for (source, recording), marks in self._timed.items():
            stretches, clips = [stretch for _, stretch in marks], self._sources[source].clips_in(recording)
            for (row, _), name in zip(marks, name_stretches(recording, stretches, clips), strict=True):
                row["clip_id"] = name


def name_stretches(recording: str, stretches: Sequence[Stretch], clips: Mapping[str, Stretch]) -> list[str]:
    """For each stretch, the one of `clips` that it shares most with, or else a new clip's name.

    Raters who mark their own times never mark quite the same ones.
    """
    names = _nearest(stretches, clips)
    left = [stretch for stretch, name in zip(stretches, names, strict=True) if name is None]
    new = iter(_nearest(left, {span_name(recording, *span): span for span in _common_spans(left)}))
    return [name or str(next(new)) for name in names]


def _nearest(stretches: Sequence[Stretch], clips: Mapping[str, Stretch]) -> list[str | None]:
    names = sorted(clips)
    spans = np.array([clips[name] for name in names]).reshape(-1, 2)
    overlaps = (_overlap(stretch, spans) for stretch in stretches)
    return [names[shares.argmax()] if shares.max(initial=0) > _SAME else None for shares in overlaps]


def _common_spans(stretches: Sequence[Stretch]) -> list[Stretch]:
    """From the earliest on: the median start and end of a stretch and of those that are the same as it."""
    left, spans = np.array(sorted(stretches)).reshape(-1, 2), []
    while len(left):
        first = (float(left[0, 0]), float(left[0, 1]))
        start, end = np.median(left[_overlap(first, left) > _SAME], axis=0).round(3).tolist()
        spans.append((start, end) if _overlap((start, end), left[:1])[0] > _SAME else first)
        left = left[_overlap(spans[-1], left) <= _SAME]
    return spans


def _overlap(stretch: Stretch, others: NDArray[np.float64]) -> NDArray[np.float64]:
    """The time that both cover, as a share of the time that either covers."""
    both = np.minimum(stretch[1], others[:, 1]) - np.maximum(stretch[0], others[:, 0])
    return both / (np.maximum(stretch[1], others[:, 1]) - np.minimum(stretch[0], others[:, 0]))
