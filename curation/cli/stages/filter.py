"""Apply the agreement thresholds, the clip gates and the curator's decisions."""

import polars as pl

from curation.core import tables
from curation.core.files import read_json, write_json
from curation.core.io.user_files import LINE
from curation.core.progress import say
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.corpora.consent import NO_CONSENT
from curation.measures.steps.for_rules import measured_for_rules
from curation.measures.steps.needs import Needs
from curation.release.raters import left_out_raters
from curation.review.annotation.recall import recall_clips
from curation.tasks.screening import withdrawal
from curation.tasks.screening.clip_rows import note_model_columns
from curation.tasks.screening.decided_labels import screen_labels
from curation.tasks.screening.decisions import (
    COLUMNS,
    decisions_digest,
    in_sources_spelling,
    read_decisions,
)
from curation.tasks.screening.erasure import erased_labels
from curation.tasks.screening.gates import place_of_gate
from curation.tasks.screening.outcomes import DECIDED_BY, clip_outcomes, decisions_on
from curation.tasks.screening.verdicts import tripped_by


def run(workspace: Workspace) -> None:
    as_written = read_decisions(workspace.decisions_file)
    decisions = in_sources_spelling(as_written, workspace.sources)
    decided = _write_verdicts(workspace)
    _write_labels(workspace, decided)
    turns = _write_redactions(workspace, decisions, decided)
    applied = pl.col(LINE).is_in(pl.concat([decided[LINE], turns[LINE]]).implode())
    unmatched = decisions.filter(~applied).to_dicts()
    for row in unmatched:
        say(f"{workspace.decisions_file}, line {row[LINE]}: matches no clip or question of an enabled source.")
    names = sorted(set(decisions.filter(applied)["speaker"].drop_nulls()))
    votes = tables.VOTES.scan(workspace.build)
    summary = {
        "agreement": read_json(workspace.agreement_file),
        "decisions": _for_the_card(decisions.filter(applied), decided, names),
        "decisions_digest": decisions_digest(as_written),
        "unmatched_decisions": unmatched,
        "withdrawn_names": names,
        "left_out_raters": left_out_raters(votes, workspace.sources, workspace.settings.agreement),
    }
    write_json(workspace.screening_file, summary)


def _write_verdicts(workspace: Workspace) -> pl.DataFrame:
    """Gives the decisions that apply. The gates that only warn wait for `cues`, since their measures may be missing."""
    build, failures = workspace.build, list[Row]()
    clips = tables.CLIPS.scan(build).join(tables.COPIES.scan(build), on=tables.CLIP, how="left", maintain_order="left")
    known = clips.select(DECIDED_BY).collect()
    decided = decisions_on(workspace, known, tables.CONSENSUS.read(build))
    dropping = {name: gate for name, gate in workspace.clip_gates.items() if gate.action == "drop"}
    needs = Needs.of_gates(workspace)
    measured = measured_for_rules(workspace, "filter", needs, decided.filter(action="drop"), failures)
    tripped = tripped_by(dropping, measured)
    for name, gate in dropping.items():
        if gate.where:
            note_model_columns(gate.where, measured, place_of_gate(name))
    # A gate cannot pass a clip that it could not look at.
    unjudged = tables.LEDGER.of(failures).with_columns(stage=pl.lit("filter"))
    earlier = [table.read(build) for table in (tables.INGEST_PROBLEMS, tables.SEGMENT_PROBLEMS, tables.PASSED_OVER)]
    outcomes = clip_outcomes(known, pl.concat([*earlier, unjudged]), tripped, decided)
    finds_copies = workspace.clip_gates["duplicate"].action != "off"
    tables.OUTCOMES.write(build, outcomes if finds_copies else outcomes.drop("copy_of"))
    return decided


def _write_labels(workspace: Workspace, decided: pl.DataFrame) -> None:
    build, rules = workspace.build, workspace.settings.agreement
    labels = screen_labels(tables.CONSENSUS.read(build), workspace.all_questions, rules, decided)
    if decided["speaker"].count():
        clips = tables.CLIPS.read(build, columns=[*tables.CLIP, "dialogue", "context", "withdrawn_speaker"])
        labels = erased_labels(workspace, labels, clips, clips.filter("withdrawn_speaker").select(tables.CLIP))
    tables.FILTERED_LABELS.write(build, labels)


def _write_redactions(workspace: Workspace, decisions: pl.DataFrame, decided: pl.DataFrame) -> pl.DataFrame:
    """Gives the turns of others' context that a decision names."""
    build, person = workspace.build, pl.col("speaker").is_not_null()
    problems = pl.concat(table.read(build) for table in (tables.INGEST_PROBLEMS, tables.SEGMENT_PROBLEMS))
    refused = problems.filter(reason=NO_CONSENT).select(*tables.CLIP, person=True)
    gone = pl.concat([decided.filter(action="drop").select(*tables.CLIP, person=person), refused])
    recall_clips(workspace, gone.filter("person"))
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
