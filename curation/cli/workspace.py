"""The curator's commands. All but `init` run in a workspace."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from curation.cli import stages
from curation.core.engine.quiet import collect_garbage_rarely
from curation.core.errors import InputError, counted, suggest

if TYPE_CHECKING:
    from curation.core.workspace.layout import Workspace


def _workspace() -> "Workspace":
    from curation.core.workspace.layout import Workspace

    return Workspace.around(Path())


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def init(folder: Path) -> None:
    """Make a workspace, ready to build the sample corpus.

    DIR becomes a git repository with params.yaml, dvc.yaml, sources/, manifests/ and quality/.
    """
    from curation.core.workspace.scaffold import make_workspace

    make_workspace(folder)
    click.echo(f"Made a workspace in {folder}. Run `dvc repro` there, then name your own corpora in params.yaml.")


@click.command()
def upgrade() -> None:
    """Bring a workspace of an earlier version up to date.

    Your own stages and edits stay, and a copy of each file that changes is kept.
    """
    from curation.cli.upgrade import upgrade_workspace

    click.echo("\n".join(upgrade_workspace(_workspace())))


@click.command()
def doctor() -> None:
    """Look for what would stop a build, before a long run.

    This checks the programs, settings, sources, models and free disk of the workspace that you are in.
    """
    from curation.cli.doctor import examine

    faults = 0
    for subject, healthy, remark in examine(_workspace()):
        click.echo(f"{'ok  ' if healthy else 'FAIL'}  {subject}: {remark}")
        faults += not healthy
    if faults:
        raise click.ClickException(f"{counted(faults, 'check')} failed. Fix that before `dvc repro`.")


@click.command()
@click.argument("clip")
def explain(clip: str) -> None:
    """Show a clip's votes and cues, and why it is in or out.

    CLIP is a clip's id in the last build, SOURCE/ID, its file's name, or the id of one of its items.
    """
    from curation.audit.explain import tell_story

    click.echo(tell_story(_workspace(), clip))


@click.command()
@click.option("--prune", is_flag=True, help="Remove what no workspace's latest build uses.")
def cache(prune: bool) -> None:
    """Show the size of the per-clip cache, or prune it."""
    from collections import Counter

    from curation.core.engine.claims import survey
    from curation.core.terminal import table

    store = _workspace().cache
    steps, workspaces = survey(store, prune)
    total = sum(steps.values(), Counter[str]())
    rows = [
        [step, f"{size['files']:,}", *(f"{size[part] / 1e6:,.1f}" for part in ("bytes", "unused_bytes"))]
        for step, size in {**steps, "all": total}.items()
    ]
    click.echo(f"{store.folder}, used by {', '.join(workspaces) or 'no build yet'}\n")
    click.echo(table(rows, ["step", "files", "MB", "removed MB" if prune else "unused MB"]))
    if total["unused_files"]:
        advice = "were removed." if prune else "are unused: `mme-emotion cache --prune` removes them."
        click.echo(f"\n{total['unused_files']:,} files {advice}")


@click.command(hidden=True)
@click.argument("name")
@click.argument("arguments", nargs=-1)
def stage(name: str, arguments: tuple[str, ...]) -> None:
    """Run one stage of dvc.yaml."""
    collect_garbage_rarely()
    from curation.core.workspace.pipeline import require_current

    if name not in stages.NAMES:
        require_current(_workspace().root)
        raise InputError(f"There is no stage '{name}'. {suggest(name, stages.NAMES)}")
    stages.run_stage(_workspace(), name, *arguments)
