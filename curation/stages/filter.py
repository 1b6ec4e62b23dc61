"""Apply the agreement thresholds, the clip gates and the curator's decisions."""

import polars as pl

from curation.agreement.panels import describe_panel
from curation.agreement.thresholds import apply_thresholds
from curation.agreement.units import PANEL, in_panel, panels
from curation.core import tables
from curation.core.files import write_json
from curation.core.progress import say
from curation.core.tables import Row
from curation.io.user_files import LINE
from curation.screening.decisions import COLUMNS, match_decisions, read_decisions
from curation.screening.gates import GATED
from curation.screening.outcomes import clip_outcomes, overrule_labels
from curation.stages.shortlist import passed_over
from curation.workspace.layout import Workspace


def run(workspace: Workspace) -> None:
    decided = _write_outcomes(workspace)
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


def _write_outcomes(workspace: Workspace) -> pl.DataFrame:
    build = workspace.build
    clips = tables.measured_clips(build).join(tables.COPIES.scan(build), on=tables.CLIP, how="left")
    problems = pl.concat([*(table.read(build) for table in tables.PROBLEMS), passed_over(workspace)])
    outcomes, filtered, decided = screen(workspace, clips, problems, tables.CONSENSUS.read(build))
    tables.OUTCOMES.write(build, outcomes)
    tables.FILTERED_LABELS.write(build, filtered)
    return decided


def screen(
    workspace: Workspace, measured: pl.LazyFrame, problems: pl.DataFrame, answers: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Each clip's verdict, each label's, and the decisions that went into them."""
    clips = measured.select(*tables.CLIP, "speaker", "copy_of", *GATED).collect()
    decided = match_decisions(read_decisions(workspace.decisions_file), clips, answers)
    filtered = apply_thresholds(answers, workspace.settings.agreement)
    multi_label = [key for key, question in workspace.all_questions.items() if question.level == "multi"]
    outcomes = clip_outcomes(clips, problems, workspace.gates.clip, decided)
    return outcomes, overrule_labels(filtered, decided, multi_label), decided


def _measure_agreement(workspace: Workspace) -> list[Row]:
    """By the thresholds alone, before any decision of the curator's."""
    language = pl.coalesce("language_transcripts", "language")
    filtered = (
        apply_thresholds(tables.CONSENSUS.scan(workspace.build), workspace.settings.agreement)
        .join(tables.measured_clips(workspace.build).select(*tables.CLIP, language=language), tables.CLIP, "left")
        .select(*PANEL, "clip_id", "reason", "language")
        .collect()
    )
    described, held_out = [], [tables.TRIALS.of()]
    for panel, question, votes in panels(tables.VOTES.scan(workspace.build), workspace.all_questions):
        statistics, trials = describe_panel(
            panel, votes, filtered.filter(**panel), question, workspace.settings.agreement
        )
        described.append(statistics)
        if trials is not None:
            held_out.append(tables.TRIALS.conform(in_panel(trials, panel)))
    tables.TRIALS.write(workspace.build, pl.concat(held_out))
    return described
