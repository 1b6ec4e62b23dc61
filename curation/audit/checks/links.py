"""What a source of links has lost, and whether some classes lost more than others."""

import polars as pl

from curation.audit.evidence import Build, Evidence
from curation.audit.finding import Fault, Outcome, Skipped, check, noted
from curation.core import tables
from curation.core.errors import some
from curation.core.terminal import percent
from curation.corpora.links import LOSSES, READER


@check(
    title="Linked videos are missing",
    advice=(
        "`mme-emotion fetch` tries unfetched and failed links again. Where one class lost more, say so in the "
        "source's description, or add links for it."
    ),
)
def lost_links(evidence: Evidence, limit: float) -> Outcome:
    if not evidence.build:
        return Skipped("a release does not hold the links that were lost")
    lost = evidence.build.ledger.filter(pl.col("reason").is_in(LOSSES)).unique(tables.CLIP).sort(tables.CLIP)
    if lost.is_empty() and all(source.reader != READER for source in evidence.release.info.sources.values()):
        return Skipped("no source is a table of links")
    faults = []
    for (source,), own in lost.partition_by("source", as_dict=True).items():
        entries, classes = evidence.build.counts[source]["ingested"], _by_class(evidence.build, own, source)
        if len(own) > limit * entries or (classes["share"] > limit).any():
            reasons = ", ".join(f"{n:,} {reason}" for reason, n in own.group_by("reason").len().sort("reason").rows())
            text = f"{source}: {len(own):,} of {entries:,} entries have no video ({reasons})."
            faults.append(Fault(text, noted(own, pl.col("detail"))))
            for (question,), part in classes.partition_by("question", as_dict=True).items():
                losses = (
                    f"{r['answer']} {r['lost']:,} of {r['len']:,} ({percent(r['share'])}%)" for r in part.to_dicts()
                )
                faults.append(Fault(f"{source}, lost by {question}: {some(losses, 30)}."))
    return faults


def _by_class(build: Build, lost: pl.DataFrame, source: str) -> pl.DataFrame:
    """For each label of each question that lost any clip, the worst first."""
    labels = build.answers.filter(pl.col("reason").is_null(), source=source).explode("answer").drop_nulls("answer")
    counts = (
        labels.unique(["clip_id", "question", "answer"])
        .group_by("question", "answer")
        .agg(pl.len(), lost=pl.col("clip_id").is_in(lost["clip_id"].implode()).sum())
        # A column of titles or notes is no question with classes.
        .filter(pl.sum("lost").over("question") > 0, pl.max("len").over("question") > 1)
    )
    shares = counts.with_columns(share=pl.col("lost") / pl.col("len"))
    return shares.sort("question", "share", "answer", descending=[False, True, False])
