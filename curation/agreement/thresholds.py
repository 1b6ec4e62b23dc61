"""Which labels are sure enough to use."""

import polars as pl

from curation.core.tables import Frame
from curation.core.workspace.settings import AgreementSettings

ABSTAINED = "abstained"
REASONS = [
    "no_votes",
    ABSTAINED,
    "too_few_raters",
    "opposed_votes",
    "tie",
    "no_majority",
    "low_share",
    "low_probability",
    "low_overlap",
    "wide_spread",
]
# A label that the votes did not make: the corpus's own, on a clip that has too few to replace it.
BESIDE_FEW_VOTES = (pl.col("raters").fill_null(0) > 0) & pl.col("agreement").is_null()
VOTES_IN_WORDS = (
    pl.col("votes").list.eval(pl.format("{} {}", *map(pl.element().struct.field, ("label", "count")))).list.join(", ")
)


def too_many_abstained(rules: AgreementSettings) -> pl.Expr:
    """Whether enough raters were asked, and at least half of them could not tell."""
    voted, abstained = pl.col("raters").fill_null(0), pl.col("abstentions").fill_null(0)
    return (abstained >= voted) & (abstained + voted >= rules.min_raters)


def apply_thresholds(answers: Frame, rules: AgreementSettings) -> Frame:
    """Add `reason` and `detail`, which are null where the label passes."""
    raters, sureness, votes = pl.col("raters"), pl.col("sureness").round(9), VOTES_IN_WORDS

    def beyond(measure: str, side: str, limit: float) -> tuple[pl.Expr, pl.Expr]:
        fails = (pl.col("measure") == measure) & (sureness < limit if side == "<" else sureness > limit)
        return fails, pl.format(f"{{}} {side} {limit:g} ({{}})", sureness.round(3), votes)

    abstained = pl.col("abstentions")
    checks = [
        (raters.is_null() & (rules.without_votes == "drop"), pl.lit("agreement.without_votes is drop")),
        (too_many_abstained(rules), pl.format("{} of {} raters could not tell", abstained, abstained + raters)),
        ((raters < rules.min_raters) & ~BESIDE_FEW_VOTES, pl.format(f"{{}} of at least {rules.min_raters}", raters)),
        ((pl.col("measure") == "sides") & pl.col("tie"), votes),
        (pl.col("tie"), votes),
        (raters.is_not_null() & (pl.col("answer").list.len() == 0), votes),
        beyond("share", "<", rules.min_share),
        beyond("probability", "<", rules.min_probability),
        beyond("overlap", "<", rules.min_overlap),
        beyond("spread", ">", rules.max_spread),
    ]
    return answers.with_columns(
        reason=pl.coalesce(
            pl.when(fails).then(pl.lit(reason)) for reason, (fails, _) in zip(REASONS, checks, strict=True)
        ),
        detail=pl.coalesce(pl.when(fails).then(detail) for fails, detail in checks),
    )
