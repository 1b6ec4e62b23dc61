"""docs/tutorial.md, run as it is written."""

import os
import re
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import polars as pl
import pytest

from curation.core import tables
from curation.release.reader import Release
from helpers import ENVIRONMENT, ROOT, cli
from without_models import run_stages

# Real DVC starts thirty processes and runs Whisper, which takes minutes. So by default the shell hands our two
# programs' commands to this process, and waits.
HANDED_OVER = 'mme-emotion() { echo "RUN|$PWD|$*"; read -r; }; dvc() { mme-emotion "$@"; }\n'


def run_script(script, folder, monkeypatch):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    # A server left running after a failed step would keep the pipe open.
    command = ["bash", "-ec", f"trap 'kill $(jobs -p) 2>/dev/null || :' EXIT\n{script}"]
    with subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, start_new_session=True, **pipes) as shell:
        try:
            for line in shell.stdout:
                print(line, end="")
                if line.startswith("RUN|"):
                    _, place, arguments = line.strip().split("|")
                    monkeypatch.chdir(place)
                    if arguments == "repro":
                        run_stages(Path())
                    else:
                        print((result := cli(*arguments.split())).output)
                        assert result.exit_code == 0
                    print(file=shell.stdin, flush=True)
            assert shell.wait() == 0
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGTERM)


@pytest.mark.parametrize("programs", [HANDED_OVER, pytest.param("", marks=pytest.mark.slow)], ids=["quick", "real"])
def test_the_tutorial_goes_from_links_to_a_published_release(tmp_path, monkeypatch, capsys, programs):
    page = (ROOT / "docs" / "tutorial.md").read_text()
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    script = "".join(text for kind, text in blocks if kind == "sh").replace("8765", port)
    run_script(programs + script, tmp_path, monkeypatch)

    output, study = capsys.readouterr().out, tmp_path / "study"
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

    with (study / "params.yaml").open("a") as params:
        params.write("segment: {uncut: {min_pause: 5, min_seconds: 4}}\n")
    run_stages(study, "split")
    kept = tables.ITEMS.read(study / "build").join(tables.CLIPS.read(study / "build"), on=tables.CLIP)
    assert kept.select(same := ["id", "start", "end", "votes"]).sort("id").equals(local.items.select(same).sort("id"))
