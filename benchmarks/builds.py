"""Timed builds by this version of the toolkit, or by a checkout of an earlier one."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl
from ruamel.yaml import YAML

from curation.core import tables
from curation.release.reader import Release

THIS_VERSION = Path(__file__).resolve().parents[1]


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
        seconds = self.repro(sys.executable, THIS_VERSION / "benchmarks/peak_memory.py")
        release, memory = Release.open(self.workspace / self.settings["benchmark"]), self.log.splitlines()[-1]
        summary = f"{seconds:.0f} s; {memory}; {len(release.items)} items, fingerprint {release.info.fingerprint}"
        print(f"{self.workspace.name}: {summary}", flush=True)
        return seconds

    def repro(self, *wrapper: str | Path) -> float:
        YAML().dump(self.settings, self.workspace / "params.yaml")
        started = time.monotonic()
        self._run(*wrapper, "dvc", "repro")
        return time.monotonic() - started

    def rebuilds(self, clips: pl.DataFrame) -> dict[str, float]:
        """The median of three for each kind of change, since runs of a few seconds vary by a third."""
        runs = {"nothing changed": [self.repro() for _ in range(3)], "a new threshold": [], "new votes": []}
        for share in (0.5, 0.65, 0.7):
            self.settings = {**self.settings, "agreement": {"min_share": share}}
            runs["a new threshold"].append(self.repro())
        for third in range(3):
            self._add_votes(clips.gather_every(3, third))
            runs["new votes"].append(self.repro())
        return {change: statistics.median(seconds) for change, seconds in runs.items()}

    @property
    def clips(self) -> pl.DataFrame:
        return tables.measured_clips(self.workspace / "build").drop_nulls("duration").collect()

    @property
    def log(self) -> str:
        return (self.workspace / "log.txt").read_text()

    def _add_votes(self, clips: pl.DataFrame) -> None:
        """Three simulated raters call these clips sad. Only the time that this costs is of interest."""
        raters = pl.DataFrame({"rater": [f"simulated-{number}" for number in range(3)]})
        votes = clips.select(clip="clip_id", emotion=pl.lit("sad")).join(raters, how="cross")
        votes.write_csv(self.workspace / "new.csv")
        self._run("mme-emotion", "annotate", "import", "new.csv")

    def _run(self, *command: str | Path) -> None:
        environment = {**os.environ, "PYTHONPATH": str(self.code)}
        with (self.workspace / "log.txt").open("a") as log:
            subprocess.run(command, cwd=self.workspace, env=environment, stdout=log, stderr=log, check=True)
