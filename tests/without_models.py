"""Builds for tests that need real clips, but no transcripts or cues."""

from importlib import import_module

from curation.core import tables
from helpers import Bench

LATER = ["filter", "split", "release", "check", "audit", "publish"]


def run_stages(root, until="publish", cut=True):
    """With `cut` false the clips must be the last build's: only the votes have changed."""
    workspace = Bench.existing(root).set(measure="all").workspace  # or `split` would measure the released clips
    for table in (tables.TRANSCRIPTS, tables.CUES, tables.COPIES, *tables.PROBLEMS):
        if table.stage in ("transcribe", "cues", "match"):
            table.begun.write(workspace.build, table.of())
    earlier = ["gather", "agree", *["shortlist", "segment"] * cut]
    steps = [("ingest", name) for name in workspace.sources]
    for stage, *arguments in steps + [(stage,) for stage in earlier + LATER[: LATER.index(until) + 1]]:
        import_module(f"curation.cli.stages.{stage}").run(workspace, *arguments)


def build(bench, until="split", cut=True):
    run_stages(bench.root, until, cut)
    return bench
