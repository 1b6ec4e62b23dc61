"""Decode sound on the picture's clock, and mix it to one channel without losing the speech."""

from io import BytesIO
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from curation.errors import ClipError
from curation.media.probe import Sound
from curation.media.programs import open_input, run_ffmpeg

SPEECH_RATE = 16_000
Samples = NDArray[np.float32]
_LEAD_IN = 0.5  # seconds decoded and thrown away, because a codec needs a moment to settle after a seek


def decode_sound(
    path: Path, sound: Sound, start: float, seconds: float | None, rate: int, channel: int | None = None
) -> Samples:
    """`channel` or the mix, from `start`, for `seconds` or to the end. It is shorter where the sound ends early."""
    if channel and channel > sound.channels:
        raise ClipError("no_such_channel", f"channel {channel} is wanted, and the sound has {sound.channels}")
    lead = min(start, _LEAD_IN)
    stream = open_input(path, **({"ss": f"{start - lead:.6f}"} if start > lead else {}))[str(sound.index)]
    filters = [
        f"asetpts=PTS-({sound.clock + start - lead:.6f})/TB",
        # Gaps and a late start become silence, so that the sound never drifts from the picture.
        f"aresample={rate}:async=1:min_hard_comp=0.02:first_pts=0",
        *([f"atrim=end={lead + seconds + 0.01:.6f}"] if seconds else []),
    ]
    raw = run_ffmpeg(
        stream.output("pipe:", f="f32le", af=",".join(filters), ac=sound.channels), strict=not sound.open_ended
    )
    channels = np.nan_to_num(np.frombuffer(raw, np.float32).reshape(-1, sound.channels))
    channels = channels[round(lead * rate) :]
    mixed = channels[:, channel - 1] if channel else _mix(channels, sound.layout)
    return mixed[: round(seconds * rate)] if seconds else mixed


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


def add_noise(samples: Samples, snr_db: float, seed: int) -> Samples:
    """White noise at a signal-to-noise ratio over the whole clip."""
    # NumPy promises that RandomState's stream never changes; it does not for its newer generators.
    noise = np.random.RandomState(seed).standard_normal(len(samples)) * samples.std() / 10 ** (snr_db / 20)
    noisy = samples + noise
    return np.asarray(noisy / max(1.0, np.abs(noisy).max()), np.float32)


def read_wav(wav: Path | bytes) -> Samples:
    """The samples of a clip's own 16 kHz mono file."""
    try:
        samples, rate = soundfile.read(BytesIO(wav) if isinstance(wav, bytes) else wav, dtype="float32")
    except soundfile.LibsndfileError as error:
        raise ClipError("damaged_media", error.error_string) from error
    if rate != SPEECH_RATE or samples.ndim != 1:
        raise ClipError("damaged_media", "the sound is not 16 kHz mono")
    return np.asarray(samples)
