"""manifests/<benchmark>.yaml: the tasks, and what each draws from which source."""

import math
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from curation.errors import suggest
from curation.workspace.sources import GroupBy, Origin
from curation.workspace.yaml_files import Label, Name, Section

Kind = Literal["single", "multi", "joint", "text", "actions"]
Split = Literal["train", "validation", "test"]
PLACEHOLDER = re.compile(r"\{([A-Za-z_][\w.]*)\}")  # other braces, such as a JSON example's, stay as they are


def _shares(value: Any) -> Any:
    if isinstance(value, str) and value != "official":
        raise ValueError("write `official`, or shares such as {train: 0.8, test: 0.2}")
    return None if value == "official" else value


def _whole(shares: dict[Split, float] | None) -> dict[Split, float] | None:
    if shares is not None and not math.isclose(sum(shares.values()), 1, abs_tol=1e-6):
        raise ValueError(f"the shares add up to {sum(shares.values()):g}. Make them add up to 1")
    return shares and {split: share for split, share in shares.items() if share}


def _distinct(labels: list[str]) -> list[str]:
    folded = [label.casefold() for label in labels]
    if repeated := [label for label in labels if folded.count(label.casefold()) > 1]:
        raise ValueError(f"the label '{repeated[0]}' is listed twice")
    if len(labels) < 2:
        raise ValueError("list at least two labels")
    return labels


# None stands for the corpus's official split.
Splits = Annotated[dict[Split, Annotated[float, Field(ge=0)]] | None, BeforeValidator(_shares), AfterValidator(_whole)]
Labels = Annotated[list[Label], AfterValidator(_distinct)]


class Variant(Section):
    """A change to a clip's media that makes a harder task of it."""

    noise_snr_db: float | None = None
    blur: PositiveFloat | None = None  # the Gaussian's sigma, in percent of the frame's height
    drop: Literal["audio", "video"] | None = None
    seed: int = 0


class Draw(Section):
    """What one task takes from one source. What is not set here comes from the task."""

    items: Annotated[PositiveInt | None, BeforeValidator(lambda value: None if value == "all" else value)] = None
    question: str | None = None
    origin: Origin | None = None
    map: dict[Label, Label | None] = Field(default_factory=dict)
    labels: Labels | None = None
    splits: Splits = None
    within: list[Split] | None = None  # only clips from these official splits
    group_by: GroupBy | None = None
    variant: Variant | None = None
    prompt: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _quota_alone(cls, value: Any) -> Any:
        return {"items": value} if isinstance(value, str | int) else value


class Task(Section):
    title: str | None = None
    question: str
    kind: Kind = "single"
    labels: Labels | None = None
    prompt: str | None = None
    draws: dict[Name, Draw] = Field(alias="from", min_length=1)
    balance: bool = False
    splits: Splits = Field(default={"test": 1.0})
    select: Literal["gated", "given"] = "gated"
    media: Literal["required", "optional"] = "required"
    variant: Variant | None = None

    def draw(self, source: str) -> Draw:
        """A source's entry, completed from the task."""
        entry = self.draws[source]
        inherited = {"question", "labels", "splits", "variant", "prompt"} - entry.model_fields_set
        return entry.model_copy(update={name: getattr(self, name) for name in inherited})

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for source in self.draws:
            draw = self.draw(source)
            if self.select == "given" and (draw.items or draw.map or self.balance):
                raise ValueError("`select: given` takes the items as they are. Remove `items`, `map` and `balance`")
            if self.select == "gated" and self.kind in ("single", "multi") and not draw.labels:
                raise ValueError("list the task's `labels`")
            known = {label.casefold() for label in draw.labels or []}
            for target in draw.map.values():
                if target is not None and target.casefold() not in known:
                    hint = suggest(target, draw.labels or [])
                    raise ValueError(f"the map for {source} leads to '{target}', which is not in `labels`. {hint}")
            for field in PLACEHOLDER.findall(draw.prompt or ""):
                if field not in (fields := ["choices", "text", "context"]):
                    raise ValueError(f"the prompt has the unknown field {{{field}}}. {suggest(field, fields)}")
        return self


class Manifest(Section):
    title: str | None = None
    description: str | None = None
    citation: str | None = None
    tasks: dict[Name, Task] = Field(min_length=1)

    @model_validator(mode="after")
    def _usable_names(self) -> Self:
        names = [name.lower() for name in self.tasks]
        if {"all", "default"} & set(names):
            raise ValueError("no task can be called 'all' or 'default': those name the config that holds every task")
        if len(set(names)) < len(names):
            raise ValueError("two tasks' names differ only in letter case. Rename one")
        return self
