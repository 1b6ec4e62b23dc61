"""Make a new workspace from the files of this one."""

import io
import shutil
import subprocess
from pathlib import Path

from ruamel.yaml import YAML

from curation.core.errors import InputError, MachineError
from curation.core.files import replacing
from curation.core.io.outputs import require_writable

_PACKAGED = Path(__file__).with_name("template")
TEMPLATE = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[3]  # in a wheel, or in a clone
_COPIED = ["dvc.yaml", "quality/gates.yaml", "sources/*.yaml", "manifests/*.yaml", "sources/sample/**/*.*"]
_SAMPLE = {"benchmark": "mme-emotion", "sources": {"sample": "sources/sample"}}
_UNPUBLISHED = {"version": "0.1.0", "previous": None, "publish_to": None, "approve": None}
GITIGNORE = """\
# Folders may hold footage, so git takes only these. For one of your own, add a line such as !/scripts/
/*/
!/.dvc/
!/.github/
!/manifests/
!/quality/
!/sources/
!/votes/
/quality/*/
/sources/*/
!/sources/sample/
"""
_WRITTEN = {
    "quality/decisions.csv": "source,clip_id,speaker,action,question,label,reason\n",
    ".dvc/config": "[core]\n    analytics = false\n    check_update = false\n",
    ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
    ".gitignore": GITIGNORE,
}


def make_workspace(folder: Path) -> None:
    """Other files in `folder` stay. A run that was cut short is completed by the next."""
    contents = _contents()
    absent = {name: content for name, content in contents.items() if not _holds(folder / name, content)}
    if not absent and (folder / ".git").exists():
        raise InputError(f"The workspace {folder} already exists, and is left as it is. Name a new or empty folder.")
    for target in (folder / name for name in absent):
        if target.is_symlink() or (target.exists() and (target.is_dir() or target.stat().st_size)):
            raise InputError(f"{target} already exists, and is left as it is. Name a new or empty folder.")
        require_writable(target.parent)
    if not shutil.which("git"):
        raise MachineError("git was not found, and DVC needs it. Install git.")
    for name, content in absent.items():
        with replacing(folder / name) as scratch:
            scratch.write_bytes(content)
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def _contents() -> dict[str, bytes]:
    copied = [path for pattern in _COPIED for path in TEMPLATE.glob(pattern)]
    return {
        "params.yaml": _sample_params(),
        **{path.relative_to(TEMPLATE).as_posix(): path.read_bytes() for path in copied},
        **{name: text.encode() for name, text in _WRITTEN.items()},
    }


def _sample_params() -> bytes:
    """A clone's own params.yaml may name its owner's corpora and destination."""
    yaml, params = YAML(), TEMPLATE / "params.yaml"
    settings = yaml.load(params)
    release = {**settings.get("release", {}), **_UNPUBLISHED}
    if all(settings.get(key) == value for key, value in {**_SAMPLE, "release": release}.items()):
        return params.read_bytes()
    settings.update(_SAMPLE, release=release)
    yaml.dump(settings, edited := io.BytesIO())
    return edited.getvalue()
