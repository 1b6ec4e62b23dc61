"""Give their text, timed words and speaker turns to the clips whose selection depends on these."""

from curation.core import tables
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.measures.steps.demand import Demand
from curation.measures.steps.measuring import playable_clips, transcribe


def run(workspace: Workspace) -> None:
    problems: list[Row] = []
    clips = playable_clips(workspace).filter(Demand.of(workspace).transcribed)
    tables.TRANSCRIPTS.begun.write(workspace.build, transcribe(workspace, clips, problems))
    tables.TRANSCRIBE_PROBLEMS.write(workspace.build, tables.TRANSCRIBE_PROBLEMS.of(problems))
