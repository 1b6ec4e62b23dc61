"""Builds for tests that need real clips, but no transcripts or cues."""

from unittest.mock import patch

from curation.cli.stages import segment
from curation.core import tables
from curation.measures.steps.levels import Levels
from helpers import Bench


def build(bench, until="split", cut=True, copies=False):
    """With `cut` false the clips must be the last build's. With `copies`, duplicates are found, which takes longer."""
    bench.set(speech={"model": None}, cues={"audio": False, "visual": False})
    with patch.object(segment, "measure_levels", segment.measure_levels if copies else _no_levels):
        return bench.run(until) if cut else bench.run("agree").run(until, start="filter")


def run_stages(root, until="publish", cut=True):
    build(Bench.existing(root), until, cut)


def _no_levels(_workspace, clips, _problems):
    return Levels(tables.LEVELS.conform(clips), {}, tables.DECODED.of())
