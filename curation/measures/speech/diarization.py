"""Give each speaker one name through a whole recording, with pyannote's diarization pipeline."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from curation.core.digests import digest, file_digest
from curation.core.engine.jobs import StepResult
from curation.core.engine.models import Checkpoint, download, find_folder
from curation.core.engine.quiet import NO_TELEMETRY
from curation.core.errors import MachineError
from curation.core.workspace.layout import Workspace
from curation.measures.speech.curves import open_recording
from curation.measures.speech.device import best_device
from curation.media.sound import SPEECH_RATE, decode_channels, one_channel

VERSION = 1
MAX_HOURS = 4  # its clustering compares every pair of seconds
_BLOCK = 300
_CONFIG = "config.yaml"
_FILES = [_CONFIG, "*.bin", "*.npz", "*.ckpt", "*.safetensors"]


def find_pipeline(workspace: Workspace) -> Checkpoint | None:
    """The pipeline that `speech.diarization` names: in a folder, or else downloaded once."""
    if not (name := workspace.settings.speech.diarization):
        return None
    folder = find_folder(name, workspace.root, workspace.models_folder, _CONFIG) or _download(name)
    files = sorted(path for pattern in _FILES for path in folder.rglob(pattern))
    revision = digest([(path.relative_to(folder).as_posix(), file_digest(path)) for path in files])
    return Checkpoint(Path(name).name.partition("@")[0], revision, folder.absolute())


def _download(name: str) -> Path:
    repository, _, revision = name.partition("@")
    with suppress(OSError, ValueError, RuntimeError):  # the last from a download over Xet
        if _is_whole(folder := download(repository, revision or None, _FILES, _is_whole)):
            return folder
    raise MachineError(
        f"params.yaml, speech.diarization: '{name}' is no folder with a {_CONFIG}, and could not be downloaded. Accept "
        "its terms on the Hub and put your token in HF_TOKEN, or set it to null to split by recording."
    )


def _is_whole(snapshot: Path) -> bool:
    return (snapshot / _CONFIG).is_file() and not any(snapshot.parents[1].glob("blobs/*.incomplete"))


@cache
def _pipeline(folder: Path) -> Any:
    os.environ.update(NO_TELEMETRY)
    import torch
    from pyannote.audio import Pipeline

    try:
        pipeline: Any = Pipeline.from_pretrained(folder)
    except Exception as error:  # it passes on whatever its parts' loaders raise
        raise MachineError(f"The diarization pipeline in {folder} does not load ({error}). Fetch it again.") from error
    return pipeline.to(torch.device(best_device()))


def diarize(path: Path, channel: int | None, pipeline: Checkpoint) -> StepResult:
    """`turns` that do not overlap. Speakers are S1, S2, ... by first appearance."""
    import torch

    media, sound = open_recording(path, MAX_HOURS)
    samples = np.zeros(max(SPEECH_RATE, round(media.duration * SPEECH_RATE)), np.float32)  # it fails on next to none
    for start in range(0, int(media.duration) + 1, _BLOCK):
        channels = decode_channels(path, sound, start, _BLOCK, SPEECH_RATE, strict=False)
        room = samples[start * SPEECH_RATE :][: len(channels)]
        room[:] = one_channel(channels, channel, sound.tracks)[: len(room)]
    found = _pipeline(pipeline.fetch())({"waveform": torch.from_numpy(samples)[None], "sample_rate": SPEECH_RATE})
    names: dict[str, str] = {}
    turns = [
        {
            "speaker": names.setdefault(voice, f"S{len(names) + 1}"),
            "start": round(max(0.0, turn.start), 3),
            "end": round(min(turn.end, media.duration), 3),  # its turns run past the end of the sound
        }
        for turn, _, voice in found.exclusive_speaker_diarization.itertracks(yield_label=True)
        if turn.start < media.duration
    ]
    return {"turns": turns}
