"""Which labels are sure enough to use."""

import polars as pl

from curation.agreement.labels import Questions
from curation.workspace.settings import AgreementSettings


def judge_answers(answers: pl.DataFrame, questions: Questions, rules: AgreementSettings) -> pl.DataFrame:
    """Add `reason` and `detail`, which are null where the label passes."""
    levels = pl.DataFrame(
        [(source, name, question.level) for (source, name), question in questions.items()],
        schema=dict.fromkeys(["source", "question", "level"], pl.String),
        orient="row",
    )
    raters, agreement, multi = pl.col("raters"), pl.col("agreement"), pl.col("level") == "multi"
    field = pl.element().struct.field
    tally = pl.col("votes").list.eval(pl.format("{} {}", field("label"), field("count"))).list.join(", ")
    checks = [
        ("no_votes", raters.is_null() & (rules.without_votes == "drop"), pl.lit("agreement.without_votes is drop")),
        ("too_few_raters", raters < rules.min_raters, pl.format(f"{{}} of at least {rules.min_raters}", raters)),
        ("tie", pl.col("tie"), tally),
        ("no_majority", raters.is_not_null() & (pl.col("answer").list.len() == 0), tally),
        *(
            (
                reason,
                applies & (agreement < limit - 1e-9),
                pl.format(f"{{}} < {limit} ({{}})", agreement.round(3), tally),
            )
            for reason, applies, limit in [
                ("low_overlap", multi, rules.min_overlap),
                ("low_share", ~multi, rules.min_share),
            ]
        ),
    ]
    return (
        answers.join(levels, on=["source", "question"], how="left")
        .with_columns(
            reason=pl.coalesce(pl.when(fails).then(pl.lit(reason)) for reason, fails, _ in checks),
            detail=pl.coalesce(pl.when(fails).then(detail) for _, fails, detail in checks),
        )
        .drop("level")
    )
