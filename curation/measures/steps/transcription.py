"""The step that gives a clip its transcript."""

from functools import partial
from typing import TYPE_CHECKING

from curation.core.engine.jobs import Step, StepResult
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.media.clips import ClipStore, Recipe
from curation.media.sound import read_wav

if TYPE_CHECKING:
    from curation.measures.speech.transcript import Transcriber


def transcriber(workspace: Workspace) -> "Transcriber":
    from curation.measures.speech.languages import language_code  # a build without speech loads none of its libraries
    from curation.measures.speech.transcript import Transcriber

    speech = workspace.settings.speech
    assert speech.model
    aligners = {language_code(code) or code: workspace.find_model(name) for code, name in speech.aligners.items()}
    return Transcriber(workspace.find_model(speech.model), aligners)


def transcription_step(workspace: Workspace) -> Step | None:
    """None where `speech.model` is null."""
    if workspace.settings.speech.model is None:
        return None
    from curation.measures.speech.transcript import LIBRARIES, VERSION
    from curation.measures.speech.whisper import prepare_whisper

    speech = transcriber(workspace)
    return Step(
        "transcribe",
        {},
        partial(_transcribe, speech),
        prepare=partial(prepare_whisper, speech.recogniser),
        uses_gpu=True,
        batch_size=workspace.settings.speech.batch_size,
        version=VERSION,
        libraries=LIBRARIES,
        models={"recogniser": speech.recogniser, **speech.aligners},
        needs=[ClipStore.of(workspace).step],
    )


def _transcribe(speech: "Transcriber", store: ClipStore, recipe: Recipe, facts: Row) -> StepResult:
    return speech.transcribe(read_wav(store.sound(recipe)), facts["text"], facts["language"])
