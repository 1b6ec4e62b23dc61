"""What several stages need."""

from collections.abc import Iterable, Iterator

from curation.core import tables
from curation.core.errors import ClipError
from curation.core.tables import Row
from curation.engine.jobs import StepResult
from curation.engine.models import Checkpoint, find_model
from curation.media.clips import ClipStore
from curation.speech.languages import language_code
from curation.speech.transcript import Transcriber
from curation.workspace.layout import Workspace


def clip_store(workspace: Workspace) -> ClipStore:
    folders = {name: workspace.source_folder(name).absolute() for name in workspace.sources}
    return ClipStore(workspace.cache, folders, workspace.settings.segment)


def transcriber(workspace: Workspace) -> Transcriber:
    def find(name: str) -> Checkpoint:
        return find_model(name, workspace.root.absolute(), workspace.models_folder, workspace.cache)

    speech = workspace.settings.speech
    return Transcriber(
        find(speech.model),
        {language_code(language) or language: find(name) for language, name in speech.aligners.items()},
    )


def successes(
    stage: str, rows: Iterable[Row], outcomes: Iterable[StepResult | ClipError], problems: list[Row]
) -> Iterator[tuple[Row, StepResult]]:
    """Each row with its result. The rows that failed are added to `problems` instead."""
    for row, outcome in zip(rows, outcomes, strict=True):
        if isinstance(outcome, ClipError):
            clip = {name: row[name] for name in tables.CLIP}
            problems.append({**clip, "stage": stage, "reason": outcome.reason, "detail": outcome.detail})
        else:
            yield row, outcome


def decoding_timeout(clip: Row) -> float:
    """Seconds after which a decoder is taken to hang: many times what the slowest machine needs."""
    return float(180 + 30 * clip["duration"])
