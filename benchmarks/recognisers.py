"""Compare Whisper models, as a build runs them, on MELD's clips and on sounds with no speech.

python benchmarks/recognisers.py WORKSPACE CLIPS MODEL...

WORKSPACE has built MELD. The clips are from the half that `speed.py` reports on.
"""

import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
from cue_quality import word_error_rate

from curation.core import tables
from curation.core.digests import seeded_rank
from curation.core.engine.quiet import quiet_libraries
from curation.core.workspace.layout import Workspace
from curation.measures.speech.transcript import Transcriber
from curation.media.probe import probe
from curation.media.sound import SPEECH_RATE, Samples, decode_sound


def without_speech() -> list[Samples]:
    """Hiss and rumble at two levels, hum, and a tune."""
    seconds = np.arange(3 * SPEECH_RATE) / SPEECH_RATE
    hiss = np.random.RandomState(0).randn(len(seconds))
    rumble = np.convolve(hiss, np.ones(50) / 7, "same")
    notes = 220 * 2 ** (np.floor(seconds * 4) % 5 / 6)
    tune = sum(np.sin(2 * np.pi * k * notes * seconds) / k for k in range(1, 6)) * np.exp(-3 * (seconds * 4 % 1))
    sounds = [hiss / 10, hiss / 500, rumble / 10, rumble / 500, np.sin(2 * np.pi * 100 * seconds) / 10, tune / 5]
    return [sound.astype(np.float32) for sound in sounds]


def main(workspace: Workspace, count: int, models: list[str]) -> None:
    quiet_libraries()
    clips = tables.CLIPS.read(workspace.build).filter("has_audio", source="meld")
    chosen = sorted(clips["clip_id"], key=lambda clip: seeded_rank("speed", clip))[:count]
    clips = clips.filter(pl.col("clip_id").is_in(chosen))
    files = [workspace.source_folder("meld") / path for path in clips["path"]]
    sounds = [decode_sound(file, track, 0, None, SPEECH_RATE) for file in files if (track := probe(file).sound)]
    for name in models:
        speech = Transcriber(workspace.find_model(name), {})
        invented = [speech.transcribe(sound, None, "en")["transcript"] for sound in without_speech()]
        print(f"{name} without speech: {invented}", flush=True)
        started = time.process_time()
        heard = pl.Series([speech.transcribe(sound, None, "en")["heard"] for sound in sounds], dtype=pl.String)
        rate, seconds = word_error_rate(clips.with_columns(heard=heard)), time.process_time() - started
        print(f"{name}: word error rate {rate:.1%}; {seconds / len(clips):.1f} s of processor time a clip", flush=True)


if __name__ == "__main__":
    main(Workspace(Path(sys.argv[1])), int(sys.argv[2]), sys.argv[3:])
