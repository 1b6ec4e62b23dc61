"""Publish an edition to a folder, where a version never changes once it is there."""

import tempfile
from pathlib import Path

from curation.errors import InputError
from curation.release.edition import write_edition
from curation.release.reading import Release


def publish_to_folder(release: Release, destination: Path) -> tuple[Path, bool]:
    """Where the version lies, and whether this call put it there."""
    info = release.info
    target = destination / info.benchmark / info.version
    if target.resolve().is_relative_to(release.folder.resolve()):
        raise InputError(
            f"params.yaml, release.publish_to: {target} is inside the release itself. Name another folder."
        )
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".publishing-") as scratch:
        edition = write_edition(release, Path(scratch, "edition"))
        if not target.exists():
            edition.folder.rename(target)  # fails, rather than overwrites, if another publisher came first
            return target, True
    published = Release.open(target).info
    if published.fingerprint != info.fingerprint:
        difference = f"other items (fingerprint {published.fingerprint}, now {info.fingerprint})"
    elif (published.files, published.sources) != (edition.info.files, edition.info.sources):
        difference = "the same items but other evidence, encoding or terms"
    else:
        return target, False
    raise InputError(
        f"{target} already holds version {info.version} with {difference}. A published version never changes: "
        "raise `release.version` in params.yaml."
    )
