"""release.json: what a release is, for programs. Its card says the same to people."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, PrivateAttr, StringConstraints, ValidationError
from typing_extensions import TypedDict  # pydantic takes the standard one from Python 3.12 on

from curation.core.errors import InputError
from curation.core.io.text_files import read_json_file
from curation.core.io.yaml_files import Name
from curation.core.progress import say_once
from curation.core.registry import Registry, plugins_in_use
from curation.core.workspace.manifest import Published, Scoring, Task
from curation.core.workspace.sources import Source
from curation.tasks.kinds.base import KINDS, TaskKind

FORMAT = 2  # has folds. A release without them says 1, so that earlier versions of the toolkit open it
FILE = "release.json"
StoredT = TypeVar("StoredT", bound=BaseModel)
# Names in someone else's release become paths here, so they must not lead out of a folder.
Shard = Annotated[str, StringConstraints(pattern=r"^data/\w[\w.-]*/\w+-\d+\.parquet$")]
ColumnName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")]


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
    kind: str
    select: str
    scoring: Scoring
    definition: dict[str, Any]  # the manifest's entry, by which `hydrate` makes withheld items again
    questions: dict[str, list[str]]  # by source
    quotas: dict[str, int]  # by source, where one was set
    official_splits: list[str]  # the sources whose own split or folds were kept
    agreement: list[dict[str, Any]]  # for each source and question with votes: alpha and the human score
    splits: dict[Name, SplitInfo]
    folds: dict[int, int] = Field(default_factory=dict)  # the items of each. Together they are the test split
    _plugin: str | None = PrivateAttr(default=None)  # what to say where its kind is lacking

    @property
    def rules(self) -> TaskKind:
        """Its kind. Only this needs a plug-in that added the kind; the release opens without it."""
        if self.kind not in KINDS and self._plugin:
            raise InputError(f"The task kind '{self.kind}' {self._plugin}.")
        return KINDS.named(self.kind, FILE)

    @property
    def task(self) -> Task:
        _ = self.rules
        return Task.model_validate(self.definition)

    @property
    def has_labels(self) -> bool:
        return self.rules.has_labels


class CueColumn(BaseModel):
    cue: str
    holds: Literal["number", "text", "vector"]


class PluginInfo(BaseModel):
    version: str
    adds: dict[str, list[str]]  # the names of what the release uses, by their noun


class ReleaseInfo(BaseModel):
    format: int = 1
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
    cue_columns: dict[ColumnName, CueColumn] = Field(default_factory=dict)  # beyond those that every release has
    plugins: dict[str, PluginInfo] = Field(default_factory=dict)
    generated: dict[str, dict[str, str]] = Field(default_factory=dict)  # by source: which model made which part
    changes: dict[str, Any] | None = None  # since the version before
    edition: Literal["local", "published", "hydrated"] = "local"
    repository: str | None = None  # on the Hub
    files: dict[str, str]  # SHA-256 of each shard

    def model_post_init(self, _: object) -> None:
        for task in self.tasks.values():
            task._plugin = self._needs(KINDS.noun).get(task.kind)

    def _needs(self, noun: str) -> dict[str, str]:
        return {
            name: f"needs the plug-in {plugin} {about.version}. Install it, or load its file with --plugin"
            for plugin, about in self.plugins.items()
            for name in about.adds.get(noun, [])
        }

    def lacking(self, registry: Registry[Any]) -> dict[str, str]:
        """What the release uses of a plug-in that is not loaded, each with what to do."""
        return {name: f"it {remedy}" for name, remedy in self._needs(registry.noun).items() if name not in registry}

    def require(self, registry: Registry[Any], name: str) -> None:
        if why := self.lacking(registry).get(name):
            raise InputError(f"The release uses the {registry.noun} '{name}', and {why}.")

    def remark_on_plugins(self) -> None:
        for plugin in plugins_in_use() if self.plugins else ():
            if (recorded := self.plugins.get(plugin.name)) and recorded.version != plugin.version:
                say_once(
                    f"{self.benchmark} was built with {plugin.name} {recorded.version}, and this is {plugin.version}."
                )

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
