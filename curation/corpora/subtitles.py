"""Read SRT and VTT files, as players, meeting software and video editors write them."""

import html
import re
from pathlib import Path

import pysubs2

from curation.core.errors import ClipError, InputError
from curation.core.io.text_files import read_text
from curation.core.progress import say
from curation.core.tables import Row
from curation.media.probe import probe

_TIME = re.compile(r"(?<![\d:.,])(?:(\d+):)?(\d{1,2}):(\d{1,2})[.,](\d+)")
_TIMES_LINE = re.compile(r"(?m)^.*-->.*$")
_WORD_TIME = re.compile(r"<[\d:]+\.\d+>")
_VOICE = re.compile(r"<v(?:\.\S+)?\s+([^>]+)>")
_NAME_FIRST = re.compile(r"\[?([^\[\]:\n]{1,40}?)\]?:\s")  # as meeting software and WhisperX write it
_NOT_SPOKEN = re.compile(r"<[^>]*>|\{\\[^}]*\}|\[[^\]]*\]|\([^)]*\)|[♪♫]|>>|&gt;&gt;")
_HOUR = 3600


def read_subtitles(path: Path) -> list[Row]:
    """Rows of `speaker`, `start`, `end` and `text`, in order of time."""
    text = re.sub(r"\r+\n?", "\n", read_text(path))
    # Automatic captions time each word, and show each line twice as they scroll.
    text, scrolls = _WORD_TIME.subn("", text)
    kind = "vtt" if text.lstrip().startswith("WEBVTT") else "srt"
    events = pysubs2.SSAFile.from_string(_with_standard_times(text, kind), kind, keep_html_tags=True)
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


def _with_standard_times(text: str, kind: str) -> str:
    times = [time for line in _TIMES_LINE.findall(text) for time in _TIME.findall(line)]
    # Teams pads no number, not even the milliseconds: its 0:0:5.90 is 5.090 s.
    unpadded = kind == "vtt" and all(
        hours and not any(re.match(r"0\d", field) for field in (hours, *rest)) for hours, *rest in times
    )

    def standard(time: re.Match[str]) -> str:
        hours, minutes, seconds, part = time.groups("0")
        return f"{hours:0>2}:{minutes:0>2}:{seconds:0>2}.{part.zfill(3) if unpadded else part.ljust(3, '0')[:3]}"

    return _TIMES_LINE.sub(lambda line: _TIME.sub(standard, line[0]), text)


def on_recording_clock(cues: list[Row], path: Path, recording: Path) -> list[Row]:
    """An editor such as DaVinci Resolve writes its timeline's clock, which starts at a whole hour."""
    if not cues or cues[0]["start"] < _HOUR / 2:  # then there is no need to open the recording
        return cues
    try:
        duration = probe(recording).duration
    except ClipError:  # the stage that cuts it will say so
        return cues
    first, last, hours = cues[0]["start"], cues[-1]["start"], int(cues[0]["start"] // _HOUR)
    if last >= duration > last - hours * _HOUR:
        say(f"{path}: its times are counted from {hours:02}:00:00, as an editor's timeline is.")
        return [cue | {edge: round(cue[edge] - hours * _HOUR, 3) for edge in ("start", "end")} for cue in cues]
    if first >= duration:
        raise InputError(
            f"{path} starts at {first / _HOUR:.2f} hours, and {recording.name} lasts {duration:.1f} s. "
            "Export the subtitles again from a timeline that starts at 00:00:00."
        )
    return cues
