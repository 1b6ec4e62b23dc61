"""Apply the agreement thresholds, the clip gates and the curator's decisions."""

from collections.abc import Iterator

import polars as pl

from curation.agreement.panels import describe_panel
from curation.agreement.thresholds import apply_thresholds
from curation.agreement.units import PANEL, in_panel, panels
from curation.core import tables
from curation.core.files import write_json
from curation.core.progress import say
from curation.core.tables import Row
from curation.corpora.recordings import NO_CONSENT
from curation.io.user_files import LINE
from curation.release.raters import left_out_raters
from curation.screening import withdrawal
from curation.screening.clip_rows import clip_rows, note_model_columns
from curation.screening.decisions import (
    COLUMNS,
    decisions_digest,
    in_sources_spelling,
    read_decisions,
)
from curation.screening.gates import flat_measures, gate_values, place_of_gate, tripped_gates
from curation.screening.labels import screen_labels
from curation.screening.outcomes import DECIDED_BY, clip_outcomes, decisions_on
from curation.tasks.shortlist import passed_over
from curation.workspace.layout import Workspace
from curation.workspace.where import columns_in, meets


def run(workspace: Workspace) -> None:
    as_written = read_decisions(workspace.decisions_file)
    decisions = in_sources_spelling(as_written, workspace.sources)
    decided = _write_outcomes(workspace)
    turns = _write_redactions(workspace, decisions, decided)
    applied = pl.col(LINE).is_in(pl.concat([decided[LINE], turns[LINE]]).implode())
    unmatched = decisions.filter(~applied).to_dicts()
    for row in unmatched:
        say(f"{workspace.decisions_file}, line {row[LINE]}: matches no clip or question of an enabled source.")
    names = sorted(set(decisions.filter(applied)["speaker"].drop_nulls()))
    votes = tables.VOTES.scan(workspace.build)
    summary = {
        "agreement": _measure_agreement(workspace),
        "decisions": _for_the_card(decisions.filter(applied), decided, names),
        "decisions_digest": decisions_digest(as_written),
        "unmatched_decisions": unmatched,
        "withdrawn_names": names,
        "left_out_raters": left_out_raters(votes, workspace.sources, workspace.settings.agreement),
    }
    write_json(workspace.screening_file, summary)


def _write_outcomes(workspace: Workspace) -> pl.DataFrame:
    build, gates, consensus = workspace.build, workspace.gates.clip, tables.CONSENSUS.read(workspace.build)
    measured = tables.measured_clips(build)
    clips = measured.join(tables.COPIES.scan(build), on=tables.CLIP, how="left").select(DECIDED_BY).collect()
    decided = decisions_on(workspace, clips, consensus)
    measures = flat_measures(measured.drop_nulls("duration"), tables.cue_columns(build)).collect()
    registered = {name: setting for name, setting in gates.items() if not setting.where}
    values = gate_values(measures, registered) if len(measures) else {}
    tripped = pl.concat([tripped_gates(measures, values, gates), *_tripped_rules(workspace)])
    problems = pl.concat([*(table.read(build) for table in tables.PROBLEMS), passed_over(workspace)])
    outcomes = clip_outcomes(clips, problems, tripped, decided)
    tables.OUTCOMES.write(build, outcomes.drop("copy_of") if gates["duplicate"].action == "off" else outcomes)
    labels = screen_labels(consensus, workspace.all_questions, workspace.settings.agreement, decided)
    tables.FILTERED_LABELS.write(build, labels)
    return decided


def _tripped_rules(workspace: Workspace) -> Iterator[pl.DataFrame]:
    """For each gate with a `where`, the playable clips that trip it."""
    for name, setting in workspace.gates.clip.items():
        if setting.where and setting.action != "off":
            rows, place = clip_rows(workspace.build).drop_nulls("duration"), place_of_gate(name)
            meets(rows.clear().collect(), setting.where, place)  # refuses a misspelt column, with the nearest one
            read = rows.select(*{*tables.CLIP, *columns_in(setting.where)}).collect()
            if setting.action == "drop":
                note_model_columns(setting.where, tables.cue_columns(workspace.build), place)
            yield tripped_gates(read, gate_values(read, {name: setting}), {name: setting})


def _write_redactions(workspace: Workspace, decisions: pl.DataFrame, decided: pl.DataFrame) -> pl.DataFrame:
    """Gives the turns of others' context that a decision names."""
    build, person = workspace.build, pl.col("speaker").is_not_null()
    refused = tables.INGEST_PROBLEMS.read(build).filter(reason=NO_CONSENT).select(*tables.CLIP, person=True)
    gone = pl.concat([decided.filter(action="drop").select(*tables.CLIP, person=person), refused])
    concerned = {*gone["source"].unique(), *decisions.filter(action="drop")["source"]}
    clips = tables.CLIPS.scan(build).filter(pl.col("source").is_in(list(concerned)))
    turns = withdrawal.context_turns(clips)
    named = withdrawal.dropped_turns(decisions, turns).with_columns(person=person)
    dialogues = clips.select(*tables.CLIP, "dialogue").collect()
    replies = tables.CONSENSUS.read(build, columns=[*tables.CLIP, "answer_clip"])
    withdrawal.REDACTIONS.write(build, withdrawal.find_redactions(dialogues, turns, named, gone, replies))
    return named


def _for_the_card(decisions: pl.DataFrame, decided: pl.DataFrame, names: list[str]) -> list[Row]:
    """Nothing about what was dropped: a clip's id can name a person, and a reason can name or quote them."""
    about_others = decisions.filter(pl.col("action") != "drop").join(decided.filter(action="drop"), tables.CLIP, "anti")
    reason = pl.when(withdrawal.holds_name(pl.col("reason"), names)).then(pl.lit("withheld")).otherwise("reason")
    return about_others.sort(LINE).select(COLUMNS).drop("speaker").with_columns(reason=reason).to_dicts()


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
