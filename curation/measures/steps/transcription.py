"""The steps that give clips their transcripts, and a source its language."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from curation.core import tables
from curation.core.digests import seeded_rank
from curation.core.engine.jobs import Step, StepResult
from curation.core.progress import say_once
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.corpora.languages import language_code
from curation.measures.speech import trust
from curation.measures.steps.clip_jobs import key_of, run_on_clips, successes
from curation.media.clips import ClipStore, Recipe
from curation.media.sound import read_wav

if TYPE_CHECKING:
    from curation.measures.speech.transcript import Transcriber

_PATIENCE = 900  # seconds; a worker's first clip also loads the models
_SAMPLE = 16  # clips that decide a source's language
_TELLING_SECONDS = 2  # a shorter clip says little about its language


def transcriber(workspace: Workspace) -> "Transcriber":
    from curation.measures.speech.transcript import Transcriber  # a build without speech loads none of its libraries

    speech = workspace.settings.speech
    assert speech.model
    aligners = {language_code(code) or code: workspace.find_model(name) for code, name in speech.aligners.items()}
    return Transcriber(workspace.find_model(speech.model), aligners)


def transcription_step(workspace: Workspace) -> Step | None:
    """None where `speech.model` is null, or no source is transcribed."""
    if workspace.settings.speech.model is None or not any(source.transcribe for source in workspace.sources.values()):
        return None
    from curation.measures.speech.transcript import LIBRARIES, VERSION
    from curation.measures.speech.whisper import prepare_whisper

    speech = transcriber(workspace)
    return Step(
        "transcribe",
        {},
        partial(_listen, speech),
        prepare=partial(prepare_whisper, speech.recogniser),
        uses_gpu=True,
        takes_list=True,
        batch_size=workspace.settings.speech.batch_size,
        version=VERSION,
        libraries=LIBRARIES,
        models={"recogniser": speech.recogniser, **speech.aligners},
        needs=[ClipStore.of(workspace).step],
    )


def _listen(speech: "Transcriber", jobs: list[tuple[ClipStore, Recipe, Row]]) -> list[StepResult]:
    clips = [(read_wav(store.sound(recipe)), facts["text"], facts["language"]) for store, recipe, facts in jobs]
    return speech.transcribe_all(clips)


def _tell_languages(speech: "Transcriber", store: ClipStore, recipe: Recipe, _facts: Row) -> StepResult:
    return dict(speech.languages_in(read_wav(store.sound(recipe))))


def transcribe(workspace: Workspace, clips: pl.DataFrame, problems: list[Row]) -> pl.DataFrame:
    """The table of transcripts. The clips on which the step failed are added to `problems` instead."""
    wanted = pl.col("source").is_in([name for name, source in workspace.sources.items() if source.transcribe])
    rows = clips.filter("has_audio", wanted).sort("duration", descending=True).to_dicts()  # like lengths make a batch
    if not rows or not (step := transcription_step(workspace)):
        return tables.TRANSCRIPTS.of()
    undeclared = sorted({row["source"] for row in rows if not row["language"]})
    detected = {source: _language_of(workspace, step, source) for source in undeclared}

    def facts(row: Row) -> Row:
        text = row["text"] if workspace.settings.speech.use_corpus_text else None
        return {"text": text, "language": row["language"] or detected[row["source"]]}

    done = successes("transcribe", rows, run_on_clips(workspace, step, rows, facts, _PATIENCE), problems)
    transcripts = tables.TRANSCRIPTS.of(key_of(row) | result | _language_columns(row, result) for row, result in done)
    _report_doubts(transcripts)
    return transcripts


def _language_of(workspace: Workspace, step: Step, source: str) -> str | None:
    """What the source's clips that declare no language speak. None where each must tell its own.

    The sample is drawn from all of them, so that no clip's language depends on which others are released.
    """
    clips = tables.CLIPS.scan(workspace.build).drop("context").filter("has_audio", source=source)
    rows = (
        clips.filter(pl.col("language").is_null(), ~pl.col("withdrawn_speaker").fill_null(False)).collect().to_dicts()
    )
    rows.sort(key=lambda row: (row["duration"] < _TELLING_SECONDS, seeded_rank(Recipe.of(row).content)))
    work = partial(_tell_languages, transcriber(workspace))
    detection = replace(step, name="language", work=work, takes_list=False, batch_size=1)
    outcomes = run_on_clips(workspace, detection, rows[:_SAMPLE], seconds=_PATIENCE)
    heard = [outcome for outcome in outcomes if isinstance(outcome, dict) and outcome]
    if language := trust.shared_language(heard):
        say_once(f"{source}: its language is taken to be '{language}'. Else set `language` in sources/{source}.yaml.")
        return language
    return None if trust.each_tells_its_language(heard) else trust.UNDETERMINED


def _language_columns(clip: Row, result: StepResult) -> Row:
    if clip["language"]:
        return {"language_origin": "declared"}
    if result["language"] and result["transcript_doubt"] != trust.OTHER_LANGUAGE:
        return {"language_origin": "detected"}
    return {"language": None}


def _report_doubts(transcripts: pl.DataFrame) -> None:
    for (source,), own in sorted(transcripts.partition_by("source", as_dict=True).items()):
        doubts = own.filter(pl.col("transcript").is_null())["transcript_doubt"].drop_nulls()
        if len(doubts):
            reasons = ", ".join(f"{count:,} {doubt}" for doubt, count in sorted(doubts.value_counts().rows()))
            is_language = doubts.is_in([trust.OTHER_LANGUAGE, trust.UNKNOWN_LANGUAGE]).sum() > len(own) / 2
            say_once(
                f"{source}: {len(doubts):,} of {len(own):,} clips get no transcript, as Whisper's cannot be trusted "
                f"({reasons}).{f' Set the right `language` in sources/{source}.yaml.' if is_language else ''}"
            )
