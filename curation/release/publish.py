"""Publish a version: check its number, write its edition, send it, and keep its lock."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from curation.core.errors import InputError
from curation.core.terminal import table
from curation.release import lock as lock_files
from curation.release.edition import write_edition
from curation.release.hub import push
from curation.release.lock import Lock
from curation.release.reader import Release
from curation.release.versions import (
    lock_before,
    previous_lock,
    published_versions,
    require_fitting_version,
    require_same_content,
)
from curation.workspace.layout import Workspace

_LEAVES = {"media": "media and annotations", "annotations": "annotations, no media", "ids": "ids alone"}


@dataclass(frozen=True)
class Outcome:
    summary: str
    listing: str = ""  # what would leave the machine, while that awaits approval


def publish(workspace: Workspace, release: Release) -> Outcome:
    settings = workspace.settings.release
    if not settings.publish_to:
        return Outcome("no; set release.publish_to in params.yaml")
    before, kept = lock_before(workspace), workspace.lock_file(settings.version)
    lock = Lock.of_items(release.info, release.items, filter(None, [before, previous_lock(workspace)]))
    require_fitting_version(lock, before, published_versions(workspace))
    target = None if settings.repository else _target_folder(workspace.resolve(settings.publish_to), release)
    # Beside the target, so that a rename puts the version in place whole.
    with tempfile.TemporaryDirectory(
        dir=target.parent if target else workspace.build, prefix=".publishing-"
    ) as scratch:
        edition = Path(scratch, "edition")
        lock = write_edition(release, lock, edition, settings.repository)
        if kept.exists():
            require_same_content(Lock.read(kept), lock, kept)
        if target:
            place, published = str(target), _move(edition, lock, target)
        elif settings.approve != release.info.fingerprint:
            remedy = f'not yet; if the list above is right, set release.approve: "{release.info.fingerprint}"'
            return Outcome(remedy, _listing(workspace, release, edition))
        else:
            place, published = f"{settings.publish_to}, tag v{settings.version}", push(edition, lock, settings)
    if not kept.exists():
        published.write(kept)
    return Outcome(f"{place}{'' if published is lock else ' (it was there already)'}; commit {kept} and its .items.csv")


def _target_folder(destination: Path, release: Release) -> Path:
    target = destination / release.info.benchmark / release.info.version
    if target.resolve().is_relative_to(release.folder.resolve()):
        raise InputError(
            f"params.yaml, release.publish_to: {target} is inside the release itself. Name another folder."
        )
    target.parent.mkdir(parents=True, exist_ok=True)
    return target


def _move(edition: Path, lock: Lock, target: Path) -> Lock:
    """The lock of what the folder holds afterwards."""
    if not target.exists():
        edition.rename(target)  # fails, rather than overwrites, if another publisher came first
        return lock
    if not (target / lock_files.FILE).is_file():
        raise InputError(f"{target} exists and is no published version. Move it, or change `release.publish_to`.")
    published = Lock.read(target / lock_files.FILE)
    require_same_content(published, lock, target)
    return published


def _listing(workspace: Workspace, release: Release, edition: Path) -> str:
    settings = workspace.settings.release
    sources = [
        [name, source.license.name, _LEAVES[source.license.share], f"{release.items.filter(source=name).height:,}"]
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
