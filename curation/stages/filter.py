"""Apply the agreement thresholds, the clip gates and the curator's decisions."""

import polars as pl

from curation import tables
from curation.agreement.alpha import panel_statistics
from curation.agreement.thresholds import judge_answers
from curation.engine.progress import say
from curation.files import write_json
from curation.screening.decisions import COLUMNS, match_decisions, read_decisions
from curation.screening.verdicts import clip_verdicts, overrule_answers
from curation.workspace.layout import Workspace
from curation.workspace.user_files import LINE

_PROBLEMS = [tables.INGEST_PROBLEMS, tables.SEGMENT_PROBLEMS, tables.TRANSCRIBE_PROBLEMS, tables.CUE_PROBLEMS]


def run(workspace: Workspace) -> None:
    build, questions = workspace.build, workspace.all_questions
    clips = tables.CLIPS.read(build)
    for table in (tables.TRANSCRIPTS, tables.CUES):
        clips = clips.join(table.read(build), on=tables.CLIP, how="left", suffix=f"_{table.name}")
    decisions = read_decisions(workspace.decisions_file)
    decided = match_decisions(decisions, clips)
    problems = pl.concat(table.read(build) for table in _PROBLEMS)
    tables.VERDICTS.write(build, clip_verdicts(clips, problems, workspace.gates.clip, decided))

    judged = judge_answers(tables.ANSWERS.read(build), questions, workspace.settings.agreement)
    multi_label = [key for key, question in questions.items() if question.level == "multi"]
    tables.JUDGED_ANSWERS.write(build, overrule_answers(judged, decided, multi_label))

    applied = pl.col(LINE).is_in(decided[LINE].implode())
    unmatched = decisions.filter(~applied).to_dicts()
    for row in unmatched:
        say(f"{workspace.decisions_file}, line {row[LINE]}: matches no clip of an enabled source.")
    summary = {
        "agreement": panel_statistics(tables.VOTES.read(build), judged, questions),
        "decisions": decisions.filter(applied).select(COLUMNS).drop("speaker").to_dicts(),
        "unmatched_decisions": unmatched,
    }
    write_json(workspace.screening_file, summary)
