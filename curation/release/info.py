"""release.json: what a release is, for programs. Its card says the same to people."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, StringConstraints, ValidationError
from typing_extensions import TypedDict  # pydantic takes the standard one from Python 3.12 on

from curation.core.errors import InputError
from curation.io.user_files import read_json_file
from curation.io.yaml_files import Name
from curation.workspace.manifest import LABEL_KINDS, Kind, Published, Scoring
from curation.workspace.sources import Source

FORMAT = 1
FILE = "release.json"
StoredT = TypeVar("StoredT", bound=BaseModel)
# Names in someone else's release become paths here, so they must not lead out of a folder.
Shard = Annotated[str, StringConstraints(pattern=r"^data/\w[\w.-]*/\w+-\d+\.parquet$")]


class SplitInfo(BaseModel):
    items: int
    fingerprint: str
    shards: list[Shard]
    transcripts: str | None = None  # their digest, which the fingerprint leaves out; null up to version 0.3.0


class LeftOutRaters(TypedDict):
    raters: int  # how many the source has
    excluded: list[int]  # places among them
    reserved: list[int]


class Redaction(TypedDict):
    """What a withdrawal took from one released clip. It says nothing of who withdrew."""

    lost_turns: list[int]
    lost_notes: bool


class TaskInfo(BaseModel):
    title: str | None
    kind: Kind
    select: str
    scoring: Scoring
    definition: dict[str, Any]  # the manifest's entry, by which `hydrate` makes withheld items again
    questions: dict[str, list[str]]  # by source
    quotas: dict[str, int]  # by source, where one was set
    official_splits: list[str]  # the sources whose own split was kept
    agreement: list[dict[str, Any]]  # for each source and question with votes: alpha and the human score
    splits: dict[Name, SplitInfo]

    @property
    def has_labels(self) -> bool:
        return self.kind in LABEL_KINDS


class ReleaseInfo(BaseModel):
    format: int = FORMAT
    benchmark: Name
    version: str
    fingerprint: str
    toolkit: str
    title: str | None
    description: str | None
    citation: str | None
    creator: str | None
    url: str | None
    headline: str | None
    best_published: Published | None
    levels: dict[str, str]  # of each task that has one, present or absent
    tasks: dict[Name, TaskInfo]
    absent_tasks: dict[str, list[str]]  # with the sources that would feed them
    sources: dict[str, Source]
    agreement: list[dict[str, Any]]
    decisions: list[dict[str, Any]]
    settings: dict[str, Any]
    models: dict[str, str]  # name and revision
    # Up to version 0.3.0, by source: the dropped clips whose lines were taken out of other items' context.
    withdrawn: dict[str, list[str]] = Field(default_factory=dict)
    dropped: dict[str, int] = Field(default_factory=dict)  # by source: how many clips the curator dropped
    # For `hydrate`, of each source that shares only ids:
    redactions: dict[str, dict[str, Redaction]] = Field(default_factory=dict)
    left_out_raters: dict[str, LeftOutRaters] = Field(default_factory=dict)
    changes: dict[str, Any] | None = None  # since the version before
    edition: Literal["local", "published", "hydrated"] = "local"
    repository: str | None = None  # on the Hub
    files: dict[str, str]  # SHA-256 of each shard

    @property
    def identity(self) -> dict[str, str]:
        """How predictions and results name this release."""
        return {"benchmark": self.benchmark, "version": self.version, "fingerprint": self.fingerprint}

    @property
    def split_fingerprints(self) -> dict[str, dict[str, str]]:
        return {
            name: {split: part.fingerprint for split, part in task.splits.items()} for name, task in self.tasks.items()
        }


def read_stored(path: Path, model: type[StoredT], newest_format: int) -> StoredT:
    stored = read_json_file(path)
    if isinstance(stored, dict) and isinstance(stored.get("format"), int) and stored["format"] > newest_format:
        raise InputError(f"{path} has format {stored['format']}, from a later mme-emotion. Upgrade this one.")
    try:
        return model.model_validate(stored)
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"]))
        raise InputError(
            f"{path} is damaged, or another kind of file (at '{field}'). Build or fetch it again."
        ) from error
