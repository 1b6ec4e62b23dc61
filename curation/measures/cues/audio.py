"""Measure a voice with Praat."""

from typing import Any

import numpy as np
import parselmouth
from numpy.typing import NDArray
from parselmouth.praat import call
from scipy.signal import find_peaks, welch

from curation.core.tables import VOICE_MEASURES
from curation.measures.cues.measured import Measured, sound_levels
from curation.media.signals import runs
from curation.media.sound import SPEECH_RATE, Samples

_STEP = 0.01
_FULL_SCALE_DB = 93.98  # Praat reads samples as pascals
_MIN_PAUSE = 0.25
_ALL = [*VOICE_MEASURES, "pitch_hz", "pause_count", "snr_db"]
Track = NDArray[np.float64]


def measure_audio(samples: Samples) -> dict[str, Any]:
    found = sound_levels(samples)
    if len(samples) < 0.2 * SPEECH_RATE or np.ptp(samples) < 2e-4:
        found.skip(_ALL, "the sound is silent" if np.ptp(samples) < 2e-4 else "under 0.2 s of sound")
        return found.result()

    sound = parselmouth.Sound(samples.astype(np.float64), SPEECH_RATE)
    pitch = _pitch(sound)
    times, hertz = pitch.xs(), pitch.selected_array["frequency"]
    intensity = sound.to_intensity(minimum_pitch=75, time_step=_STEP)
    level = np.maximum(np.interp(times, intensity.xs(), intensity.values[0]) - _FULL_SCALE_DB, -96)
    floor, top = np.percentile(level, [5, 98])
    # Above the background, where there is a quieter stretch that shows one.
    active = level > max(top - 30, floor + min(6, (top - floor) / 2) if top - floor > 3 else -np.inf)
    voiced = (hertz > 0) & active
    if voiced.sum() < 8:
        found.skip(_ALL, "no voiced sound")
        return found.result()

    first, last = np.flatnonzero(active)[[0, -1]]
    _measure_pitch(found, times[voiced], hertz[voiced])
    _measure_loudness(found, times, level, active, floor)
    _measure_timing(found, times[first : last + 1], *(track[first : last + 1] for track in (level, active, voiced)))
    _measure_quality(found, sound, pitch, times[voiced])
    return found.result()


def _pitch(sound: Any) -> Any:
    """Two passes: a range fitted to this voice avoids most octave errors."""
    wide = sound.to_pitch_ac(time_step=_STEP, pitch_floor=65, pitch_ceiling=700)
    hertz = wide.selected_array["frequency"]
    if not hertz.any():
        return wide
    low, high = np.percentile(hertz[hertz > 0], [25, 75])
    return sound.to_pitch_ac(time_step=_STEP, pitch_floor=max(60, 0.7 * low), pitch_ceiling=min(900, 1.9 * high))


def _measure_pitch(found: Measured, times: Track, hertz: Track) -> None:
    semitones = 12 * np.log2(hertz / 100)
    low, middle, high = np.percentile(semitones, [10, 50, 90])
    change = np.abs(np.diff(semitones))
    gliding = change[(np.diff(times) < 1.5 * _STEP) & (change < 2)]  # larger steps are tracking errors
    found.record(
        pitch_hz=np.median(hertz),
        pitch_semitones=middle,
        pitch_range=high - low,
        pitch_movement=gliding.mean() / _STEP if len(gliding) else None,
        pitch_slope=np.polyfit(times, semitones, 1)[0],
    )
    glides = []
    for first, last in runs((np.diff(times) < 1.5 * _STEP) & (change < 2), shortest=15):
        slope = np.polyfit(times[first:last], semitones[first:last], 1)[0]
        glides.append((slope * (times[last] - times[first]), times[first], times[last]))
    for size, start, end in sorted(glides, key=lambda glide: -abs(glide[0]))[:2]:
        if abs(size) >= 4:
            found.event("pitch_rise" if size > 0 else "pitch_fall", start, end)


def _measure_loudness(found: Measured, times: Track, level: Track, active: NDArray[np.bool_], floor: float) -> None:
    speech = level[active]
    mean = 10 * np.log10(np.mean(10 ** (speech / 10)))
    found.record(loudness_db=mean, loudness_peak_db=speech.max(), loudness_spread_db=speech.std())
    found.record("no quiet stretch to measure the noise in", snr_db=mean - floor if (~active).sum() >= 10 else None)
    if speech.max() > np.median(speech) + 12:
        found.event("loudest", times[level.argmax()], times[level.argmax()])


def _measure_timing(found: Measured, times: Track, level: Any, active: Any, voiced: Any) -> None:
    """Over the stretch from the first sound to the last. Syllables are voiced peaks of loudness, in any language."""
    pauses = runs(~active, shortest=round(_MIN_PAUSE / _STEP))
    paused = sum(last - first for first, last in pauses)
    peaks, _ = find_peaks(level, prominence=2, distance=round(0.09 / _STEP))
    found.record(
        syllable_rate=voiced[peaks].sum() / ((len(times) - paused) * _STEP),
        voiced_share=voiced.mean(),
        pause_count=len(pauses),
        pause_share=paused / len(times),
    )
    for first, last in pauses:
        found.event("pause", times[first], times[last])


def _measure_quality(found: Measured, sound: Any, pitch: Any, voiced_times: Track) -> None:
    harmonicity = sound.to_harmonicity_ac(time_step=_STEP, minimum_pitch=75).values[0]
    pulses = call([sound, pitch], "To PointProcess (cc)")
    formants = sound.to_formant_burg(time_step=2 * _STEP)
    first_formant = np.array([formants.get_value_at_time(1, time) for time in voiced_times[::2]])
    frequencies, power = welch(sound.values[0], SPEECH_RATE, nperseg=512)

    def band(low: float, high: float) -> float:
        return float(10 * np.log10(power[(frequencies >= low) & (frequencies < high)].sum() + 1e-20))

    found.record(
        "too few regular pitch periods",
        harmonicity_db=harmonicity[harmonicity > -200].mean() if (harmonicity > -200).any() else None,
        jitter=call(pulses, "Get jitter (local)", 0, 0, 0.0001, 0.02, 1.3),
        shimmer=call([sound, pulses], "Get shimmer (local)", 0, 0, 0.0001, 0.02, 1.3, 1.6),
        first_formant_hz=np.nanmedian(first_formant) if np.isfinite(first_formant).any() else None,
        alpha_ratio_db=band(1000, 5000) - band(50, 1000),
        low_band_db=band(50, 400) - band(400, 1000),
        high_band_db=band(4000, 7500) - band(1000, 4000),
    )
