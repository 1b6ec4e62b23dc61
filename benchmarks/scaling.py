"""Whether time and memory grow no faster than the job. All inputs are made up."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import click
import numpy as np
import polars as pl
import psutil
import requests

from curation import score
from curation.agreement.fields import Field
from curation.agreement.table_layouts import Layout
from curation.agreement.table_votes import find_votes
from curation.cli.stages import NAMES, run_stage
from curation.core import tables
from curation.core.errors import InputError
from curation.core.files import write_json
from curation.core.io.records import read_records
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.core.workspace.scaffold import make_workspace
from curation.core.workspace.sources import Question
from curation.review.annotation.checks import with_checks
from curation.review.annotation.handout import own_orders, share_out, write_pages, write_workbooks
from curation.tasks.kinds.base import KINDS
from curation.tasks.kinds.responses import LONGEST

main = click.Group(help=__doc__)


LABELS = np.array(["angry", "disgusted", "fearful", "happy", "neutral", "sad"])
RATERS = 10
STAGES = NAMES[1:-1]
MANIFEST = f"""tasks:
  emotion:
    question: emotion
    labels: [{", ".join(LABELS)}]
    from: {{many: all}}
    splits: {{train: 0.8, test: 0.2}}
    media: optional
"""


def make_rows(folder: Path, count: int) -> None:
    make_workspace(folder)
    (folder / "params.yaml").write_text("benchmark: many\nsources: {many: data}\n")
    (folder / "manifests" / "many.yaml").write_text(MANIFEST)
    (folder / "sources" / "many.yaml").write_text("reader: table\nraters: simulated\ndemonstration: true\n")
    (folder / "data").mkdir()
    chance, ids = np.random.RandomState(0), np.arange(count)
    clips = {"id": ids, "file": None, "speaker": ids % (count // 50), "age": 18 + ids % 60}
    pl.DataFrame(clips).write_csv(folder / "data" / "clips.csv")
    intended = np.repeat(chance.randint(len(LABELS), size=count), RATERS)
    voted = np.where(chance.rand(len(intended)) < 0.7, intended, chance.randint(len(LABELS), size=len(intended)))
    votes = {"id": np.repeat(ids, RATERS), "rater": np.tile(np.arange(RATERS), count), "emotion": LABELS[voted]}
    pl.DataFrame(votes).write_csv(folder / "data" / "votes.csv")


def time_stage(folder: Path, stage: str) -> tuple[float, float]:
    """Its seconds of processor time, and the peak gigabytes of its largest process."""
    command = ["mme-emotion", "stage", stage, *["many"] * (stage == "ingest")]
    _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder).pid, 0)
    if status:
        raise SystemExit(f"{stage} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


@main.command()
@click.argument("folder", type=Path)
@click.argument("count", type=int)
@click.argument("last", default=STAGES[-1])
def stages(folder: Path, count: int, last: str = STAGES[-1]) -> None:
    """Time each stage on COUNT rows with simulated votes and no media, and on a tenth of them."""
    costs, stages = [], STAGES[: STAGES.index(last) + 1]
    for rows in (count // 10, count):
        make_rows(folder / str(rows), rows)
        costs.append([time_stage(folder / str(rows), stage) for stage in stages])
    for stage, (tenth, tenth_peak), (whole, peak) in zip(stages, *costs, strict=True):
        print(f"{stage}: {tenth:.1f} s, {tenth_peak:.1f} GB; {whole:.1f} s, {peak:.1f} GB; {whole / tenth:.1f} times")


BROWSED_STAGES = "agree segment filter split transcribe cues release".split()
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
    for stage in BROWSED_STAGES:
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


@main.command()
@click.argument("folder", type=Path)
@click.argument("count", type=int)
def browse(folder: Path, count: int) -> None:
    """Time the app's filters on COUNT clips with words and measures, and give the server's peak memory."""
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


VOTES = ("sad", "happy", "angry")
TABLES: dict[str, Callable[[int], str]] = {
    "a row for each vote": lambda n: (
        "id,rater,label\n" + "".join(f"{i // 5},r{i % 5},{VOTES[i % 3]}\n" for i in range(n))
    ),
    "numbers that all differ": lambda n: "id,rater,label\n" + "".join(f"{i // 5},r{i % 5},{i / 7}\n" for i in range(n)),
    "a column for each of many items": lambda n: "\n".join(
        [
            "rater" + "".join(f",c{i}" for i in range(n // 50)),
            *(f"r{r}" + f",{VOTES[r % 3]}" * (n // 50) for r in range(50)),
        ]
    ),
    "one long number": lambda n: f"id,rater,label\na,ann,{'1' * 10 * n}x\n",
    "one cell of brackets": lambda n: f"id,rater,label\na,ann,{'[' * 5 * n}{']' * 5 * n}\n",
    "a quotation mark left open": lambda n: 'id,rater,label\na,ann,"sad\n' + "b,ann,sad\n" * n,
}


def reading(folder: Path, content: str) -> float:
    (folder / "votes.csv").write_text(content)
    start = time.process_time()
    with suppress(InputError):
        find_votes(folder / "votes.csv", Layout(), Question())
    return time.process_time() - start


def handing_out(folder: Path, raters: int, web: bool) -> float:
    """Two clips for each rater, and three raters for each clip. A page also gets two repeats and two known clips."""
    (folder := folder / f"{raters}-{web}" / "clips").mkdir(parents=True)
    names, form = [f"r{n}" for n in range(raters)], (Field("emotion", VOTES),)
    clips: list[Row] = [
        {"code": f"k{n}", "file": f"k{n}.mp4", "form": form, "answered": set(), "source": "s", "clip_id": f"c{n}"}
        for n in range(2 * raters + 2)
    ]
    for clip in clips:
        (folder / clip["file"]).write_bytes(bytes(100))
    known = [clips.pop() | {"goes_to": names, "check": "known"} for _ in range(2)]
    start = time.process_time()
    share_out(clips, names, 3, seed=0)
    orders = own_orders(clips, seed=0)
    if web:
        write_pages(folder.parent / "raters", with_checks(orders, known, 2, "round-1", 0), folder, "", "round-1")
    else:
        write_workbooks(folder.parent, orders, None)
    return time.process_time() - start


@main.command()
@click.argument("rows", default=50_000)
def tables_of_votes(rows: int = 50_000) -> None:
    """Time the readers of votes and `annotate export`, at one size and at ten times that."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        reading(folder, TABLES["a row for each vote"](10))  # libraries load on first use
        for name, table in TABLES.items():
            print(
                f"{name}: {reading(folder, table(rows)):.2f} s, {reading(folder, table(10 * rows)):.2f} s", flush=True
            )
        for name, web in (("workbooks", False), ("pages", True)):
            few, many = handing_out(folder, 500, web), handing_out(folder, 5000, web)
            print(f"{name} for 500 and 5,000 raters: {few:.2f} s, {many:.2f} s")


CHOICES = ["angry", "happy", "sad"]
TASKS = [
    ("single", CHOICES),
    ("multi", ["1", "2", "3"]),
    ("joint", ["emotion: sad", "emotion: happy", "intent: asking"]),
    ("text", []),
    ("actions", []),
]
LOOPS = [
    *["sad ", "sad, ", "sad. ", "not sad, ", "lacks a, ", "if sad ", "不开心", "I can't hear ", "1,", "1 ", "a", "."],
    *["{", "[", '{"answer": ', '{"answer": "', '\\"', "},", "\\boxed{", "<", "<answer>", "<emo>", "Answer: ", "**"],
    *[" ", "\n", "- a\n", '"', " 'a", "“", "<think>", "</think>", "\nUser: a", "<|", "\ud83d", "emotion is "],
    *["Answer\n", "for example,", "says: a", "<answer>sad</answer>", "sad\n", "1"],
]
MOST_GROWTH = 30  # for ten times the text; quadratic time would give 100
_NOISE = 0.005  # seconds


def cpu_seconds(read: Callable[[str], object], text: str) -> float:
    start = time.process_time()
    read(text)
    return time.process_time() - start


def read_file(text: str) -> None:
    with tempfile.TemporaryDirectory() as folder, suppress(InputError):
        path = Path(folder) / "predictions.jsonl"
        lines = (json.dumps({"id": "a", "response": text[start : start + 50]}) for start in range(0, len(text), 50))
        path.write_text("\n".join(lines))
        read_records(path)


@main.command()
@click.argument("size", default=LONGEST)
def answers(size: int) -> None:
    """Time the reading of a model that loops, at a tenth of the limit and at the limit."""
    readers: dict[str, Callable[[str], object]] = {
        kind: partial(KINDS[kind].read, choices=choices or []) for kind, choices in TASKS
    }
    worst_growth = 0.0
    for name, read in (readers | {"file": read_file}).items():
        read("It loads its stemmer once.")
        times = {
            loop: [cpu_seconds(read, f"sad 1 {loop * (n // len(loop) - 20)} x") for n in (size // 10, size)]
            for loop in LOOPS
        }
        slowest, loop = max((long, loop) for loop, (_, long) in times.items())
        growth, grown = max((long / max(short, _NOISE), loop) for loop, (short, long) in times.items())
        print(f"{name}: at most {slowest:.2f} s ({loop!a}), and {growth:.0f} times a tenth's ({grown!a})", flush=True)
        worst_growth = max(worst_growth, growth)
    sys.exit(worst_growth > MOST_GROWTH)


if __name__ == "__main__":
    main()
