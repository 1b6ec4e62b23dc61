"""Subtitles (SRT, VTT) and speaker turns (RTTM) that lie beside a recording."""

import html
import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path

import pysubs2

from curation.core.errors import InputError, some
from curation.core.tables import Row
from curation.corpora.folder import File, Folder
from curation.io.numbers import parse_seconds
from curation.io.user_files import read_text

_SUBTITLES = [".vtt", ".srt"]  # the first can name its speakers
_LANGUAGE = re.compile(r"(?!cc$)([a-z]{2})([-_]\w+)*")  # as in talk.en-gb.vtt
_WORD_TIME = re.compile(r"<[\d:]+\.\d+>")
_VOICE = re.compile(r"<v(?:\.\S+)?\s+([^>]+)>")
_NAME_FIRST = re.compile(r"\[?([^\[\]:\n]{1,40}?)\]?:\s")  # as meeting software and WhisperX write it
_NOT_SPOKEN = re.compile(r"<[^>]*>|\{\\[^}]*\}|\[[^\]]*\]|\([^)]*\)|[♪♫]|>>|&gt;&gt;")
# A recording's or a speaker's name may hold spaces, so this goes by the fields that are always empty.
_TURN = re.compile(r"SPEAKER (.+) \S+ (\S+) (\S+) <?NA>? <?NA>? (.+?)(?: (?:<?NA>?|[01]\.\d+)){0,2}", re.IGNORECASE)
_NO_TURN = re.compile(r"\s*($|;|#|(?!SPEAKER\s)[A-Z_/-]+\s)")  # blanks, comments and RTTM's other kinds of line


class Sidecars:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._media = {str(form).lower() for file in folder.media for form in (file, file.with_suffix(""))}
        self._turns: dict[File, dict[str, list[Row]]] = {}

    @cached_property
    def _by_folder(self) -> dict[File, list[File]]:
        found = defaultdict(list)
        for file in self._folder.files:
            if file.suffix.lower() in (*_SUBTITLES, ".rttm"):
                found[file.parent].append(file)
        return found

    def subtitles(self, recording: File, language: str | None) -> list[Row]:
        """Rows of `speaker`, `start`, `end` and `text`, from the file in the recording's language."""
        spoken = language and language[:2].lower()
        by_language = defaultdict(list)
        for file in self._by_folder.get(recording.parent, []):
            if file.suffix.lower() in _SUBTITLES and (tag := self._tag(file, recording)) is not None:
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
        best = min(
            by_language[min(by_language)], key=lambda file: (len(file.stem), _SUBTITLES.index(file.suffix.lower()))
        )
        return read_subtitles(self._folder.root / best)

    def turns(self, recording: File) -> list[Row]:
        """Rows of `speaker`, `start` and `end`, from the recording's own RTTM file or one that names it."""
        files = [file for file in self._by_folder.get(recording.parent, []) if file.suffix.lower() == ".rttm"]
        for file in sorted(files, key=lambda file: self._tag(file, recording) is None):
            is_own = self._tag(file, recording) is not None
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

    def _tag(self, sidecar: File, recording: File) -> str | None:
        """What the sidecar's name adds to the recording's, or None where it belongs to another."""
        name = str(sidecar.with_suffix("")).lower()
        own = [str(form).lower() for form in (recording, recording.with_suffix(""))]
        if name in own:
            return ""
        before, _, tag = name.rpartition(".")
        return tag if before in own and name not in self._media else None


def read_subtitles(path: Path) -> list[Row]:
    text = re.sub(r"\r+\n?", "\n", read_text(path))
    # Automatic captions time each word, and show each line twice as they scroll.
    text, scrolls = _WORD_TIME.subn("", text)
    kind = "vtt" if text.lstrip().startswith("WEBVTT") else "srt"
    events = pysubs2.SSAFile.from_string(text, kind, keep_html_tags=True)
    if len(events) < text.count("-->") or (not events and text.strip() and kind == "srt"):
        raise InputError(f"{path} has times that cannot be read. Write each as 00:01:15,500 --> 00:01:17,000.")
    cues: list[Row] = []
    shown = None
    for event in events:
        lines = event.text.split(r"\N\N")[0].split(r"\N")  # what follows a blank line is a note or the next name
        bare = [_NOT_SPOKEN.sub("", line).strip() for line in lines]
        new = lines[1:] if scrolls and bare[0] == shown else lines
        cues.append({"start": event.start / 1000, "end": event.end / 1000, "text": " ".join(new)})
        shown = bare[-1]
    names_first = sum(bool(_NAME_FIRST.match(cue["text"])) for cue in cues) > 0.8 * len(cues)
    for cue in cues:
        voices = set(_VOICE.findall(cue["text"]))
        cue["speaker"] = html.unescape(voices.pop()).strip() if len(voices) == 1 else None
        if names_first and not cue["speaker"] and (named := _NAME_FIRST.match(cue["text"])):
            cue.update(speaker=named[1].strip(), text=cue["text"][named.end() :])
        cue["text"] = " ".join(html.unescape(_NOT_SPOKEN.sub("", cue["text"])).split()).removeprefix("- ")
    spoken = [cue for cue in cues if re.search(r"\w", cue["text"]) and cue["end"] > cue["start"]]
    return sorted(spoken, key=lambda cue: cue["start"])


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
