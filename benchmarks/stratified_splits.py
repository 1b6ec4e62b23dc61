"""How evenly CREMA-D's and MELD's full labels are divided, with and without `stratify`. No media are read.

python benchmarks/stratified_splits.py NEW_FOLDER CREMA_D MELD
"""

import json
import sys
from pathlib import Path

import polars as pl

from curation.cli.stages import run_stage
from curation.core import tables
from curation.core.workspace.layout import Workspace
from curation.core.workspace.scaffold import make_workspace

SEEDS = 3
ACTED = "angry disgusted fearful happy neutral sad".split()
MELD = "anger disgust fear joy neutral sadness surprise".split()
TASKS = {
    "crema-d-acted": {"labels": ACTED, "from": {"crema-d": {"origin": "acted"}}},
    "crema-d-votes": {"labels": ACTED, "from": {"crema-d": "all"}},
    "meld": {"labels": MELD, "from": {"meld": "all"}},
    "meld-by-speaker": {"labels": MELD, "from": {"meld": {"group_by": "speaker"}}},
}
SHARES = {"train": 0.6, "validation": 0.2, "test": 0.2}


def configure(folder: Path, seed: int, **division: object) -> Workspace:
    sources = {name: f"data/{name}" for name in ("crema-d", "meld")}
    (folder / "params.yaml").write_text(json.dumps({"benchmark": "even", "seed": seed, "sources": sources}))
    tasks = {name: {"question": "emotion", "media": "optional", **task, **division} for name, task in TASKS.items()}
    (folder / "manifests" / "even.yaml").write_text(json.dumps({"tasks": tasks}))
    return Workspace(folder)


def gaps(items: pl.DataFrame) -> tuple[float, float]:
    """In points: the furthest that a part is from its share, and a class's share in a part from that in the whole."""
    labelled = items.select(part=tables.PART, label=pl.col("answer").list.first())
    counts = labelled.pivot("label", index="part", values="label", aggregate_function="len").fill_null(0)
    table, due = counts.drop("part").to_numpy(), [SHARES.get(part, 0.2) for part in counts["part"]]
    classes = table / table.sum(1, keepdims=True) - table.sum(0) / table.sum()
    return 100 * abs(table.sum(1) / table.sum() - due).max(), 100 * abs(classes).max()


def main(folder: Path, crema_d: Path, meld: Path) -> None:
    make_workspace(folder)
    for name, corpus in {"crema-d": crema_d, "meld": meld}.items():
        (folder / "data" / name).mkdir(parents=True)
        for table in corpus.rglob("*.csv"):
            (folder / "data" / name / table.name).symlink_to(table.absolute())
    for name in ("crema-d", "meld"):
        run_stage(configure(folder, 0), "ingest", name)
    for stage in ["agree", "segment", "filter"]:
        run_stage(configure(folder, 0), stage)
    for splits in (SHARES, {"folds": 5}):
        for stratify in (False, True):
            builds = []
            for seed in range(SEEDS):
                run_stage(configure(folder, seed, splits=splits, stratify=stratify), "split")
                builds.append(tables.ITEMS.read(folder / "build"))
            for task in TASKS:
                size, classes = map(max, zip(*(gaps(items.filter(task=task)) for items in builds), strict=True))
                count = len(builds[0].filter(task=task))
                print(f"{task}, {count:,} items, {splits}, stratify {stratify}: size {size:.2f}, class {classes:.2f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
