"""Stages that run in forks of one server behave as processes of their own. This process stands in DVC's place."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from curation.cli.stage_server import SHARED
from helpers import ENVIRONMENT, labelled_clips, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the server runs only on Linux")
PLUGIN = """import os, pathlib, sys, time
print(os.getpid(), os.environ.get("DVC_STAGE"), flush=True)
if pathlib.Path("wait").exists():
    time.sleep(600)
"""


@pytest.fixture
def start(bench):
    """Starts `stamp`, and gives its process and the one in which it really runs."""
    (bench.root / "pid.py").write_text(PLUGIN)
    bench.add_source("lab", labelled_clips(3)).add_tasks(t={}).set(plugins=["pid.py"])

    def start(name):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        environment = {**ENVIRONMENT, "DVC_STAGE": name}
        client = subprocess.Popen(["mme-emotion", "stage", "stamp"], cwd=bench.root, env=environment, **streams)
        pid, stage = client.stdout.readline().split()
        assert stage == name
        return client, psutil.Process(int(pid))

    first, runner = start("first")
    assert (runner.pid, first.communicate()[1], first.returncode) == (first.pid, "", 0)
    return start


def test_a_later_stage_runs_in_a_fork_with_its_own_streams_and_status(start, bench):
    client, runner = start("second")
    assert runner.pid != client.pid
    assert (client.communicate()[1], client.returncode) == ("", 0)
    bench.add_tasks(t={"question": "mood", "lables": []})
    client, _ = start("third")
    assert ("lables" in client.communicate()[1], client.returncode) == (True, 1)


def test_the_fork_and_its_client_end_together(start, bench):
    (bench.root / "wait").touch()
    client, runner = start("second")
    client.kill()
    client.communicate()
    wait_until(lambda: not runner.is_running())
    client, runner = start("third")
    os.kill(runner.pid, signal.SIGKILL)
    assert ("The stage was killed" in client.communicate()[1], client.returncode) == (True, 1)


def test_what_the_server_imports_starts_none_of_polars_workers():
    """A fork would wait for them for ever."""
    names = "print([path.read_text() for path in pathlib.Path('/proc/self/task').glob('*/comm')])"
    query = "polars.LazyFrame({'a': [1]}).sum().collect()"
    code = f"import pathlib, polars, {', '.join(SHARED)}; {names}; {query}; {names}"
    before, after = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.splitlines()
    assert ("polars-0" in before, "polars-0" in after) == (False, True)
