"""For `judge`: whether the `audio` file of a prediction says its text."""

from statistics import fmean

from curation.core.engine.cache import Cache
from curation.core.engine.jobs import StepResult
from curation.core.engine.workers import run_step
from curation.core.errors import ClipError, InputError, MachineError
from curation.evaluation.scores import Submission
from curation.generation.reply_media.replies import OUTSIDE, Reply, find_replies
from curation.generation.reply_media.speech import listening_job, listening_step


def spoken_replies(submission: Submission) -> list[Reply]:
    spoken = [reply for reply in find_replies(submission, submission.items, ["audio"]) if reply.names("audio")]
    for reply in spoken:
        if (fault := reply.faults.get("audio")) and fault.reason == OUTSIDE:
            file = submission.responses.records[reply.id]["file"]
            raise InputError(f"{file}, item {reply.id}: its audio {fault.detail}. Move it in.")
    return spoken


def check_speech(spoken: list[Reply], model: str, cache: Cache) -> StepResult:
    """A file that is absent or does not play says nothing, and stays in the count."""
    jobs = [listening_job(reply, "audio") for reply in spoken if reply.files]
    try:
        heard = iter(run_step(listening_step(model, None, cache), jobs, cache, 1))
    except ModuleNotFoundError:
        return {"files": len(spoken), "not_computed": "it needs the `build` extra"}
    except MachineError as error:
        return {"files": len(spoken), "not_computed": str(error)}
    items: list[StepResult] = []
    for reply in spoken:
        outcome = next(heard) if reply.files else reply.faults["audio"]
        if isinstance(outcome, ClipError):
            outcome = {"match": 0.0, "fault": outcome.detail, "says_the_text": False}
        items.append({"id": reply.id, **outcome})
    if not (items := [item for item in items if item["match"] is not None]):
        return {"files": len(spoken), "not_computed": "Whisper cannot write this speech"}
    return {
        "files": len(items),
        "model": model,
        "say_the_text": sum(item["says_the_text"] for item in items),
        "unplayable": sum("fault" in item for item in items),
        "match": fmean(item["match"] for item in items),
        "items": items,
    }
