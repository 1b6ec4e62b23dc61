"""The real huggingface-hub and datasets clients, against a Hub of our own on loopback."""

import re
import shutil
import subprocess
import sys

import huggingface_hub
import pytest

import without_models
from curation import InputError
from curation.core.errors import MachineError
from curation.core.workspace.settings import ReleaseSettings
from curation.release import hub as pushing
from curation.release.approval import Terms
from curation.release.reader import Release, locate
from helpers import ENVIRONMENT, labelled_clips
from loopback_hub import TOKEN, Hub, Repository
from release.traces import noise, write_sound

NAME = "lab/study"


@pytest.fixture
def hub(monkeypatch):
    with Hub() as hub:
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", hub.url)
        # The client fixes this at import, so the endpoint alone would leave downloads aimed at the real Hub.
        template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        for module in ("file_download", "constants"):  # where 0.36 and 2.x read it
            monkeypatch.setattr(f"huggingface_hub.{module}.HUGGINGFACE_CO_URL_TEMPLATE", template, raising=False)
        assert huggingface_hub.hf_hub_url(NAME, "lock.json").startswith(hub.url)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        yield hub
        hub.shutdown()


@pytest.fixture
def study(bench):
    # A build asks the Hub for its models' revisions, and the Hub here has none.
    (bench.root / "unused-model").mkdir()
    (bench.root / "unused-model/config.json").write_text("{}")
    bench.set(speech={"model": "unused-model", "aligners": {}})
    return bench.add_source("s", labelled_clips(36)).add_tasks(t={}, u={})


def push(bench, version="1.0.0", approve=True, build=True, **settings):
    release = {"version": version, "publish_to": f"hf://datasets/{NAME}", **settings}
    if build:
        bench.set(release=release).run("release")
    if approve is True:
        approve = Terms.of(bench.release.info, ReleaseSettings(**release)).code
    return bench.set(release={**release, "approve": approve or "stale"}).publish()


def outsider(hub, tmp_path, *command):
    environment = {
        **ENVIRONMENT,
        "HF_ENDPOINT": hub.url,
        "HF_HOME": str(tmp_path / "home"),
        "HF_TOKEN": TOKEN,
        "HF_HUB_DISABLE_XET": "0" if hub.transfer == "xet" else "1",
        "HF_UPDATE_DOWNLOAD_COUNTS": "0",
    }
    done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
    return done.stdout if done.returncode == 0 else done.stderr


def test_nothing_is_sent_until_the_listing_is_approved(hub, study, capsys):
    push(study, approve=False)
    output = capsys.readouterr().out
    assert (hub.calls, study.workspace.lock_file("1.0.0").exists()) == ([], False)
    assert "data/t/test-00000.parquet" in output
    push(study, approve=re.search(r'release.approve: "(.*)"', output)[1], build=False)
    assert list(hub.repositories[NAME].tags) == ["v1.0.0"]


def share(study, level):
    return study.edit("sources/s.yaml", license={"name": "mit", "share": level})


def test_only_the_code_approves_and_it_covers_no_more_than_was_listed(hub, study, capsys):
    push(share(study, "ids"), approve=False)
    code = re.search(r'release.approve: "(.*)"', capsys.readouterr().out)[1]
    push(study, approve=study.release.info.fingerprint, build=False)
    push(study, approve=code, build=False, publish_to="hf://datasets/lab/other")
    push(study, approve=code, build=False, private=False)
    push(study.edit("sources/s.yaml", public_ids=True), approve=code)
    push(share(study, "media"), approve=code)
    assert (hub.calls, code.startswith(study.release.info.fingerprint)) == ([], True)


def test_a_large_edition_goes_in_several_commits_and_an_interrupted_one_is_completed(hub, study, monkeypatch):
    def commit_once_more():
        hub.hooks["commit"] = lambda: hub.hooks.update(commit=lambda: hub.faults.append(("commit", 400, "before")))

    def files(commit):
        return {name for name in repository.commits[commit] if name.startswith(("data/", "unfinished"))}

    monkeypatch.setattr(pushing, "FILES_IN_A_COMMIT", 1)
    for version, tasks in (("1.0.0", "tu"), ("2.0.0", "tv")):
        commit_once_more()
        with pytest.raises((InputError, MachineError)):
            push(study.add_tasks(**{name: {} for name in tasks}), version)
        repository = hub.repositories[NAME]
        assert b"is being uploaded" in repository.commits[repository.head]["README.md"]
        assert f"v{version}" not in repository.tags
        push(study, version, build=False)
        assert files(repository.head) == {f"data/{name}/test-00000.parquet" for name in tasks}
        assert repository.tags[f"v{version}"] == repository.head
        assert b"Load it" in repository.commits[repository.head]["README.md"]
    assert files(repository.tags["v1.0.0"]) == {f"data/{name}/test-00000.parquet" for name in "tu"}


@pytest.mark.parametrize(("route", "status"), [("xet_token", 401), ("xet_storage", 403)])
def test_a_refusal_from_xet_is_not_retried_and_names_the_token(hub, study, tmp_path, route, status):
    hub.transfer = "xet"
    hub.faults += [(route, status, "before")] * 50
    push(study, approve=False)
    code = Terms.of(study.release.info, study.workspace.settings.release).code
    study.set(release=study.workspace.settings.release.model_dump() | {"approve": code})
    stage = "from curation.cli.stages import publish; from curation.core.workspace.layout import Workspace as W"
    call = f"{stage}; from pathlib import Path; publish.run(W(Path({str(study.root)!r})))"
    said = outsider(hub, tmp_path, sys.executable, "-c", call)  # Xet keeps a cache, whose place it fixes at import
    assert f"refused access to hf://datasets/{NAME} (HTTP {status})" in said, said
    assert hub.calls.count("batch") == 1


def test_scoring_downloads_no_media(hub, bench, tmp_path, monkeypatch):
    bench.add_source("s", labelled_clips(2, file=lambda n: f"{n}.wav")).add_tasks(t={}, u={})
    for n in range(2):
        write_sound(bench.root / f"data/s/{n}.wav", noise(n))
    push(without_models.build(bench.set(release={"version": "1.0.0"}), "release"), build=False)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    light = Release.open(f"{NAME}@1.0.0", media=False)
    assert light.items.equals(bench.release.items)
    assert light.only(["u"]).read_items(["id"]).equals(bench.release.only(["u"]).read_items(["id"]))
    assert not (light.folder / "data").exists()
    hub.faults.append(("info", None, "before"))  # with no network, the earlier download serves
    assert Release.open(f"{NAME}@1.0.0", media=False).info == light.info


def test_two_versions_load_back_by_their_tags(hub, study, tmp_path):
    push(study)
    push(study.add_source("s", labelled_clips(40)).add_tasks(t={}), "2.0.0")
    repository = hub.repositories[NAME]
    assert (repository.private, list(repository.tags), hub.calls.count("commit")) == (True, ["v1.0.0", "v2.0.0"], 2)
    assert "data/u/test-00000.parquet" not in repository.commits[repository.head]
    code = f"""
from datasets import load_dataset
for version in ("v1.0.0", "v2.0.0"):
    print(len(load_dataset("{NAME}", "t", revision=version, split="test")))
print(len(list(load_dataset("{NAME}", revision="v1.0.0", split="test", streaming=True))))
"""
    assert outsider(hub, tmp_path, sys.executable, "-c", code).split() == ["36", "40", "72"]
    assert "This is a major change" in outsider(hub, tmp_path, "mme-emotion", "diff", f"{NAME}@1.0.0", f"{NAME}@v2.0.0")
    lock = study.workspace.lock_file("1.0.0")
    assert "The release is sound" in outsider(hub, tmp_path, "mme-emotion", "check", f"{NAME}@1.0.0", "--lock", lock)
    assert "could not be fetched" in outsider(hub, tmp_path, "mme-emotion", "diff", f"{NAME}@1.0.0", f"{NAME}@9.0.0")
    written = [path.read_bytes() for path in study.root.rglob("*") if path.is_file()] + [
        *repository.commits[repository.head].values()
    ]
    assert not any(TOKEN.encode() in content for content in written)


def test_the_same_content_does_nothing_and_other_content_is_refused(hub, study):
    push(push(study), build=False)
    assert hub.calls.count("commit") == hub.calls.count("tag") == 1
    shutil.rmtree(study.workspace.lock_file("1.0.0").parent)  # as for a colleague who never saw it
    with pytest.raises(InputError, match=r"already holds version 1\.0\.0 with other items"):
        push(study.add_source("s", labelled_clips(40)))
    with pytest.raises(InputError, match=r"too small a step.* 2\.0\.0"):
        push(study, "1.1.0")
    assert hub.calls.count("commit") == 1


def test_rate_limits_server_errors_and_lost_replies_are_retried(hub, study):
    hub.faults += [
        ("create", 429, "before"),
        ("batch", 503, "before"),
        ("upload", 429, "before"),
        ("commit", 504, "after"),
        ("tag", 500, "after"),
    ]
    push(study)
    repository = hub.repositories[NAME]
    assert (hub.faults, len(repository.commits), repository.tags) == ([], 2, {"v1.0.0": repository.head})
    assert study.workspace.lock_file("1.0.0").read_bytes() == repository.commits[repository.head]["lock.json"]


def test_a_spent_quota_is_waited_out_and_faults_without_a_status_are_retried(hub, study, monkeypatch):
    waits, real = [], huggingface_hub.HfApi.preupload_lfs_files

    def fail_once_as_xet_does(*_, **__):
        monkeypatch.setattr(huggingface_hub.HfApi, "preupload_lfs_files", real)
        raise RuntimeError("Data processing error")

    monkeypatch.setattr(huggingface_hub.HfApi, "preupload_lfs_files", fail_once_as_xet_does)
    monkeypatch.setattr(pushing._attempt.retry, "sleep", waits.append)
    hub.faults += [
        ("create", 429, "before", {"RateLimit": '"api";r=0;t=200'}),
        ("validate", 502, "before", {"Content-Type": "text/html"}, b"<h1>Bad Gateway</h1>"),
        ("tag", None, "after"),
    ]
    push(study)
    assert (waits[0], len(waits), list(hub.repositories[NAME].tags)) == (201, 4, ["v1.0.0"])


def test_a_full_quota_and_offline_mode_are_named(hub, study, monkeypatch):
    hub.faults.append(("batch", 403, "before", None, b'{"error": "Storage limit reached"}'))
    with pytest.raises(InputError, match="Storage limit reached"):
        push(study)

    def offline(*_, **__):
        raise huggingface_hub.errors.OfflineModeIsEnabled

    monkeypatch.setattr(huggingface_hub.HfApi, "create_repo", offline)
    with pytest.raises(InputError, match="HF_HUB_OFFLINE"):
        push(study, build=False)


def test_a_download_that_breaks_off_gets_a_message(hub, tmp_path, monkeypatch):
    hub.repositories[NAME] = repository = Repository(private=False)
    repository.tags["v1.0.0"] = repository.commit({"release.json": b"{}"})
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("time.sleep", lambda _: None)
    hub.hooks["download"] = lambda: hub.hooks.update(download=lambda: hub.faults.extend([("download", None, "")] * 50))
    with pytest.raises(InputError, match="could not be fetched"):
        locate(f"{NAME}@1.0.0")


@pytest.mark.parametrize("route", ["commit", "tag"])
def test_an_interrupted_push_leaves_the_earlier_version_whole_and_can_be_run_again(hub, study, route):
    repository = push(study) and hub.repositories[NAME]
    first = dict(repository.commits[repository.tags["v1.0.0"]])
    hub.faults += [(route, 502, "before")] * pushing.ATTEMPTS
    with pytest.raises(MachineError, match="HTTP 502"):
        push(study.add_source("s", labelled_clips(40)), "2.0.0")
    assert (list(repository.tags), study.workspace.lock_file("2.0.0").exists()) == (["v1.0.0"], False)
    push(study, "2.0.0", build=False)
    assert (repository.commits[repository.tags["v1.0.0"]], repository.tags["v2.0.0"], len(repository.commits)) == (
        first,
        repository.head,
        3,
    )


def test_two_publishers_cannot_overwrite_each_other(hub, study):
    hub.hooks["commit"] = lambda: hub.repositories[NAME].commit({"theirs.txt": b"first"})
    with pytest.raises(InputError, match="Someone else published"):
        push(study)
    with pytest.raises(InputError, match=r"files that no release put there \(theirs\.txt\)"):
        push(study, build=False)
    repository = hub.repositories[NAME]
    assert (repository.commits[repository.head], repository.tags) == ({"theirs.txt": b"first"}, {})


def test_a_version_that_awaits_its_tag_is_not_replaced(hub, study):
    hub.faults.append(("tag", 400, "before"))
    with pytest.raises(MachineError):
        push(study)
    with pytest.raises(InputError, match=r"already holds version 1\.0\.0"):
        push(study.add_source("s", labelled_clips(40)))


def test_access_is_settled_before_anything_is_sent(hub, study, monkeypatch):
    hub.repositories[NAME] = Repository(private=False)
    hub.repositories[NAME].commit({})
    with pytest.raises(InputError, match="is public"):
        push(study)
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    with pytest.raises(InputError, match="HF_TOKEN"):
        push(study, build=False, private=False)
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    push(study, build=False, private=False, gated="manual")
    assert hub.repositories[NAME].gated == "manual"
    assert hub.calls.index("settings") < hub.calls.index("upload")
