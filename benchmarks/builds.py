"""Timed builds by this version of the toolkit, or by a checkout of an earlier one."""

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import psutil
from ruamel.yaml import YAML

from curation.core import tables
from curation.core.files import read_json

THIS_VERSION = Path(__file__).resolve().parents[1]


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    gigabytes: float  # the peak of all processes together. Shared libraries count for each, so this errs high

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.processor_seconds:.1f} s of processor time, {self.gigabytes:.2f} GB"


def cost_of(command: list[str], env: Mapping[str, str] = os.environ, **options: Any) -> Cost:
    """Of the command and all that it starts. They are known by a mark in the environment, so orphans count too."""
    mark, started, peak = f"BENCHMARK_{os.getpid()}", time.monotonic(), 0
    used: dict[int, float] = {}
    with subprocess.Popen(command, env={**env, mark: "1"}, **options) as running:
        while running.poll() is None:
            resident = 0
            for process in psutil.process_iter():
                with suppress(psutil.Error):
                    if mark in process.environ():
                        resident += process.memory_info().rss
                        used[process.pid] = sum(process.cpu_times()[:2])
            peak = max(peak, resident)
            time.sleep(0.1)  # what a process uses after the last look is missed
    if running.returncode:
        raise subprocess.CalledProcessError(running.returncode, command)
    return Cost(time.monotonic() - started, sum(used.values()), peak / 1e9)


@dataclass
class Build:
    code: Path  # a checkout. Every version runs with the libraries that are installed here
    workspace: Path
    settings: dict[str, Any]
    files: dict[str, str] = field(default_factory=dict)  # written over the new workspace's

    def cold(self) -> float:
        shutil.rmtree(self.workspace, ignore_errors=True)
        self.workspace.mkdir(parents=True)
        self._run("mme-emotion", "init", ".")
        for name, text in self.files.items():
            (self.workspace / name).write_text(text)
        cost = self.repro()
        info = read_json(self.workspace / self.settings["benchmark"] / "release.json")
        print(f"{self.workspace.name}: {cost}; fingerprint {info['fingerprint']}", flush=True)
        return cost.seconds

    def repro(self) -> Cost:
        YAML().dump(self.settings, self.workspace / "params.yaml")
        return self._run("dvc", "repro")

    def rebuilds(self) -> dict[str, float]:
        """The median of three for each kind of change, since runs of a few seconds vary by a third."""
        runs = {"nothing changed": [self.repro() for _ in range(3)], "a new threshold": [], "one decision": []}
        for share in (0.65, 0.7, 0.8):
            self.settings = {**self.settings, "agreement": {"min_share": share}}
            runs["a new threshold"].append(self.repro())
        released = pl.read_parquet(tables.ITEMS.path(self.workspace / "build")).unique(tables.CLIP).sort(tables.CLIP)
        for count in (1, 2, 3):
            dropped = released.head(count).select(*tables.CLIP, action=pl.lit("drop"), reason=pl.lit("a trial"))
            dropped.write_csv(self.workspace / "quality" / "decisions.csv")
            runs["one decision"].append(self.repro())
        return {change: statistics.median(cost.seconds for cost in costs) for change, costs in runs.items()}

    @property
    def clips(self) -> pl.DataFrame:
        """With their transcripts and cues, from the files of this version or of 0.4.0 with `measure: all`."""
        parts = [tables.CLIPS, tables.TRANSCRIPTS, tables.CUES, tables.CUE_COLUMNS]
        frames = [pl.scan_parquet(table.path(self.workspace / "build")) for table in parts]
        return tables.with_measures(*frames).drop_nulls("duration").collect()

    def _run(self, *command: str) -> Cost:
        environment = {**os.environ, "PYTHONPATH": str(self.code)}
        with (self.workspace / "log.txt").open("a") as log:
            return cost_of(list(command), environment, cwd=self.workspace, stdout=log, stderr=log)
