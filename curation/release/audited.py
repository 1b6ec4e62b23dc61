"""Whether an audit's metrics.json is about a given release.

DVC caches the metrics and not the release, so `dvc checkout` can leave the two from different builds.
"""

from pathlib import Path

from curation.core.digests import file_digest
from curation.core.io.text_files import read_json_file
from curation.release.info import FILE, ReleaseInfo


def release_digest(folder: Path) -> str:
    """Of all that a release is: its release.json holds its terms and settings, and the checksum of every shard."""
    return file_digest(folder / FILE)[:16]


def audit_mismatch(folder: Path, info: ReleaseInfo, metrics_file: Path) -> str | None:
    """A message if the metrics are another build's. Those of version 0.3.0 name only a fingerprint."""
    metrics = read_json_file(metrics_file)
    metrics = metrics if isinstance(metrics, dict) else {}
    if metrics.get("fingerprint") != info.fingerprint:
        how = f"fingerprints {info.fingerprint} and {metrics.get('fingerprint', 'none')}"
    elif metrics.get("release") not in (None, release_digest(folder)):
        how = "the same items, but other evidence, settings or terms"
    else:
        return None
    return f"{folder} and {metrics_file} belong to different builds ({how}). Run `dvc repro`."
