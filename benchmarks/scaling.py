"""Time `dvc repro` on CREMA-D: a small task with and without a shortlist, then ten times the clips with rebuilds.

python benchmarks/scaling.py DATA_FOLDER WORK_FOLDER

DATA_FOLDER holds crema-d/ and models/face_landmarker.task. Run it on a machine that does nothing else.
"""

import shutil
import sys
from pathlib import Path
from typing import Any

import polars as pl
import soundfile
from speed import cold_build, rebuilds

from curation.core import tables
from curation.release.reader import Release

SPEEDS = [0.91 + 0.02 * step for step in range(10)]
QUOTA = """tasks:
  emotion:
    question: emotion
    labels: [angry, disgusted, fearful, happy, neutral, sad]
    from: {crema-d: {items: 60, origin: perceived}}
"""
EVERY_CLIP = """tasks:
  emotion:
    question: emotion
    labels: [angry, disgusted, fearful, happy, neutral, sad]
    from: {replayed: all}
"""
REPLAYED = "reader: table\nlanguage: en\nraters: simulated\ndemonstration: true\n"


def build(workspace: Path, settings: dict[str, Any], manifest: str) -> tuple[float, pl.DataFrame]:
    files = {"manifests/scaling.yaml": manifest, "sources/replayed.yaml": REPLAYED}
    seconds, clips = cold_build(workspace, {"benchmark": "scaling", **settings}, files)
    release = Release.open(workspace / "scaling")
    print(f"  {len(clips)} clips cut; {len(release.items)} items, fingerprint {release.info.fingerprint}", flush=True)
    return seconds, clips


def replay(clips: pl.DataFrame, votes: pl.DataFrame, corpus: Path, folder: Path, times: int) -> None:
    """Each clip at `times` speeds, so that no two files are alike. Any number of times gives the same mix of speeds."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    rows = []
    for number, (name, speaker, text) in enumerate(clips.select("clip_id", "speaker", "text").iter_rows()):
        samples, rate = soundfile.read(corpus / "AudioWAV" / f"{name}.wav")
        for turn in range(times):
            file = f"{name}-{turn}.wav"
            soundfile.write(folder / file, samples, round(rate * SPEEDS[(number + turn) % len(SPEEDS)]))
            rows.append({"id": f"{name}-{turn}", "file": file, "speaker": speaker, "text": text, "clip_id": name})
    replayed = pl.DataFrame(rows)
    replayed.drop("clip_id").write_csv(folder / "clips.csv")
    # Each gets its original's votes. The corpus counts them, so their raters are made up.
    ballots = votes.filter(modality="audiovisual").select("clip_id", emotion=pl.col("value").repeat_by("count"))
    ballots = ballots.explode("emotion").with_columns(rater=pl.int_range(pl.len()).over("clip_id"))
    replayed.join(ballots, on="clip_id").select("id", "rater", "emotion").write_csv(folder / "votes.csv")


def main(data: Path, work: Path) -> None:
    corpus, models = data / "crema-d", {"models": {"folder": str(data / "models")}}
    settings = {"sources": {"crema-d": str(corpus)}, **models}
    whole, clips = build(work / "whole", settings, QUOTA)
    shortlisted, _ = build(work / "shortlisted", {**settings, "shortlist": {"reserve": 0.3}}, QUOTA)
    print(f"The shortlist gives {whole / shortlisted:.1f} times the speed.")

    votes, costs = tables.VOTES.read(work / "whole" / "build"), []
    for times in (1, len(SPEEDS)):
        folder = work / f"clips-{times}"
        replay(clips, votes, corpus, folder, times)
        workspace, settings = work / f"times-{times}", {"sources": {"replayed": str(folder)}, **models}
        cold, replayed = build(workspace, settings, EVERY_CLIP)
        costs.append(cold)
        for change, seconds in rebuilds(workspace, {"benchmark": "scaling", **settings}, replayed).items():
            print(f"  {change}: {seconds:.1f} s, {seconds / cold:.1%} of cold", flush=True)
    print(f"Ten times the clips take {costs[1] / costs[0]:.1f} times as long.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
