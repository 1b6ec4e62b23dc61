"""Sounds to plant in a corpus, and a search of everything that was written."""

import wave

import numpy as np
import pyarrow.parquet as pq

RATE = 16_000


def noise(seed, seconds=1):
    return np.random.default_rng(seed).integers(-8000, 8000, seconds * RATE, dtype="<i2").tobytes()


def write_sound(path, samples):
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(samples)


def every_byte(*places):
    """Files' names and bytes, with Parquet decompressed as well as raw."""

    def cells(value):
        if isinstance(value, dict | list):
            return b" ".join(map(cells, value.values() if isinstance(value, dict) else value))
        return value if isinstance(value, bytes) else str(value).encode()

    files = [path for place in places for path in [place, *place.rglob("*")] if path.is_file()]
    shards = [pq.read_table(path.open("rb")).to_pylist() for path in files if path.suffix == ".parquet"]
    return b" ".join([*(path.name.encode() + path.read_bytes() for path in files), cells(shards)])
