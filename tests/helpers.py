"""Workspaces and media for the tests."""

import atexit
import csv
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import polars as pl
import pytest
from click.testing import CliRunner
from ruamel.yaml import YAML

from curation.cli import main
from curation.cli.stages import NAMES, audit, run_stage, stamp
from curation.core import tables
from curation.core.engine import processes, workers
from curation.core.workspace.layout import Workspace
from curation.core.workspace.scaffold import make_workspace
from curation.release.reader import Release

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "sources" / "sample"
STAGES = NAMES[1:]
ENVIRONMENT = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
EMOTIONS = ["angry", "happy", "sad"]


def real(name):
    """A path in the real data, which lies beside the repository and is never part of it."""
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"needs the real data in ../shared/data/{name}")
    return path


def ffmpeg(*arguments):
    return subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True, capture_output=True).stdout


def cli(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)


def wait_until(condition):
    """The limit only keeps a failing test from waiting for ever."""
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value), encoding="utf-8")
    return path


@functools.cache
def _new_workspace():
    """Made once. Its params.yaml has lost its comments, which take most of the time to parse."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    make_workspace(folder)
    return Bench.existing(folder).set().root


def run_here(step, jobs, _workers):
    yield from ((key, processes._work(step.work, job.arguments)) for key, job in jobs.items())


def run_stage_here(workspace, name, *arguments):
    """A single worker's jobs run in this process too, since each new worker spends seconds on imports.

    With more workers, and through `Bench.shell` or `cli`, the workers are real.
    """
    with mock.patch.object(workers, "run_locally", run_here if workspace.workers == 1 else workers.run_locally):
        run_stage(workspace, name, *arguments)


class Bench:
    """A workspace whose stages run in this process, or through DVC."""

    def __init__(self, root, cache):
        shutil.copytree(_new_workspace(), root, dirs_exist_ok=True)
        self.root = root
        self.set(cache={"folder": str(cache)}, workers=1)

    @classmethod
    def existing(cls, root):
        bench = cls.__new__(cls)
        bench.root = root
        return bench

    def edit(self, name, **changes):
        yaml, path = YAML(typ="safe", pure=True), self.root / name
        yaml.sort_base_mapping_type_on_output = False
        yaml.dump({**((yaml.load(path) if path.exists() else None) or {}), **changes}, path)
        return self

    def set(self, **settings):
        return self.edit("params.yaml", **settings)

    def add_source(self, name, clips, votes=(), **description):
        """Rows with no `file` have no media, which needs no model."""
        write_rows(self.root / "data" / name / "clips.csv", [{"file": "", **clip} for clip in clips])
        if votes:
            write_rows(self.root / "data" / name / "votes.csv", votes)
        defaults = {"reader": "table", "language": "en", "faces": False, "license": {"name": "mit", "share": "media"}}
        self.edit(f"sources/{name}.yaml", **{**defaults, **description})
        enabled = {key: path for key, path in self.workspace.settings.sources.items() if key != "sample"}
        return self.set(sources={**enabled, name: f"data/{name}"})

    def add_tasks(self, **tasks):
        sources = dict.fromkeys(self.workspace.settings.sources, "all")
        defaults = {"question": "emotion", "labels": EMOTIONS, "media": "optional", "from": sources}
        self.edit("manifests/study.yaml", tasks={name: {**defaults, **task} for name, task in tasks.items()})
        return self.set(benchmark="study")

    def keep_sample_clips(self, *ids):
        """Cut the sample down to a few clips, and no footage."""
        folder = self.root / "sources" / "sample"
        pl.read_csv(folder / "clips.csv").filter(pl.col("id").is_in(ids)).reverse().write_csv(folder / "clips.csv")
        shutil.rmtree(folder / "uncut")
        return self

    def run(self, until="split", start="ingest"):
        """`split` goes on to `cues` where that needs no speech model. `check` is `release`, and then `check()`."""
        if until == "check":
            return (self if start == "check" else self.run("release", start)).check()
        workspace = self.workspace
        stamp.remove_disabled_sources(workspace)
        for stage in STAGES[STAGES.index(start) : STAGES.index(until) + 1]:
            for arguments in [[name] for name in workspace.sources] if stage == "ingest" else [[]]:
                run_stage_here(workspace, stage, *arguments)
        if until == "split" and (not workspace.settings.speech.model or tables.LEVELS.read(workspace.build).is_empty()):
            return self.run("cues", start="transcribe")
        return self

    def check(self):
        """The first part of the stage `audit`: the reference evaluator, without the findings and the page."""
        audit.check(self.workspace)
        return self

    def publish(self):
        """Publish the built release as one that passed its audit, which has tests of its own and is slow."""
        write_json(
            self.workspace.quality / "metrics.json",
            {"gates": {}, "sources": {}, "items": len(self.items), "fingerprint": self.release.info.fingerprint},
        )
        return self.run("publish", start="publish")

    def shell(self, *command, succeeds=True):
        done = subprocess.run(command, cwd=self.root, env=ENVIRONMENT, capture_output=True, text=True)
        output = done.stdout + done.stderr
        assert (done.returncode == 0) == succeeds, output
        return output

    @property
    def workspace(self):
        return Workspace(self.root)

    @property
    def items(self):
        return tables.ITEMS.read(self.root / "build")

    @property
    def ledger(self):
        return tables.LEDGER.read(self.root / "build")

    @property
    def reasons(self):
        return dict(self.ledger.select("clip_id", "reason").rows())

    @property
    def answers(self):
        return dict(self.items.select("clip_id", pl.col("answer").list.join(";")).rows())

    @property
    def release(self):
        return Release.open(self.workspace.release)

    @property
    def metrics(self):
        return json.loads((self.workspace.quality / "metrics.json").read_text())


def labelled_clips(count, speakers=12, **columns):
    """Clips with a final label. Each of `columns` is a function of the clip's number."""
    return [
        {"id": f"c{n:03}", "speaker": f"p{n % speakers}", "emotion": EMOTIONS[n // speakers % 3]}
        | {name: value(n) for name, value in columns.items()}
        for n in range(count)
    ]


def ballots(question="emotion", **clips):
    """Votes from `clip="angry angry sad"`; the raters are r0, r1, ..."""
    return [
        {"id": clip, "rater": f"r{number}", question: vote}
        for clip, votes in clips.items()
        for number, vote in enumerate(votes.split())
    ]
