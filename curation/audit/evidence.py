"""All that an audit looks at."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from curation import tables
from curation.audit.funnel import exits, source_counts
from curation.files import read_json
from curation.release.reading import Release
from curation.workspace.layout import Workspace


@dataclass(frozen=True)
class Evidence:
    release: Release
    baselines: dict[str, Any]
    counts: dict[str, dict[str, int]]
    left_out: pl.DataFrame
    unmatched_decisions: list[dict[str, Any]]

    @classmethod
    def of_build(cls, workspace: Workspace) -> "Evidence":
        build, release = workspace.build, Release.open(workspace.release)
        footage = tables.RECORDINGS.read(build).filter("uncut").with_columns(clip_id="path")
        parts = [tables.CLIPS.read(build), tables.INGEST_PROBLEMS.read(build), footage]
        entries = pl.concat(part.select(tables.CLIP) for part in parts).unique()
        left_out = exits(tables.LEDGER.read(build), release.items)
        return cls(
            release,
            read_json(workspace.check_file)["baselines"],
            source_counts(entries, release.items, left_out),
            left_out,
            read_json(workspace.screening_file)["unmatched_decisions"],
        )
