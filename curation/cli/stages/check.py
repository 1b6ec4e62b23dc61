"""Load the release as an outsider would, and score the baselines. A broken release fails here."""

from curation.core import tables
from curation.core.files import write_json
from curation.core.workspace.layout import Workspace
from curation.evaluation.verify.check import check_release
from curation.release.reader import Release
from curation.review.annotation.unrated import nothing_built


def run(workspace: Workspace) -> None:
    if nothing_built(workspace):
        write_json(workspace.check_file, {"tasks": {}})
        return
    decoded = dict(tables.DECODED.read_if_built(workspace.build).rows())
    write_json(
        workspace.check_file,
        check_release(Release.open(workspace.release), workspace.cache, workspace.settings.workers, decoded=decoded),
    )
