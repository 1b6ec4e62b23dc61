"""Time a cold `dvc repro` on CREMA-D's clips, on a tenth of them, and on a small task with a shortlist.

python benchmarks/scaling.py DATA_FOLDER WORK_FOLDER

DATA_FOLDER holds crema-d/ and models/face_landmarker.task. Run it on a machine that does nothing else.
"""

import shutil
import sys
from pathlib import Path

from speed import cold_build

from curation.release.reading import Release

MANIFEST = """tasks:
  emotion:
    question: emotion
    labels: [angry, disgusted, fearful, happy, neutral, sad]
    from: {crema-d: {items: 60, origin: perceived}}
"""


def main(data: Path, work: Path) -> None:
    corpus, tenth = data / "crema-d", work / "tenth-of-crema-d"
    shutil.copytree(corpus, tenth, ignore=lambda _, names: _all_but_a_tenth(names), dirs_exist_ok=True)
    builds: dict[str, dict[str, object]] = {
        "tenth": {"sources": {"crema-d": str(tenth)}},
        "whole": {"sources": {"crema-d": str(corpus)}},
        "shortlisted": {"sources": {"crema-d": str(corpus)}, "shortlist": {"reserve": 0.3}},
    }
    common = {"benchmark": "small", "models": {"folder": str(data / "models")}}
    for name, settings in builds.items():
        _, clips = cold_build(work / name, {**common, **settings}, {"manifests/small.yaml": MANIFEST})
        release = Release.open(work / name / "small")
        print(f"  {len(clips)} clips cut; {len(release.items)} items, fingerprint {release.info.fingerprint}")


def _all_but_a_tenth(names: list[str]) -> set[str]:
    sounds = sorted(name for name in names if name.endswith(".wav"))
    return set(sounds) - set(sounds[9::10])


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
