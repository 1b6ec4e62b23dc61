"""Plant altered copies among a build's real clips, and count how many are found and how many pairs are false.

python benchmarks/duplicates.py WORKSPACE [COPIES_OF_EACH_KIND]
"""

import sys
import tempfile
from itertools import combinations
from pathlib import Path
from typing import Any

import ffmpeg
import polars as pl

from curation.core import tables
from curation.core.engine.cache import Cache
from curation.core.engine.jobs import Job, Step, StepResult
from curation.core.engine.workers import run_step
from curation.core.errors import ClipError
from curation.core.tables import QUALIFIED
from curation.core.workspace.layout import Workspace
from curation.core.workspace.settings import SegmentSettings
from curation.measures.steps.levels import measure_levels
from curation.media.clips import ClipStore, Recipe
from curation.media.cut import cut
from curation.media.signatures import sign
from curation.tasks.screening.duplicates import find_copies

SMALL = {"vf": "scale=-2:240", "preset": "ultrafast"}
# Each kind: its container, the share cut from each end, and ffmpeg's options.
VIDEO = {
    "encoded again": (
        ".avi",
        0,
        {"vcodec": "mpeg4", "qscale:v": 12, "acodec": "libmp3lame", "audio_bitrate": "48k", "ac": 1},
    ),
    "rescaled": (".mp4", 0, {**SMALL, "r": 15, "audio_bitrate": "48k", "ac": 2}),
    "trimmed": (".mp4", 0.15, {**SMALL, "ac": 2}),
    "rescaled, trimmed, no sound": (".mp4", 0.1, {**SMALL, "an": None}),
}
AUDIO = {
    "encoded again": (".mp3", 0, {"audio_bitrate": "32k"}),
    "8 kHz and quieter": (".wav", 0, {"ar": 8000, "af": "volume=0.3"}),
    "trimmed and encoded again": (".ogg", 0.15, {"acodec": "libopus", "audio_bitrate": "24k"}),
}


def sign_copy(original: Path, duration: float, suffix: str, trim: float, options: dict[str, object]) -> StepResult:
    with tempfile.TemporaryDirectory() as scratch:
        copy, mp4, wav = (Path(scratch, name) for name in (f"copy{suffix}", "clip.mp4", "clip.wav"))
        window = {"ss": trim * duration, "t": (1 - 2 * trim) * duration} if trim else {}
        ffmpeg.input(str(original)).output(str(copy), **window, **options).run(quiet=True)
        made = cut(copy, (None, None), mp4, wav, SegmentSettings())
        return sign(mp4 if made.has_video else None, wav if made.has_audio else None)


def main(root: Path, each: int) -> None:
    workspace = Workspace(root)
    store = ClipStore.of(workspace)
    clips = tables.CLIPS.read(workspace.build).filter(pl.col("duration").is_not_null()).with_columns(name=QUALIFIED)
    signatures: list[Any] = list(measure_levels(workspace, clips, []).signatures.values())
    plants: list[StepResult] = []
    jobs = []
    for (source,), own in sorted(clips.filter(pl.col("duration") >= 1).partition_by("source", as_dict=True).items()):
        kinds = VIDEO if own["has_video"].all() else AUDIO
        for seed, (kind, recipe) in enumerate(kinds.items()):
            for row in own.sample(min(each, len(own)), seed=seed).to_dicts():
                original = store.folders[source] / row["path"] if kinds is VIDEO else store.sound(Recipe.of(row))
                plant = {"source": "~planted", "clip_id": f"{source}, {kind}|{row['name']}", "sha256": len(plants)}
                plants.append({**plant, "duration": row["duration"] * (1 - 2 * recipe[1])})
                jobs.append(Job(row["name"], [row["name"], kind], (original, row["duration"], *recipe)))
    signatures += run_step(Step("planted", {}, sign_copy), jobs, Cache(workspace.cache.folder / "planted"), 2)
    if failed := [str(signature) for signature in signatures if isinstance(signature, ClipError)]:
        raise SystemExit(f"{len(failed)} clips could not be signed: {failed[0]}")
    everything = pl.concat([tables.CLIPS.conform(clips), tables.CLIPS.conform(pl.DataFrame(plants))])
    copies = find_copies(everything, [s for s in signatures if isinstance(s, dict)], []).with_columns(name=QUALIFIED)
    sets = dict(copies.select("name", "copy_of").rows())

    found = [(*plant["clip_id"].split("|"), sets.get(f"~planted/{plant['clip_id']}")) for plant in plants]
    hits = pl.DataFrame(
        [(kind, joined is not None and joined == sets.get(name)) for kind, name, joined in found],
        ["kind", "found"],
        orient="row",
    )
    for kind, count, total in hits.group_by("kind").agg(pl.sum("found"), pl.len()).sort("kind").rows():
        print(f"{kind}: {count} of {total}")
    print(f"all: {hits['found'].sum()} of {len(hits)}")
    # On their own: a planted copy of one turn can hold most of the next, and so link two originals.
    among = find_copies(clips, [s for s in signatures[: len(clips)] if isinstance(s, dict)], []).with_columns(
        name=QUALIFIED
    )
    pairs = [pair for _, members in among.group_by("copy_of") for pair in combinations(members["name"], 2)]
    print(f"pairs among the {len(clips)} originals: {len(pairs)}", *pairs)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 25)
