"""params.yaml."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, PositiveFloat, PositiveInt, field_validator, model_validator

from curation.core.io.yaml_files import Label, Name, Section
from curation.core.registry import registry

_HUB_DATASET = re.compile(r"hf://datasets/(\w[\w.-]*/\w[\w.-]*)/?")
Share = Annotated[float, Field(ge=0, le=1)]


class CacheSettings(Section):
    folder: str = ".cache"


class ModelSettings(Section):
    folder: str | None = None


class ShortlistSettings(Section):
    reserve: float | None = Field(default=None, ge=0)


class ClusterSettings(Section):
    address: str | None = None
    gpus_per_worker: float = Field(default=0, ge=0, le=1)


class UncutSettings(Section):
    min_pause: PositiveFloat = 0.4
    min_seconds: PositiveFloat = 0.8
    max_seconds: float = Field(default=15, ge=2)
    shots: bool = True

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min_seconds > self.max_seconds:
            raise ValueError("`min_seconds` is more than `max_seconds`, so no clip could be found")
        return self


class SegmentSettings(Section):
    max_height: int = Field(default=1080, ge=64)
    max_seconds: float = Field(default=180, gt=0, le=600)
    uncut: UncutSettings = UncutSettings()


class SpeechSettings(Section):
    model: str | None = "openai/whisper-small"
    aligners: dict[str, str] = Field(default={"en": "facebook/wav2vec2-base-960h"})
    use_corpus_text: bool = True
    batch_size: int = Field(default=16, ge=1, le=256)
    diarization: str | None = None


class CueSettings(Section):
    """Any other key is a cue's name: false turns it off, and a mapping gives its settings."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, bool | dict[str, Any] | None] = Field(init=False)

    faces: bool = True
    frames_per_second: float = Field(default=5, gt=0, le=60)
    min_speaker_clips: int = Field(default=5, ge=3)

    @classmethod
    def _own_keys(cls) -> list[str]:
        """With the toolkit's cues, so that reading params.yaml need not load them."""
        return [*super()._own_keys(), "audio", "visual", "embedding", "description"]

    @classmethod
    def further_keys(cls) -> list[str]:
        return list(registry("cue"))

    @property
    def shared(self) -> dict[str, Any]:
        """A cue that has a setting of the same name takes it from here."""
        return self.model_dump(include=set(CueSettings.model_fields))

    @property
    def by_name(self) -> dict[str, Any]:
        return self.model_extra or {}


class AgreementSettings(Section):
    min_share: Share = 0.6
    min_raters: PositiveInt = 3
    without_votes: Literal["keep", "drop"] = "keep"
    label_share: float = Field(default=0.5, gt=0, le=1)
    min_overlap: Share = 0.5
    max_spread: Share = 0.2
    min_probability: Share = 0.9
    exclude_raters: list[Label] = Field(default_factory=list)
    reserve_raters: list[Label] = Field(default_factory=list)


class AuditSettings(Section):
    media_megabytes: float = Field(default=25, ge=0, le=300)


class ReleaseSettings(Section):
    version: str = "0.1.0"
    previous: Label | None = None
    publish_to: str | None = None
    approve: Label | None = None
    private: bool = True
    gated: Literal["auto", "manual", False] = False

    @field_validator("version", mode="before")
    @classmethod
    def _three_numbers(cls, version: object) -> object:
        if not re.fullmatch(r"(0|[1-9]\d*)(\.(0|[1-9]\d*)){2}", str(version)):
            raise ValueError(f"'{version}' is not a version. Write three numbers, such as 1.0.0")
        return version

    @field_validator("publish_to")
    @classmethod
    def _a_folder_or_a_dataset(cls, destination: str | None) -> str | None:
        if destination and ":/" in destination and not _HUB_DATASET.fullmatch(destination):
            raise ValueError("write a folder, or hf://datasets/org/name")
        return destination

    @property
    def repository(self) -> str | None:
        """`org/name`, where the destination is the Hub."""
        dataset = _HUB_DATASET.fullmatch(self.publish_to or "")
        return dataset[1] if dataset else None


class PluginSettings(Section):
    """Read first, since the other settings may name what the plug-ins add."""

    plugins: list[str] = Field(default_factory=list)

    @classmethod
    def further_keys(cls) -> list[str]:
        return list(Settings.model_fields)

    @field_validator("plugins", mode="before")
    @classmethod
    def _one_or_none(cls, files: object) -> object:
        return [files] if isinstance(files, str) else files or []


class Settings(PluginSettings):
    benchmark: Name
    sources: dict[Name, str]
    seed: int = 0
    workers: PositiveInt = 2
    measure: Literal["released", "all"] = "released"
    cache: CacheSettings = CacheSettings()
    models: ModelSettings = ModelSettings()
    cluster: ClusterSettings = ClusterSettings()
    shortlist: ShortlistSettings = ShortlistSettings()
    segment: SegmentSettings = SegmentSettings()
    speech: SpeechSettings = SpeechSettings()
    cues: CueSettings = CueSettings()
    agreement: AgreementSettings = AgreementSettings()
    audit: AuditSettings = AuditSettings()
    release: ReleaseSettings = ReleaseSettings()

    @field_validator("benchmark")
    @classmethod
    def _not_a_workspace_folder(cls, name: str) -> str:
        if name.lower() in ("build", "sources", "manifests", "quality", "votes", "rating"):
            raise ValueError(f"the release would replace the workspace's own folder '{name}'. Choose another name")
        return name

    @field_validator("sources", mode="before")
    @classmethod
    def _at_least_one(cls, sources: object) -> object:
        if not sources:
            raise ValueError("no source is enabled. Add one, such as `sample: sources/sample`")
        return sources
