"""release.json: what a release is, for programs. Its card says the same to people."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import polars as pl
from pydantic import BaseModel, Field, PrivateAttr, StringConstraints, ValidationError
from typing_extensions import TypedDict  # pydantic takes the standard one from Python 3.12 on

from curation.core import tables
from curation.core.errors import InputError
from curation.core.io.text_files import read_json_file
from curation.core.io.user_files import column_name
from curation.core.io.yaml_files import Name
from curation.core.progress import say_once
from curation.core.registry import Registry, plugins_in_use
from curation.core.workspace.manifest import Published, Scoring, Task
from curation.core.workspace.sources import Source
from curation.core.workspace.splits import is_official
from curation.release.fingerprint import release_fingerprint, split_fingerprint, transcripts_digest
from curation.tasks.kinds.base import KINDS, TaskKind
from curation.version import __version__

FORMAT = 3  # 2 brought folds, and 3 codes for clip ids and tasks that stand apart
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

    @classmethod
    def of(cls, items: pl.DataFrame) -> Self:
        fingerprint = split_fingerprint(items["digest"])
        return cls(items=len(items), fingerprint=fingerprint, transcripts=transcripts_digest(items), shards=[])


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
    fold_by: str | None = None  # corpus or language, where the task has a fold for each
    fold_names: dict[int, str] = Field(default_factory=dict)  # the corpus or language that each then tests
    own_protocol: bool = False  # its splits do not agree with the other tasks', so it is judged alone
    _plugin: str | None = PrivateAttr(default=None)  # what to say where its kind is lacking

    @classmethod
    def of(cls, task: Task, items: pl.DataFrame, agreement: list[dict[str, Any]] | None = None) -> Self:
        """From the task's own items. Writing them fills in the lists of shards."""
        entries = {source: task.entry(source) for source in task.entries}
        parts = {split: items.filter(split=split) for split in tables.SPLITS if split in items["split"]}
        return cls(
            title=task.title,
            kind=task.kind,
            select=task.select,
            scoring=task.scoring,
            definition=task.model_dump(mode="json", by_alias=True, exclude_unset=True),
            questions={source: [*map(column_name, entry.questions)] for source, entry in entries.items()},
            quotas={source: entry.items for source, entry in entries.items() if entry.items},
            official_splits=[source for source, entry in entries.items() if is_official(entry.splits)],
            agreement=agreement or [],
            splits={split: SplitInfo.of(part) for split, part in parts.items()},
            folds=dict(items["fold"].drop_nulls().value_counts().sort("fold").rows()),
            fold_by=task.fold_by,
            fold_names=dict(items.select("fold", task.fold_by).unique().sort("fold").rows()) if task.fold_by else {},
            own_protocol=task.stands_apart,
        )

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
    version: str = "1.0.0"
    fingerprint: str
    toolkit: str
    title: str | None = None
    description: str | None = None
    citation: str | None = None
    creator: str | None = None
    url: str | None = None
    headline: str | None = None
    best_published: Published | None = None
    levels: dict[str, str] = Field(default_factory=dict)  # of each task that has one, present or absent
    tasks: dict[Name, TaskInfo]
    absent_tasks: dict[str, list[str]] = Field(default_factory=dict)  # with the sources that would feed them
    sources: dict[str, Source]
    agreement: list[dict[str, Any]] = Field(default_factory=list)
    decisions: list[dict[str, Any]] = Field(default_factory=list)
    settings: dict[str, Any] = Field(default_factory=dict)
    models: dict[str, str] = Field(default_factory=dict)  # name and revision
    imported: bool = False  # from somebody's table, so no setting, gate or vote had a part in it
    # Up to version 0.3.0, by source: the dropped clips whose lines were taken out of other items' context.
    withdrawn: dict[str, list[str]] = Field(default_factory=dict)
    dropped: dict[str, int] = Field(default_factory=dict)  # by source: how many clips the curator dropped
    # For `hydrate`, of each source that shares only ids:
    redactions: dict[str, dict[str, Redaction]] = Field(default_factory=dict)
    left_out_raters: dict[str, LeftOutRaters] = Field(default_factory=dict)
    cue_columns: dict[ColumnName, CueColumn] = Field(default_factory=dict)  # beyond those that every release has
    plugins: dict[str, PluginInfo] = Field(default_factory=dict)
    generated: dict[str, dict[str, str]] = Field(default_factory=dict)  # by source: which model made which part
    lowered_gates: dict[str, str] = Field(default_factory=dict)  # how each differs from its default
    channel_needs: dict[str, str] = Field(default_factory=dict)  # by task: what `stress` found, as a sentence
    changes: dict[str, Any] | None = None  # since the version before
    edition: Literal["local", "published", "hydrated"] = "local"
    repository: str | None = None  # on the Hub
    files: dict[str, str]  # SHA-256 of each shard

    @classmethod
    def of(cls, tasks: dict[str, TaskInfo], **facts: Any) -> Self:
        """Of a release that this toolkit is about to write."""
        fingerprint = release_fingerprint(_split_fingerprints(tasks))
        return cls(format=FORMAT, toolkit=__version__, fingerprint=fingerprint, tasks=tasks, files={}, **facts)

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
        return _split_fingerprints(self.tasks)

    @property
    def pooled_tasks(self) -> list[str]:
        """Those in the config `all`: the tasks whose splits agree with each other, or else the only one."""
        return [name for name, task in self.tasks.items() if not task.own_protocol or len(self.tasks) == 1]

    @property
    def closed_sources(self) -> list[str]:
        """Those that share only ids."""
        return [name for name, source in self.sources.items() if source.license.share == "ids"]

    @property
    def coded_sources(self) -> list[str]:
        return coded_sources(self.sources)


def coded_sources(sources: Mapping[str, Source]) -> list[str]:
    """Those that withhold even their clip ids. An edition has codes in their place."""
    return [name for name, source in sources.items() if source.license.share == "ids" and not source.public_ids]


def _split_fingerprints(tasks: dict[str, TaskInfo]) -> dict[str, dict[str, str]]:
    return {name: {split: part.fingerprint for split, part in task.splits.items()} for name, task in tasks.items()}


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
