"""Whether the `audio` file of a prediction says its text."""

from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from curation.core.digests import file_digest
from curation.core.errors import ClipError, InputError, MachineError
from curation.engine.cache import Cache
from curation.engine.jobs import Job, Step, StepResult
from curation.engine.models import find_model
from curation.engine.workers import run_step
from curation.evaluation.scores import Submission
from curation.kinds.responses import read_text_answer
from curation.media.probe import probe
from curation.media.sound import SPEECH_RATE, decode_sound

VERSION = 1
ENOUGH = 0.8  # of the characters in common; a recogniser mishears a few
_LONGEST = 300  # seconds


@dataclass(frozen=True)
class Spoken:
    id: str
    file: Path
    text: str
    language: str | None


def spoken_replies(submission: Submission) -> list[Spoken]:
    """An `audio` path starts at its predictions file's folder, and stays inside it: the file may be a stranger's."""
    spoken = []
    for id_, response, language in submission.items.select("id", "response", "language").iter_rows():
        record = submission.responses.records.get(id_, {})
        if isinstance(name := record.get("audio"), str) and name.strip():
            folder = (record["file"].parent if record["file"] else Path()).resolve()
            if "\0" in name or not (file := (folder / name.replace("\\", "/")).resolve()).is_relative_to(folder):
                raise InputError(f"{record['file']}, item {id_}: its audio {name!a} lies outside {folder}. Move it in.")
            spoken.append(Spoken(id_, file, (read_text_answer(response) or [""])[0], language))
    return spoken


def check_speech(spoken: list[Spoken], model: str, cache: Cache) -> StepResult:
    """A file that is absent or does not play says nothing, and stays in the count."""
    present = [reply for reply in spoken if reply.file.is_file()]
    try:
        heard = dict(zip(present, _hear_all(present, model, cache), strict=True))
    except ModuleNotFoundError:
        return {"files": len(spoken), "not_computed": "it needs the `build` extra"}
    except MachineError as error:
        return {"files": len(spoken), "not_computed": str(error)}
    items = []
    for reply in spoken:
        outcome = heard.get(reply, ClipError("missing_media", "the file does not exist"))
        found: StepResult = {"match": 0.0, "fault": outcome.detail} if isinstance(outcome, ClipError) else outcome
        items.append({"id": reply.id, **found, "says_the_text": found["match"] >= ENOUGH})
    return {
        "files": len(items),
        "model": model,
        "say_the_text": sum(item["says_the_text"] for item in items),
        "unplayable": sum("fault" in item for item in items),
        "match": fmean(item["match"] for item in items),
        "items": items,
    }


def _hear_all(spoken: list[Spoken], model: str, cache: Cache) -> list[StepResult | ClipError]:
    from curation.speech.transcript import Transcriber

    speech = Transcriber(find_model(model, Path(), None, cache), {})
    jobs = [Job(reply.id, [file_digest(reply.file), reply.text, reply.language], (speech, reply)) for reply in spoken]
    return run_step(Step("listen", {"spoken": VERSION, **speech.identity}, _hear, speech.fetch_models), jobs, cache, 1)


def _hear(speech: Any, reply: Spoken) -> StepResult:
    if not (sound := (media := probe(reply.file)).sound):
        raise ClipError("no_sound", "the file has no sound")
    if media.duration > _LONGEST:
        raise ClipError("too_long", f"it lasts over {_LONGEST} s")
    if not len(samples := decode_sound(reply.file, sound, 0, None, SPEECH_RATE)):
        raise ClipError("no_sound", "the sound is empty")
    # The recogniser never sees the text, which is only compared with what it hears.
    found = speech.transcribe(samples, reply.text, reply.language)
    return {"heard": found["heard"], "match": found["transcript_match"] or 0.0}
