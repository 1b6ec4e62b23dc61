"""The stages of dvc.yaml. Each reads tables, calls the topic packages, and writes tables."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from curation.core.workspace.layout import Workspace

NAMES = "stamp ingest agree segment filter split transcribe cues release audit publish".split()


def run_stage(workspace: "Workspace", name: str, *arguments: str) -> None:
    from curation.core.engine.claims import claiming

    with claiming(workspace.cache, workspace.root, name):
        import_module(f"curation.cli.stages.{name}").run(workspace, *arguments)
