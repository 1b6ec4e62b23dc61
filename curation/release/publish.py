"""Publish a version: check its number, write its edition, send it, and keep its lock."""

import os
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from curation.core import tables
from curation.core.errors import InputError
from curation.core.files import flush
from curation.core.io.outputs import clear_scratch, scratch_folder
from curation.core.terminal import table
from curation.core.workspace.layout import Workspace
from curation.release import lock as lock_files
from curation.release.approval import Terms
from curation.release.edition import published_info, write_edition
from curation.release.info import ReleaseInfo, coded_sources
from curation.release.licences import require_permitted
from curation.release.lock import Lock, items_file
from curation.release.reader import Release
from curation.release.search import require_nothing_withheld
from curation.release.versions import (
    lock_before,
    previous_lock,
    published_versions,
    require_fitting_version,
    require_same_content,
)
from curation.release.withdrawal import require_copies_decided, without_withdrawn

_LEAVES = {"media": "media and annotations", "annotations": "annotations, no media", "ids": "ids alone"}


@dataclass(frozen=True)
class Publication:
    summary: str
    listing: str = ""  # what would leave the machine, while that awaits approval


def in_experiment() -> bool:
    """Whether `dvc exp run` started this stage."""
    return "DVC_EXP_BASELINE_REV" in os.environ


def clear_leftovers(workspace: Workspace) -> None:
    """A killed run's edition holds media. It goes even if this run publishes nothing."""
    settings = workspace.settings.release
    clear_scratch(workspace.build)
    if settings.publish_to and not settings.repository:
        clear_scratch(workspace.resolve(settings.publish_to) / workspace.settings.benchmark)


def publish(workspace: Workspace, release: Release) -> Publication:
    settings = workspace.settings.release
    if not settings.publish_to:
        return Publication("no; set release.publish_to in params.yaml")
    if in_experiment():
        return Publication("no; an experiment never publishes. Apply it, then run `dvc repro`")
    require_copies_decided(workspace, release)
    require_permitted(release)
    info, before = published_info(release, settings.repository), lock_before(workspace)
    lock, kept = _new_lock(workspace, release, info, before), workspace.lock_file(settings.version)
    require_fitting_version(lock, before, published_versions(workspace))
    target = None if settings.repository else _target_folder(workspace, settings.publish_to, release)
    # Beside the target, so that a rename puts the version in place whole.
    with scratch_folder(target.parent if target else workspace.build) as scratch:
        edition = scratch / "edition"
        written, lock = write_edition(release, info, lock, edition)
        require_nothing_withheld(workspace, release, written, lock)
        _require_room_for_lock(kept, lock, edition)
        if target:
            place, published = str(target), _move(edition, lock, target)
        elif settings.approve != (code := Terms.of(info, settings).code):
            remedy = f'not yet; if the list above is right, set release.approve: "{code}"'
            return Publication(remedy, _listing(workspace, release, edition))
        else:
            from curation.release.hub import push  # slow to import, and every build loads this module

            place, published = f"{settings.publish_to}, tag v{settings.version}", push(edition, lock, settings)
    if not kept.exists():
        published.write(kept)
    return Publication(
        f"{place}{'' if published is lock else ' (it was there already)'}; commit {kept} and its .items.csv"
    )


def _new_lock(workspace: Workspace, release: Release, info: ReleaseInfo, before: Lock | None) -> Lock:
    """It passes on what earlier versions tested, also of clips that this release lacks."""
    clips = tables.CLIPS.read(workspace.build, columns=[*tables.CLIP, "sha256"]).rename({"sha256": "media_sha256"})
    tested = [earlier.decoded(clips).ever_tested for earlier in (before, previous_lock(workspace)) if earlier]
    lock = Lock.of_items(info, release.items, without_withdrawn(workspace, pl.concat(tested)) if tested else None)
    return lock.coded(pl.concat([release.items.select(clips.columns), clips]), coded_sources(workspace.sources))


def _target_folder(workspace: Workspace, destination: str, release: Release) -> Path:
    target = workspace.resolve(destination) / release.info.benchmark / release.info.version
    barred = {
        "the release itself": release.folder,
        "the build's own folder": workspace.build,
        "the cache": workspace.resolve(workspace.settings.cache.folder),
        **{
            f"the source {name}, which is never written to": workspace.source_folder(name) for name in workspace.sources
        },
    }
    for what, folder in barred.items():
        if target.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"params.yaml, release.publish_to: {target} is inside {what}. Name another folder.")
    return target


def _require_room_for_lock(kept: Path, lock: Lock, edition: Path) -> None:
    listing, ours = items_file(kept), items_file(edition / lock_files.FILE)
    if kept.exists():
        require_same_content(Lock.read(kept), lock, kept)
    elif listing.exists() and listing.read_bytes() not in (b"", ours.read_bytes()):
        raise InputError(
            f"{listing} exists without its {kept.name}, and lists other items. Move it, or restore that file."
        )


def _move(edition: Path, lock: Lock, target: Path) -> Lock:
    """The lock of what the folder holds afterwards."""
    if not target.exists():
        for path in edition.rglob("*"):
            flush(path)
        edition.rename(target)  # fails, rather than overwrites, if another publisher came first
        flush(target.parent)
        return lock
    if not (target / lock_files.FILE).is_file():
        raise InputError(f"{target} exists and is no published version. Move it, or change `release.publish_to`.")
    published = Lock.read(target / lock_files.FILE)
    require_same_content(published, lock, target)
    return published


def _listing(workspace: Workspace, release: Release, edition: Path) -> str:
    settings = workspace.settings.release
    leaves = {name: _LEAVES[source.license.share] for name, source in release.info.sources.items()}
    leaves |= dict.fromkeys(release.info.coded_sources, "codes for its ids")
    sources = [
        [name, source.license.name, leaves[name], f"{release.items.filter(source=name).height:,}"]
        for name, source in release.info.sources.items()
    ]
    files = [
        [path.relative_to(edition), f"{path.stat().st_size:,}"] for path in sorted(edition.rglob("*")) if path.is_file()
    ]
    audience = ("private" if settings.private else "PUBLIC") + (", gated" if settings.gated else "")
    title = f"Nothing was sent. With approval, this would go to {settings.publish_to} ({audience}):"
    return "\n\n".join(
        [title, table(sources, ["source", "licence", "what leaves", "items"], 3), table(files, ["file", "bytes"])]
    )
