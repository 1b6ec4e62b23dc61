"""Every step that a workspace's build runs on clips."""

from curation.core import tables
from curation.core.engine.jobs import Step
from curation.core.engine.models import Checkpoint
from curation.core.workspace.layout import Workspace
from curation.measures.steps.cues import cue_steps
from curation.measures.steps.footage import footage_steps
from curation.measures.steps.levels import levels_step
from curation.measures.steps.transcription import transcription_step
from curation.media.clips import ClipStore


def steps_by_stage(workspace: Workspace) -> dict[str, list[Step]]:
    """For a build that has media. This finds the models, so a build of labels alone never calls it."""
    return {
        "segment": [ClipStore.of(workspace).segment_step, levels_step(workspace), *footage_steps(workspace).values()],
        "transcribe": [step for step in [transcription_step(workspace)] if step],
        "cues": list(cue_steps(workspace).values()),
    }


def models_of(workspace: Workspace) -> list[Checkpoint]:
    steps = [step for own in steps_by_stage(workspace).values() for step in own]
    return list(dict.fromkeys(model for step in steps for model in step.models.values()))


def recorded_models(workspace: Workspace) -> dict[str, str]:
    """The revision of each model behind the last build, for its release."""
    has_media = len(tables.RECORDINGS.read(workspace.build, columns=["path"])) > 0
    return {model.label: model.revision for model in models_of(workspace)} if has_media else {}
