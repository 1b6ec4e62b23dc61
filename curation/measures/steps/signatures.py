"""The step that gives a clip the signature by which its copies are found."""

from curation.core.engine.jobs import Step, StepResult
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.media import signatures
from curation.media.clips import ClipStore, Recipe


def signature_step(workspace: Workspace) -> Step:
    return Step("signatures", {}, _sign, version=signatures.VERSION, needs=[ClipStore.of(workspace).step])


def _sign(store: ClipStore, recipe: Recipe, _: Row) -> StepResult:
    files = store.files(recipe)
    return signatures.sign(files.video, files.audio)
