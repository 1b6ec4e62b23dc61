"""Give each clip with sound its text, timed words and speaker turns."""

from curation.core import tables
from curation.core.progress import say
from curation.core.tables import Row
from curation.steps.clip_jobs import key_of, run_on_clips, successes
from curation.steps.transcription import transcription_step
from curation.workspace.layout import Workspace

_PATIENCE = 900  # seconds; a worker's first clip also loads the models


def run(workspace: Workspace) -> None:
    rows = tables.CLIPS.read(workspace.build).filter("has_audio").drop("context").to_dicts()
    transcripts, problems = tables.TRANSCRIPTS.of(), list[Row]()

    def facts(row: Row) -> Row:
        return {"text": row["text"] if workspace.settings.speech.use_corpus_text else None, "language": row["language"]}

    if rows and (step := transcription_step(workspace)):
        done = successes("transcribe", rows, run_on_clips(workspace, step, rows, facts, _PATIENCE), problems)
        transcripts = tables.TRANSCRIPTS.of(key_of(row) | result for row, result in done)
        coarse = transcripts.filter(word_times="coarse")["language"].drop_nulls().unique()
        if unaligned := ", ".join(sorted(set(coarse) - step.models.keys())):
            say(f"Word times are coarse in: {unaligned}. For exact ones, add to speech.aligners in params.yaml.")
    tables.TRANSCRIPTS.write(workspace.build, transcripts)
    tables.TRANSCRIBE_PROBLEMS.write(workspace.build, tables.TRANSCRIBE_PROBLEMS.of(problems))
