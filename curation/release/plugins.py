"""Which plug-ins a release was built with."""

from curation.core.registry import plugins_in_use, registry
from curation.core.workspace.layout import Workspace
from curation.release.info import PluginInfo


def plugins_used(workspace: Workspace, cues: set[str]) -> dict[str, PluginInfo]:
    """Only what had a part in this build, or has one in scoring it."""
    kinds, gates = {task.kind for task in workspace.tasks.values()}, workspace.gates
    loaded = plugins_in_use()
    used: dict[str, set[str]] = {
        "reader": {source.reader for source in workspace.sources.values()},
        "cue": cues,
        "gate": {name for name, gate in gates.clip.items() if gate.action != "off"},
        "check": {name for name, gate in gates.release.items() if gate.action != "off"},
        "task kind": kinds,
        "metric": {name for name in registry("metric").plugin_of if kinds & set(registry("metric")[name].kinds)},
    }
    found = {}
    for plugin, adds in loaded.items():
        if needed := {noun: own for noun, names in adds.items() if (own := sorted(used[noun] & set(names)))}:
            found[plugin.name] = PluginInfo(version=plugin.version, adds=needed)
    return found
