"""The clips as the release has them. A build that runs, failed or was stopped has tables that are ahead of it."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from curation.audit.page.cards import DECIDED, built_decisions
from curation.audit.page.catalog import Catalog
from curation.core import tables
from curation.core.errors import InputError
from curation.core.files import read_json
from curation.core.workspace.layout import Workspace
from curation.release.info import FILE
from curation.release.reader import Release

_NONE_BUILT = pl.DataFrame(schema=dict.fromkeys(DECIDED, pl.String))
_COMPARED = ["id", "answer", "label_origin"]
_READ = [tables.CLIPS, tables.OUTCOMES, tables.ITEMS, tables.TRANSCRIPTS, tables.CUES]  # one of each stage


@dataclass(frozen=True, eq=False)
class LastBuild:
    release: Release | None
    workspace: Workspace | None
    catalog: Catalog
    obeyed: pl.DataFrame  # the decisions that the release follows, in the columns `DECIDED`
    remark: str | None = None  # set where the build did not finish

    @classmethod
    def of_release(cls, release: Release) -> "LastBuild":
        return cls(release, None, Catalog.of_items(release.items, release.info), _NONE_BUILT)

    @classmethod
    def of_workspace(cls, workspace: Workspace) -> "LastBuild":
        release = release_of(workspace)
        if finished := cls.if_finished(workspace, release):
            return finished
        if release:
            obeyed = pl.DataFrame(release.info.decisions, _NONE_BUILT.schema)
            remark = "The last build did not finish. These are the release's clips; `dvc repro` brings back the others."
            return cls(release, workspace, Catalog.of_items(release.items, release.info), obeyed, remark)
        try:
            catalog = Catalog.of_build(workspace.build, workspace.tasks, workspace.sources)
        except InputError:
            if not workspace.decisions_file.exists():
                raise
            catalog = Catalog.empty(workspace.tasks, workspace.sources)  # a decision may be what stops the build
        return cls(None, workspace, catalog, _NONE_BUILT, "No clip is released yet. Run `dvc repro`.")

    @classmethod
    def if_finished(cls, workspace: Workspace, release: Release | None) -> "LastBuild | None":
        """None unless the build's tables are all there, and are those from which the release was written."""
        before = build_stamp(workspace)
        with suppress(InputError, FileNotFoundError):
            if _is_written(workspace, release):
                catalog = Catalog.of_build(workspace.build, workspace.tasks, workspace.sources)
                if build_stamp(workspace) == before:
                    return cls(release, workspace, catalog, built_decisions(catalog.clips, catalog.labels))
        return None


def _is_written(workspace: Workspace, release: Release | None) -> bool:
    items = tables.ITEMS.read(workspace.build, columns=_COMPARED)
    if not release:
        return items.is_empty()  # as while all tasks wait for votes
    withdrawn = tables.OUTCOMES.scan(workspace.build).filter("withdrawn").group_by("source").len().collect()
    return (
        items.sort("id").equals(release.read_items(_COMPARED).select(_COMPARED).sort("id"))
        and {source: count for source, count in withdrawn.rows() if source in release.info.sources}
        == release.info.dropped
        and read_json(workspace.screening_file)["decisions"] == release.info.decisions
    )


def release_of(workspace: Workspace) -> Release | None:
    return Release.open(workspace.release) if (workspace.release / FILE).is_file() else None


def file_stamp(path: Path) -> tuple[int, ...]:
    """Changes when the file does."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return ()
    return status.st_mtime_ns, status.st_size, status.st_ino


def build_stamp(workspace: Workspace) -> list[tuple[int, ...]]:
    files = [*(table.path(workspace.build) for table in _READ), workspace.screening_file, workspace.release / FILE]
    return list(map(file_stamp, files))
