"""The text that a model is shown. It quotes only what the corpus gave, never a transcript or cue of ours."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from curation.core.workspace.manifest import PLACEHOLDER, SourceEntry, Task
from curation.tasks.kinds.base import KINDS, TaskKind


def with_prompts(rows: pl.DataFrame, task: Task, entry: SourceEntry) -> pl.DataFrame:
    """Set `prompt` and `prompt_origin`. A `prompt` that a row already has is its benchmark's authors'."""
    questions = " and ".join(entry.questions).replace("_", " ")
    kind = KINDS[task.kind]
    template = entry.prompt or kind.prompt.replace("{question}", questions)
    theirs = pl.when(task.authors_prompt).then("prompt")
    shown = rows.select(theirs, "choices", "text", "context", "profile").iter_rows(named=True)
    return rows.with_columns(
        prompt=pl.Series([row["prompt"] or _fill(template, kind, row) for row in shown], dtype=pl.String),
        prompt_origin=pl.when(theirs.is_not_null())
        .then(pl.lit("authors"))
        .otherwise(pl.lit("manifest" if entry.prompt else "default")),
    )


def _fill(template: str, kind: TaskKind, row: Mapping[str, Any]) -> str:
    """One pass, so that braces in a corpus's text stay text."""
    turns = [f"{turn['speaker'] or 'Someone'}: {turn['text']}" for turn in row["context"] or [] if turn["text"]]
    fields = {
        "choices": kind.list_choices(row["choices"] or []),
        "text": row["text"] or "",
        "context": "\n".join(turns) or "(nothing has been said yet)",
        "profile": row["profile"] or "(unknown)",
    }
    return PLACEHOLDER.sub(lambda field: fields[field[1]], template)
