"""Load the stages' libraries once for a whole `dvc repro`.

DVC starts a process for each stage, and after a small edit most of their time would go into imports. So a stage that
finds no server starts one, and goes on alone. The server imports what the stages share. Each later stage hands its
arguments and streams to the server, and runs in a fork of it.
"""

import atexit
import gc
import json
import os
import select
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import psutil

from curation.core.digests import digest
from curation.core.engine.quiet import quiet_libraries
from curation.core.errors import MachineError

_STAGE = "DVC_STAGE"  # DVC sets it for each stage
_IDLE_SECONDS = 20  # so the server holds no memory through a long stage
_STREAMS = [0, 1, 2]
_LONGEST_REQUEST = 65_536
# In the order in which the stages need them. None may run a query, since a fork would lose polars' workers.
SHARED = """
    curation.cli curation.cli.stages.agree curation.core.engine.claims curation.tasks.kinds.standard
    curation.measures.cues.builtin curation.cli.stages.shortlist curation.cli.stages.filter
    curation.cli.stages.split num2words curation.cli.stages.release datasets curation.cli.stages.check
    curation.cli.stages.audit curation.cli.stages.publish scipy.optimize sklearn.linear_model
""".split()
_in_fork = False


def run_on_server() -> int | None:
    """The exit status of this process's command, or None where the command must run here."""
    if _in_fork or _STAGE not in os.environ or sys.platform != "linux":  # elsewhere, libraries do not survive a fork
        return None
    with suppress(OSError, psutil.Error, StopIteration), socket.socket(socket.AF_UNIX) as server:
        dvc = next(parent.pid for parent in psutil.Process().parents() if _STAGE not in parent.environ())
        if server.connect_ex(_address(dvc)) or not _is_ours(server):
            _start(dvc)
            return None
        socket.send_fds(server, [json.dumps([sys.argv, os.environ[_STAGE]]).encode()], _STREAMS)
        if server.recv(1):  # else the server ended just now
            return _wait_for_status(server)
    return None


def _address(dvc: int) -> str:
    """No file, so a kill leaves nothing behind."""
    return "\0mme-emotion-" + digest([dvc, repr(Path.cwd()), sys.executable])


def _is_ours(connection: socket.socket) -> bool:
    """Any user of the machine can reach such an address."""
    _, user, _ = struct.unpack("iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return bool(user == os.geteuid())


def _start(dvc: int) -> None:
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(_address(dvc))
        listener.listen()
        code = f"from {__name__} import serve; serve({listener.fileno()}, {dvc})"
        silent = subprocess.DEVNULL
        subprocess.Popen(
            [sys.executable, "-P", "-c", code], stdin=silent, stdout=silent, stderr=silent, pass_fds=[listener.fileno()]
        )


def _wait_for_status(server: socket.socket) -> int:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the fork too, which first ends its workers
    if status := server.recv(1):
        return status[0]
    raise MachineError(
        "The stage was killed, perhaps for lack of memory. Lower `workers` in params.yaml, and run again."
    )


def serve(descriptor: int, dvc: int) -> None:
    listener, unloaded, last_used = socket.socket(fileno=descriptor), list(SHARED), time.monotonic()
    quiet_libraries()
    gc.disable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # forks report to their own clients
    with suppress(Exception):  # a stage will say what is wrong with the files
        import_module("curation.core.workspace.layout").Workspace(Path()).parse_ahead()
    while psutil.pid_exists(dvc) and time.monotonic() < last_used + _IDLE_SECONDS:
        if select.select([listener], [], [], 0 if unloaded else 0.2)[0]:
            with listener.accept()[0] as client:
                gc.freeze()
                if _is_ours(client) and os.fork() == 0:
                    listener.close()
                    _run_stage(client)
            last_used = time.monotonic()
        elif unloaded:
            import_module(unloaded.pop(0))
    os._exit(0)


def _run_stage(client: socket.socket) -> None:
    """Become what the client's process would have been."""
    from curation.cli import main

    global _in_fork
    _in_fork, status = True, 1
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    request, streams, _, _ = socket.recv_fds(client, _LONGEST_REQUEST, len(_STREAMS))
    sys.argv, os.environ[_STAGE] = json.loads(request)  # the rest of the environment is the same for all stages
    for theirs, ours in zip(streams, _STREAMS, strict=True):
        os.dup2(theirs, ours)
        os.close(theirs)
    client.send(b"\0")
    threading.Thread(target=_outlive_no_client, args=[client], daemon=True).start()
    try:
        main(prog_name="mme-emotion")
    except SystemExit as end:
        status = end.code if isinstance(end.code, int) else int(bool(end.code))
    except Exception:
        traceback.print_exc()
    atexit._run_exitfuncs()  # libraries remove their temporary files
    sys.stdout.flush()
    client.send(bytes([status % 256]))
    os._exit(status)


def _outlive_no_client(client: socket.socket) -> None:
    client.recv(1)
    os.kill(os.getpid(), signal.SIGKILL)
