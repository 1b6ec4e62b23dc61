"""The text that a model is shown. It quotes only what the corpus gave, never a transcript or cue of ours."""

from collections.abc import Mapping
from typing import Any

from curation.workspace.manifest import PLACEHOLDER

DEFAULTS = {
    "single": "Which {question} fits the person in this clip? Choose one of: {choices}.",
    "multi": "Which {question} fit the person in this clip? Choose all that apply from: {choices}.",
}


def default_prompt(kind: str, question: str) -> str:
    return DEFAULTS[kind].replace("{question}", question.replace("_", " "))


def fill_prompt(template: str, row: Mapping[str, Any]) -> str:
    """One pass, so that braces in a corpus's text stay text."""
    turns = [f"{turn['speaker'] or 'Someone'}: {turn['text']}" for turn in row["context"] or [] if turn["text"]]
    fields = {
        "choices": ", ".join(row["choices"] or []),
        "text": row["text"],
        "context": "\n".join(turns) or "(nothing has been said yet)",
    }
    return PLACEHOLDER.sub(lambda field: fields[field[1]], template)
