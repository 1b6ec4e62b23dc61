"""Changes to the sound. The pass marks are those of audEERING's tests for speech emotion models."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curation.media.conditions.declaration import Stimulus, condition, require_level

_RATE = 16_000
_SMALL_CHANGE, _WITH_NOISE = 0.95, 0.9
_BABBLE_SPEEDS = (0.75, 0.83, 0.91, 1.1, 1.2, 1.33)


@condition(changes="sound", title="the sound is silenced")
def muted(stimulus: Stimulus) -> Stimulus:
    """Silence keeps the request's form, so a model that needs a sound can still answer."""
    return stimulus.with_samples(np.zeros_like(stimulus.samples))


@condition(changes="sound", levels=[-12], title="the level changes by {level} dB", pass_mark=_SMALL_CHANGE)
def gain(stimulus: Stimulus, decibels: float) -> Stimulus | None:
    """A clip with no room to be that much louder is skipped."""
    require_level(decibels, -60, 60, "The gain in dB")
    samples = stimulus.samples * 10 ** (decibels / 20)
    return stimulus.with_samples(samples) if np.abs(samples).max(initial=0) <= 1 else None


@condition(changes="sound", levels=[0.5], title="{level} s of silence is added at each end", pass_mark=_SMALL_CHANGE)
def added_silence(stimulus: Stimulus, seconds: float) -> Stimulus:
    require_level(seconds, 0, 30, "The silence in seconds")
    padded = stimulus.with_samples(np.pad(stimulus.samples, round(seconds * _RATE)))
    if stimulus.video:  # the first and last frames stay, so that the lips keep their time
        held = f"start_mode=clone:start_duration={seconds}:stop_mode=clone:stop_duration={seconds}"
        padded = padded.with_picture_filter(f"tpad={held}")
    return replace(padded, duration=stimulus.duration + 2 * seconds)


@condition(changes="sound", levels=[1], title="the loudest {level}% of the samples clip", pass_mark=_SMALL_CHANGE)
def clipping(stimulus: Stimulus, percent: float) -> Stimulus:
    require_level(percent, 0, 99, "The percentage of samples that clip")
    samples = stimulus.samples
    limit = np.percentile(np.abs(samples), 100 - percent)
    return stimulus.with_samples(samples.clip(-limit, limit))


@condition(changes="sound", levels=[20, 10, 0], title="noise is {level} dB below the sound", pass_mark=_WITH_NOISE)
def noise(stimulus: Stimulus, ratio: float) -> Stimulus:
    return _mixed(stimulus, stimulus.chance.standard_normal(len(stimulus.samples)), ratio)


@condition(changes="sound", levels=[20, 10, 0], title="babble is {level} dB below the sound", pass_mark=_WITH_NOISE)
def babble(stimulus: Stimulus, ratio: float) -> Stimulus:
    """Six voices, made of the clip itself, backwards and at other speeds. So no other person or label is mixed in."""
    backwards, chance = stimulus.samples[::-1], stimulus.chance
    times = np.arange(len(backwards))
    voices = [
        np.interp(chance.randint(len(times)) + times * speed, times, backwards, period=len(times))
        for speed in _BABBLE_SPEEDS
    ]
    return _mixed(stimulus, np.sum(voices, axis=0), ratio)


def _mixed(stimulus: Stimulus, added: NDArray[Any], ratio: float) -> Stimulus:
    """At a signal-to-noise ratio in dB, over the whole clip."""
    require_level(ratio, -60, 120, "The signal-to-noise ratio in dB")
    samples = stimulus.samples
    return stimulus.with_samples(samples + added / (added.std() or 1) * samples.std() / 10 ** (ratio / 20))


@condition(changes="sound", title="the sound comes through a telephone", pass_mark=_WITH_NOISE)
def telephone(stimulus: Stimulus) -> Stimulus:
    """The band from 300 to 3,400 Hz, coded as G.711."""
    band = "highpass=300,highpass=300,lowpass=3400"
    return stimulus.with_sound_filter(band, acodec="pcm_mulaw", ar=8000)


@condition(changes="sound", levels=[16], title="the sound is coded at {level} kbit/s", pass_mark=_WITH_NOISE)
def codec(stimulus: Stimulus, kilobits: float) -> Stimulus:
    require_level(kilobits, 12, 96, "The rate in kbit/s")
    return stimulus.with_sound_filter("anull", acodec="aac", audio_bitrate=round(kilobits * 1000))


@condition(changes="sound", levels=[0.6], title="a room rings for {level} s", pass_mark=_WITH_NOISE)
def reverb(stimulus: Stimulus, seconds: float) -> Stimulus:
    """Polack's model of a room: noise that falls by 60 dB in `seconds`. It is as strong as the direct sound."""
    from scipy.signal import fftconvolve

    require_level(seconds, 0.05, 10, "The reverberation time in seconds")
    times = np.arange(1, round(1.5 * seconds * _RATE)) / _RATE
    tail = stimulus.chance.standard_normal(len(times)) * 10 ** (-3 * times / seconds)
    samples = stimulus.samples
    heard = fftconvolve(samples, np.concatenate([[1], tail / np.linalg.norm(tail)]))[: len(samples)]
    return stimulus.with_samples(heard * samples.std() / (heard.std() or 1))
