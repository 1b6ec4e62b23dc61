"""A rubric is a YAML file of prompts. It rates a response either step by step, or on dimensions."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from curation.core.digests import digest
from curation.core.errors import InputError, some, suggest
from curation.core.io.user_files import column_name
from curation.core.io.yaml_files import Label, Name, Section, read_yaml
from curation.release.info import TaskInfo

_OURS = {path.stem: path for path in sorted(Path(__file__).with_name("rubrics").glob("*.yaml"))}
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_EVIDENCE = ["question", "reference", "situation", "transcript", "audio", "visual"]


def _placeholders(required: Sequence[str], optional: Sequence[str] = ()) -> AfterValidator:
    def check(prompt: str) -> str:
        found, known = _PLACEHOLDER.findall(prompt), [*required, *optional]
        if unknown := [name for name in found if name not in known]:
            raise ValueError(f"this prompt cannot use {{{unknown[0]}}}. {suggest(unknown[0], known)}")
        if absent := [name for name in required if name not in found]:
            raise ValueError(f"this prompt needs {{{absent[0]}}}")
        return prompt

    return AfterValidator(check)


class StepPrompts(Section):
    # The first two are given nothing of the item, so that neither can know the label.
    split: Annotated[str, _placeholders(["response"])]
    describe: Annotated[str, _placeholders([])]
    rate: Annotated[str, _placeholders(["steps", "reference"], [*_EVIDENCE, "last_step"])]


class Dimension(Section):
    asks: str
    questions: list[Label] = Field(default_factory=list)  # only for these; by default for all


class Rubric(Section):
    name: Name
    version: Label
    questions: list[Label] = Field(default_factory=list)  # whose tasks it rates when no rubric is named
    steps: StepPrompts | None = None
    prompt: Annotated[str, _placeholders(["response", "dimension"], _EVIDENCE)] | None = None
    dimensions: dict[Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9]*(_[a-z0-9]+)*$")], Dimension] = Field(
        default_factory=dict
    )
    scale: tuple[int, int] = (1, 5)
    legality: bool = False  # a list of actions also gets its share of legal ones, as one more dimension

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.prompt) != bool(self.dimensions) or bool(self.steps) == bool(self.prompt):
            raise ValueError("give either `steps`, or `prompt` and `dimensions`")
        if not 0 <= self.scale[0] < self.scale[1] <= 100:
            raise ValueError("`scale` is the lowest and the highest rating, within 0 to 100, such as [1, 5]")
        if reserved := {"id", "rater", "step", "rating", "score", "legality"} & set(self.dimensions):
            raise ValueError(f"a dimension cannot be named '{min(reserved)}'")
        return self

    @property
    def about(self) -> dict[str, object]:
        """The digest tells two wordings apart even where nobody raised the version."""
        scale = {} if self.steps else {"scale": list(self.scale)}
        return {"name": self.name, "version": self.version, "digest": digest(self.model_dump())[:12], **scale}

    def dimensions_for(self, task: TaskInfo) -> dict[str, Dimension]:
        return {name: d for name, d in self.dimensions.items() if not d.questions or _asks(task, d.questions)}

    def suits(self, task: TaskInfo) -> bool:
        return task.has_labels if self.steps else bool(self.dimensions_for(task))


def choose_rubrics(tasks: Mapping[str, TaskInfo], named: str | None) -> dict[str, Rubric]:
    """The rubric of each task that has one."""
    if named:
        if named not in _OURS and not Path(named).exists():
            raise InputError(f"--rubric {named} is no file and none of ours. {suggest(named, _OURS)}")
        rubric = read_yaml(_OURS.get(named, Path(named)), Rubric)
        chosen = {name: rubric for name, task in tasks.items() if rubric.suits(task)}
    else:
        ours = [read_yaml(path, Rubric) for path in _OURS.values()]
        chosen = {
            name: rubric
            for name, task in tasks.items()
            for rubric in ours
            if (task.has_labels if rubric.steps else not task.has_labels and _asks(task, rubric.questions))
        }
    if not chosen:
        raise InputError(
            f"No rubric suits {some(tasks)}. Steps are rated only in tasks with labels; for others, name a rubric of "
            "dimensions with --rubric."
        )
    return chosen


def _asks(task: TaskInfo, questions: Sequence[str]) -> bool:
    return any(column_name(question) in asked for asked in task.questions.values() for question in questions)


def fill(prompt: str, fields: Mapping[str, str]) -> str:
    """One pass, so that braces in a response stay text."""
    return _PLACEHOLDER.sub(lambda field: fields[field[1]], prompt)


def quoted(text: str | None) -> str:
    """One line in quotation marks, which the text cannot close."""
    return json.dumps(text, ensure_ascii=False) if text else "(not known)"
