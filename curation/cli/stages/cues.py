"""Measure the levels of every clip's sound and picture, and whatever other cues selection depends on."""

from curation.core import tables
from curation.core.files import write_json
from curation.core.workspace.layout import Workspace
from curation.measures.steps.demand import Demand
from curation.measures.steps.measuring import measure, playable_clips


def run(workspace: Workspace) -> None:
    build = workspace.build
    transcripts = tables.TRANSCRIPTS.begun.read(build)
    cues = measure(workspace, playable_clips(workspace), transcripts, Demand.of(workspace).measured_by)
    tables.CUES.begun.write(build, cues.measures)
    tables.CUE_COLUMNS.begun.write(build, cues.columns)
    write_json(tables.about_cue_columns(build, begun=True), cues.about)
    tables.CUE_PROBLEMS.write(build, tables.CUE_PROBLEMS.of(cues.problems))
    tables.DECODED.write(build, tables.DECODED.of({"sha256": file, "seconds": s} for file, s in cues.decoded.items()))
    tables.SIGNATURES.write(build, tables.SIGNATURES.of({"clip": key, **own} for key, own in cues.signatures.items()))
