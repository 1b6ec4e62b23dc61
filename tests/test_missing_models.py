"""A model that cannot be had gets one message, without the Hub client's retries."""

import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

import pytest

PROGRAM = """
from pathlib import Path
from curation.core.engine.cache import Cache
from curation.core.engine.models import find_model
find_model("lab/ears", Path(), None, Cache(Path("cache"))).fetch()
"""


@contextmanager
def broken_hub(hangs_up):
    """Gives its address, and the connections made to it. It answers none of them."""
    connections = []

    def accept():
        with suppress(OSError):
            while True:
                connections.append(server.accept()[0])
                if hangs_up:
                    connections[-1].close()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=accept, daemon=True).start()
        yield f"http://127.0.0.1:{server.getsockname()[1]}", connections
    for connection in connections:
        connection.close()


@pytest.mark.parametrize(
    ("hangs_up", "has_config"), [(True, False), (True, True), (False, False)], ids=["absent", "half here", "silent"]
)
def test_the_hub_is_asked_once_and_named_as_the_cause(tmp_path, hangs_up, has_config):
    stored, commit = tmp_path / "hub/models--lab--ears", "a" * 40
    for name, text in {"refs/main": commit, f"snapshots/{commit}/config.json": json.dumps({})}.items():
        if has_config:
            (stored / name).parent.mkdir(parents=True)
            (stored / name).write_text(text)
    with broken_hub(hangs_up) as (address, connections):
        hub = {"HF_ENDPOINT": address, "HF_HUB_CACHE": "hub", "HF_HUB_OFFLINE": "0", "HF_HUB_ETAG_TIMEOUT": "1"}
        done = subprocess.run(
            [sys.executable, "-c", PROGRAM], cwd=tmp_path, env=os.environ | hub, capture_output=True, text=True
        )
    assert "'lab/ears' is in no folder and could not be downloaded (the Hub was not reached" in done.stderr
    assert len(connections) == 1
