"""Time each stage on many made-up rows with simulated votes and no media, and on a tenth of them.

python benchmarks/many_clips.py FOLDER 1000000 [LAST_STAGE]
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl

from curation.cli.stages import NAMES
from curation.core.workspace.scaffold import make_workspace

LABELS = np.array(["angry", "disgusted", "fearful", "happy", "neutral", "sad"])
RATERS = 10
STAGES = NAMES[1:-1]
MANIFEST = f"""tasks:
  emotion:
    question: emotion
    labels: [{", ".join(LABELS)}]
    from: {{many: all}}
    splits: {{train: 0.8, test: 0.2}}
    media: optional
"""


def make_rows(folder: Path, count: int) -> None:
    make_workspace(folder)
    (folder / "params.yaml").write_text("benchmark: many\nsources: {many: data}\n")
    (folder / "manifests" / "many.yaml").write_text(MANIFEST)
    (folder / "sources" / "many.yaml").write_text("reader: table\nraters: simulated\ndemonstration: true\n")
    (folder / "data").mkdir()
    chance, ids = np.random.RandomState(0), np.arange(count)
    clips = {"id": ids, "file": None, "speaker": ids % (count // 50), "age": 18 + ids % 60}
    pl.DataFrame(clips).write_csv(folder / "data" / "clips.csv")
    intended = np.repeat(chance.randint(len(LABELS), size=count), RATERS)
    voted = np.where(chance.rand(len(intended)) < 0.7, intended, chance.randint(len(LABELS), size=len(intended)))
    votes = {"id": np.repeat(ids, RATERS), "rater": np.tile(np.arange(RATERS), count), "emotion": LABELS[voted]}
    pl.DataFrame(votes).write_csv(folder / "data" / "votes.csv")


def time_stage(folder: Path, stage: str) -> tuple[float, float]:
    """Its seconds of processor time, and the peak gigabytes of its largest process."""
    command = ["mme-emotion", "stage", stage, *["many"] * (stage == "ingest")]
    _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder).pid, 0)
    if status:
        raise SystemExit(f"{stage} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


def main(folder: Path, count: int, last: str = STAGES[-1]) -> None:
    costs, stages = [], STAGES[: STAGES.index(last) + 1]
    for rows in (count // 10, count):
        make_rows(folder / str(rows), rows)
        costs.append([time_stage(folder / str(rows), stage) for stage in stages])
    for stage, (tenth, tenth_peak), (whole, peak) in zip(stages, *costs, strict=True):
        print(f"{stage}: {tenth:.1f} s, {tenth_peak:.1f} GB; {whole:.1f} s, {peak:.1f} GB; {whole / tenth:.1f} times")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), *sys.argv[3:])
