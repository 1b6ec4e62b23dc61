"""Leave out one corpus at a time, with this toolkit's probe and with nkululeko, on the same clips and splits.

python benchmarks/cross_corpus.py WORKSPACE PYTHON NEW_FOLDER

WORKSPACE has built `multilingual`. PYTHON belongs to an environment of its own that has nkululeko.
"""

import json
import resource
import subprocess
import sys
from pathlib import Path

import polars as pl

from curation.core import tables
from curation.core.workspace.layout import Workspace
from curation.media.clips import ClipStore, Recipe

TASK = "unseen-corpus"
CONFIG = """\
[EXP]
root = {folder}
name = {corpus}
[DATA]
databases = ['others', 'unseen']
others = {folder}/{corpus}-train.csv
others.type = csv
others.split_strategy = train
unseen = {folder}/{corpus}-test.csv
unseen.type = csv
unseen.split_strategy = test
target = emotion
labels = ['angry', 'happy', 'neutral', 'sad']
[FEATS]
type = ['os']
scale = standard
[MODEL]
type = svm
"""
# One process runs all folds, so that nkululeko too loads its libraries once.
RUN_ALL = "import sys; from nkululeko.nkululeko import doit; print(*(doit(file)[0] for file in sys.argv[1:]))"


def timed(*command: object) -> tuple[str, float]:
    """A command's output, and its processor seconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True, check=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return output, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def with_our_probe(workspace: Workspace, folder: Path) -> tuple[dict[str, float], float]:
    predictions, result = folder / "probe.jsonl", folder / "probe.json"
    _, fitting = timed(
        "mme-emotion", "baseline", workspace.release, "--task", TASK, "--cue", "audio", "--out", predictions
    )
    _, scoring = timed("mme-emotion", "score", workspace.release, predictions, "--out", result)
    by_source = json.loads(result.read_text())["tasks"][TASK]["by_source"]
    return {corpus: own["uar"] for corpus, own in by_source.items()}, fitting + scoring


def with_nkululeko(workspace: Workspace, python: Path, folder: Path) -> tuple[dict[str, float], float]:
    """eGeMAPS features and a support vector machine, with its own defaults."""
    items = tables.ITEMS.read(workspace.build).filter(task=TASK).select(*tables.CLIP, "answer")
    clips, store = items.join(tables.CLIPS.read(workspace.build), on=tables.CLIP), ClipStore.of(workspace)
    rows = clips.select(
        file=pl.Series([str(store.sound(Recipe.of(clip))) for clip in clips.iter_rows(named=True)]),
        speaker=pl.format("{}-{}", "source", "speaker"),
        gender="sex",
        emotion=pl.col("answer").list.first(),
    )
    corpora = sorted(set(clips["source"]))
    for corpus in corpora:
        rows.filter(clips["source"] != corpus).write_csv(folder / f"{corpus}-train.csv")
        rows.filter(clips["source"] == corpus).write_csv(folder / f"{corpus}-test.csv")
        (folder / f"{corpus}.ini").write_text(CONFIG.format(folder=folder, corpus=corpus))
    output, seconds = timed(python, "-c", RUN_ALL, *(folder / f"{corpus}.ini" for corpus in corpora))
    return dict(zip(corpora, map(float, output.splitlines()[-1].split()), strict=True)), seconds


def main(workspace: Workspace, python: Path, folder: Path) -> None:
    folder.mkdir()
    written = [workspace.manifest_file, *(workspace.root / f"sources/{name}.yaml" for name in workspace.sources)]
    for path in written:
        lines = [line for line in path.read_text().splitlines() if line.strip() and not line.startswith("#")]
        print(f"{path.name}: {len(lines)} lines")
    print(f"nkululeko: {len(CONFIG.splitlines())} lines for each fold, and code that writes its tables", flush=True)
    for tool, run in {
        "nkululeko": lambda: with_nkululeko(workspace, python, folder),
        "mme-emotion": lambda: with_our_probe(workspace, folder),
    }.items():
        recalls, seconds = run()
        listed = ", ".join(f"{corpus} {100 * uar:.1f}" for corpus, uar in sorted(recalls.items()))
        print(
            f"{tool}: UAR {listed}; mean {100 * sum(recalls.values()) / len(recalls):.1f}; {seconds:.0f} s", flush=True
        )


if __name__ == "__main__":
    main(Workspace(Path(sys.argv[1]).absolute()), Path(sys.argv[2]), Path(sys.argv[3]).absolute())
