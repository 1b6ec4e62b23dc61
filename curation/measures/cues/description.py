"""What a model hears or sees in a clip, in words. It is never told a label. Written as a plug-in would be."""

from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from curation.core.engine.models import Checkpoint
from curation.core.errors import InputError, MachineError
from curation.measures.clients.exchange import Client, LacksMediaError, NoReplyError, Request
from curation.measures.clients.options import EndpointOptions
from curation.measures.cues.clip import Clip
from curation.measures.cues.declaration import cue
from curation.media.stills import spread_times
from curation.tasks.kinds.turns import without_reasoning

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
_USUAL = EndpointOptions()


@cue(
    version=2,
    columns=[f"{of}_description" for of in PROMPTS],
    models=lambda settings: [] if settings["endpoint"] else ["model"],
    uses_gpu=True,
    seconds=2400,
)
def description(
    clip: Clip,
    model: str,
    of: Literal["sound", "picture"] = "sound",
    frames: PositiveInt = 4,
    prompt: str | None = None,
    revision: str | None = None,
    endpoint: str | None = None,
    approve: str | list[str] | None = None,
    max_tokens: PositiveInt = 256,
    options: dict[str, Any] | None = None,
    key_variable: str = _USUAL.key_variable,
    timeout: PositiveFloat = _USUAL.timeout,
    retries: NonNegativeInt = _USUAL.retries,
    check_media: bool = _USUAL.check_media,
) -> dict[str, str | None]:
    """With no `endpoint`, the model is loaded on this machine. A new `revision` has every clip described again.

    The settings from `endpoint` on are those of `run`. `approve` is read before any clip is measured.
    """
    column, text = f"{of}_description", prompt or PROMPTS[of]
    if not (file := clip.audio if of == "sound" else clip.video):
        return {column: None}
    if of == "sound":
        request = Request(text, audio=file.read_bytes())
    else:
        request = Request(text, file.read_bytes(), spread_times(clip.duration, frames))
    asking = EndpointOptions(
        model=model,
        endpoint=endpoint,
        max_tokens=max_tokens,
        options=options or {},
        key_variable=key_variable,
        timeout=timeout,
        retries=retries,
        check_media=check_media,
    )
    try:
        reply = _client(asking.model_dump_json()).answer(request)
    except NoReplyError as error:
        if error.passing:  # a fault of the server says nothing about the clip
            raise MachineError(f"cues.description: {error}. Run again; finished clips are kept.") from error
        raise
    except LacksMediaError as error:
        raise InputError(f"params.yaml, cues.description: {error.fault}. Change its `model` or `of`.") from error
    except InputError as error:
        raise InputError(f"params.yaml, cues.description, which takes the options of `run`: {error}") from error
    except MachineError as error:
        if endpoint:
            raise
        raise MachineError(f"{error} Each worker loads its own copy of the model, so try lower `workers`.") from error
    if reply.cut_off:
        raise NoReplyError("the description was cut off; raise cues.description.max_tokens", passing=False)
    return {column: without_reasoning(reply.text).strip() or None}


@cache
def _client(options: str) -> Client:
    """One for each worker. The options come as JSON, which can be hashed."""
    asking = EndpointOptions.model_validate_json(options)
    if asking.endpoint:
        from curation.measures.clients.endpoint import Endpoint

        return Endpoint(asking)
    from curation.measures.clients.local import LocalModel

    return LocalModel(Checkpoint(str(asking.model), "", Path(str(asking.model))), asking.request_fields)
