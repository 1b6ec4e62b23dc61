"""Work for the engine's tests. Workers import it by name."""

import os
import signal
import time

from curation.errors import ClipError, MachineError


def behave(how, log):
    with log.open("a") as file:
        file.write(f"{how}\n")
    if how == "bad":
        raise ClipError("damaged_media", "on purpose")
    if how == "full":
        raise MachineError("No space left")
    if how == "hang":
        time.sleep(600)
    if how in ("SIGSEGV", "SIGKILL") or (how == "once" and log.read_text().count("once") == 1):
        os.kill(os.getpid(), getattr(signal, how, signal.SIGKILL))
    return {"did": how}
