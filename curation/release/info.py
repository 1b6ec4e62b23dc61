"""release.json: what a release is, for programs. Its card says the same to people."""

from typing import Any

from pydantic import BaseModel

from curation.workspace.manifest import LABEL_KINDS, Kind, Published, Scoring
from curation.workspace.sources import Source

FORMAT = 1
FILE = "release.json"


class SplitInfo(BaseModel):
    items: int
    fingerprint: str
    shards: list[str]


class TaskInfo(BaseModel):
    title: str | None
    kind: Kind
    select: str
    scoring: Scoring
    questions: dict[str, list[str]]  # by source
    quotas: dict[str, int]  # by source, where one was set
    official_splits: list[str]  # the sources whose own split was kept
    agreement: list[dict[str, Any]]  # for each source and question with votes: alpha and the human score
    splits: dict[str, SplitInfo]

    @property
    def has_labels(self) -> bool:
        return self.kind in LABEL_KINDS


class ReleaseInfo(BaseModel):
    format: int = FORMAT
    benchmark: str
    version: str
    fingerprint: str
    toolkit: str
    title: str | None
    description: str | None
    citation: str | None
    headline: str | None
    best_published: Published | None
    levels: dict[str, str]  # of each task that has one, present or absent
    tasks: dict[str, TaskInfo]
    absent_tasks: dict[str, list[str]]  # with the sources that would feed them
    sources: dict[str, Source]
    agreement: list[dict[str, Any]]
    decisions: list[dict[str, Any]]
    settings: dict[str, Any]
    models: dict[str, str]  # name and revision
    withheld: dict[str, str] = {}  # in a published edition: the sources that share less than media, and what they share
    files: dict[str, str]  # SHA-256 of each shard
