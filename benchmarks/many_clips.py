"""Make a workspace of many made-up rows with simulated votes and no media, to time the stages that read tables.

python benchmarks/many_clips.py FOLDER 100000
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from curation.workspace.scaffold import make_workspace

LABELS = np.array(["angry", "disgusted", "fearful", "happy", "neutral", "sad"])
RATERS = 10
MANIFEST = f"""tasks:
  emotion:
    question: emotion
    labels: [{", ".join(LABELS)}]
    from: {{many: all}}
    splits: {{train: 0.8, test: 0.2}}
    media: optional
"""


def main(folder: Path, count: int) -> None:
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


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
