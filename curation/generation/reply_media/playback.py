"""Decode a reply's files, which may be in any format, and find those that do not play."""

from collections.abc import Sequence
from pathlib import Path

from curation.core.engine.cache import Cache
from curation.core.engine.jobs import Job, Step, StepResult
from curation.core.engine.workers import run_step
from curation.core.errors import ClipError
from curation.generation.reply_media.replies import Reply
from curation.media.probe import Media, probe
from curation.media.programs import ffmpeg_version, open_input, run_ffmpeg
from curation.media.sound import SPEECH_RATE, Samples, decode_sound

LONGEST = 300  # seconds
TIME_LIMIT = 3600  # for any one measure of so long a file


def playback_step() -> Step:
    """Every step that decodes a reply needs this one."""
    return Step("reply-files", {"ffmpeg": ffmpeg_version(), "longest": LONGEST}, _play)


def set_aside_broken(replies: Sequence[Reply], cache: Cache, workers: int) -> None:
    """Move each file that does not play from its reply's `files` to its `faults`."""
    named = [(reply, kind) for reply in replies for kind in reply.files]
    jobs = [Job(reply.id, [kind, reply.digests[kind]], (kind, reply.files[kind]), TIME_LIMIT) for reply, kind in named]
    for (reply, kind), outcome in zip(named, run_step(playback_step(), jobs, cache, workers), strict=True):
        if isinstance(outcome, ClipError):
            reply.faults[kind] = outcome
            del reply.files[kind]
        elif kind == "video":
            reply.video_has_sound = outcome["has_sound"]


def _play(kind: str, file: Path) -> StepResult:
    media = _whole(file)
    if kind == "video":
        if not media.picture or not media.duration:
            raise ClipError("no_picture", "the file has no moving picture")
        run_ffmpeg(open_input(file)[str(media.picture.index)].output("-", f="null"))
    if kind == "audio" or media.sound:
        read_speech(file)
    return {"has_sound": media.sound is not None}


def read_speech(file: Path) -> Samples:
    """At 16 kHz, on the picture's clock."""
    if not (sound := _whole(file).sound):
        raise ClipError("no_sound", "the file has no sound")
    if not len(samples := decode_sound(file, sound, 0, None, SPEECH_RATE)):
        raise ClipError("no_sound", "the sound is empty")
    return samples


def _whole(file: Path) -> Media:
    media = probe(file)
    if media.cut_short:
        raise ClipError("damaged_media", "the file has lost its end")
    if media.duration > LONGEST:
        raise ClipError("too_long", f"it lasts over {LONGEST} s")
    return media
