"""Bring a workspace of an earlier version up to date. Each part looks at its own files, so a second run is harmless."""

import shutil
import subprocess
from collections.abc import Iterator
from functools import cached_property
from io import StringIO
from itertools import count
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from curation.cli.stages import NAMES
from curation.core.digests import file_digest
from curation.core.engine.claims import claiming
from curation.core.errors import InputError
from curation.core.files import keep_out_of_git, write_text
from curation.core.io.outputs import OutputFolder
from curation.core.io.text_files import read_text
from curation.core.workspace import pipeline
from curation.core.workspace.layout import Workspace
from curation.core.workspace.scaffold import GITIGNORE, TEMPLATE
from curation.release.info import FILE
from curation.release.reader import Release

_REMOVED_STAGES = ["gather", "shortlist", "match", "check"]


class _Backup:
    """A new folder with the files as they were."""

    def __init__(self, root: Path) -> None:
        self._root = root

    @cached_property
    def folder(self) -> Path:
        folders = (self._root / f"before-upgrade-{number}" for number in count(1))
        keep_out_of_git(new := next(folder for folder in folders if not folder.exists()))
        return new

    def keep(self, path: Path) -> None:
        # Under its own name, DVC would take the copy for a second pipeline.
        copy = self.folder / f"{path.relative_to(self._root)}{'.txt' if path.stem == 'dvc' else ''}"
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, copy)

    def replace(self, path: Path, text: str) -> None:
        if path.exists():
            self.keep(path)
        write_text(path, text, durable=True)


def upgrade_workspace(workspace: Workspace) -> list[str]:
    """Gives a line for each change."""
    backup, changes = _Backup(workspace.root), list[str]()
    is_old = pipeline.pipeline_format(workspace.root) < pipeline.FORMAT
    if not is_old:
        pipeline.require_current(workspace.root)
    parts = [_gates, _gitignore, _lock] if is_old else []
    # dvc.yaml comes last, so a run that is cut short is completed by the next.
    for part in [*parts, _release, _ledger, _tables, *([_pipeline] if is_old else [])]:
        changes += part(workspace, backup)
    if not changes:
        return ["This workspace is up to date."]
    kept = [f"The earlier files are in {backup.folder}."] if "folder" in vars(backup) else []
    return [*changes, *kept, "Run `dvc repro`. Transcripts and cues in the cache are used where they still hold."]


def _pipeline(workspace: Workspace, backup: _Backup) -> Iterator[str]:
    path = workspace.root / "dvc.yaml"
    old, new = _load(path), _load(TEMPLATE / "dvc.yaml")
    remarks = list(pipeline.carry_over(old, new))
    backup.replace(path, _as_text(new))
    yield f"dvc.yaml: the stages are {', '.join(NAMES)}."
    yield from (f"dvc.yaml: {remark}" for remark in remarks)


def _lock(workspace: Workspace, backup: _Backup) -> Iterator[str]:
    """Or `dvc push` would still carry the earlier tables."""
    if not (path := workspace.root / "dvc.lock").exists():
        return
    lock = _load(path)
    ours = [name for name, stage in lock.get("stages", {}).items() if pipeline.stage_run_by(stage)]
    for name in ours:
        del lock["stages"][name]
    if ours:
        backup.replace(path, _as_text(lock))
        yield "dvc.lock: only your own stages are left in it."


def _gates(workspace: Workspace, backup: _Backup) -> Iterator[str]:
    """Up to 0.4.0, a `limit` of 0.6 stood for none, and a higher one turned `max_lead` off."""
    if not (path := workspace.root / "quality" / "gates.yaml").exists():
        return
    gates = _load(path)
    gate = (gates.get("release") or {}).get("constant_answer")
    if not isinstance(gate, dict):
        return
    limit = gate.get("limit")
    if limit == 0.6:
        del gate["limit"]
    elif isinstance(limit, int | float) and limit > 0.6 and "max_lead" not in gate:
        gate["max_lead"] = 1
    else:
        return
    backup.replace(path, _as_text(gates))
    yield "quality/gates.yaml: constant_answer is written anew, and trips as it did."


def _gitignore(workspace: Workspace, backup: _Backup) -> Iterator[str]:
    path = workspace.root / ".gitignore"
    own = read_text(path) if path.exists() else ""
    if GITIGNORE in own:
        return
    listed = subprocess.run(["git", "ls-tree", "-dz", "--name-only", "HEAD"], cwd=workspace.root, capture_output=True)
    in_git = [f"!/{name}/\n" for name in listed.stdout.decode().split("\0") if name]
    backup.replace(path, GITIGNORE + "".join(line for line in in_git if line not in GITIGNORE) + own)
    yield ".gitignore: git takes no new folder unless that file names it, since a folder may hold footage."


def _release(workspace: Workspace, backup: _Backup) -> Iterator[str]:
    """Up to 0.3.0, no record said which files of the release a build may replace."""
    output = OutputFolder(workspace.release, "release")
    if output.has_record() or not (output.path / FILE).is_file():
        return
    texts = [path for name in ("README.md", "LICENSE.md", FILE) if (path := output.path / name).is_file()]
    for path in texts:
        backup.keep(path)
    output.adopt(Release.open(output.path).info.files | {path.name: file_digest(path) for path in texts})
    yield f"{output.path.name}/: the next build may replace this release."


def _ledger(workspace: Workspace, backup: _Backup) -> Iterator[str]:
    """Nothing tells whether someone has typed into it."""
    path = workspace.quality / "ledger.csv"
    if path.is_file() and not OutputFolder(workspace.quality, "ledger").has_record():
        backup.keep(path)
        path.unlink()
        yield f"{path.relative_to(workspace.root)}: moved, with any notes in it. The next build writes it anew."


def _tables(workspace: Workspace, _: _Backup) -> Iterator[str]:
    """No copy is kept: they hold nothing of the curator's, and may hold the words of someone who has withdrawn."""
    if not any((workspace.build / name).is_dir() for name in _REMOVED_STAGES):
        return
    for name in _REMOVED_STAGES:
        with claiming(workspace.cache, workspace.root, name):
            pass  # which gives up the stage's claims on the cache
    for name in ["stamps", *NAMES[1 : NAMES.index("release")], *_REMOVED_STAGES]:
        shutil.rmtree(workspace.build / name, ignore_errors=True)
    yield "build/: the earlier tables are removed."


def _load(path: Path) -> Any:
    yaml = YAML()
    yaml.preserve_quotes = True
    try:
        return yaml.load(read_text(path)) or {}
    except YAMLError as error:
        raise InputError(f"{path} is not valid YAML. Mend it and run again. {' '.join(str(error).split())}") from error


def _as_text(document: Any) -> str:
    yaml, text = YAML(), StringIO()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width = 120
    yaml.dump(document, text)
    return text.getvalue()
