"""How well uncut footage is cut, and what a long recording costs.

python benchmarks/footage.py cuts MELD AMI WORK
python benchmarks/footage.py long WORKSPACE HOURS SOUND...
"""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

import click
import ffmpeg
import numpy as np
import polars as pl
from builds import cost_of
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.detection import DetectionErrorRate
from scipy.optimize import linear_sum_assignment

from curation.core.engine.cache import Cache
from curation.core.engine.jobs import Job, Step
from curation.core.engine.workers import run_step
from curation.core.errors import ClipError
from curation.core.io.user_files import read_table
from curation.core.workspace.scaffold import make_workspace
from curation.core.workspace.settings import UncutSettings
from curation.corpora.sidecars import read_rttm
from curation.measures.speech import curves
from curation.measures.speech.curves import Listening
from curation.measures.speech.utterances import Span, find_utterances
from curation.measures.speech.vad import active_spans
from curation.media.probe import probe
from curation.media.shots import find_shots

TOLERANCE = 0.5  # seconds
SHOWN = "train-464"
SETTINGS = UncutSettings()
_RATE = 24


@dataclass(frozen=True)
class Dialogue:
    video: Path
    joins: list[float]  # between utterances
    changes: list[float]  # the joins at which another person speaks


def join_dialogues(meld: Path, folder: Path) -> dict[str, Dialogue]:
    """Every MELD dialogue that has all its clips, joined end to end. Videos that are already in `folder` are kept."""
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


def hits(spans: list[Span], times: list[float]) -> int:
    """A cut is the boundary between two clips, with the gap that they leave. Each answers for one of `times`."""
    cuts = [(before[1] - TOLERANCE, after[0] + TOLERANCE) for before, after in pairwise(spans)]
    near = np.array([[first <= time <= last for time in times] for first, last in cuts], int).reshape(-1, len(times))
    return int(near[linear_sum_assignment(near, maximize=True)].sum())


def annotation(spans: list[Span]) -> Annotation:
    return Timeline([Segment(*span) for span in spans]).support().to_annotation()


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command("cuts")
@click.argument("meld", type=Path)
@click.argument("ami", type=Path)
@click.argument("work", type=Path)
def measure_cuts(meld: Path, ami: Path, work: Path) -> None:
    """Speaker changes in MELD's dialogues, and speech in AMI's meetings."""
    dialogues = join_dialogues(meld, work)
    files = [*(dialogue.video for dialogue in dialogues.values()), *sorted(ami.glob("*.wav"))]
    step = Step("listening", {}, curves.listen, version=curves.VERSION)
    heard = {}
    for file, result in zip(
        files, run_step(step, [Job(f.name, f.name, (f, None)) for f in files], Cache(work), 1), strict=True
    ):
        if isinstance(result, ClipError):
            raise result
        heard[file.stem] = Listening.of(result)

    shots = {name: find_shots(dialogue.video)["shots"] for name, dialogue in dialogues.items()}
    for title, names in ((SHOWN, [SHOWN]), (f"the other {len(dialogues) - 1}", sorted(set(dialogues) - {SHOWN}))):
        for evidence in ("sound and picture", "sound alone"):
            counts = np.zeros(4, int)
            for name in names:
                spans = find_utterances(heard[name], SETTINGS, shots[name] if "picture" in evidence else [])
                truth = dialogues[name]
                counts += len(truth.changes), len(spans) - 1, hits(spans, truth.changes), hits(spans, truth.joins)
            changes, cuts, at_changes, at_joins = counts
            print(
                f"{title}, {evidence}: {at_changes} of {changes} speaker changes found ({at_changes / changes:.0%}) by "
                f"{cuts} cuts (precision {at_changes / cuts:.0%}; {at_joins / cuts:.0%} are at some utterance's end)"
            )

    speech, clips = DetectionErrorRate(), DetectionErrorRate()
    for name, turns in read_rttm(next(ami.glob("*.rttm"))).items():
        reference = annotation([(turn["start"], turn["end"]) for turn in turns])
        whole = Timeline([Segment(0, heard[name].duration)])
        speech(reference, annotation(active_spans(heard[name].speech, SETTINGS.min_pause, 0.1)), uem=whole)
        clips(reference, annotation(find_utterances(heard[name], SETTINGS)), uem=whole)
    print(f"AMI, detection error with no collar: speech {abs(speech):.1%}, clips with their margins {abs(clips):.1%}")


@main.command("long")
@click.argument("root", metavar="WORKSPACE", type=Path)
@click.argument("hours", type=float)
@click.argument("sounds", nargs=-1, required=True)
def cut_long_recording(root: Path, hours: float, sounds: list[str]) -> None:
    """Sound files, looped under a small picture whose shot changes every 20 s."""
    make_workspace(root)
    (root / "footage").mkdir()
    (root / "sources" / "long.yaml").write_text("reader: table\nlanguage: en\n")
    (root / "params.yaml").write_text("benchmark: long\nsources: {long: footage}\n")
    task = "{question: emotion, labels: [calm, tense], from: {long: all}}"
    (root / "manifests" / "long.yaml").write_text(f"tasks: {{emotion: {task}}}\n")
    picture = ffmpeg.input("testsrc=s=160x90:r=10", f="lavfi").filter("negate", enable="lt(mod(t,40),20)")
    sound = ffmpeg.concat(*map(ffmpeg.input, sounds), v=0, a=1).filter("aloop", loop=-1, size=2**30)
    options = {"t": 3600 * hours, "preset": "ultrafast", "pix_fmt": "yuv420p", "g": 50, "acodec": "flac"}
    ffmpeg.output(picture, sound, str(root / "footage" / "long.mkv"), **options).run(quiet=True)
    print(cost_of(["dvc", "repro", "segment"], cwd=root))


if __name__ == "__main__":
    main()
