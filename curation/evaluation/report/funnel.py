"""How many clips of each source were lost on the way to the release, and why."""

import polars as pl

from curation.core import tables
from curation.core.io.guarded_csv import unguarded
from curation.release.audited import audit_mismatch
from curation.release.reader import Release
from curation.tasks.funnel import exits

RELEASED = "released"
STARTS = ("rows and files read", "clips with votes")


def funnel(release: Release) -> tuple[pl.DataFrame, bool]:
    """A row for each source and step, with the clips `lost` and `left`; and whether the whole ledger was at hand."""
    items = release.items.select(tables.CLIP).unique()
    ledger = _ledger(release)
    rows: list[tuple[str, str, int | None, int]] = []
    for source in release.info.sources:
        released = items.filter(source=source).height
        if ledger is None:
            start, losses = STARTS[1], _lost_by_votes(release, source, released)
        else:
            counts = exits(ledger.filter(source=source), items).group_by("stage", "reason").len().rows()
            counts.sort(key=lambda row: (tables.STAGES.index(row[0]), -row[2], row[1]))
            start, losses = STARTS[0], [(reason.replace("_", " "), count) for _, reason, count in counts]
        left = released + sum(count for _, count in losses)
        if losses or ledger is not None:
            rows.append((source, start, None, left))
        for reason, count in losses:
            left -= count
            rows.append((source, reason, count, left))
        rows.append((source, RELEASED, None, released))
    schema = {"source": pl.String(), "step": pl.String(), "lost": pl.Int64(), "left": pl.Int64()}
    return pl.DataFrame(rows, schema, orient="row"), ledger is not None


def _ledger(release: Release) -> pl.DataFrame | None:
    """It is no part of a release, but lies beside one that is still in its workspace."""
    folder = release.folder.absolute().parent / "quality" / release.info.benchmark
    ledger, metrics = folder / "ledger.csv", folder / "metrics.json"
    if not (ledger.is_file() and metrics.is_file()) or audit_mismatch(release.folder, release.info, metrics):
        return None
    return pl.read_csv(ledger, infer_schema=False).select(unguarded(pl.col(*tables.CLIP, "task", "stage", "reason")))


def _lost_by_votes(release: Release, source: str, released: int) -> list[tuple[str, int]]:
    """Where the release's own figures tell: the source's labels are those of one panel of raters."""
    panels = [panel for panel in release.info.agreement if panel["source"] == source]
    voted = release.items.filter(source=source)["agreement"].null_count() == 0
    if len(panels) != 1 or not voted or panels[0]["kept"]["clips"] < released:
        return []
    losses = [(reason.replace("_", " "), count) for reason, count in sorted(panels[0]["dropped"].items())]
    rest = panels[0]["clips"] - sum(count for _, count in losses) - released
    return losses + ([("other reasons", rest)] if rest > 0 else [])
