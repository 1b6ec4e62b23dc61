"""A released clip's picture as a model is shown it: a few frames, or the video without its sound."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from curation.media.programs import address, open_input, run_ffmpeg


def spread_times(duration: float, count: int) -> tuple[float, ...]:
    """The middles of `count` equal stretches."""
    return tuple(round((index + 0.5) * duration / count, 3) for index in range(count))


def stills(video: bytes, times: Sequence[float], longest_side: int) -> list[bytes]:
    """As JPEG, the first frame at or after each time. Times that fall on one frame give it once."""
    passed = "+".join(f"gte(t,{time:.3f})*not(gte(prev_t,{time:.3f}))" for time in times)
    fit = f"min(1,{longest_side}/max(iw,ih))"
    filters = [
        "setpts=PTS-STARTPTS",
        f"tpad=stop_mode=clone:stop_duration={max(times) + 1:.3f}",  # the sound may outlast the picture
        f"select='{passed}'",
        f"scale='round(iw*{fit})':'round(ih*{fit})'",
    ]
    with _on_disk(video) as clip:
        pattern = address(clip.with_name("%04d.jpg"))
        options = {"vf": ",".join(filters), "fps_mode": "passthrough", "q:v": 3, "frames:v": len(times)}
        run_ffmpeg(open_input(clip).video.output(pattern, threads=1, **options))
        return [path.read_bytes() for path in sorted(clip.parent.glob("*.jpg"))]


def silent_video(video: bytes) -> bytes:
    """The same picture, with no sound and no title or other tag."""
    with _on_disk(video) as clip:
        silent = clip.with_name("silent.mp4")
        run_ffmpeg(open_input(clip).video.output(address(silent), c="copy", map_metadata=-1, movflags="+faststart"))
        return silent.read_bytes()


@contextmanager
def _on_disk(video: bytes) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "clip.mp4").write_bytes(video)
        yield Path(folder, "clip.mp4")
