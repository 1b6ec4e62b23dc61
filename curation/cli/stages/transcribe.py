"""Give their text, timed words and speaker turns to the released clips, and to those whose words a rule has read."""

import polars as pl

from curation.core import tables
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.measures.steps.measuring import built_clips
from curation.measures.steps.needs import Needs
from curation.measures.steps.transcription import transcribe


def run(workspace: Workspace) -> None:
    problems: list[Row] = []
    wanted = pl.col("released") | Needs.of_build(workspace).transcribed
    clips = built_clips(workspace).filter(wanted, ~pl.col("dropped"))
    tables.TRANSCRIPTS.write(workspace.build, transcribe(workspace, clips, problems))
    tables.UNTRANSCRIBED.write(workspace.build, tables.UNTRANSCRIBED.of(problems))
