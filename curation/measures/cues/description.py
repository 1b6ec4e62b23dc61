"""What a model hears or sees in a clip, in words. It is never told a label. Written as a plug-in would be."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import PositiveInt

from curation.core.engine.models import Checkpoint
from curation.core.errors import MachineError
from curation.measures.cues.clip import Clip
from curation.measures.cues.declaration import cue
from curation.media.stills import spread_times
from curation.tasks.kinds.turns import without_reasoning

if TYPE_CHECKING:
    from curation.measures.clients.exchange import Client

PROMPTS = {
    "sound": (
        "Describe what can be heard in this recording, in at most five sentences: the words, then the voice's pitch, "
        "loudness, pace, pauses and quality, then any laughter, crying, sighs, music or noise. Report only what you "
        "hear. Do not name or guess an emotion, a sentiment or an intent."
    ),
    "picture": (
        "Describe what can be seen in these frames, in at most five sentences: the people, then what their eyes, "
        "brows, mouths, hands and bodies do, then the place. Report only what you see. Do not name or guess an "
        "emotion, a sentiment or an intent."
    ),
}
_TIMEOUT, _RETRIES = 300, 5


@cue(
    version=1,
    columns=[f"{of}_description" for of in PROMPTS],
    models=lambda settings: [] if settings["endpoint"] else ["model"],
    uses_gpu=True,
    seconds=2400,
)
def description(
    clip: Clip,
    model: str,
    of: Literal["sound", "picture"] = "sound",
    endpoint: str | None = None,
    key_variable: str = "OPENAI_API_KEY",
    frames: PositiveInt = 4,
    max_tokens: PositiveInt = 256,
    prompt: str | None = None,
    revision: str | None = None,
) -> dict[str, str | None]:
    """With no `endpoint`, the model is loaded on this machine. A new `revision` has every clip described again."""
    from curation.measures.clients.exchange import NoReplyError, Request

    column, text = f"{of}_description", prompt or PROMPTS[of]
    if not (file := clip.audio if of == "sound" else clip.video):
        return {column: None}
    if of == "sound":
        request = Request(text, audio=file.read_bytes())
    else:
        request = Request(text, file.read_bytes(), spread_times(clip.duration, frames))
    try:
        reply = _client(model, endpoint, key_variable, max_tokens).answer(request)
    except NoReplyError as error:
        if error.passing:  # a fault of the server says nothing about the clip
            raise MachineError(f"cues.description: {error}. Run again; finished clips are kept.") from error
        raise
    return {column: without_reasoning(reply.text).strip() or None}


@cache
def _client(model: str, endpoint: str | None, key_variable: str, max_tokens: int) -> "Client":
    options = {"temperature": 0, "max_tokens": max_tokens}
    if endpoint:
        from curation.measures.clients.endpoint import Endpoint

        return Endpoint(endpoint, model, options, key_variable, _TIMEOUT, _RETRIES)
    from curation.measures.clients.local import LocalModel

    return LocalModel(Checkpoint(model, "", Path(model)), options)
