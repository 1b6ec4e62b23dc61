"""Footage whose frames carry their own number and whose sound clicks at a known time."""

import numpy as np

from curation.media.frames import read_frames
from helpers import ffmpeg

CLICK = 3.2  # seconds
H264 = ["-c:v", "libx264", "-pix_fmt", "yuv420p"]


def footage(path, *options, rate="25", size="128x64", sound=True):
    """Five seconds. Frame n shows n in binary, as eight black or white columns."""
    bits = f"nullsrc=s={size}:r={rate}:d=5,geq=lum='16+219*mod(floor(N/pow(2,floor(8*X/W))),2)':cb=128:cr=128"
    click = f"aevalsrc='0.8*sin(2*PI*1000*t)*between(t,{CLICK},{CLICK + 0.05})':d=5:s=44100"
    ffmpeg("-f", "lavfi", "-i", bits, *(["-f", "lavfi", "-i", click] if sound else []), *options, f"file:{path}")
    return path


def frame_numbers(mp4):
    columns = [frame[len(frame) // 2, frame.shape[1] // 16 :: frame.shape[1] // 8, 0] for _, frame in read_frames(mp4)]
    return [sum(int(value > 128) << bit for bit, value in enumerate(row)) for row in columns]


def click_time(samples):
    return np.flatnonzero(np.abs(samples) > 0.3)[0] / 16_000
