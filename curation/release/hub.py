"""Push an edition to the Hugging Face Hub: one commit, or several for a large edition, and then the tag.

Every attempt starts by reading what the Hub holds, so one that follows an interruption or a lost reply does only
what is left. The token comes from the environment or `hf auth login`, by way of huggingface-hub.
"""

import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi
from huggingface_hub.errors import OfflineModeIsEnabled
from tenacity import RetryCallState, retry, retry_if_exception, stop_after_attempt, wait_exponential_jitter

from curation.core.errors import InputError, MachineError, some
from curation.core.hub import FAULTS, status_of
from curation.core.progress import say
from curation.core.terminal import printable
from curation.core.workspace.settings import ReleaseSettings
from curation.release import lock as lock_files
from curation.release.lock import Lock, items_file
from curation.release.versions import VERSION, require_fitting_version, require_same_content, version_before

ATTEMPTS = 6
_BACKOFF = wait_exponential_jitter(max=60)
_LONGEST_WAIT = 330  # the Hub counts requests over five minutes
FILES_IN_A_COMMIT = 100  # the Hub advises no more, and gives a commit 60 seconds
_UNFINISHED = "unfinished.json"  # between the commits of one version: the names of the files that are ours
_CARD_MEANWHILE = f"""---
configs: [{{config_name: default, data_files: {_UNFINISHED}.none}}]
---

A new version is being uploaded. Until it is whole, load an earlier one by its tag.
"""
_IN_A_NEW_REPOSITORY = {".gitattributes", "README.md"}


def push(edition: Path, lock: Lock, settings: ReleaseSettings) -> Lock:
    """The lock of what the tag holds afterwards."""
    with _plain_faults(settings):
        return _attempt(_Repository(str(settings.repository)), edition, lock, settings)


@contextmanager
def _plain_faults(settings: ReleaseSettings) -> Iterator[None]:
    try:
        yield
    except OfflineModeIsEnabled as error:
        raise InputError(f"Nothing can be sent to {settings.publish_to} while HF_HUB_OFFLINE is set.") from error
    except FAULTS as error:
        status, place = status_of(error), settings.publish_to
        if status in (401, 403):  # a full storage quota is a 403 too, and only the Hub's own words tell
            said = printable(getattr(error, "server_message", None) or f"HTTP {status}")[:300].rstrip(".")
            raise InputError(
                f"The Hub refused access to {place} ({said}). HF_TOKEN must hold a token that may write there."
            ) from error
        if status in (409, 412):
            raise InputError(
                f"Someone else published to {place} meanwhile, and theirs stands. Run `dvc repro` again."
            ) from error
        if getattr(error, "errno", None) and not status:
            raise
        cause = f"HTTP {status}" if status else type(error).__name__
        raise MachineError(
            f"Publishing to {place} failed ({cause}). Earlier versions are whole; run `dvc repro` again."
        ) from error


def _is_passing(error: BaseException) -> bool:
    if not isinstance(error, FAULTS) or isinstance(error, OfflineModeIsEnabled):
        return False
    status = status_of(error)
    return status in (408, 429) or status >= 500 if status else not getattr(error, "errno", None)


def _wait(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = _asked_wait(getattr(getattr(error, "response", None), "headers", {}))
    seconds = _BACKOFF(state) if asked is None else min(asked, _LONGEST_WAIT)
    say(
        f"The Hub did not answer as it should ({error and (status_of(error) or type(error).__name__)}); next "
        f"try in {seconds:.0f} s."
    )
    return seconds


def _asked_wait(headers: Mapping[str, str]) -> int | None:
    """The Hub tells when a spent quota returns in `RateLimit`, in whole seconds."""
    if spent := re.search(r"\br=0; ?t=(\d+)", headers.get("RateLimit", "")):
        return int(spent[1]) + 1
    return int(asked) if (asked := headers.get("Retry-After", "")).isdigit() else None


class _Repository:
    def __init__(self, name: str) -> None:
        self.name = name
        self.api = HfApi()
        self.at: dict[str, Any] = {"repo_id": name, "repo_type": "dataset"}

    def lock(self, revision: str) -> Lock:
        with self._files(revision, lock_files.FILE, items_file(Path(lock_files.FILE)).name) as folder:
            return Lock.read(folder / lock_files.FILE)

    @contextmanager
    def _files(self, revision: str, *names: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as scratch:
            for name in names:
                self.api.hf_hub_download(filename=name, revision=revision, local_dir=scratch, **self.at)
            yield Path(scratch)

    def set_access(self, settings: ReleaseSettings) -> Any:
        """Before any upload. Gives the repository's state."""
        self.api.create_repo(private=settings.private, exist_ok=True, **self.at)
        info: Any = self.api.repo_info(**self.at)
        if settings.private and not info.private:
            raise InputError(f"{settings.publish_to} is public. To publish there, set `release.private: false`.")
        if settings.gated and info.gated != settings.gated:
            self.api.update_repo_settings(gated=settings.gated, **self.at)
            if (info := self.api.repo_info(**self.at)).gated != settings.gated:
                raise InputError(f"The Hub did not turn gating on for {settings.publish_to}, so nothing was sent.")
        return info

    def commit(self, edition: Path, lock: Lock, head: str, present: set[str]) -> str:
        """The commit that holds the edition: a new one, or the head where an earlier try got that far."""
        current = self.lock(head) if lock_files.FILE in present else None
        ours = set(current.header.files) if current else set()
        if _UNFINISHED in present:
            with self._files(head, _UNFINISHED) as folder:
                ours |= {_UNFINISHED, *json.loads((folder / _UNFINISHED).read_text())}
        if current is None and (foreign := sorted(present - _IN_A_NEW_REPOSITORY - ours)):
            raise InputError(
                f"{self.name} holds files that no release put there ({some(foreign)}). Name another repository."
            )
        if current and current.header.version == lock.header.version:
            require_same_content(current, lock, self.name)
            if _UNFINISHED not in present:
                return head
        files = {path.relative_to(edition).as_posix(): path for path in sorted(edition.rglob("*")) if path.is_file()}
        commits = _in_commits(files, (ours & present) - files.keys())
        message = f"{lock.header.benchmark} {lock.header.version}, fingerprint {lock.header.fingerprint}"
        try:
            # All bytes go first, so that the commits follow each other closely.
            additions = [change for changes in commits for change in changes if isinstance(change, CommitOperationAdd)]
            self.api.preupload_lfs_files(additions=additions, **self.at)
            for changes in commits:
                made = self.api.create_commit(operations=changes, commit_message=message, parent_commit=head, **self.at)
                head = made.oid
            return head
        except RuntimeError as error:  # a failed upload: wrapped over Git LFS, and bare over Xet
            raise error.__cause__ or ConnectionError(str(error)) from None
        except json.JSONDecodeError as error:  # the client reads the card's check as JSON, even a gateway's error page
            raise ConnectionError(str(error)) from error
        except ValueError as error:
            raise InputError(f"The Hub refused the commit: {' '.join(str(error).split())}") from error


def _in_commits(files: Mapping[str, Path], stale: set[str]) -> list[list[Any]]:
    """Between several commits, the head has a card that loads nothing: its shards are then of two versions."""

    def changes(names: Iterable[str]) -> list[Any]:
        return [CommitOperationAdd(n, files[n]) if n in files else CommitOperationDelete(n) for n in names]

    names = sorted({*files, *stale})
    if len(names) <= FILES_IN_A_COMMIT:
        return [changes(names)]
    shards = [name for name in names if name.startswith("data/")]
    notice = [
        CommitOperationAdd(_UNFINISHED, json.dumps(names).encode()),
        CommitOperationAdd("README.md", _CARD_MEANWHILE.encode()),
    ]
    batches = [shards[start : start + FILES_IN_A_COMMIT] for start in range(0, len(shards), FILES_IN_A_COMMIT)]
    return [notice, *map(changes, batches), changes(sorted({*names, _UNFINISHED} - set(shards)))]


@retry(retry=retry_if_exception(_is_passing), wait=_wait, stop=stop_after_attempt(ATTEMPTS), reraise=True)
def _attempt(repository: _Repository, edition: Path, lock: Lock, settings: ReleaseSettings) -> Lock:
    api, at, version = repository.api, repository.at, lock.header.version
    info = repository.set_access(settings)
    tags = {
        tag.name.removeprefix("v"): tag.name for tag in api.list_repo_refs(**at).tags if VERSION.fullmatch(tag.name[1:])
    }
    if version in tags:
        published = repository.lock(tags[version])
        require_same_content(published, lock, settings.publish_to)
    else:
        # A colleague may have published versions whose locks this workspace lacks.
        before = version_before(version, tags)
        require_fitting_version(lock, repository.lock(tags[before]) if before else None, tags)
        commit = repository.commit(edition, lock, info.sha, {file.rfilename for file in info.siblings})
        api.create_tag(tag=f"v{version}", revision=commit, **at)
        published = repository.lock(commit) if commit == info.sha else lock
    if info.private and not settings.private:
        api.update_repo_settings(private=False, **at)
    return published
