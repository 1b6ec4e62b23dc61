"""The things that vary from lab to lab. The toolkit's own are registered as a plug-in's are."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from curation.core.errors import InputError, suggest
from curation.core.plugins import Plugin, load_installed, on_reload

Thing = TypeVar("Thing")
Function = TypeVar("Function", bound=Callable[..., Any])


class Registry(Mapping[str, Thing]):
    """Things by name: the toolkit's own in the order in which they were declared, and then the plug-ins'."""

    def __init__(self, noun: str, own_module: str) -> None:
        self.noun = noun
        self._own_module = own_module  # imported on first use, so that a command loads only what it needs
        self._things: dict[str, Thing] = {}
        self.plugin_of: dict[str, Plugin] = {}
        on_reload.append(self.forget)

    def add(self, name: str, thing: Thing, module: str) -> None:
        """`module` is where the thing was written. A plug-in that runs again replaces its own things."""
        if plugin := Plugin.of(module):
            if not re.fullmatch(r"[A-Za-z][\w-]*", name, re.ASCII):
                raise InputError(f"{plugin.name}: '{name}' cannot name a {self.noun}. Use letters, digits, _ and -.")
            import_module(self._own_module)
            owner = self.plugin_of[name].name if name in self.plugin_of else "the toolkit"
            if name in self._things and owner != plugin.name:
                raise InputError(f"{plugin.name}: {owner} already has a {self.noun} called '{name}'. Rename yours.")
            self.plugin_of[name] = plugin
        self._things[name] = thing

    def named(self, name: str, where: str) -> Thing:
        if name not in self:
            raise InputError(f"{where}: {self.unknown(name)}")
        return self[name]

    def unknown(self, name: str) -> str:
        return f"there is no {self.noun} '{name}'. {suggest(name, self)} A plug-in's {self.noun} needs its plug-in."

    def forget(self, plugin: str) -> None:
        for name in [name for name, owner in self.plugin_of.items() if owner.name == plugin]:
            del self._things[name], self.plugin_of[name]

    def _loaded(self) -> dict[str, Thing]:
        _load(self._own_module)
        return self._things

    def __getitem__(self, name: str) -> Thing:
        return self._loaded()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._loaded())

    def __len__(self) -> int:
        return len(self._loaded())


@cache
def _load(own_module: str) -> None:
    import_module(own_module)
    load_installed()


def audible(function: Function) -> Function:
    """A plug-in's function, with its warnings let through. One of the toolkit's own stays as it is."""
    plugin = Plugin.of(function.__module__)
    return plugin.audible(function) if plugin else function  # type: ignore[return-value]


REGISTRIES: dict[str, Registry[Any]] = {}  # by their noun. The package's `__init__.py` declares them


def declare(noun: str, own_module: str) -> None:
    REGISTRIES[noun] = Registry(noun, own_module)


def registry(noun: str) -> Registry[Any]:
    return REGISTRIES[noun]


def plugins_in_use() -> dict[Plugin, dict[str, list[str]]]:
    """Each plug-in that is loaded, with the names of what it adds, by their noun."""
    load_installed()
    found: dict[Plugin, dict[str, list[str]]] = {}
    for noun, things in REGISTRIES.items():
        for name, plugin in things.plugin_of.items():
            found.setdefault(plugin, {}).setdefault(noun, []).append(name)
    return found
