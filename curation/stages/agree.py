"""Turn votes into labels. This reads no media, and covers the clips that have none."""

from curation import tables
from curation.agreement.labels import answers_from
from curation.agreement.units import require_raters
from curation.workspace.layout import Workspace


def run(workspace: Workspace) -> None:
    votes, labels = tables.VOTES.scan(workspace.build), tables.LABELS.read(workspace.build)
    voted = not votes.head(1).collect().is_empty()  # raters may be named before they have voted
    for setting in ("exclude_raters", "reserve_raters") if voted else ():
        require_raters(votes, getattr(workspace.settings.agreement, setting), f"params.yaml, agreement.{setting}")
    answers = answers_from(votes, labels, workspace.all_questions, workspace.settings.agreement)
    tables.ANSWERS.write(workspace.build, answers)
