"""Time the app's filters on many made-up clips, and give the server's peak memory.

python benchmarks/browse.py FOLDER 100000

The clips have simulated votes and no media. They are then given made-up words, times and measures, so that the server
holds as much as it would for real ones. Each request is timed by the clock, and by the server's CPU time.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import polars as pl
import psutil
import requests
from many_clips import LABELS, make_rows

from curation import score
from curation.cli.stages import run_stage
from curation.core import tables
from curation.core.files import write_json
from curation.core.workspace.layout import Workspace

STAGES = "agree segment filter split transcribe cues release".split()
VIEWS: dict[str, dict[str, str]] = {
    "no filter": {},
    "words": {"q": "word12 word7"},
    "label, split and agreement": {"label": "sad", "split": "test", "least": "0.7"},
    "reason": {"reason": "low_share"},
    "where, sorted": {"where": "snr_db > 0.5 and smile < 0.5", "sort": "pitch_hz"},
    "wrong answers, with the matrix": {"model": "result", "answers": "wrong"},
}
WORDS, REPEATS = 12, 5


def build(folder: Path, count: int) -> None:
    make_rows(folder, count)
    workspace, chance = Workspace(folder), np.random.default_rng(0)
    run_stage(workspace, "ingest", "many")
    for stage in STAGES:
        run_stage(workspace, stage)
    write_json(workspace.check_file, {"tasks": {}})  # The audit only adds guessers' scores, and takes long
    clips = tables.CLIPS.read(workspace.build, columns=tables.CLIP)
    numbers = pl.Series(chance.integers(5000, size=(count, WORDS))).arr.to_list()
    said = clips.with_columns(said=numbers.list.eval(pl.format("word{}", pl.element())))
    timed = pl.col("said").list.eval(pl.struct(word=pl.element(), start=pl.element().cum_count(), end=WORDS))
    text = pl.col("said").list.join(" ")
    tables.TRANSCRIPTS.write(workspace.build, said.with_columns(transcript=text, heard=text, words=timed))
    measures = {
        column: pl.DataFrame({name: chance.random(count) for name in names}).to_struct()
        for column, names in (("audio_measures", tables.AUDIO_MEASURES), ("visual_measures", tables.VISUAL_MEASURES))
    }
    cues = pl.lit([f"smile from {second}.0 s to {second}.5 s" for second in range(6)])
    tables.CUES.write(workspace.build, clips.with_columns(**measures, audio_cues=cues, visual_cues=cues))
    ids = tables.ITEMS.read(workspace.build, columns=["id", "split"]).filter(split="test")["id"]
    answers = {id_: str(chance.choice(LABELS)) for id_ in ids}
    (folder / "result.json").write_text(json.dumps(score(workspace.release, answers)))


def main(folder: Path, count: int) -> None:
    if not (folder / "result.json").exists():
        build(folder, count)
    command = ["mme-emotion", "browse", folder, folder / "result.json", "--no-open", "--port", "0"]
    server = psutil.Popen(command, stdout=subprocess.PIPE, text=True)
    printed, session = server.stdout.readline().strip(), requests.Session()
    address = printed.partition("?")[0]
    session.get(printed)  # which sets the cookie

    def cpu() -> float:
        return sum(server.cpu_times()[:2])

    def cost(path: str, values: dict[str, str], body: Any = None) -> tuple[float, float]:
        clock, used = time.monotonic(), cpu()
        url = f"{address}api/{path}"
        answer = session.request("POST" if body else "GET", url, params=values, json=body)
        answer.raise_for_status()
        if body and answer.json()["asks"]:
            session.post(url, json=body | {"confirmed": answer.json()["rows"]}).raise_for_status()
        return time.monotonic() - clock, cpu() - used

    try:
        print(f"start: {cpu():.1f} s of CPU")
        asked = {name: ("clips", view) for name, view in VIEWS.items()} | {"a card": ("clip", {"clip": "many/77"})}
        for name, request in asked.items():
            clock, used = zip(*(cost(*request) for _ in range(REPEATS)), strict=True)
            print(f"{name}: {median(clock):.2f} s, {median(used):.2f} s of CPU; slowest {max(clock):.2f} s")
        drop = {"clip": ["many", "77"], "action": "drop", "reason": "a trial"}
        print("a decision: {:.2f} s, {:.2f} s of CPU".format(*cost("decide", {}, drop)))
        cost("take-back", {}, {"clip": drop["clip"]})
        view = {"label": "sad", "split": "test"}
        total = session.get(f"{address}api/clips", params=view).json()["total"]
        drop_all = {"view": view, "total": total, "action": "drop", "reason": "a trial"}
        print("a decision on {:,} clips: {:.2f} s, {:.2f} s of CPU".format(total, *cost("decide", {}, drop_all)))
        print("the next filter: {:.2f} s, {:.2f} s of CPU".format(*cost("clips", {"decision": "unbuilt"})))
        cost("take-back", {}, drop_all)
        print("the findings, once: {:.1f} s, {:.1f} s of CPU".format(*cost("findings", {})))
        status = Path(f"/proc/{server.pid}/status").read_text()
        print(f"peak memory: {int(status.split('VmHWM:')[1].split()[0]) * 1024 / 1e9:.2f} GB")
    finally:
        server.terminate()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
