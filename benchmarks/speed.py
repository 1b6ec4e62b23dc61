"""Time `dvc repro` beside the plain script on real CREMA-D and MELD clips, and print the ratios and both qualities.

python benchmarks/speed.py DATA_FOLDER WORK_FOLDER [--sample 60 --corpus meld]

DATA_FOLDER holds crema-d/, meld/ and models/face_landmarker.task. Run it on a machine that does nothing else.
"""

import json
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import click
import polars as pl
from cue_quality import word_error_rate
from ruamel.yaml import YAML

from curation.core import tables
from curation.core.digests import seeded_rank
from curation.speech.alignment import split_words
from curation.workspace.scaffold import make_workspace


def repro(workspace: Path, settings: dict[str, Any], *wrapper: str | Path) -> float:
    YAML().dump(settings, workspace / "params.yaml")
    started = time.monotonic()
    with (workspace / "log.txt").open("a") as log:
        subprocess.run([*wrapper, "dvc", "repro"], cwd=workspace, stdout=log, stderr=log, check=True)
    return time.monotonic() - started


def cold_build(
    workspace: Path, settings: dict[str, Any], files: dict[str, str] | None = None
) -> tuple[float, pl.DataFrame]:
    shutil.rmtree(workspace, ignore_errors=True)
    make_workspace(workspace)
    for name, text in (files or {}).items():
        (workspace / name).write_text(text)
    seconds = repro(workspace, settings, sys.executable, Path(__file__).resolve().with_name("peak_memory.py"))
    print(f"{workspace.name}: {(workspace / 'log.txt').read_text().splitlines()[-1]}", flush=True)
    return seconds, tables.measured_clips(workspace / "build").drop_nulls("duration").collect()


def add_votes(workspace: Path, clips: pl.DataFrame) -> None:
    """Three simulated raters call these clips sad. Only the time that this costs is of interest."""
    raters = pl.DataFrame({"rater": [f"simulated-{number}" for number in range(3)]})
    clips.select(clip="clip_id", emotion=pl.lit("sad")).join(raters, how="cross").write_csv(workspace / "new.csv")
    subprocess.run(["mme-emotion", "annotate", "import", "new.csv"], cwd=workspace, check=True, capture_output=True)


def rebuilds(workspace: Path, settings: dict[str, Any], clips: pl.DataFrame) -> dict[str, float]:
    """The median of three for each kind of change, since runs of a few seconds vary by a third."""
    unchanged = [repro(workspace, settings) for _ in range(3)]
    changed = [{**settings, "agreement": {"min_share": share}} for share in (0.5, 0.65, 0.7)]
    rethresholded = [repro(workspace, other) for other in changed]
    voted = []
    for third in range(3):
        add_votes(workspace, clips.gather_every(3, third))
        voted.append(repro(workspace, changed[-1]))
    runs = {"a new threshold": rethresholded, "new votes": voted, "nothing changed": unchanged}
    return {change: statistics.median(seconds) for change, seconds in runs.items()}


def plain_script(clips: pl.DataFrame, corpus: Path, models: Path, out: Path) -> Any:
    out.mkdir(parents=True, exist_ok=True)
    listed = clips.select("clip_id", "text", "has_video", file=f"{corpus}/" + pl.col("path"))
    (out / "clips.json").write_text(json.dumps(listed.to_dicts()))
    script = [Path(__file__).with_name("plain_script.py"), out / "clips.json", models / "face_landmarker.task", out]
    subprocess.run([sys.executable, *script], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return json.loads((out / "result.json").read_text())


def near_starts(ours: pl.DataFrame, theirs: list[dict[str, Any]]) -> float:
    """The share of the corpus's words that both time, and start within 40 ms of each other."""
    near = []
    for words, clip in zip(ours["words"].to_list(), theirs, strict=True):
        spoken = [word for word in clip["words"] if split_words(word["word"])]
        if len(words) == len(spoken):
            near += [abs(a["start"] - b["start"]) <= 0.0405 for a, b in zip(words, spoken, strict=True) if "start" in b]
    return sum(near) / len(near)


def compare(name: str, data: Path, work: Path, sample: int | None) -> None:
    settings = {
        "benchmark": "mme-emotion",
        "sources": {name: str(data / name)},
        "models": {"folder": str(data / "models")},
    }
    withheld = {**settings, "speech": {"use_corpus_text": False}}
    cold_withheld, heard = cold_build(work / f"{name}-withheld", withheld)
    cold, timed = cold_build(work / name, settings)
    rebuilt = rebuilds(work / name, settings, timed)

    chosen = sorted(heard["clip_id"], key=lambda clip: seeded_rank("speed", clip))[:sample]
    heard_sample, timed = (clips.filter(pl.col("clip_id").is_in(chosen)) for clips in (heard, timed))
    plain = plain_script(heard_sample, data / name, data / "models", work / f"{name}-plain")

    def plain_seconds(*skipped: str) -> float:
        """Its cost is that of loading, and then the same for every clip."""
        per_clip = sum(seconds for step, seconds in plain["seconds"].items() if step not in ("load", *skipped))
        return float(plain["seconds"]["load"] + per_clip * len(heard) / len(chosen))

    print(f"{name}: {len(heard)} clips; the plain script ran on {len(chosen)}")
    for what, ours, theirs in [
        ("transcripts withheld", cold_withheld, plain_seconds("align given")),
        ("with transcripts", cold, plain_seconds("align heard")),
        ("with transcripts, which the script does not check", cold, plain_seconds("align heard", "recognise")),
    ]:
        print(f"  cold, {what}: {ours:.0f} s against {theirs:.0f} s, {theirs / ours:.2f} times the speed")
    for what, seconds in rebuilt.items():
        print(f"  {what}: {seconds:.1f} s, {seconds / cold:.1%} of cold ({seconds / cold_withheld:.1%} if withheld)")
    plain_heard = heard_sample.with_columns(heard=pl.Series([clip["heard"] for clip in plain["clips"]]))
    print(
        f"  word error rate {word_error_rate(heard_sample):.1%} against {word_error_rate(plain_heard):.1%}; "
        f"ours on all clips {word_error_rate(heard):.1%}"
    )
    print(f"  word starts within 40 ms of the script's: {near_starts(timed, plain['clips']):.1%}")
    if shares := [clip["face_share"] for clip in plain["clips"] if clip["has_video"]]:
        found = heard_sample["visual_measures"].struct.field("face_share").drop_nulls().to_list()
        ours, theirs = (sum(part) / len(part) for part in (found, shares))
        print(f"  frames with a face: {ours:.1%} against {theirs:.1%}")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("work", type=click.Path(resolve_path=True, path_type=Path))
@click.option("--sample", type=int, help="Run the plain script on this many clips, and scale its time to all.")
@click.option("--corpus", "corpora", multiple=True, default=["crema-d", "meld"])
def main(data: Path, work: Path, sample: int | None, corpora: list[str]) -> None:
    for name in corpora:
        compare(name, data, work, sample)


if __name__ == "__main__":
    main()
