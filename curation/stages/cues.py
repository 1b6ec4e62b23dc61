"""Measure each clip's sound and picture, and put the measures into words."""

from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

from curation.core import tables
from curation.core.tables import Row
from curation.cues import face_model
from curation.cues.sentences import audio_sentences, visual_sentences
from curation.cues.speakers import relative_to_speaker
from curation.engine.jobs import Job, Step, StepResult
from curation.engine.workers import run_step
from curation.media.clips import ClipStore, Recipe
from curation.media.sound import SPEECH_RATE, read_wav
from curation.screening.signatures import Thumbnails, sign_decoded
from curation.stages.shared import clip_store, decoding_timeout, successes
from curation.workspace.layout import Workspace

AUDIO_VERSION = 1
VISUAL_VERSION = 2
ByClip = dict[tuple[str, str], StepResult]


def identities(workspace: Workspace) -> dict[str, dict[str, Any]]:
    return {
        "audio": {"version": AUDIO_VERSION, "praat": version("praat-parselmouth")},
        "visual": {
            "version": VISUAL_VERSION,
            "libraries": {name: version(name) for name in ("decord2", "mediapipe")},
            "face_model": face_model.SHA256,
            "frames_per_second": workspace.settings.cues.frames_per_second,
        },
    }


def sources_with_faces(workspace: Workspace) -> list[str]:
    return [name for name, source in workspace.sources.items() if source.faces and workspace.settings.cues.faces]


def run(workspace: Workspace) -> None:
    clips = tables.CLIPS.read(workspace.build).filter(pl.col("duration").is_not_null()).drop("context")
    problems: list[Row] = []
    seen = _see(workspace, clips.filter("has_video").to_dicts(), problems)  # first, as it may lack its model
    heard = _hear(workspace, clips.filter("has_audio").to_dicts(), problems)

    schema: dict[str, Any] = {
        **dict.fromkeys(tables.CLIP, pl.String),
        **dict.fromkeys(tables.AUDIO_MEASURES, pl.Float64),
    }
    voices = pl.DataFrame(
        [dict(zip(tables.CLIP, clip, strict=True)) | result["measures"] for clip, result in heard.items()], schema
    )
    voices = clips.select(*tables.CLIP, "speaker").join(voices, on=tables.CLIP, how="left", maintain_order="left")
    voices = relative_to_speaker(voices, workspace.settings.cues.min_speaker_clips)
    voices = voices.join(_word_rates(workspace), on=tables.CLIP, how="left").with_columns(word_rate="words_per_second")
    cues = tables.CUES.of(_cues(voice, heard, seen) for voice in voices.iter_rows(named=True))
    tables.CUES.write(workspace.build, cues)
    tables.CUE_PROBLEMS.write(workspace.build, tables.CUE_PROBLEMS.of(problems))


def _hear(workspace: Workspace, rows: list[Row], problems: list[Row]) -> ByClip:
    store = clip_store(workspace)
    jobs = [
        Job(row["clip_id"], store.key(Recipe.of(row)), (store, Recipe.of(row)), decoding_timeout(row)) for row in rows
    ]
    return _measure(workspace, Step("audio-cues", identities(workspace)["audio"], _audio), rows, jobs, problems)


def _see(workspace: Workspace, rows: list[Row], problems: list[Row]) -> ByClip:
    store, rate = clip_store(workspace), workspace.settings.cues.frames_per_second
    faced, folder = sources_with_faces(workspace), workspace.models_folder
    jobs = []
    for row in rows:
        recipe, faces = Recipe.of(row), row["source"] in faced
        arguments = (store, recipe, faces, folder, rate)
        jobs.append(Job(row["clip_id"], [store.key(recipe), faces], arguments, decoding_timeout(row)))

    def fetch_model() -> None:
        if any(row["source"] in faced for row in rows):
            face_model.fetch_face_model(folder)

    return _measure(
        workspace, Step("visual-cues", identities(workspace)["visual"], _visual, fetch_model), rows, jobs, problems
    )


def _measure(workspace: Workspace, step: Step, rows: list[Row], jobs: list[Job], problems: list[Row]) -> ByClip:
    outcomes = run_step(step, jobs, workspace.cache, workspace.workers)
    return {(row["source"], row["clip_id"]): result for row, result in successes("cues", rows, outcomes, problems)}


def _audio(store: ClipStore, recipe: Recipe) -> StepResult:
    from curation.cues.audio import measure_audio
    from curation.verify.playback import note_decoded

    files = store.files(recipe)
    assert files.audio  # only clips with sound come here
    samples = read_wav(files.audio)
    note_decoded(files.sha256[".wav"], len(samples) / SPEECH_RATE, store.cache)
    return measure_audio(samples)


def _visual(
    store: ClipStore, recipe: Recipe, faces: bool, models_folder: Path | None, frames_per_second: float
) -> StepResult:
    """Decoding is most of a video's cost, so this one pass also serves `match` and `check`, through the cache."""
    from curation.cues.visual import measure_video  # decord stays out of the process that must not hang
    from curation.stages.match import note_signature
    from curation.verify.playback import note_decoded

    files, picture = store.files(recipe), Thumbnails()
    assert files.video  # only clips with a picture come here
    result = measure_video(files.video, _face_model(models_folder) if faces else None, frames_per_second, picture.add)
    note_signature(store, recipe, sign_decoded(picture, files.audio))
    note_decoded(files.sha256[".mp4"], picture.times[-1], store.cache)
    return result


@cache
def _face_model(models_folder: Path | None) -> Path:
    """Asked for in the worker, whose machine may not be the one that started the build."""
    face_model.fetch_face_model(models_folder)
    return face_model.face_model_path(models_folder)


def _word_rates(workspace: Workspace) -> pl.DataFrame:
    words = pl.col("words")
    seconds = words.list.last().struct.field("end") - words.list.first().struct.field("start")
    rate = pl.when(seconds > 0.2).then((words.list.len() / seconds).round(3))
    return tables.TRANSCRIPTS.read(workspace.build).select(*tables.CLIP, words_per_second=rate)


def _cues(voice: Row, heard: ByClip, seen: ByClip) -> Row:
    clip = (voice["source"], voice["clip_id"])
    row: Row = dict(zip(tables.CLIP, clip, strict=True))
    unmeasured: dict[str, str] = {}
    if sound := heard.get(clip):
        row["audio_measures"] = {name: voice[name] for name in tables.AUDIO_MEASURES}
        row["audio_cues"] = audio_sentences(voice, sound["events"])
        unmeasured |= sound["unmeasured"]
        if voice["word_rate"] is None:
            unmeasured["word_rate"] = "no timed words"
        if any(voice[name] is not None and voice[f"{name}_relative"] is None for name in tables.VOICE_MEASURES):
            unmeasured["*_relative"] = "too few clips of this speaker" if voice["speaker"] else "the speaker is unknown"
    else:
        unmeasured["audio_measures"] = "the clip has no usable sound"
    if picture := seen.get(clip):
        row["visual_measures"] = {name: picture["measures"].get(name) for name in tables.VISUAL_MEASURES}
        row["visual_cues"] = visual_sentences(picture["measures"], picture["events"])
        unmeasured |= picture["unmeasured"]
    else:
        unmeasured["visual_measures"] = "the clip has no usable picture"
    return row | {"unmeasured": [{"name": name, "detail": reason} for name, reason in unmeasured.items()]}
