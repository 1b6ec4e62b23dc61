"""Make a new workspace from the files of this one."""

import shutil
import subprocess
from pathlib import Path

from ruamel.yaml import YAML

from curation.core.errors import InputError, MachineError

_PACKAGED = Path(__file__).with_name("template")
TEMPLATE = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2]  # in a wheel, or in a clone
_SAMPLE = {"benchmark": "mme-emotion", "sources": {"sample": "sources/sample"}}
_UNPUBLISHED = {"version": "0.1.0", "previous": None, "publish_to": None, "approve": None}
_WRITTEN = {
    "quality/decisions.csv": "source,clip_id,speaker,action,question,label,reason\n",
    ".dvc/config": "[core]\n    analytics = false\n    check_update = false\n",
    ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
    ".gitignore": "/.cache/\n/build/\n/quality/*/\n/dvc_plots/\n",
}


def make_workspace(folder: Path) -> None:
    copied = [TEMPLATE / name for name in ("params.yaml", "dvc.yaml", "quality/gates.yaml")]
    copied += [
        *TEMPLATE.glob("sources/*.yaml"),
        *TEMPLATE.glob("manifests/*.yaml"),
        *TEMPLATE.glob("sources/sample/**/*.*"),
    ]
    targets = {path: folder / path.relative_to(TEMPLATE) for path in copied}
    for target in [*targets.values(), *(folder / name for name in _WRITTEN)]:
        if target.exists():
            raise InputError(f"{target} already exists, and is left as it is. Name a new or empty folder.")
    if not shutil.which("git"):
        raise MachineError("git was not found, and DVC needs it. Install git.")
    for path, target in targets.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)
    for name, text in _WRITTEN.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    _point_at_sample(folder / "params.yaml")
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)


def _point_at_sample(params: Path) -> None:
    """A clone's own params.yaml may name its owner's corpora and destination."""
    yaml = YAML()
    settings = yaml.load(params)
    release = {**settings.get("release", {}), **_UNPUBLISHED}
    if any(settings.get(key) != value for key, value in {**_SAMPLE, "release": release}.items()):
        settings.update(_SAMPLE, release=release)
        yaml.dump(settings, params)
