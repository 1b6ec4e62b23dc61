"""What a stored result depends on besides its inputs."""

from importlib.metadata import version
from pathlib import Path

from curation.core.digests import digest, file_digest
from curation.core.registry import plugins_in_use

_PACKAGE = Path(__file__).parents[1]


def code_digest(*libraries: str) -> str:
    """Of this package's files, the plug-ins in use, and the versions of `libraries`."""
    files = [path for path in sorted(_PACKAGE.rglob("*")) if path.suffix in (".py", ".j2", ".js", ".css")]
    plugins = sorted((plugin.name, plugin.version, plugin.code) for plugin in plugins_in_use())
    return digest([*map(file_digest, files)], plugins, {name: version(name) for name in libraries})
