"""Turn votes into labels. This reads no media, and covers the clips that have none."""

from curation.agreement.labels import consensus_labels
from curation.agreement.units import require_raters
from curation.core import tables
from curation.core.workspace.layout import Workspace


def run(workspace: Workspace) -> None:
    votes, labels = tables.VOTES.scan(workspace.build), tables.LABELS.read(workspace.build)
    voted = not votes.head(1).collect().is_empty()  # raters may be named before they have voted
    for setting in ("exclude_raters", "reserve_raters") if voted else ():
        require_raters(votes, getattr(workspace.settings.agreement, setting), f"params.yaml, agreement.{setting}")
    answers = consensus_labels(votes, labels, workspace.all_questions, workspace.settings.agreement)
    tables.CONSENSUS.write(workspace.build, answers)
