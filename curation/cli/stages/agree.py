"""Turn votes into labels, and measure how well the raters agree. This reads no media."""

import polars as pl

from curation.agreement.consensus import consensus_labels
from curation.agreement.panels import describe_panel
from curation.agreement.raters import with_codes
from curation.agreement.thresholds import apply_thresholds
from curation.agreement.units import PANEL, in_panel, panels, require_raters
from curation.core import tables
from curation.core.files import write_json
from curation.core.workspace.layout import Workspace


def run(workspace: Workspace) -> None:
    votes, labels = tables.VOTES.scan(workspace.build), tables.LABELS.read(workspace.build)
    voted = not votes.head(1).collect().is_empty()  # raters may be named before they have voted
    for setting in ("exclude_raters", "reserve_raters") if voted else ():
        require_raters(votes, getattr(workspace.settings.agreement, setting), f"params.yaml, agreement.{setting}")
    answers = consensus_labels(votes, labels, workspace.all_questions, workspace.settings.agreement)
    tables.CONSENSUS.write(workspace.build, answers)
    del answers  # a gigabyte for a million clips
    _write_agreement(workspace, votes)


def _write_agreement(workspace: Workspace, votes: pl.LazyFrame) -> None:
    """The clips that count as kept are those of the thresholds alone, before any decision of the curator's."""
    rules = workspace.settings.agreement
    languages = tables.SPANS.scan(workspace.build).select(*tables.CLIP, "language")
    judged = apply_thresholds(tables.CONSENSUS.scan(workspace.build), rules).join(languages, tables.CLIP, "left")
    filtered = judged.select(*PANEL, "clip_id", "reason", "language").collect()
    described, held_out = [], [tables.TRIALS.of()]
    for panel, question, ballots in panels(votes, workspace.all_questions):
        statistics, trials = describe_panel(panel, ballots, filtered.filter(**panel), question, rules)
        described.append(with_codes(statistics, votes))
        if trials is not None:
            held_out.append(tables.TRIALS.conform(in_panel(trials, panel)))
    tables.TRIALS.write(workspace.build, pl.concat(held_out))
    write_json(workspace.agreement_file, described)
