"""Find pretrained models: in a folder first, then in the download cache, then at their publisher."""

from dataclasses import dataclass
from pathlib import Path

import huggingface_hub  # which loads its parts only when they are used

from curation.core.digests import digest, file_digest
from curation.core.errors import MachineError
from curation.engine.cache import Cache

_SMALL_FILES = ["*.json", "*.txt"]
_WEIGHTS = [["model.safetensors", "model-*.safetensors", "model.bin"], ["pytorch_model*.bin"]]


@dataclass(frozen=True)
class Checkpoint:
    name: str
    revision: str  # a Hub commit, or a digest of the folder's content
    folder: Path | None = None

    def fetch(self) -> Path:
        """The folder that holds the weights. They are downloaded once, and then need no network."""
        if self.folder:
            return self.folder
        try:
            folder = _config_file(self.name, self.revision).parent
            for patterns in _WEIGHTS:  # repositories hold the same weights in several formats; one will do
                if _is_complete(folder):
                    break
                huggingface_hub.snapshot_download(
                    self.name, revision=self.revision, allow_patterns=_SMALL_FILES + patterns
                )
        except (OSError, RuntimeError) as error:  # the second from a download over Xet
            raise _unavailable(self.name, error) from error
        if not _is_complete(folder):
            raise _unavailable(self.name, "it holds no Transformers or CTranslate2 weights")
        return folder

    def is_present(self) -> bool:
        return self.folder is not None or _is_complete(_config_file(self.name, self.revision).parent)


def find_folder(name: str, root: Path, models_folder: Path | None, config: str) -> Path | None:
    """A copy of `name` on this machine, known by its `config` file."""
    places = [models_folder / name, models_folder / Path(name).name] if models_folder else []
    return next((folder for folder in [*places, root / Path(name).expanduser()] if (folder / config).is_file()), None)


def find_model(name: str, root: Path, models_folder: Path | None, cache: Cache) -> Checkpoint:
    """Pin `name` to a revision without fetching its weights. It is a folder, or `org/name[@revision]`."""
    if folder := find_folder(name, root, models_folder, "config.json"):
        return Checkpoint(name, _content_digest(folder, cache), folder)
    repository, _, revision = name.partition("@")
    try:
        return Checkpoint(repository, _config_file(repository, revision or "main").parent.name)
    except (OSError, ValueError) as error:
        raise _unavailable(name, error) from error


def _config_file(repository: str, revision: str) -> Path:
    try:  # once a model is here, a newer upload must not change a build
        return Path(
            huggingface_hub.hf_hub_download(repository, "config.json", revision=revision, local_files_only=True)
        )
    except FileNotFoundError:
        return Path(huggingface_hub.hf_hub_download(repository, "config.json", revision=revision))


def _is_complete(folder: Path) -> bool:
    """Whether an earlier download got as far as the last weight file, and the tokenizer."""
    whole = any((folder / name).is_file() for name in ["model.safetensors", "model.bin", "pytorch_model.bin"])
    shards = list(folder.glob("*model-*-of-*"))
    all_shards = bool(shards) and len(shards) == int(shards[0].stem.rpartition("-")[2])
    return (whole or all_shards) and any([*folder.glob("vocab*"), *folder.glob("tokenizer.json")])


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
