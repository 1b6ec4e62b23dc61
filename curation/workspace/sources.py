"""sources/<name>.yaml: how a corpus is read, and on what terms it may be used."""

from typing import Any, Literal

from pydantic import Field, model_validator

from curation.workspace.yaml_files import Section

Origin = Literal["perceived", "simulated", "model", "acted"]  # in order of preference
GroupBy = Literal["speaker", "dialogue", "recording"]
Sharing = Literal["ids", "annotations", "media"]  # from least to most
RaterKind = Literal["human", "simulated", "model"]
Level = Literal["nominal", "multi"]


class License(Section):
    name: str = "unknown"
    share: Sharing = "ids"
    url: str | None = None
    terms: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value


class Question(Section):
    level: Level = "nominal"


class Source(Section):
    reader: str
    title: str | None = None
    description: str | None = None
    labelled_by: str | None = None
    url: str | None = None
    citation: str | None = None
    license: License = License()
    language: str | None = None
    group_by: GroupBy | None = None
    questions: dict[str, Question] = Field(default_factory=dict)
    faces: bool = True
    demonstration: bool = False
    # For the table reader:
    raters: RaterKind = "human"
    origin: Origin = "perceived"
    uncut: list[str] = Field(default=["uncut/*"])
