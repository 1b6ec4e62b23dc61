"""docs/tutorial.md, run as it is written."""

import os
import re
import signal
import socket
import subprocess
from contextlib import suppress

import polars as pl
import pytest

from curation.release.reading import Release
from helpers import ENVIRONMENT, ROOT

# Real DVC starts thirty processes and runs Whisper, which takes minutes. By default one process runs the stages.
QUICK_DVC = f'dvc() {{ python "{ROOT}/tests/without_models.py"; }}\n'


@pytest.mark.parametrize(
    "dvc", [pytest.param(QUICK_DVC, id="quick"), pytest.param("", id="real", marks=pytest.mark.slow)]
)
def test_the_tutorial_goes_from_links_to_a_published_release(tmp_path, dvc):
    page = (ROOT / "docs" / "tutorial.md").read_text()
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    script = dvc + "".join(text for kind, text in blocks if kind == "sh").replace("8765", port)
    log = tmp_path / "log"
    with log.open("w") as file:
        shell = subprocess.Popen(
            ["bash", "-ec", script], cwd=tmp_path, env=ENVIRONMENT, stdout=file, stderr=file, start_new_session=True
        )
        try:
            assert shell.wait() == 0, log.read_text()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGTERM)  # the server, if a step failed

    output, study = log.read_text(), tmp_path / "study"
    assert [text for kind, text in blocks if not kind and text not in output] == []
    local, edition, hydrated = (
        Release.open(study / name) for name in ("moods", "published/moods/1.0.0", "moods-hydrated")
    )
    assert sorted(local.items["raters"]) == [4, 4, 5, 5, 5, 5, 5]
    assert set(local.items["label_origin"]) == {"simulated"}
    assert local.items["clip_id"].str.starts_with("conversation@").sum() == 6
    assert not edition.items["has_video"].any()
    assert edition.items["url"].str.contains(port).all()
    assert hydrated.items["has_video"].all()
    assert f"It is complete, with the curator's fingerprint {local.info.fingerprint}" in output
    assert pl.read_csv(study / "quality/moods/ledger.csv").filter(clip_id="lecture")["reason"][0] == "link_removed"
    assert re.search(r"passed, with warnings: .*few_items.*lost_links", output)
