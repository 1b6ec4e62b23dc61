"""Find the utterances in uncut footage, and whose they are."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

from curation.core import tables
from curation.core.engine.jobs import Job, Step, StepResult
from curation.core.engine.workers import run_step
from curation.core.errors import ClipError
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.corpora.rated_spans import span_name
from curation.corpora.recordings import span_describer
from curation.corpora.timeline import Timeline
from curation.measures.speech import curves, diarization, utterances
from curation.measures.speech.curves import Listening
from curation.measures.steps.clip_jobs import key_of
from curation.media import shots
from curation.media.originals import as_ingested
from curation.media.programs import ffmpeg_version

_TIMEOUT = 3600 * curves.MAX_HOURS  # for a decoder that hangs


def footage_steps(workspace: Workspace) -> dict[str, Step]:
    """The steps on a whole recording, by their names."""
    decoder = {"ffmpeg": ffmpeg_version()}
    steps = [
        Step(
            "listening",
            decoder,
            partial(_on_original, curves.listen),
            uses_gpu=True,
            version=curves.VERSION,
            libraries=["pyannote.audio", "whisperx"],
        )
    ]
    if workspace.settings.segment.uncut.shots:
        steps.append(Step("shots", decoder, partial(_on_original, shots.find_shots), version=shots.VERSION))
    if pipeline := diarization.find_pipeline(workspace):
        steps.append(
            Step(
                "diarization",
                decoder,
                partial(_on_original, partial(diarization.diarize, pipeline=pipeline)),
                uses_gpu=True,
                version=diarization.VERSION,
                libraries=["pyannote.audio"],
                models={"pipeline": pipeline},
            )
        )
    return {step.name: step for step in steps}


def _on_original(work: Callable[..., StepResult], path: Path, sha256: str, *arguments: object) -> StepResult:
    with as_ingested(path, sha256):
        return work(path, *arguments)


def add_utterances(
    workspace: Workspace, footage: pl.DataFrame, spans: pl.DataFrame, problems: list[Row]
) -> pl.DataFrame:
    """`spans` with those found in `footage`. An entry in `problems` says what became of each recording."""
    recordings = footage.with_columns(clip_id="path").to_dicts()
    _survey(workspace, recordings)
    rated = spans.join(footage, on=["source", "path"], how="semi").partition_by("source", "path", as_dict=True)
    rows = []
    for recording in recordings:
        named = rated.get((recording["source"], recording["path"]), spans.clear()).to_dicts()
        try:
            found, detail = _cut_up(workspace, recording, named)
            problems.append({**key_of(recording), "stage": "segment", "reason": "cut_into_clips", "detail": detail})
        except ClipError as fault:
            found = []
            problems.append({**key_of(recording), "stage": "segment", "reason": fault.reason, "detail": fault.detail})
        describe = span_describer(recording)
        for span in named:  # only now may it be known who speaks in these
            span["speaker"] = span["speaker"] or describe(span["start"], span["end"])["speaker"]
        rows += named + found
    others = spans.join(footage, on=["source", "path"], how="anti")
    return pl.concat([others, tables.CLIPS.of(rows).select(spans.columns)])


def _survey(workspace: Workspace, recordings: list[Row]) -> None:
    """Add to each recording the outcome of each step that it needs. None depends on `segment.uncut`'s lengths."""

    steps = footage_steps(workspace) if recordings else {}

    def run(name: str, wanted: Callable[[Row], object], *columns: str) -> None:
        if name not in steps:
            return
        rows = [row for row in recordings if not isinstance(row.get("listening"), ClipError) and wanted(row)]
        jobs = []
        for row in rows:
            path = workspace.source_folder(row["source"]).absolute() / row["path"]
            inputs = [row[column] for column in ("sha256", *columns)]
            jobs.append(Job(row["path"], inputs, (path, *inputs), _TIMEOUT))
        for row, outcome in zip(rows, run_step(steps[name], jobs, workspace.cache, workspace.workers), strict=True):
            row[name] = outcome

    run("listening", lambda _: True, "channel")
    run("shots", lambda row: not row["subtitles"])
    # A channel of one's own tells more than a voice does.
    run("diarization", lambda row: not row["turns"] and not (row["speaker"] and row["channel"]), "channel")


def _cut_up(workspace: Workspace, recording: Row, named: list[Row]) -> tuple[list[Row], str]:
    """The new spans of a recording, and its entry for the ledger."""
    segment, outcome = workspace.settings.segment, recording["listening"]
    if isinstance(outcome, ClipError):
        raise outcome
    settings = segment.uncut.model_copy(update={"max_seconds": min(segment.uncut.max_seconds, segment.max_seconds)})
    heard, notes = Listening.of(outcome), [outcome["damage"]] if outcome["damage"] else []

    def result_of(step: str) -> StepResult:
        result: StepResult | ClipError = recording.get(step, {})
        if isinstance(result, ClipError):
            notes.append(f"no {step} ({result.detail})")
            return {}
        return result

    turns = recording["turns"] = recording["turns"] or result_of("diarization").get("turns", [])
    voice = recording["voice"]
    if not voice and (by_channel := utterances.channel_turns(heard, settings)):
        turns, voice = by_channel, utterances.OWN_CHANNEL
    elif not voice and recording["speaker"] and "diarization" in recording:
        voice = Timeline(turns).main_voice()
    if voice and turns and voice != utterances.OWN_CHANNEL and all(turn["speaker"] != voice for turn in turns):
        raise ClipError("no_such_voice", f"recordings.csv names '{voice}', and diarization found nobody of that name")
    cuts = result_of("shots").get("shots", [])
    spans = utterances.find_utterances(heard, settings, cuts, turns, recording["subtitles"] or [])
    if not spans:
        raise ClipError("no_speech", "; ".join([f"none found in {heard.duration:.1f} s", *notes]))

    if voice and turns and not recording["keep_others"]:
        talk = Timeline(turns)
        own = [span for span in spans if talk.main_voice(*span) in (voice, None)]
        notes.append(f"{len(spans) - len(own)} clips of other voices than {voice} left out")
        spans = own
    elif (recording["speaker"] or voice) and not recording["keep_others"]:
        notes.append("nothing tells the participant's voice from others, so all speech is taken for theirs")
    # A stretch that has votes keeps its own span, and is not found a second time.
    taken = Timeline({"start": span["start"] or 0.0, "end": span["end"] or heard.duration} for span in named)
    describe = span_describer(recording)
    found = [
        {
            **{name: recording[name] for name in ("source", "recording", "path", "sha256", "url")},
            **describe(start, end),
            "clip_id": span_name(recording["recording"], start, end),
            "start": start,
            "end": end,
            "found": True,
        }
        for start, end in spans
        if sum(seconds for _, seconds in taken.during(start, end)) < (end - start) / 2
    ]
    counts = f"{len(named)} clips named by votes and {len(found)} more found; each has its own entry"
    return found, "; ".join([counts, *notes])
