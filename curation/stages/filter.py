"""Apply the agreement thresholds, the clip gates and the curator's decisions."""

import polars as pl

from curation import tables
from curation.agreement.panels import describe_panel
from curation.agreement.thresholds import judge_answers
from curation.agreement.units import PANEL, in_panel, panels
from curation.engine.progress import say
from curation.files import write_json
from curation.screening.decisions import COLUMNS, match_decisions, read_decisions
from curation.screening.gates import GATED
from curation.screening.verdicts import clip_verdicts, overrule_answers
from curation.stages.shortlist import passed_over
from curation.tables import Row
from curation.workspace.layout import Workspace
from curation.workspace.user_files import LINE


def run(workspace: Workspace) -> None:
    decided = _write_verdicts(workspace)
    decisions = read_decisions(workspace.decisions_file)
    applied = pl.col(LINE).is_in(decided[LINE].implode())
    unmatched = decisions.filter(~applied).to_dicts()
    for row in unmatched:
        say(f"{workspace.decisions_file}, line {row[LINE]}: matches no clip or question of an enabled source.")
    summary = {
        "agreement": _measure_agreement(workspace),
        "decisions": decisions.filter(applied).select(COLUMNS).drop("speaker").to_dicts(),
        "unmatched_decisions": unmatched,
    }
    write_json(workspace.screening_file, summary)


def _write_verdicts(workspace: Workspace) -> pl.DataFrame:
    build = workspace.build
    clips = tables.measured_clips(build).join(tables.COPIES.scan(build), on=tables.CLIP, how="left")
    problems = pl.concat([*(table.read(build) for table in tables.PROBLEMS), passed_over(workspace)])
    verdicts, judged, decided = screen(workspace, clips, problems, tables.ANSWERS.read(build))
    tables.VERDICTS.write(build, verdicts)
    tables.JUDGED_ANSWERS.write(build, judged)
    return decided


def screen(
    workspace: Workspace, measured: pl.LazyFrame, problems: pl.DataFrame, answers: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Each clip's verdict, each label's, and the decisions that went into them."""
    clips = measured.select(*tables.CLIP, "speaker", "copy_of", *GATED).collect()
    decided = match_decisions(read_decisions(workspace.decisions_file), clips, answers)
    judged = judge_answers(answers, workspace.settings.agreement)
    multi_label = [key for key, question in workspace.all_questions.items() if question.level == "multi"]
    verdicts = clip_verdicts(clips, problems, workspace.gates.clip, decided)
    return verdicts, overrule_answers(judged, decided, multi_label), decided


def _measure_agreement(workspace: Workspace) -> list[Row]:
    """By the thresholds alone, before any decision of the curator's."""
    language = pl.coalesce("language_transcripts", "language")
    judged = (
        judge_answers(tables.ANSWERS.scan(workspace.build), workspace.settings.agreement)
        .join(tables.measured_clips(workspace.build).select(*tables.CLIP, language=language), tables.CLIP, "left")
        .select(*PANEL, "clip_id", "reason", "language")
        .collect()
    )
    described, held_out = [], [tables.TRIALS.of()]
    for panel, question, votes in panels(tables.VOTES.scan(workspace.build), workspace.all_questions):
        statistics, trials = describe_panel(
            panel, votes, judged.filter(**panel), question, workspace.settings.agreement
        )
        described.append(statistics)
        if trials is not None:
            held_out.append(tables.TRIALS.conform(in_panel(trials, panel)))
    tables.TRIALS.write(workspace.build, pl.concat(held_out))
    return described
