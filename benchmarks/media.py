"""How well copies are found, footage is cut, and replies' media are measured."""

import json
import tempfile
from dataclasses import dataclass
from itertools import accumulate, combinations, pairwise
from pathlib import Path
from typing import Any

import click
import ffmpeg
import numpy as np
import polars as pl
from builds import cost_of
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.detection import DetectionErrorRate
from scipy.optimize import linear_sum_assignment

from curation.core import tables
from curation.core.digests import file_digest
from curation.core.engine.cache import Cache
from curation.core.engine.jobs import Job, Step, StepResult
from curation.core.engine.workers import run_step
from curation.core.errors import ClipError
from curation.core.io.user_files import read_table
from curation.core.tables import QUALIFIED
from curation.core.workspace.layout import Workspace
from curation.core.workspace.scaffold import make_workspace
from curation.core.workspace.settings import SegmentSettings, UncutSettings
from curation.corpora.sidecars import read_rttm
from curation.generation.reply_media.lip_sync import mouth_openings, synchrony
from curation.generation.reply_media.measures import measures
from curation.generation.reply_media.playback import read_speech
from curation.generation.reply_media.replies import Reply
from curation.measures.cues.face_model import face_model_path, fetch_face_model
from curation.measures.speech import curves
from curation.measures.speech.curves import Listening
from curation.measures.speech.utterances import Span, find_utterances
from curation.measures.speech.vad import active_spans
from curation.measures.steps.levels import measure_levels
from curation.media.clips import ClipStore, Recipe
from curation.media.conditions.declaration import Stimulus
from curation.media.conditions.sound import noise
from curation.media.cut import cut
from curation.media.probe import probe
from curation.media.shots import find_shots
from curation.media.signatures import sign
from curation.media.sound import SPEECH_RATE, as_wav, write_wav
from curation.tasks.kinds.responses import read_text_answer
from curation.tasks.screening.duplicates import find_copies

main = click.Group(help=__doc__)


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


@main.command()
@click.argument("root", type=Path)
@click.argument("each", default=25)
def duplicates(root: Path, each: int) -> None:
    """Plant altered copies among a workspace's clips, and count the found and the false pairs."""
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


SHIFT = round(0.3 * SPEECH_RATE)
SPOILT_BY = {"says_the_text": "words", "dnsmos": "noise", "lip_sync": "late", "cpbd": "blur", "ssim": "blur"}


def spoilt(video: Path, text: str, how: str, folder: Path) -> Reply:
    name, samples = f"{video.stem}-{how}", read_speech(video)
    files = {"audio": folder / f"{name}.wav", "video": video}
    changed = {"noise": noise(Stimulus(as_wav(samples)), 10).samples, "late": np.pad(samples, (SHIFT, 0))}
    write_wav(files["audio"], changed.get(how, samples))
    if how == "blur":
        files["video"] = folder / f"{name}.mp4"
        ffmpeg.input(str(video)).output(str(files["video"]), vf="gblur=sigma=2").run(quiet=True)
    said = "The last train has left, so we shall have to walk." if how == "words" else text
    return Reply(name, said, "en", files, digests={kind: file_digest(file) for kind, file in files.items()})


@main.command()
@click.argument("predictions", type=Path)
@click.option("--limit", default=10)
@click.option("--models-folder", "models", type=Path)
@click.option("--speech-model", default="openai/whisper-small")
def replies(predictions: Path, limit: int, models: Path | None, speech_model: str) -> None:
    """Spoil replies, and see whether each measure falls. The first replies with a video. Each is its own reference."""
    lines = [line for line in map(json.loads, predictions.read_text("utf-8").splitlines()) if line.get("video")]
    read = ((line["video"], read_text_answer(line["response"])) for line in lines[:limit])
    texts = {predictions.parent / video: words[0] for video, words in read if words}
    with tempfile.TemporaryDirectory() as scratch:
        versions = {
            how: [spoilt(video, text, how, Path(scratch)) for video, text in texts.items()]
            for how in {"whole", *SPOILT_BY.values()}
        }
        cache, references = Cache(Path(scratch)), {f"{video.stem}-{how}": video for video in texts for how in versions}
        for measure in measures(speech_model, models, cache, references):
            how = SPOILT_BY[measure.name]
            outcomes = measure.take(versions["whole"] + versions[how], cache, 1).values()
            found = np.array([np.nan if isinstance(o, ClipError) else o[measure.name] for o in outcomes], float)
            pairs = found.reshape(2, -1)
            whole, worse = pairs[:, ~np.isnan(pairs).any(axis=0)]
            print(f"{measure.name}: {whole.mean():.2f}; {how}: {compared(worse, whole)}", flush=True)


@main.command()
@click.argument("videos", nargs=-1, type=Path)
@click.option("--models-folder", "models", type=Path)
def faces(videos: list[Path], models: Path | None) -> None:
    """Shift the sound of real faces, and see whether lip sync falls."""
    fetch_face_model(models)
    scores, lags, other = [], [], read_speech(videos[-1])
    for video in videos:
        try:
            samples, mouth = read_speech(video), mouth_openings(face_model_path(models), video)
        except ClipError as fault:
            print(f"{video.name}: {fault.detail}")
            continue
        found = [synchrony(*mouth, sound) for sound in (samples, np.pad(samples, (SHIFT, 0)), samples[SHIFT:], other)]
        scores.append([one["lip_sync"] for one in found])
        lags.append([one["lag"] for one in found])
        other = samples
    (whole, *others), medians = np.array(scores).T, np.nanmedian(np.array(lags, float), axis=0)
    print(f"{len(whole)} faces of {len(videos)} clips: {whole.mean():.2f}; median lag {medians[0]:.2f} s")
    for name, worse, lag in zip(["300 ms late", "300 ms early", "another clip's"], others, medians[1:], strict=True):
        print(f"sound {name}: {compared(worse, whole)}; median lag {lag:.2f} s")


def compared(worse: np.ndarray, whole: np.ndarray) -> str:
    return f"{worse.mean():.2f}, lower in {(worse < whole).sum()} of {len(whole)}"


if __name__ == "__main__":
    main()
