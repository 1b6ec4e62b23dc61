"""Give each clip with sound its text, timed words and speaker turns."""

from curation.core import tables
from curation.core.progress import say
from curation.core.tables import Row
from curation.engine.jobs import Job, Step, StepResult
from curation.engine.workers import run_step
from curation.media.clips import ClipStore, Recipe
from curation.media.sound import read_wav
from curation.speech.transcript import Transcriber
from curation.stages.shared import clip_store, successes, transcriber
from curation.workspace.layout import Workspace


def run(workspace: Workspace) -> None:
    store, speech = clip_store(workspace), transcriber(workspace)
    rows = tables.CLIPS.read(workspace.build).filter("has_audio").drop("context").to_dicts()
    jobs = []
    for row in rows:
        recipe, text = Recipe.of(row), row["text"] if workspace.settings.speech.use_corpus_text else None
        jobs.append(
            Job(
                row["clip_id"],
                [store.key(recipe), text, row["language"]],
                (store, speech, recipe, text, row["language"]),
            )
        )
    step = Step("transcribe", speech.identity, _transcribe, speech.fetch_models, uses_gpu=True)
    outcomes = run_step(step, jobs, workspace.cache, workspace.workers)
    problems: list[Row] = []
    transcripts = tables.TRANSCRIPTS.of(
        row | result for row, result in successes("transcribe", rows, outcomes, problems)
    )
    coarse = transcripts.filter(word_times="coarse")["language"].drop_nulls().unique()
    if unaligned := sorted(set(coarse) - speech.aligners.keys()):
        say(f"Word times are coarse in: {', '.join(unaligned)}. For exact ones, add to speech.aligners in params.yaml.")
    tables.TRANSCRIPTS.write(workspace.build, transcripts)
    tables.TRANSCRIBE_PROBLEMS.write(workspace.build, tables.TRANSCRIBE_PROBLEMS.of(problems))


def _transcribe(
    store: ClipStore, speech: Transcriber, recipe: Recipe, text: str | None, language: str | None
) -> StepResult:
    return speech.transcribe(read_wav(store.sound(recipe)), text, language)
