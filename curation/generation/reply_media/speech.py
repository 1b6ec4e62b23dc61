"""Whether a reply's speech says its text, and how clean it sounds."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from curation.core.engine.cache import Cache
from curation.core.engine.jobs import Job, Step, StepResult
from curation.core.engine.models import find_model
from curation.core.errors import ClipError
from curation.generation.reply_media.playback import TIME_LIMIT, playback_step, read_speech
from curation.generation.reply_media.replies import Reply
from curation.media.sound import SPEECH_RATE

if TYPE_CHECKING:
    from curation.measures.speech.transcript import Transcriber

ENOUGH = 0.8  # of the characters in common; a recogniser mishears a few
_SILENT = 1e-3


def listening_step(model: str, models_folder: Path | None, cache: Cache) -> Step:
    from curation.measures.speech.transcript import LIBRARIES, VERSION, Transcriber
    from curation.measures.speech.whisper import prepare_whisper

    recogniser = find_model(model, Path(), models_folder, cache)
    return Step(
        "listen",
        {"transcript": VERSION, "enough": ENOUGH},
        partial(_listen, Transcriber(recogniser, {})),
        prepare=partial(prepare_whisper, recogniser),
        uses_gpu=True,
        libraries=LIBRARIES,
        models={"recogniser": recogniser},
        needs=[playback_step()],
    )


def listening_job(reply: Reply, kind: str) -> Job:
    told = reply.text, reply.language
    return Job(reply.id, [reply.digests[kind], *told], (reply.files[kind], *told), TIME_LIMIT)


def _listen(speech: "Transcriber", file: Path, text: str, language: str | None) -> StepResult:
    # The recogniser never sees the text, which is only compared with what it hears.
    found = speech.transcribe(read_speech(file), text, language)
    if found["transcript_match"] is None and found.get("transcript_doubt"):  # Whisper cannot write this speech
        return {"heard": None, "match": None, "says_the_text": None}
    match = found["transcript_match"] or 0.0
    return {"heard": found["heard"], "match": match, "says_the_text": match >= ENOUGH}


def quality_step() -> Step:
    return Step("dnsmos", {}, _quality, libraries=["speechmos", "librosa", "onnxruntime"], needs=[playback_step()])


def _quality(file: Path) -> StepResult:
    from speechmos import dnsmos

    samples = read_speech(file)
    if np.ptp(samples) < _SILENT:  # the model would still give it a score
        raise ClipError("silent", "the sound is silent")
    scores = dnsmos.run(samples.clip(-1, 1), SPEECH_RATE)
    names = {"dnsmos": "ovrl_mos", "dnsmos_signal": "sig_mos", "dnsmos_background": "bak_mos"}
    return {ours: float(scores[theirs]) for ours, theirs in names.items()}
