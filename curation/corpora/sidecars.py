"""Subtitles (SRT, VTT) and speaker turns (RTTM) that lie beside a recording."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import chain
from pathlib import Path

from curation.core.errors import InputError, some
from curation.core.io.numbers import parse_seconds
from curation.core.io.text_files import read_text
from curation.core.tables import Row
from curation.corpora.folder import File, Folder
from curation.corpora.subtitles import on_recording_clock, read_subtitles

_SUBTITLES = [".vtt", ".srt"]  # the first can name its speakers
_LANGUAGE = re.compile(r"(?!cc$)([a-z]{2})([-_]\w+)*")  # as in talk.en-gb.vtt
_TAGGED = re.compile(r"(.+)(?:\.([^./]+)|-([a-z]{2}-[a-z]{2}))")  # talk.en, or talk-en-us as Teams has it
_ZOOM_VIEW = re.compile(r"(_(gallery|as|avo|gvo))?_\d{3,4}x\d{3,4}$")  # Zoom adds this to a video's name alone
# A recording's or a speaker's name may hold spaces, so this goes by the fields that are always empty.
_TURN = re.compile(r"SPEAKER (.+) \S+ (\S+) (\S+) <?NA>? <?NA>? (.+?)(?: (?:<?NA>?|[01]\.\d+)){0,2}", re.IGNORECASE)
_NO_TURN = re.compile(r"\s*($|;|#|(?!SPEAKER\s)[A-Z_/-]+\s)")  # blanks, comments and RTTM's other kinds of line


class Sidecars:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._media = {str(form).lower() for file in folder.media for form in (file, file.with_suffix(""))}
        self._turns: dict[File, dict[str, list[Row]]] = {}

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[File, str]]]:
        """Under each name that a sidecar's recording may have: the sidecar, and what it adds to that name."""
        found = defaultdict(list)
        for file in self._folder.files:
            if file.suffix.lower() in (*_SUBTITLES, ".rttm"):
                name = str(file.with_suffix("")).lower()
                found[name].append((file, ""))
                if name not in self._media and (tagged := _TAGGED.fullmatch(name)):
                    found[tagged[1]].append((file, tagged[2] or tagged[3]))
        return found

    @cached_property
    def _rttm_files(self) -> list[File]:
        return [file for file in self._folder.files if file.suffix.lower() == ".rttm"]

    def _own(self, recording: File, suffixes: Collection[str]) -> dict[File, str]:
        """The sidecars that are named after a recording, each with its tag."""
        stem = str(recording.with_suffix("")).lower()
        for names in ([stem, str(recording).lower()], [_ZOOM_VIEW.sub("", stem)]):
            named = (entry for name in names for entry in self._by_name.get(name, []))
            if own := {file: tag for file, tag in named if file.suffix.lower() in suffixes}:
                return own
        return {}

    def stray_subtitles(self, footage: Iterable[File]) -> list[File]:
        """Subtitles that are named after no recording, in the folders of footage that has none."""
        bare = {recording.parent for recording in footage if not self._own(recording, _SUBTITLES)}
        owned = {file for recording in self._folder.media for file in self._own(recording, _SUBTITLES)}
        subtitles = (file for file in self._folder.files if file.suffix.lower() in _SUBTITLES)
        return [file for file in subtitles if file.parent in bare and file not in owned]

    def subtitles(self, recording: File, language: str | None) -> list[Row]:
        """Rows of `speaker`, `start`, `end` and `text`, from the file in the recording's language."""
        spoken, tags = language and language[:2].lower(), self._own(recording, _SUBTITLES)
        by_language = defaultdict(list)
        for file, tag in tags.items():
            written = _LANGUAGE.fullmatch(tag)
            if not (written and spoken and written[1] != spoken):  # a translation is no transcript
                by_language[written[1] if written and not spoken else ""].append(file)
        if not by_language:
            return []
        if len(by_language) > 1 and "" not in by_language:
            raise InputError(
                f"{self._folder.root / recording} has subtitles in {some(sorted(by_language))}. "
                "Set `language` in the source's file or in recordings.csv."
            )

        def rank(file: File) -> tuple[bool, int, int, File]:
            # Zoom's live captions are rougher than its transcript.
            return tags[file] == "cc", len(file.stem), _SUBTITLES.index(file.suffix.lower()), file

        best = self._folder.root / min(by_language[min(by_language)], key=rank)
        return on_recording_clock(read_subtitles(best), best, self._folder.root / recording)

    def turns(self, recording: File) -> list[Row]:
        """Rows of `speaker`, `start` and `end`, from the recording's own RTTM file or one that names it."""
        own = self._own(recording, [".rttm"])
        others = (file for file in self._rttm_files if file.parent == recording.parent and file not in own)
        for file in chain(sorted(own), others):
            is_own = file in own
            if not is_own and str(file.with_suffix("")).lower() in self._media:
                continue
            if file not in self._turns:
                self._turns[file] = read_rttm(self._folder.root / file)
            listed = self._turns[file]
            if found := listed.get(recording.stem.lower()) or listed.get(recording.name.lower()):
                return found
            if is_own and len(listed) > 1:
                raise InputError(f"{self._folder.root / file} is about {some(listed)}, and not '{recording.stem}'.")
            if is_own:  # tools write any name there, such as "waveform"
                return next(iter(listed.values()), [])
        return []


def read_rttm(path: Path) -> dict[str, list[Row]]:
    """The turns of each recording that the file names, in order of time."""
    turns = defaultdict(list)
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        where = f"{path}, line {number}"
        if turn := _TURN.fullmatch(" ".join(line.split())):
            start, seconds = (parse_seconds(time, where) or 0.0 for time in turn.group(2, 3))
            turns[turn[1].lower()].append({"speaker": turn[4], "start": start, "end": round(start + seconds, 3)})
        elif not _NO_TURN.match(line):
            raise InputError(f"{where}: write a turn as SPEAKER file 1 start duration <NA> <NA> name <NA> <NA>.")
    return {name: sorted(rows, key=lambda turn: turn["start"]) for name, rows in turns.items()}
