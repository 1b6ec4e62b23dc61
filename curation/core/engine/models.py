"""Find pretrained models: in a folder first, then in the download cache, then at their publisher."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from curation.core.digests import digest, file_digest
from curation.core.engine.cache import Cache
from curation.core.errors import MachineError

_CONFIG = "config.json"
_SMALL_FILES = ["*.json", "*.txt", "*.jinja"]
_WEIGHTS = [["model.safetensors", "model-*.safetensors", "model.bin"], ["pytorch_model*.bin"]]


@dataclass(frozen=True)
class Checkpoint:
    name: str
    revision: str  # a Hub commit, or a digest of the folder's content
    folder: Path | None = None

    @property
    def label(self) -> str:
        """For a release's record, so a folder goes by its last name alone."""
        return self.folder.name if self.folder else self.name

    def fetch(self) -> Path:
        """The folder that holds the weights. They are downloaded once, and then need no network."""
        return self.folder or _with_weights(self.name, self.revision)

    def is_present(self) -> bool:
        return self.folder is not None or _is_complete(_snapshot(self.name, self.revision, [_CONFIG], _has_config))


@cache
def _with_weights(name: str, revision: str) -> Path:
    for patterns in _WEIGHTS:  # repositories hold the same weights in several formats; one will do
        if _is_complete(folder := _snapshot(name, revision, _SMALL_FILES + patterns, _is_complete)):
            return folder
    raise _unavailable(name, "it holds no Transformers or CTranslate2 weights")


def download(repository: str, revision: str | None, patterns: list[str], suffices: Callable[[Path], bool]) -> Path:
    """A folder with a repository's files. Once a revision is here, a newer upload does not change a build."""
    from curation.core.hub import snapshot  # slow to import, and most stages name no model

    try:
        folder = snapshot(repository, "model", revision, patterns, local=True)
    except FileNotFoundError:
        return snapshot(repository, "model", revision, patterns)
    # huggingface-hub hands back whatever an interrupted download left, as if it were whole.
    return folder if suffices(folder) else snapshot(repository, "model", folder.name, patterns)


def _snapshot(name: str, revision: str | None, patterns: list[str], suffices: Callable[[Path], bool]) -> Path:
    try:
        return download(name, revision, patterns, suffices)
    except (OSError, ValueError, RuntimeError) as error:  # the last from a download over Xet
        raise _unavailable(name, error) from error


def find_folder(name: str, root: Path, models_folder: Path | None, config: str) -> Path | None:
    """A copy of `name` on this machine, known by its `config` file."""
    places = [models_folder / name, models_folder / Path(name).name] if models_folder else []
    return next((folder for folder in [*places, root / Path(name).expanduser()] if (folder / config).is_file()), None)


def find_model(name: str, root: Path, models_folder: Path | None, cache: Cache) -> Checkpoint:
    """Pin `name` to a revision without fetching its weights. It is a folder, or `org/name[@revision]`."""
    if folder := find_folder(name, root, models_folder, _CONFIG):
        return Checkpoint(name, _content_digest(folder, cache), folder)
    repository, _, revision = name.partition("@")
    if not _has_config(folder := _snapshot(repository, revision or None, [_CONFIG], _has_config)):
        raise _unavailable(name, f"no {_CONFIG} came")
    return Checkpoint(repository, folder.name)


def _has_config(folder: Path) -> bool:
    return (folder / _CONFIG).is_file()


def _is_complete(folder: Path) -> bool:
    """Whether an earlier download got as far as the last weight file, and what prepares the input."""
    whole = any((folder / name).is_file() for name in ["model.safetensors", "model.bin", "pytorch_model.bin"])
    shards = list(folder.glob("*model-*-of-*"))
    all_shards = bool(shards) and len(shards) == int(shards[0].stem.rpartition("-")[2])
    reads_text = _has_config(folder) and b'"vocab_size"' in (folder / _CONFIG).read_bytes()
    prepared = any(folder.glob("vocab*")) or (folder / "tokenizer.json").is_file()
    prepared = prepared or (not reads_text and (folder / "preprocessor_config.json").is_file())
    return (whole or all_shards) and prepared


def _content_digest(folder: Path, cache: Cache) -> str:
    files = sorted(path for path in folder.iterdir() if path.is_file())
    key = digest([(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files])
    if (known := cache.get("model-folders", key)) is None:
        known = digest([(path.name, file_digest(path)) for path in files])
        cache.put("model-folders", key, known)
    return str(known)


def _unavailable(name: str, cause: object) -> MachineError:
    if isinstance(cause, FileNotFoundError):  # how huggingface-hub says that it got no answer
        cause = "the Hub was not reached"
    return MachineError(
        f"The model '{name}' is in no folder and could not be downloaded ({str(cause).strip().splitlines()[0]}). "
        f"Check its name and the network, or put a copy in <folder>/{Path(name).name} and set `models.folder` "
        "in params.yaml."
    )
