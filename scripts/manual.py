"""Write the manual's reference from the code: `python scripts/manual.py`. MkDocs also takes its hooks from here.

In a page, what stands between `<!-- generated: NAME -->` and `<!-- end -->` comes from `SECTIONS[NAME]`.
"""

import ast
import inspect
import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from pydantic import BaseModel
from pydantic.fields import FieldInfo
from ruamel.yaml import YAML

from curation.audit.finding import CHECKS
from curation.cli import main
from curation.core.workspace.manifest import Manifest, SourceEntry, Task
from curation.core.workspace.settings import Settings
from curation.core.workspace.sources import Source
from curation.evaluation.stress.plan import USUAL
from curation.media.conditions.declaration import CONDITIONS, Condition
from curation.tasks.screening.gates import GATES

ROOT = Path(__file__).parents[1]
TOP_PAGES = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md"]
_OWN_TABLE = (Task, SourceEntry)  # too large to be rows of the table that holds them


def on_files(files: Files, config: MkDocsConfig) -> None:
    for name in TOP_PAGES:
        files.append(File.generated(config, name, abs_src_path=str(ROOT / name)))


def on_page_markdown(markdown: str, **_: Any) -> str:
    # In the repository the top pages lie above docs/. On the site, all pages lie side by side.
    return re.sub(r"\]\((docs|\.\.)/", "](", markdown)


def with_reference(markdown: str) -> str:
    def current(found: re.Match[str]) -> str:
        return f"<!-- generated: {found[1]} -->\n\n{SECTIONS[found[1]]()}\n\n<!-- end -->"

    return re.sub(r"(?ms)^<!-- generated: ([\w ]+) -->$.*?^<!-- end -->$", current, markdown)


def commands(group: click.Group = main, path: str = "") -> str:
    """Each command's `--help`."""
    parts = []
    for name, command in sorted(group.commands.items()):
        if isinstance(command, click.Group):
            parts.append(commands(command, f"{path}{name} "))
        elif not command.hidden:
            context = click.Context(command, info_name=f"mme-emotion {path}{name}", terminal_width=84)
            parts.append(f"## {path}{name}\n\n```text\n{command.get_help(context)}\n```")
    return "\n\n".join(parts)


def keys(model: type[BaseModel], described_in: str | None = None) -> str:
    """A YAML file's keys. Each is described by its comment in the file `described_in`, or else by its docstring."""
    comments = _comments(ROOT / described_in) if described_in else {}
    rows = []
    for key, field, docstring in _fields(model):
        if meaning := comments.get(key, docstring):
            rows.append([f"`{key}`", _default(field), _sentence(meaning) + _keywords(field, meaning)])
        elif not _sections(field.annotation):
            raise ValueError(f"{model.__name__}: describe the key `{key}` in {described_in or 'a docstring'}.")
    return _table(["Key", "Default", "Meaning"], rows)


def gates(section: str, registry: Mapping[str, Any]) -> str:
    """The gates as a new workspace has them. Each is described by its comment there, or else by its title."""
    file = ROOT / "quality/gates.yaml"
    comments, written, rows = _comments(file), _yaml(file)[section], []
    for name, gate in registry.items():
        default = "<br>".join(f"`{key}: {value}`" for key, value in written[name].items())
        rows.append([f"`{name}`", default, _sentence(comments.get(f"{section}.{name}", gate.title))])
    return _table(["Gate", "Default", "Trips when"], rows)


def conditions() -> str:
    def row(declared: Condition) -> list[str]:
        levels = ", ".join(f"{level:g}" for level in declared.levels)
        mark = f"{declared.pass_mark:.0%}" if declared.pass_mark else ""
        usual = "yes" if declared.name in USUAL else ""
        return [f"`{declared.name}`", _sentence(declared.title.replace("{level}", "N")), levels, mark, usual]

    rows = [row(CONDITIONS[name]) for name in sorted(CONDITIONS)]  # the registry's order follows the imports
    return _table(["Condition", "What changes", "Levels (N)", "Pass mark", "By default"], rows)


SECTIONS: dict[str, Callable[[], str]] = {
    "commands": commands,
    "conditions": conditions,
    "settings": partial(keys, Settings, "params.yaml"),
    "source": partial(keys, Source),
    "manifest": partial(keys, Manifest),
    "task": partial(keys, Task),
    "source entry": partial(keys, SourceEntry),
    "clip gates": partial(gates, "clip", GATES),
    "release gates": partial(gates, "release", CHECKS),
}


def _fields(model: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, FieldInfo, str | None]]:
    """Each key with its field and its docstring, and then the keys within it."""
    docstrings = _docstrings(model)
    for name, field in model.model_fields.items():
        key = prefix + (field.alias or name)
        yield key, field, docstrings.get(name)
        for section in _sections(field.annotation):
            if section not in _OWN_TABLE and not (model is SourceEntry and name in Task.model_fields):
                yield from _fields(section, f"{key}.NAME." if get_origin(field.annotation) is dict else f"{key}.")


def _types(annotation: Any) -> list[Any]:
    return [annotation, *(part for inner in get_args(annotation) for part in _types(inner))]


def _sections(annotation: Any) -> list[type[BaseModel]]:
    return [part for part in _types(annotation) if isinstance(part, type) and issubclass(part, BaseModel)]


def _docstrings(model: type[BaseModel]) -> dict[str, str]:
    """The text below each field. pydantic can read these too, but would do so at the start of every command."""
    (declared,) = (node for node in ast.parse(inspect.getsource(model)).body if isinstance(node, ast.ClassDef))
    return {
        ast.unparse(field.target): " ".join(ast.literal_eval(below.value).split())
        for field, below in pairwise(declared.body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }


def _yaml(path: Path) -> Any:
    return YAML().load(path)


def _comments(path: Path) -> dict[str, str]:
    """The comment at the end of each key's line, by the key's dotted path."""

    def within(mapping: Any, prefix: str) -> Iterator[tuple[str, str]]:
        for key, value in mapping.items():
            if comment := lines[mapping.lc.key(key)[0]].partition(" # ")[2]:
                yield prefix + key, comment
            if isinstance(value, dict):
                yield from within(value, f"{prefix}{key}.")

    lines = path.read_text().splitlines()
    return dict(within(_yaml(path), ""))


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if value in (None, [], {}) or isinstance(value, BaseModel):
        return ""
    return "`" + json.dumps(value).replace('"', "") + "`"


def _keywords(field: FieldInfo, meaning: str) -> str:
    """The words that a key takes, unless its description names them all."""
    words = [str(w).lower() for part in _types(field.annotation) if get_origin(part) is Literal for w in get_args(part)]
    return "" if all(word in meaning for word in words) else f" Values: {', '.join(f'`{word}`' for word in words)}."


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:].rstrip(".") + "."


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join("| " + " | ".join(row) + " |" for row in [header, ["---"] * len(header), *rows])


if __name__ == "__main__":
    for page in (ROOT / "docs").glob("*.md"):
        page.write_text(with_reference(page.read_text(encoding="utf-8")), encoding="utf-8")
