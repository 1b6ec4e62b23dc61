"""A workspace's dvc.yaml: which version of the pipeline it holds."""

from pathlib import Path

from curation.core.errors import UPGRADE, InputError
from curation.core.io.text_files import read_text
from curation.core.io.yaml_files import parsed

FORMAT = 2  # as `meta` of the stage `stamp` gives it. Up to version 0.4.0 there was none


def pipeline_format(root: Path) -> int:
    stages = (parsed(read_text(root / "dvc.yaml")) or {}).get("stages") or {}
    return int(stages.get("stamp", {}).get("meta", {}).get("format", 1))


def require_current(root: Path) -> None:
    if (written := pipeline_format(root)) < FORMAT:
        raise InputError(f"{root / 'dvc.yaml'} is from an earlier mme-emotion. {UPGRADE}")
    if written > FORMAT:
        raise InputError(f"{root / 'dvc.yaml'} is from a later mme-emotion. Install that version.")
