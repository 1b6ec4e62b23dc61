import os
import shlex
import shutil
from contextlib import suppress

import pytest

from curation.core import plugins
from curation.core.engine.quiet import NO_TELEMETRY
from curation.core.registry import REGISTRIES
from helpers import Bench, run_stage_here

os.environ.update(NO_TELEMETRY)  # before any test imports datasets
with suppress(ModuleNotFoundError):
    import torch  # noqa: F401  (before decord: see curation/media/frames.py)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """With several pytest workers, one builds the sample, and each file's fixtures are made once."""
    for item in items:
        if "built" in item.fixturenames:
            item.add_marker(pytest.mark.built)
        item.add_marker(pytest.mark.xdist_group("built" if "built" in item.fixturenames else item.path.stem))
    # The two longest groups start first, so that no worker ends long after the other.
    items.sort(key=lambda item: ("built" not in item.fixturenames, item.path.stem != "test_rebuilds"))


@pytest.fixture(autouse=True)
def _no_plugin_outlives_its_test():
    yield
    plugins.loaded_files.clear()
    for registry in REGISTRIES.values():
        for plugin in set(registry.plugin_of.values()):
            registry.forget(plugin.name)


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """Shared, so that the models hear each of the sample's clips once."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def bench(tmp_path, cache):
    return Bench(tmp_path / "work space", cache)


@pytest.fixture(scope="session")
def built(tmp_path_factory, cache):
    """The sample, built by a real `dvc repro`. Tests only read it."""
    bench = Bench(tmp_path_factory.mktemp("built") / "workspace", cache).set(workers=2)
    bench.output = bench.shell("dvc", "repro")
    return bench


@pytest.fixture
def rebuilt(built, bench):
    """A copy of that workspace, to change."""
    shutil.copytree(built.root, bench.root, dirs_exist_ok=True)
    return bench.set(workers=1)


@pytest.fixture
def repro(monkeypatch):
    """`dvc repro`: the real DVC decides what runs, and the stages run in this process. Gives the stages that ran."""
    import dvc.stage.run
    from dvc.repo import Repo

    def repro(bench, target="release"):
        ran = []

        def in_process(stage, **_):
            ran.append(stage.name)
            run_stage_here(bench.workspace, *shlex.split(stage.cmd)[2:])

        monkeypatch.setattr(dvc.stage.run, "cmd_run", in_process)
        monkeypatch.chdir(bench.root)
        with Repo(str(bench.root)) as repo:
            repo.reproduce(target)
        return ran

    return repro
