"""Download from the Hugging Face Hub, and tell its faults apart. The token comes from the environment."""

import re
from pathlib import Path

import huggingface_hub
from huggingface_hub import constants, errors
from huggingface_hub.utils import filter_repo_objects

from curation.core.errors import InputError
from curation.core.progress import say

# Neither a lost connection, from huggingface-hub 1 on, nor every failure of Xet is an OSError.
FAULTS = (OSError, errors.HTTPError, errors.XetError, errors.XetDownloadError)
_XET_STATUS = re.compile(r"HTTP status \w+ error \((\d{3}) ")
_CAUSES = {401: "access was refused", 403: "access was refused", 404: "the Hub has no such name or version"}


def download(
    repository: str, *, repo_type: str = "dataset", revision: str | None = None, only: list[str] | None = None
) -> Path:
    """A folder with a repository's files, or `only` those that match. Without a network, an earlier download serves."""
    try:
        try:
            return snapshot(repository, repo_type, revision, only)
        except HubUnreached:
            return snapshot(repository, repo_type, revision, only, local=True)
    except (*FAULTS, RuntimeError, errors.HFValidationError) as error:
        status = status_of(error)
        cause = _CAUSES.get(status, f"HTTP {status}") if status else type(error).__name__
        raise InputError(
            f"{repository}{f'@{revision}' if revision else ''} could not be fetched from the Hub ({cause}). Check the "
            f"name, the version and the network; a private or gated {repo_type} needs a token in HF_TOKEN."
        ) from error


class HubUnreached(ConnectionError):
    """The Hub gave no answer at all."""


def snapshot(
    repository: str, repo_type: str, revision: str | None, only: list[str] | None, local: bool = False
) -> Path:
    """As `download`, with huggingface-hub's own errors. With `local`, only its cache is asked."""
    if not local:
        _announce(repository, repo_type, revision, only)
    folder = huggingface_hub.snapshot_download(
        repository, repo_type=repo_type, revision=revision, allow_patterns=only, local_files_only=local
    )
    return Path(folder)


def _announce(repository: str, repo_type: str, revision: str | None, only: list[str] | None) -> None:
    """Say how large a model is. Without this first request, huggingface-hub waits for ever on a silent network, and
    takes a refusal for a finished download."""
    try:
        info = huggingface_hub.HfApi().repo_info(
            repository,
            repo_type=repo_type,
            revision=revision,
            timeout=constants.HF_HUB_ETAG_TIMEOUT,
            files_metadata=True,
        )
    except (errors.HfHubHTTPError, errors.HFValidationError):
        raise
    except Exception as error:  # the types depend on which HTTP library this version uses
        raise HubUnreached(f"the Hub was not reached: {type(error).__name__}") from error
    wanted = filter_repo_objects(info.siblings or [], allow_patterns=only, key=lambda file: file.rfilename)
    if repo_type == "model" and (megabytes := sum(file.size or 0 for file in wanted) / 1e6) >= 1:
        say(f"Downloading {repository} ({megabytes:,.0f} MB); this happens once.")


def status_of(error: BaseException) -> int | None:
    """The HTTP status behind a fault. Xet, the Hub's storage, gives it only in its message or by the fault's type."""
    if type(error).__name__ in ("XetAuthorizationError", "XetAuthenticationError"):
        return 401
    if told := _XET_STATUS.search(str(error)):
        return int(told[1])
    return getattr(getattr(error, "response", None), "status_code", None)
