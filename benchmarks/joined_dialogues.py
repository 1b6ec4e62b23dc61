"""MELD's dialogues, each joined end to end into one video, with the times at which its speaker changes."""

from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import ffmpeg
import polars as pl

from curation.core.io.user_files import read_table
from curation.media.probe import probe

_RATE = 24


@dataclass(frozen=True)
class Dialogue:
    video: Path
    joins: list[float]  # between utterances
    changes: list[float]  # the joins at which another person speaks


def join_dialogues(meld: Path, folder: Path) -> dict[str, Dialogue]:
    """Every dialogue that has all its clips. Videos that are already in `folder` are kept."""
    dialogues = {}
    for split in ("train", "dev"):
        files = {path.stem: path for path in meld.glob(f"{split}_splits*/*.mp4")}
        table = read_table(meld / f"{split}_sent_emo.csv", ["Speaker", "Dialogue_ID", "Utterance_ID"])
        table = table.with_columns(file=pl.format("dia{}_utt{}", "dialogue_id", "utterance_id"))
        for (number,), rows in table.partition_by("dialogue_id", as_dict=True).items():
            if all(name in files for name in rows["file"]):
                video = folder / f"{split}-{number}.mp4"
                joins = _join([files[name] for name in rows["file"]], video)
                differs = (rows["speaker"] != rows["speaker"].shift(-1)).to_list()
                dialogues[video.stem] = Dialogue(video, joins, [t for t, d in zip(joins, differs, strict=False) if d])
    return dialogues


def _join(clips: list[Path], video: Path) -> list[float]:
    lengths = [int(probe(clip).duration * _RATE) / _RATE for clip in clips]
    streams = []
    for clip, seconds in zip(clips, lengths, strict=True):
        source = ffmpeg.input(str(clip), threads=1)
        picture = source.video.filter("scale", 320, 180).filter("setsar", 1).filter("fps", _RATE)
        sound = source.audio.filter("aformat", channel_layouts="5.1", sample_rates=48_000).filter("apad")
        streams += [picture.filter("tpad", stop=_RATE, stop_mode="clone").trim(end_frame=round(seconds * _RATE))]
        streams += [sound.filter("atrim", end=seconds)]
    if not video.exists():
        video.parent.mkdir(parents=True, exist_ok=True)
        joined = ffmpeg.concat(*streams, v=1, a=1).node
        ffmpeg.output(joined[0], joined[1], str(video), preset="veryfast", r=_RATE).run(quiet=True)
    return list(accumulate(lengths))[:-1]
