"""What each released version wrote (see scripts/store_workspace.py) still opens, whole."""

import json
import subprocess
import tarfile

import polars as pl
import pytest
from dvc.exceptions import ReproductionError
from ruamel.yaml import YAML

from curation import __version__
from curation.cli.stages import NAMES
from curation.cli.upgrade import upgrade_workspace
from curation.core.workspace.pipeline import FORMAT, pipeline_format
from helpers import ROOT, Bench, cli

ARCHIVES = sorted((ROOT / "tests" / "stored").glob("*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name)
def stored(request, tmp_path, monkeypatch):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    monkeypatch.chdir(tmp_path)
    return Bench.existing(tmp_path)


def test_this_version_has_its_fixture():
    assert f"{__version__}.tar.xz" in [archive.name for archive in ARCHIVES]


def test_its_release_lock_predictions_and_scores_open(stored):
    assert cli("check", "published/mme-emotion/1.0.0").exit_code == 0
    assert cli("audit", "published/mme-emotion/1.0.0").exit_code == 0
    assert cli("diff", "manifests/mme-emotion/1.0.0.json", "mme-emotion").exit_code == 0
    scores = json.loads(cli("score", "mme-emotion", "predictions.jsonl", "--json").stdout)
    then = json.loads((stored.root / "scores.json").read_text())
    assert scores["overall"]["accuracy"] == then["overall"]["accuracy"] > 0


def test_once_upgraded_its_workspace_builds_the_locked_items_again(stored, repro):
    before, ledger = stored.release.info.fingerprint, pl.read_parquet("build/split/ledger.parquet")
    if pipeline_format(stored.root) < FORMAT:
        tables = sorted(stored.root.glob("build/*/*.parquet"))
        with pytest.raises(ReproductionError) as refusal:
            repro(stored)
        assert "Run `mme-emotion upgrade`" in str(refusal.value.__cause__)
        assert sorted(stored.root.glob("build/*/*.parquet")) == tables
        assert "Run `mme-emotion upgrade`" in cli("explain", "bad-tie").stderr
        assert "before-upgrade-1" in upgrade_workspace(stored.workspace)[-2]
    assert upgrade_workspace(stored.workspace) == ["This workspace is up to date."]
    assert YAML(typ="safe").load(stored.root / "dvc.yaml") == YAML(typ="safe").load(ROOT / "dvc.yaml")

    repro(stored.set(workers=1, speech={"model": None}, cues={"audio": False, "visual": False}))
    assert stored.release.info.fingerprint == before
    assert stored.ledger.equals(ledger)
    assert "relabel" in cli("explain", "bad-tie").stdout


@pytest.mark.parametrize("stored", [ROOT / "tests/stored/0.3.0.tar.xz"], indirect=True)
def test_an_upgrade_keeps_the_users_own_stages_edits_and_notes(stored):
    path = stored.root / "dvc.yaml"
    edited = (
        path.read_text()
        .replace("cmd: mme-emotion stage cues", "cmd: CUDA_VISIBLE_DEVICES=1 mme-emotion stage cues")
        .replace("cmd: mme-emotion stage match", "cmd: nice mme-emotion stage match")
        .replace("deps: [build/stamps/split.json,", "deps: [my_rules.txt, build/stamps/split.json,")
    )
    edited += "\n  count:\n    cmd: python count.py  # mine\n    deps: [build/gather/votes.parquet]\nvars: [{a: 1}]\n"
    path.write_text(edited)
    with (stored.workspace.quality / "ledger.csv").open("a") as ledger:
        ledger.write("ask Ann\n")
    stored.edit("quality/gates.yaml", release={"constant_answer": {"action": "warn", "limit": 0.6}})

    said = "\n".join(upgrade_workspace(stored.workspace))
    new = YAML(typ="safe").load(path)
    assert list(new["stages"]) == [*NAMES, "count"] and new["vars"] == [{"a": 1}]
    assert new["stages"]["cues"]["cmd"].startswith("CUDA_VISIBLE_DEVICES=1 ")
    assert new["stages"]["split"]["deps"][-1] == "my_rules.txt"
    assert new["stages"]["count"]["deps"] == ["build/ingest/votes"] and "# mine" in path.read_text()
    assert "`match` is gone" in said and "`count` reads build/gather/votes.parquet" in said
    assert "0.6" not in (stored.root / "quality/gates.yaml").read_text()
    kept = stored.root / "before-upgrade-1"
    assert (kept / "dvc.yaml.txt").read_text() == edited
    assert "ask Ann" in (kept / "quality/mme-emotion/ledger.csv").read_text()
