"""The headline figures of speed and memory, beside an earlier version and the plain script.

python benchmarks/speed.py DATA WORK EARLIER [--only default --only meld --sample 60]

DATA holds crema-d/, meld/, ravdess/, tables/tombench/ and models/face_landmarker.task. EARLIER is a checkout of version
0.4.0, whose manifest both versions build. Run it on a machine that does nothing else.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import fmean
from typing import Any

import click
import polars as pl
import soundfile
from builds import THIS_VERSION, Build
from commands import time_audit, time_score
from speech import word_error_rate

from curation.core import tables
from curation.core.digests import seeded_rank
from curation.measures.speech.alignment import split_words

PARTS = ["default", "crema-d", "meld", "few-of-many", "score", "audit"]
MANIFEST = "manifests/mme-emotion.yaml"
SPEEDS = [0.91 + 0.02 * step for step in range(10)]
TASK = """tasks:
  emotion:
    question: emotion
    labels: [angry, disgusted, fearful, happy, neutral, sad]
"""
REPLAYED = "reader: table\nlanguage: en\nraters: simulated\ndemonstration: true\n"


def plain_script(clips: pl.DataFrame, corpus: Path, models: Path, out: Path) -> Any:
    out.mkdir(parents=True, exist_ok=True)
    listed = clips.select("clip_id", "text", "has_video", file=f"{corpus}/" + pl.col("path"))
    (out / "clips.json").write_text(json.dumps(listed.to_dicts()))
    script = [Path(__file__).with_name("plain_script.py"), out / "clips.json", models / "face_landmarker.task", out]
    subprocess.run([sys.executable, *script], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return json.loads((out / "result.json").read_text())


def near_starts(ours: pl.DataFrame, theirs: list[dict[str, Any]]) -> float:
    """The share of words that start within 40 ms of each other, in the clips where both hear as many."""
    near = []
    for words, clip in zip(ours["words"].to_list(), theirs, strict=True):
        spoken = [word for word in clip["words"] if split_words(word["word"])]
        if len(words or []) == len(spoken) > 0:
            near += [abs(a["start"] - b["start"]) <= 0.0405 for a, b in zip(words, spoken, strict=True) if "start" in b]
    return sum(near) / len(near)


def ratio(ours: float, theirs: float) -> str:
    return f"{ours:.1f} s against {theirs:.1f} s, {theirs / ours:.2f} times the speed"


def default_build(data: Path, work: Path, earlier: Path) -> None:
    """The three corpora with default settings: cold, and after each kind of change."""
    sources = {name: str(data / name) for name in ("crema-d", "meld", "ravdess")}
    settings = {"benchmark": "mme-emotion", "sources": sources, "models": {"folder": str(data / "models")}}
    files = {MANIFEST: (earlier / MANIFEST).read_text()}
    now, then = Build(THIS_VERSION, work / "now", settings, files), Build(earlier, work / "earlier", settings, files)
    print(f"The default build, cold: {ratio(now.cold(), then.cold())}")
    rebuilt, earlier_rebuilt = now.rebuilds(), then.rebuilds()
    for change, seconds in rebuilt.items():
        print(f"  {change}: {ratio(seconds, earlier_rebuilt[change])}", flush=True)


def every_clip(name: str, data: Path, work: Path, earlier: Path, sample: int | None) -> None:
    """A cold build that measures every clip, with the corpus's transcripts withheld."""
    settings = {
        "benchmark": "mme-emotion",
        "sources": {name: str(data / name)},
        "models": {"folder": str(data / "models")},
        "speech": {"use_corpus_text": False},
        "measure": "all",
    }
    files = {MANIFEST: (earlier / MANIFEST).read_text()}
    now = Build(THIS_VERSION, work / f"{name}-now", settings, files)
    then = Build(earlier, work / f"{name}-earlier", settings, files)
    seconds = now.cold()
    print(f"{name}, against the earlier version: {ratio(seconds, then.cold())}")

    # The first half in this order is for reports. Tune on the second half.
    heard = now.clips
    half = sorted(heard["clip_id"], key=lambda clip: seeded_rank("speed", clip))[: len(heard) // 2]
    rates = [word_error_rate(own.filter(pl.col("clip_id").is_in(half))) for own in (heard, then.clips)]
    print(f"  word error rate on {len(half)} of {len(heard)} clips: {rates[0]:.1%} against {rates[1]:.1%}", flush=True)

    chosen = heard.filter(pl.col("clip_id").is_in(half[:sample]))
    plain = plain_script(chosen, data / name, data / "models", work / f"{name}-plain")
    loading = plain["seconds"].pop("load")  # the other costs are the same for every clip
    scaled = loading + sum(plain["seconds"].values()) * len(heard) / len(chosen)
    print(f"Against the plain script, which ran on {len(chosen)} clips: {ratio(seconds, scaled)}")
    theirs = chosen.with_columns(heard=pl.Series([clip["heard"] for clip in plain["clips"]]))
    print(f"  word error rate {word_error_rate(chosen):.1%} against {word_error_rate(theirs):.1%}")
    print(f"  word starts within 40 ms of the script's: {near_starts(chosen, plain['clips']):.1%}")
    if shares := [clip["face_share"] for clip in plain["clips"] if clip["has_video"]]:
        found = chosen["visual_measures"].struct.field("face_share").drop_nulls().to_list()
        print(f"  frames with a face: {fmean(found):.1%} against {fmean(shares):.1%}")


def replay(clips: pl.DataFrame, votes: pl.DataFrame, corpus: Path, folder: Path) -> None:
    """Each clip at each of the speeds, so that no two files are alike."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    rows = []
    for name, speaker, text in clips.select("clip_id", "speaker", "text").iter_rows():
        samples, rate = soundfile.read(corpus / "AudioWAV" / f"{name}.wav")
        for turn, speed in enumerate(SPEEDS):
            file = f"{name}-{turn}.wav"
            soundfile.write(folder / file, samples, round(rate * speed))
            rows.append({"id": f"{name}-{turn}", "file": file, "speaker": speaker, "text": text, "clip_id": name})
    replayed = pl.DataFrame(rows)
    replayed.drop("clip_id").write_csv(folder / "clips.csv")
    # Each gets its original's votes. The corpus counts them, so their raters are made up.
    ballots = votes.filter(modality="audiovisual").select("clip_id", emotion=pl.col("value").repeat_by("count"))
    ballots = ballots.explode("emotion").with_columns(rater=pl.int_range(pl.len()).over("clip_id"))
    replayed.join(ballots, on="clip_id").select("id", "rater", "emotion").write_csv(folder / "votes.csv")


def few_of_many(data: Path, work: Path, earlier: Path) -> None:
    """CREMA-D's votes alone, and 300 items from 4,550 clips."""
    corpus, settings = data / "crema-d", {"benchmark": "scaling", "models": {"folder": str(data / "models")}}
    shutil.copytree(corpus, work / "votes", ignore=shutil.ignore_patterns("Audio*", "Video*"), dirs_exist_ok=True)
    every_row = {"manifests/scaling.yaml": f"{TASK}    media: optional\n    from: {{crema-d: all}}\n"}
    rows = Build(THIS_VERSION, work / "no-media", {**settings, "sources": {"crema-d": str(work / "votes")}}, every_row)
    rows.cold()

    recorded = pl.col("clip_id").is_in([file.stem for file in (corpus / "AudioWAV").glob("*.wav")])
    clips = tables.SPANS.read(rows.workspace / "build").filter(recorded)
    replay(clips, tables.VOTES.read(rows.workspace / "build"), corpus, work / "clips")
    settings["sources"] = {"replayed": str(work / "clips")}
    files = {"manifests/scaling.yaml": f"{TASK}    from: {{replayed: 300}}\n", "sources/replayed.yaml": REPLAYED}
    now = Build(THIS_VERSION, work / "few-now", settings, files)
    seconds = now.cold()
    print(f"  {now.clips['transcript'].count()} of {len(now.clips):,} clips were transcribed", flush=True)
    then = Build(earlier, work / "few-earlier", settings, files)
    print(f"  {ratio(seconds, then.cold())}")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("work", type=click.Path(resolve_path=True, path_type=Path))
@click.argument("earlier", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--sample", type=int, help="Run the plain script on this many clips, and not on half of them.")
@click.option("--only", "parts", multiple=True, type=click.Choice(PARTS), default=PARTS)
def main(data: Path, work: Path, earlier: Path, sample: int | None, parts: list[str]) -> None:
    for part in parts:
        if part == "default":
            default_build(data, work, earlier)
        elif part == "score":
            time_score(earlier)
        elif part == "audit":
            time_audit(data / "meld", data / "tables/tombench/data", earlier)
        elif part == "few-of-many":
            few_of_many(data, work, earlier)
        else:
            every_clip(part, data, work, earlier, sample)


if __name__ == "__main__":
    main()
