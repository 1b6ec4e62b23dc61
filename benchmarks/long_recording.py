"""Make a workspace with one long recording: sound files looped under a small picture whose shot changes every 20 s.

python benchmarks/long_recording.py WORKSPACE HOURS SOUND...
cd WORKSPACE && python .../peak_memory.py dvc repro segment
"""

import sys
from pathlib import Path

import ffmpeg

from curation.core.workspace.scaffold import make_workspace


def main(root: Path, hours: float, sounds: list[str]) -> None:
    make_workspace(root)
    (root / "footage").mkdir()
    (root / "sources" / "long.yaml").write_text("reader: table\nlanguage: en\n")
    (root / "params.yaml").write_text("benchmark: long\nsources: {long: footage}\n")
    task = "{question: emotion, labels: [calm, tense], from: {long: all}}"
    (root / "manifests" / "long.yaml").write_text(f"tasks: {{emotion: {task}}}\n")
    picture = ffmpeg.input("testsrc=s=160x90:r=10", f="lavfi").filter("negate", enable="lt(mod(t,40),20)")
    sound = ffmpeg.concat(*map(ffmpeg.input, sounds), v=0, a=1).filter("aloop", loop=-1, size=2**30)
    options = {"t": 3600 * hours, "preset": "ultrafast", "pix_fmt": "yuv420p", "g": 50, "acodec": "flac"}
    ffmpeg.output(picture, sound, str(root / "footage" / "long.mkv"), **options).run(quiet=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]), sys.argv[3:])
