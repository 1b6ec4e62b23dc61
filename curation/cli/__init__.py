"""The `mme-emotion` command. A build starts it once for each stage, so it imports only the command that runs."""

import errno
import io
import os
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from typing import Any

import click

from curation.core import plugins
from curation.core.engine.quiet import quiet_libraries
from curation.core.errors import ClipError, InputError, MachineError
from curation.core.extras import advice_on_missing
from curation.version import __version__


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Turn what a user can mend into one message with no traceback."""
        quiet_libraries()
        for stream in (sys.stdout, sys.stderr):
            # On Windows, a redirected stream has a code page.
            if isinstance(stream, io.TextIOWrapper) and stream.encoding.lower() != "utf-8":
                stream.reconfigure(encoding="utf-8", errors=stream.errors)
        try:
            return super().invoke(ctx)
        except (InputError, MachineError, ClipError) as error:
            raise click.ClickException(str(error)) from error
        except ModuleNotFoundError as error:
            if _blames_plugin(error):
                raise click.ClickException(f"A plug-in raised {plugins.describe_error(error)}.") from error
            least_extra = "build" if ctx.invoked_subcommand in ("stage", "doctor") else "eval"
            raise click.ClickException(advice_on_missing(str(error.name), least_extra)) from error
        except MemoryError as error:
            raise click.ClickException(
                "Out of memory. Free some, or lower `workers` in params.yaml, and run again."
            ) from error
        except Exception as error:
            if isinstance(error, OSError) and error.errno not in (None, errno.EPIPE):
                where = f"{error.filename}: " if error.filename else ""
                raise click.ClickException(f"{where}{error.strerror}. Fix that and run again.") from error
            if isinstance(error, click.ClickException | click.exceptions.Exit) or not _blames_plugin(error):
                raise
            raise click.ClickException(f"A plug-in raised {plugins.describe_error(error)}.") from error


def _blames_plugin(error: Exception) -> bool:
    return bool(plugins.place_in_plugin(error)) and not os.environ.get("MME_EMOTION_DEBUG")


def _take_plugins(command: click.Command) -> click.Command:
    if isinstance(command, click.Group):
        for part in command.commands.values():
            _take_plugins(part)
        return command
    return click.option(
        "--plugin",
        multiple=True,
        metavar="FILE.py",
        is_eager=True,
        expose_value=False,
        callback=lambda _context, _option, files: plugins.load_files(files),
        help="Load this plug-in first. Can be repeated.",
    )(command)


_COMMANDS_BY_MODULE = {
    "workspace": ["init", "upgrade", "doctor", "explain", "cache", "stage"],
    "audit": ["audit", "import", "repair"],
    **{name: [name] for name in "fetch annotate agreement check diff hydrate export baseline generate".split()},
    **{name: [name] for name in "run score stress judge leaderboard browse report".split()},
}
_MODULES = {name: module for module, names in _COMMANDS_BY_MODULE.items() for name in names}


@cache
def _command(name: str) -> click.Command:
    module = import_module(f"curation.cli.{_MODULES[name]}")
    return _take_plugins(getattr(module, "import_" if name == "import" else name))


class _LazyCommands(Mapping[str, click.Command]):
    def __getitem__(self, name: str) -> click.Command:
        return _command(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_MODULES)

    def __len__(self) -> int:
        return len(_MODULES)


@click.group(cls=_Commands, commands=_LazyCommands())
@click.version_option(__version__, prog_name="mme-emotion")
def main() -> None:
    """Build an emotion benchmark from your corpora, and score answers to it.

    For any benchmark's table: `audit` finds its faults, `repair` mends them, and `import` makes it a release.

    To build, make a workspace with `mme-emotion init DIR`, and run `dvc repro` in it.

    To evaluate a model on a release: `run`, then `score` or `judge`, then `leaderboard`. `stress` says what it
    relies on.
    """
