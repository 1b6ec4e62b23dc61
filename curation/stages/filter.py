"""Apply the agreement thresholds, the clip gates and the curator's decisions."""

import polars as pl

from curation import tables
from curation.agreement.panels import describe_panel
from curation.agreement.thresholds import judge_answers
from curation.agreement.units import in_panel, panels
from curation.engine.progress import say
from curation.files import write_json
from curation.screening.decisions import COLUMNS, match_decisions, read_decisions
from curation.screening.verdicts import clip_verdicts, overrule_answers
from curation.stages.shared import passed_over
from curation.tables import Row
from curation.workspace.layout import Workspace
from curation.workspace.user_files import LINE


def run(workspace: Workspace) -> None:
    build = workspace.build
    clips = tables.CLIPS.read(build)
    for table in (tables.TRANSCRIPTS, tables.CUES, tables.COPIES):
        clips = clips.join(table.read(build), on=tables.CLIP, how="left", suffix=f"_{table.name}")
    problems = pl.concat([*(table.read(build) for table in tables.PROBLEMS), passed_over(workspace)])
    answers = tables.ANSWERS.read(build)
    verdicts, overruled, decided = screen(workspace, clips, problems, answers)
    tables.VERDICTS.write(build, verdicts)
    tables.JUDGED_ANSWERS.write(build, overruled)

    judged = judge_answers(answers, workspace.settings.agreement)
    decisions = read_decisions(workspace.decisions_file)
    applied = pl.col(LINE).is_in(decided[LINE].implode())
    unmatched = decisions.filter(~applied).to_dicts()
    for row in unmatched:
        say(f"{workspace.decisions_file}, line {row[LINE]}: matches no clip or question of an enabled source.")
    languages = clips.select(*tables.CLIP, language=pl.coalesce("language", "language_transcripts"))
    summary = {
        "agreement": _measure_agreement(workspace, judged.join(languages, on=tables.CLIP, how="left")),
        "decisions": decisions.filter(applied).select(COLUMNS).drop("speaker").to_dicts(),
        "unmatched_decisions": unmatched,
    }
    write_json(workspace.screening_file, summary)


def screen(
    workspace: Workspace, clips: pl.DataFrame, problems: pl.DataFrame, answers: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Each clip's verdict, each label's, and the decisions that went into them."""
    decided = match_decisions(read_decisions(workspace.decisions_file), clips, answers)
    judged = judge_answers(answers, workspace.settings.agreement)
    multi_label = [key for key, question in workspace.all_questions.items() if question.level == "multi"]
    verdicts = clip_verdicts(clips, problems, workspace.gates.clip, decided)
    return verdicts, overrule_answers(judged, decided, multi_label), decided


def _measure_agreement(workspace: Workspace, judged: pl.DataFrame) -> list[Row]:
    described, held_out = [], [tables.TRIALS.of()]
    for panel, question, votes in panels(tables.VOTES.read(workspace.build), workspace.all_questions):
        statistics, trials = describe_panel(
            panel, votes, judged.filter(**panel), question, workspace.settings.agreement
        )
        described.append(statistics)
        if trials is not None:
            held_out.append(tables.TRIALS.conform(in_panel(trials, panel)))
    tables.TRIALS.write(workspace.build, pl.concat(held_out))
    return described
