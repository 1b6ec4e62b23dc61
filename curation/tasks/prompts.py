"""The text that a model is shown. It quotes only what the corpus gave, never a transcript or cue of ours."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from curation.kinds.responses import choices_by_question
from curation.workspace.manifest import PLACEHOLDER, SourceEntry, Task

_DEFAULTS = {
    "single": "Which {question} fits the person in this clip? Choose one of: {choices}.",
    "multi": "Which {question} fit the person in this clip? Choose all that apply from: {choices}.",
    "joint": "Give the {question} of the person in this clip, one line for each. Choose from:\n{choices}",
    "text": "Watch this clip, and give its {question} in a sentence or two.",
    "actions": (
        "What should be done for the person in this clip? List actions in order, each as <action>, from: {choices}."
    ),
}


def with_prompts(rows: pl.DataFrame, task: Task, entry: SourceEntry) -> pl.DataFrame:
    """Set `prompt` and `prompt_origin`. A `prompt` that a row already has is its benchmark's authors'."""
    questions = " and ".join(entry.questions).replace("_", " ")
    template = entry.prompt or _DEFAULTS[task.kind].replace("{question}", questions)
    theirs = pl.when(task.authors_prompt).then("prompt")
    shown = rows.select(theirs, "choices", "text", "context", "profile").iter_rows(named=True)
    return rows.with_columns(
        prompt=pl.Series([row["prompt"] or _fill(template, task.kind, row) for row in shown], dtype=pl.String),
        prompt_origin=pl.when(theirs.is_not_null())
        .then(pl.lit("authors"))
        .otherwise(pl.lit("manifest" if entry.prompt else "default")),
    )


def _fill(template: str, kind: str, row: Mapping[str, Any]) -> str:
    """One pass, so that braces in a corpus's text stay text."""
    turns = [f"{turn['speaker'] or 'Someone'}: {turn['text']}" for turn in row["context"] or [] if turn["text"]]
    choices = ", ".join(row["choices"] or [])
    if kind == "joint":
        choices = "\n".join(
            f"{name}: {', '.join(labels)}" for name, labels in choices_by_question(row["choices"]).items()
        )
    fields = {
        "choices": choices,
        "text": row["text"] or "",
        "context": "\n".join(turns) or "(nothing has been said yet)",
        "profile": row["profile"] or "(unknown)",
    }
    return PLACEHOLDER.sub(lambda field: fields[field[1]], template)
