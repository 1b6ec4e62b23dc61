"""The versions that a workspace has published, and the rule for the next one's number."""

import re
from collections.abc import Iterable
from dataclasses import replace

from curation.core.errors import InputError, some
from curation.core.workspace.layout import Workspace
from curation.release.diff import compare, numbers
from curation.release.lock import Lock

VERSION = re.compile(r"\d+\.\d+\.\d+")


def published_versions(workspace: Workspace) -> list[str]:
    stems = (path.stem for path in workspace.lock_file("0").parent.glob("*.json"))
    return sorted(filter(VERSION.fullmatch, stems), key=numbers)


def version_before(version: str, published: Iterable[str]) -> str | None:
    return max((other for other in published if numbers(other) < numbers(version)), key=numbers, default=None)


def lock_before(workspace: Workspace) -> Lock | None:
    """The lock of the highest published version below the one being built."""
    before = version_before(workspace.settings.release.version, published_versions(workspace))
    return _with_protocols(Lock.read(workspace.lock_file(before)), workspace) if before else None


def previous_lock(workspace: Workspace) -> Lock | None:
    """The lock that `release.previous` names, by its version or its path."""
    named = workspace.settings.release.previous
    if named is None:
        return None
    path = workspace.lock_file(named) if VERSION.fullmatch(named) else workspace.resolve(named)
    if not path.exists():
        published = some(published_versions(workspace)) or "none"
        raise InputError(f"params.yaml, release.previous: there is no {path}. Published versions: {published}.")
    return _with_protocols(Lock.open(path), workspace)


def _with_protocols(lock: Lock, workspace: Workspace) -> Lock:
    """A lock before format 3 does not say which tasks stand apart, so the manifest does."""
    if lock.header.format >= 3:
        return lock
    apart = [name for name, task in workspace.tasks.items() if task.stands_apart]
    return replace(lock, header=lock.header.model_copy(update={"own_protocols": apart}))


def require_fitting_version(new: Lock, before: Lock | None, published: Iterable[str]) -> None:
    """Refuse a number that claims more compatibility with the version before than there is."""
    version, published = new.header.version, list(published)
    if before is None:
        if published and version not in published:
            raise InputError(
                f"params.yaml, release.version: {version} is below every published version "
                f"({some(published)}). Raise it."
            )
        return
    diff = compare(before, new)
    if numbers(version) < numbers(diff["least_version"]):
        broken = [name for name, task in diff["tasks"].items() if task["scores_compare"] is False]
        why = f"scores on {some(broken)} no longer compare" if broken else "there are new tasks or more training items"
        raise InputError(
            f"params.yaml, release.version: {version} is too small a step from {before.header.version}, because {why}. "
            f"Set it to {diff['least_version']}. `mme-emotion diff` lists the changes."
        )


def require_same_content(published: Lock, new: Lock, where: object) -> None:
    """A published version never changes."""
    old = published.header
    # Croissant's file holds the day of publishing.
    files = [
        {name: sha for name, sha in lock.header.files.items() if name != "croissant.json"} for lock in (published, new)
    ]
    if old.fingerprint != new.header.fingerprint:
        difference = f"other items (fingerprint {old.fingerprint}, now {new.header.fingerprint})"
    elif files[0] != files[1]:
        difference = "the same items but other evidence, encoding, terms or card"
    else:
        return
    raise InputError(
        f"{where} already holds version {old.version} with {difference}. A published version never changes: "
        f"set `release.version` in params.yaml to {compare(published, new)['least_version']}."
    )
