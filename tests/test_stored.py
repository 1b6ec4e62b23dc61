"""What each released version wrote (see scripts/store_workspace.py) still opens, whole."""

import json
import tarfile

import pytest

import without_models
from curation import __version__
from curation.cli.stages import stamp
from helpers import ROOT, Bench, cli

ARCHIVES = sorted((ROOT / "tests" / "stored").glob("*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name)
def stored(request, tmp_path, monkeypatch):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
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
    assert "relabel" in cli("explain", "bad-tie").stdout


def test_its_workspace_builds_the_locked_items_again(stored):
    before = stored.release.info.fingerprint
    stamp.run(stored.set(workers=1).workspace)
    assert without_models.build(stored, "release").release.info.fingerprint == before
