"""Each measure of a reply's media: the step that takes it, and the files that the step is given."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from curation.core.digests import file_digest
from curation.core.engine.cache import Cache
from curation.core.engine.jobs import Job, Step, StepResult
from curation.core.engine.workers import run_step
from curation.core.errors import ClipError
from curation.generation.reply_media import lip_sync, picture, speech
from curation.generation.reply_media.playback import TIME_LIMIT
from curation.generation.reply_media.replies import Reply

NO_SPEECH = ClipError("no_speech", "it has no speech that plays")
_NO_VIDEO = ClipError("no_video", "it has no video that plays")
_NO_REFERENCE = ClipError("no_reference", "the release has no reference video")


@dataclass(frozen=True)
class Measure:
    name: str
    step: Callable[[], Step]
    job: Callable[[Reply], Job | ClipError]

    def take(self, replies: Sequence[Reply], cache: Cache, workers: int) -> dict[str, StepResult | ClipError]:
        """By id. No library or model is needed where there is nothing to measure."""
        wanted = {reply.id: self.job(reply) for reply in replies}
        jobs = {id_: job for id_, job in wanted.items() if isinstance(job, Job)}
        outcomes = iter(run_step(self.step(), list(jobs.values()), cache, workers) if jobs else [])
        return {id_: next(outcomes) if isinstance(job, Job) else job for id_, job in wanted.items()}


def measures(speech_model: str, models: Path | None, cache: Cache, references: Mapping[str, Path]) -> Iterator[Measure]:
    """`references` are the reference replies' videos, by id."""

    def against_reference(reply: Reply) -> Job | ClipError:
        if "video" not in reply.files:
            return _NO_VIDEO
        if not (reference := references.get(reply.id)):
            return _NO_REFERENCE
        inputs = [reply.digests["video"], file_digest(reference)]
        return Job(reply.id, inputs, (reply.files["video"], reference), TIME_LIMIT)

    yield Measure(
        "says_the_text",
        lambda: speech.listening_step(speech_model, models, cache),
        lambda reply: speech.listening_job(reply, reply.speech) if reply.speech else NO_SPEECH,
    )
    yield Measure("dnsmos", speech.quality_step, lambda reply: _job(reply, reply.speech or "audio"))
    yield Measure(
        "lip_sync",
        lambda: lip_sync.lip_sync_step(models),
        # A viewer hears the video's own sound.
        lambda reply: _job(reply, "video", "video" if reply.video_has_sound else "audio"),
    )
    yield Measure("cpbd", picture.sharpness_step, lambda reply: _job(reply, "video"))
    yield Measure("ssim", picture.similarity_step, against_reference)


def _job(reply: Reply, *kinds: str) -> Job | ClipError:
    if lacking := [kind for kind in kinds if kind not in reply.files]:
        return _NO_VIDEO if lacking[0] == "video" else NO_SPEECH
    files = tuple(reply.files[kind] for kind in kinds)
    return Job(reply.id, [reply.digests[kind] for kind in kinds], files, TIME_LIMIT)
