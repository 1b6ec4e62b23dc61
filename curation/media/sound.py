"""Decode sound on the picture's clock, and mix it to one channel without losing the speech."""

import os
import re
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from curation.core.errors import ClipError
from curation.core.files import replacing
from curation.media.probe import Sound, Track
from curation.media.programs import open_input, run_ffmpeg

SPEECH_RATE = 16_000
Samples = NDArray[np.float32]
_LEAD_IN = 0.5  # seconds decoded and thrown away, because a codec needs a moment to settle after a seek
_SILENT = 1e-3  # the peak of a track that nothing was plugged into
_OVERSHOOT = 2  # a lossy codec passes full scale by less; a floating-point recorder by any amount


def decode_sound(
    path: Path, sound: Sound, start: float, seconds: float | None, rate: int, channel: int | None = None
) -> Samples:
    """`channel` or the mix, from `start`, for `seconds` or to the end. It is shorter where the sound ends early."""
    return one_channel(decode_channels(path, sound, start, seconds, rate), channel, sound.tracks)


def decode_channels(
    path: Path, sound: Sound, start: float, seconds: float | None, rate: int, strict: bool = True
) -> Samples:
    """A column for each channel of each track. Without `strict`, what is damaged is silent."""
    lead = min(start, _LEAD_IN)
    seek = {"ss": f"{start - lead:.6f}"} if start > lead else {}
    filters = [
        f"asetpts=PTS-({sound.clock + start - lead:.6f})/TB",
        # Gaps and a late start become silence, so that the sound never drifts from the picture.
        f"aresample={rate}:async=1:min_hard_comp=0.02:first_pts=0",
        *([f"atrim=end={lead + seconds + 0.01:.6f}"] if seconds else []),
    ]
    seeks_blindly = bool(seek) and sound.container == "mpeg"  # and so lands in the middle of a frame of sound
    strict = strict and not sound.open_ended and not seeks_blindly
    options = seek | ({"ignore_length": "1"} if sound.open_ended and sound.container == "wav" else {})
    tracks = []
    for track in sound.tracks:
        # AU says how many channels it holds. Asked for a count, ffmpeg would remix them into its usual layout for it.
        stream, nothing = open_input(path, **options)[str(track.index)], np.zeros((0, track.channels), np.float32)
        au = run_ffmpeg(stream.output("pipe:", f="au", acodec="pcm_f32be", af=",".join(filters)), strict=strict)
        decoded = soundfile.read(BytesIO(au), dtype="float32", always_2d=True)[0] if au else nothing
        tracks.append(decoded[round(lead * rate) :])
    longest = max(map(len, tracks))
    channels = np.hstack([np.pad(track, ((0, longest - len(track)), (0, 0))) for track in tracks])
    return channels[: round(seconds * rate)] if seconds else channels


def one_channel(channels: Samples, channel: int | None, tracks: Sequence[Track] = ()) -> Samples:
    """`channel`, counted from 1 through all tracks; else the mix of the track that a player would choose."""
    if channel and channel > channels.shape[1]:
        raise ClipError("no_such_channel", f"channel {channel} is wanted, and the sound has {channels.shape[1]}")
    channels = np.nan_to_num(channels, posinf=0, neginf=0)
    if channel:
        samples = channels[:, channel - 1]
    elif all(track.channels == 1 and track.language == tracks[0].language for track in tracks):
        samples = _mix(channels, "")  # cameras and recorders give each microphone a track
    else:
        parts = np.hsplit(channels, np.cumsum([track.channels for track in tracks])[:-1])
        ranked = sorted(zip(tracks, parts, strict=True), key=lambda pair: not pair[0].default)
        track, part = next((pair for pair in ranked if np.abs(pair[1]).max(initial=0) > _SILENT), ranked[0])
        samples = _mix(part, track.layout)
    peak = float(np.abs(samples).max(initial=0))
    return samples / peak if peak > _OVERSHOOT else samples


def read_plain_sound(path: Path, start: float, seconds: float) -> tuple[Samples, int]:
    """The channels of a stretch of a file that `plain_duration` knows, and their rate."""
    try:
        with soundfile.SoundFile(os.fsencode(path)) as file:
            file.seek(round(start * file.samplerate))
            return file.read(round(seconds * file.samplerate), "float32", always_2d=True), file.samplerate
    except soundfile.LibsndfileError as error:
        raise ClipError("damaged_media", error.error_string) from error


def plain_duration(path: Path) -> float | None:
    """The length of a whole mono or stereo WAV file, which needs no ffmpeg. None for any other file."""
    with path.open("rb") as file:
        if file.read(12)[8:] != b"WAVE":
            return None
    try:
        about = soundfile.info(os.fsencode(path))
    except soundfile.LibsndfileError:
        return None
    # libsndfile quietly makes the best of a header that does not fit the file, but for such a line in its log.
    whole = about.frames and about.channels <= 2 and not re.search(r"(?m)^data.*should be", about.extra_info)
    return float(about.duration) if whole and about.subtype.startswith(("PCM", "FLOAT")) else None


def to_speech_rate(samples: Samples, rate: int) -> Samples:
    if rate == SPEECH_RATE:
        return samples
    from scipy.signal import resample_poly  # slow to import, and most corpora of sound never need it

    return np.asarray(resample_poly(samples, SPEECH_RATE, rate), np.float32)


def as_wav(samples: Samples) -> bytes:
    """A clip's own 16 kHz mono file."""
    content = BytesIO()
    soundfile.write(content, np.rint(samples * 32768).clip(-32768, 32767).astype(np.int16), SPEECH_RATE, format="WAV")
    return content.getvalue()


def write_wav(path: Path, samples: Samples) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(as_wav(samples))  # written by Python, a full disk is an error that says so


def _mix(channels: Samples, layout: str) -> Samples:
    if channels.shape[1] == 1 or not len(channels):
        return channels[:, 0]
    weights = np.ones(channels.shape[1], np.float32)
    if layout.startswith(("5.", "6.", "7.")):
        weights[2] = 4  # dialogue is in the centre channel
        if layout[2] == "1":
            weights[3] = 0  # low-frequency effects
    mixed = channels @ (weights / weights.sum())
    levels = channels.std(axis=0) * (weights > 0)
    # Channels in opposite phase cancel, and dead ones dilute: then the strongest alone is the better sound.
    return channels[:, levels.argmax()] if mixed.std() < 0.3 * levels.max() else mixed


def read_wav(wav: Path | bytes) -> Samples:
    """The samples of a clip's own 16 kHz mono file."""
    try:
        samples, rate = soundfile.read(BytesIO(wav) if isinstance(wav, bytes) else wav, dtype="float32")
    except soundfile.LibsndfileError as error:
        raise ClipError("damaged_media", error.error_string) from error
    if rate != SPEECH_RATE or samples.ndim != 1:
        raise ClipError("damaged_media", "the sound is not 16 kHz mono")
    return np.asarray(samples)
