"""Work for the engine's tests. Workers import it by name."""

import errno
import os
import signal
import subprocess
import time

from curation.core.errors import ClipError, MachineError


def behave_together(jobs):
    return [behave(how, log) | {"beside": len(jobs) - 1} for how, log in jobs]


def meet_on_a_gpu(folder):
    """Waits for a second worker, so that one does not take both jobs."""
    (folder / str(os.getpid())).touch()
    while len(list(folder.iterdir())) < 2:
        time.sleep(0.01)
    return {"gpu": os.environ["CUDA_VISIBLE_DEVICES"]}


def behave(how, log):
    with log.open("a") as file:
        file.write(f"{how}\n")
    if how == "bad":
        raise ClipError("damaged_media", "on purpose")
    if how == "full":
        raise MachineError("No space left")
    if how.startswith("raise") or log.with_name("broken").exists():
        raise ZeroDivisionError("on purpose")
    if how == "exit":
        raise SystemExit(1)
    if how == "disk":
        raise OSError(errno.ENOSPC, "No space left on device")
    if how == "gpu":
        raise RuntimeError("CUDA out of memory")
    if how == "devices":
        return {"did": os.environ.get("CUDA_VISIBLE_DEVICES")}
    if how == "hang":
        time.sleep(600)
    if how in ("SIGSEGV", "SIGKILL") or (how == "once" and log.read_text().count("once") == 1):
        os.kill(os.getpid(), getattr(signal, how, signal.SIGKILL))
    return {"did": how}


def wait_for_a_program(log):
    """Like a cut: the work is done by a child process."""
    child = subprocess.Popen(["sleep", "600"])
    log.write_text(f"{os.getpid()} {child.pid}")
    child.wait()


if __name__ == "__main__":
    import sys
    from pathlib import Path

    import worker_steps
    from curation.core.engine.cache import Cache
    from curation.core.engine.jobs import Job, Step
    from curation.core.engine.workers import run_step

    folder, timeout = Path(sys.argv[1]), float(sys.argv[2])
    step = Step("step", {}, worker_steps.wait_for_a_program)
    run_step(step, [Job("a", "a", (folder / "pids",), timeout)], Cache(folder), 1)
