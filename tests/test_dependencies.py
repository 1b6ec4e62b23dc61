"""pyproject.toml declares what the code imports, and no more. constraints.txt pins all of it."""

import ast
import re
import sys
import tomllib
from functools import cache
from importlib.metadata import PackageNotFoundError, distribution

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from curation.core.extras import EXTRAS
from helpers import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
GROUPS = {
    group: [requirement for line in lines if (requirement := Requirement(line)).name != PROJECT["name"]]
    for group, lines in {"": PROJECT["dependencies"], **PROJECT["optional-dependencies"]}.items()
}
FOR_USERS = ["", "eval", "build", "generate", "ray"]
# A command, what speechmos forgets to declare, and what transformers needs for some models.
NEVER_IMPORTED = {"dvc", "librosa", "onnxruntime", "accelerate", "mistral-common", "peft", "timm"}
HARNESSES = {"inspect_ai", "mteb"}  # the files that import these are copied into a harness's own environment


def declared(*groups):
    return {canonicalize_name(requirement.name) for group in groups for requirement in GROUPS[group]}


@cache
def modules_of(name):
    """The top-level names among a distribution's files. A tool that is not installed gives none."""
    try:
        record = distribution(name).read_text("RECORD")
    except PackageNotFoundError:
        return set()
    return set(re.findall(r"(?m)^(\w+)(?:/|\.[\w.-]*(?:py|so),)", record))


@cache
def imported(*folders):
    files = [path for folder in folders for path in (ROOT / folder).rglob("*.py")]
    modules = set()
    for node in (node for path in files for node in ast.walk(ast.parse(path.read_text()))):
        if isinstance(node, ast.Import):
            modules |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            modules.add(node.module)
    return {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"curation"}


def undeclared(modules, names):
    return modules.difference(*map(modules_of, names))


def test_what_the_package_imports_is_declared_for_its_users():
    assert undeclared(imported("curation"), declared(*FOR_USERS)) == HARNESSES


def test_what_tests_and_scripts_import_is_declared():
    folders = ["tests", "benchmarks", "scripts", "examples"]
    their_own = {path.stem for folder in folders for path in (ROOT / folder).rglob("*")}
    assert undeclared(imported(*folders), declared(*GROUPS)) - their_own == set()


def test_users_install_nothing_that_is_unused():
    assert {
        name for name in declared(*FOR_USERS) if modules_of(name).isdisjoint(imported("curation"))
    } == NEVER_IMPORTED


@pytest.mark.parametrize("extra", FOR_USERS[1:])
def test_a_missing_module_is_traced_to_its_extra(extra):
    modules = imported("curation")
    own = modules - undeclared(modules, declared(extra))
    assert {module: EXTRAS.get(module, "build") for module in own} == dict.fromkeys(own, extra)


def test_the_constraints_pin_every_requirement_within_its_range_and_hold_no_address():
    lines = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if not line.startswith("#")]
    assert not [line for line in lines if "/" in line or "==" not in line]
    pins = dict(line.split("==") for line in lines)
    unmet = [
        str(requirement)
        for requirements in GROUPS.values()
        for requirement in requirements
        if not (pin := pins.get(canonicalize_name(requirement.name))) or pin not in requirement.specifier
    ]
    assert not unmet, "Run `make constraints`."
