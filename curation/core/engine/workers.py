"""Run one step over many clips, here or on a cluster, skipping what the cache holds."""

import math
import signal
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

from curation.core.digests import digest
from curation.core.engine.cache import Cache
from curation.core.engine.capacity import Workers
from curation.core.engine.claims import claim
from curation.core.engine.jobs import Job, Lost, Step, StepResult
from curation.core.engine.processes import run_locally, work_on_list
from curation.core.errors import ClipError, MachineError
from curation.core.progress import bar, say, say_once

_TOO_MANY_TO_BLAME = 5
_SHOWN = 10
_Outcomes = Generator[tuple[str, StepResult | Lost], None, None]
_Finishing = Generator[dict[str, StepResult | Lost], None, None]  # the jobs that end together, by their keys


def run_step(step: Step, jobs: Sequence[Job], cache: Cache, workers: Workers) -> list[StepResult | ClipError]:
    """Each job's result, or the fault that rules its clip out, in the order of `jobs`."""
    keys = [digest(step.identity, job.inputs) for job in jobs]
    claim(step.name, keys)
    distinct = dict(zip(keys, jobs, strict=True))
    pending = {key: job for key, job in distinct.items() if cache.get(step.name, key) is None}
    if jobs:
        say(f"{step.name}: {len(pending):,} to process, {len(distinct) - len(pending):,} cached")
    if pending:
        step.require_libraries()
        for model in step.models.values():
            model.fetch()
        if step.prepare:
            step.prepare()

    lost = _attempt(step, pending, cache, workers)
    # A worker may have died or stalled only because of its neighbours, so try again with the machine to itself.
    alone = 1 if isinstance(workers, int) else replace(workers, workers=1)
    lost = _attempt(replace(step, batch_size=1), {key: pending[key] for key in lost}, cache, alone)
    # Never cached: another machine may do better.
    blamed = {key: _blame(step, pending[key], loss) for key, loss in lost.items()}
    if len(blamed) >= _TOO_MANY_TO_BLAME and len(blamed) == len(pending):
        done = {key: job for key, job in distinct.items() if key not in pending}
        if not _still_works(step, done, cache, alone):
            key = next(iter(blamed))
            raise MachineError(
                f"Every clip failed, so the clips are not the cause. {pending[key].name}: {blamed[key].detail}."
            )
    for key, fault in list(blamed.items())[:_SHOWN]:
        say(f"{pending[key].name} failed: {fault.detail}.")
    # Results are read only now, so that they and the workers' models are never in memory together.
    return [blamed.get(key) or _stored(step, key, cache) for key in keys]


def _still_works(step: Step, done: Mapping[str, Job], cache: Cache, workers: Workers) -> bool:
    """Whether a job that once gave a result gives one today. A cached result alone says nothing about that."""
    key = next((key for key in done if "result" in cache.get(step.name, key)), None)
    return key is not None and not _attempt(step, {key: done[key]}, cache, workers)


def _attempt(step: Step, jobs: Mapping[str, Job], cache: Cache, workers: Workers) -> dict[str, Lost]:
    """Store each outcome as it comes, and return the jobs that gave none."""
    lost: dict[str, Lost] = {}
    if not jobs:
        return lost
    finishing = (_in_batches if step.takes_list else _one_by_one)(step, jobs, cache, workers)
    # Each worker's first call also loads the models.
    with closing(finishing), bar(step.name, len(jobs), warm_up=_count(workers)) as progress:
        for finished in finishing:
            for key, outcome in finished.items():
                if isinstance(outcome, Lost):
                    lost[key] = outcome
                else:
                    cache.put(step.name, key, outcome)
            progress.update(len(finished))
    return lost


def _run(step: Step, jobs: Mapping[str, Job], cache: Cache, workers: Workers) -> _Outcomes:
    if isinstance(workers, int):
        return run_locally(step, jobs, workers)
    from curation.core.engine.cluster import run_on_cluster

    return run_on_cluster(step, jobs, workers, cache.folder)


def _count(workers: Workers) -> int:
    return workers if isinstance(workers, int) else workers.workers


def _one_by_one(step: Step, jobs: Mapping[str, Job], cache: Cache, workers: Workers) -> _Finishing:
    with closing(_run(step, jobs, cache, workers)) as outcomes:
        yield from ({key: outcome} for key, outcome in outcomes)


def _in_batches(step: Step, jobs: Mapping[str, Job], cache: Cache, workers: Workers) -> _Finishing:
    """A batch is one job to its worker. Batches shrink towards the end, so that the workers finish together."""
    count, keys, start = _count(workers), list(jobs), 0
    members: dict[str, list[str]] = {}
    while start < len(keys):
        size = min(step.batch_size, math.ceil((len(keys) - start) / (2 * count - 1)))
        members[keys[start]], start = keys[start : start + size], start + size
    batches = {first: _as_one([jobs[key] for key in own]) for first, own in members.items()}
    work = partial(work_on_list, step.work)
    with closing(_run(replace(step, work=work), batches, cache, workers)) as outcomes:
        for first, outcome in outcomes:
            own = members[first]
            results = [outcome] * len(own) if isinstance(outcome, Lost) else outcome["result"]
            yield dict(zip(own, results, strict=True))


def _as_one(jobs: list[Job]) -> Job:
    """Time limits are generous, so the longest clip's will do. A batch that exceeds it is tried clip by clip."""
    timeout = max(job.timeout or 0 for job in jobs) or None
    return Job(jobs[0].name, None, tuple(job.arguments for job in jobs), timeout)


def _stored(step: Step, key: str, cache: Cache) -> StepResult | ClipError:
    if (entry := cache.get(step.name, key)) is None:
        raise MachineError(f"{cache.folder} was emptied while {step.name} was running. Run again.")
    for remark in entry["remarks"]:
        say_once(remark)
    return ClipError(*entry["fault"]) if "fault" in entry else entry["result"]


def _blame(step: Step, job: Job, loss: Lost) -> ClipError:
    if loss.error:
        return ClipError("step_failed", f"{step.name} raised {loss.error}")
    if loss.exit_status is None:
        return ClipError("timed_out", f"{step.name} took over {job.timeout:.0f} s, twice")
    if -loss.exit_status not in (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE):
        raise MachineError(
            f"The {step.name} worker was stopped twice on {job.name} (exit status {loss.exit_status}), most likely "
            "for lack of memory. Free some and run again; finished clips are kept."
        )
    return ClipError("crashed", f"{step.name} crashed with {signal.Signals(-loss.exit_status).name}, twice")
