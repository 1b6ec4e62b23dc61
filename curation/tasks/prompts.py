"""The text that a model is shown. It quotes only what the corpus gave, never a transcript or cue of ours."""

from collections.abc import Iterable, Mapping
from typing import Any

from curation.evaluation.parsing import choices_by_question
from curation.workspace.manifest import PLACEHOLDER

_DEFAULTS = {
    "single": "Which {question} fits the person in this clip? Choose one of: {choices}.",
    "multi": "Which {question} fit the person in this clip? Choose all that apply from: {choices}.",
    "joint": "Give the {question} of the person in this clip, one line for each. Choose from:\n{choices}",
    "text": "Watch this clip, and give its {question} in a sentence or two.",
    "actions": (
        "What should be done for the person in this clip? List actions in order, each as <action>, from: {choices}."
    ),
}


def default_prompt(kind: str, questions: Iterable[str]) -> str:
    return _DEFAULTS[kind].replace("{question}", " and ".join(questions).replace("_", " "))


def fill_prompt(template: str, kind: str, row: Mapping[str, Any]) -> str:
    """One pass, so that braces in a corpus's text stay text."""
    turns = [f"{turn['speaker'] or 'Someone'}: {turn['text']}" for turn in row["context"] or [] if turn["text"]]
    choices = ", ".join(row["choices"] or [])
    if kind == "joint":
        choices = "\n".join(
            f"{name}: {', '.join(labels)}" for name, labels in choices_by_question(row["choices"]).items()
        )
    fields = {
        "choices": choices,
        "text": row["text"],
        "context": "\n".join(turns) or "(nothing has been said yet)",
        "profile": row["profile"] or "(unknown)",
    }
    return PLACEHOLDER.sub(lambda field: fields[field[1]], template)
