"""Time two builds that need few of a corpus's clips: CREMA-D's votes alone, and 300 items from 4,550 clips.

python benchmarks/scaling.py DATA WORK EARLIER

DATA holds crema-d/ and models/face_landmarker.task. EARLIER is a checkout of version 0.3.0. Run it on a machine that
does nothing else.
"""

import shutil
import sys
from pathlib import Path

import polars as pl
import soundfile
from builds import THIS_VERSION, Build

from curation.core import tables

SPEEDS = [0.91 + 0.02 * step for step in range(10)]
TASK = """tasks:
  emotion:
    question: emotion
    labels: [angry, disgusted, fearful, happy, neutral, sad]
"""
REPLAYED = "reader: table\nlanguage: en\nraters: simulated\ndemonstration: true\n"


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


def main(data: Path, work: Path, earlier: Path) -> None:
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
    now = Build(THIS_VERSION, work / "now", settings, files)
    seconds = now.cold()
    print(f"  {now.clips['transcript'].count()} of {len(now.clips):,} clips were transcribed", flush=True)
    print(f"{Build(earlier, work / 'earlier', settings, files).cold() / seconds:.1f} times the earlier version's speed")


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
