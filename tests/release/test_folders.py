"""The folders that a build, `hydrate` and `init` write again and again."""

import shutil
import tarfile

import pytest

from curation import InputError
from curation.release import writer
from curation.release.hydrate.restore import hydrate
from curation.release.reader import Release
from curation.release.writer import require_replaceable
from helpers import ROOT, cli, labelled_clips


@pytest.fixture
def small(bench):
    return bench.add_source("s", labelled_clips(12)).add_tasks(t={}).run("release")


@pytest.fixture
def stored(tmp_path, monkeypatch):
    with tarfile.open(ROOT / "tests/stored/0.3.0.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def plant(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")
    return dict.fromkeys(names, b"mine")


def test_a_rebuild_equals_a_clean_build_with_the_users_files_beside_it(small):
    folder = small.workspace.release
    mine = plant(folder, "predictions.jsonl", ".cache/replies/ab/c.json", "data/t/notes.txt", ".gitignore")
    rebuilt = files(small.add_tasks(other={}).run("release").workspace.release)
    shutil.rmtree(folder)
    assert rebuilt == files(small.run("release", start="release").workspace.release) | mine


def test_a_failed_write_leaves_the_old_release(small, monkeypatch):
    before = files(small.workspace.release)
    monkeypatch.setattr(writer, "render_card", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        small.add_tasks(other={}).run("release")
    assert files(small.workspace.release) == before


def test_an_edited_card_stops_the_build_at_its_start(small):
    plant(small.workspace.release, "README.md")
    with pytest.raises(InputError, match=r"README\.md was changed since"):
        require_replaceable(small.workspace.release)
    (small.workspace.release / "README.md").unlink()
    assert len(small.run("release", start="release").release.items) == 12


@pytest.mark.parametrize(
    ("origin", "name", "message"),
    [
        ("mme-emotion", "study", "the local edition of mme-emotion"),
        ("published/mme-emotion/1.0.0", "elsewhere/mme-emotion", "the published edition of mme-emotion 1.0.0"),
        ("quality", "study", "is not a release"),
    ],
)
def test_only_this_benchmarks_own_build_is_replaced(stored, origin, name, message):
    with pytest.raises(InputError, match=message):
        require_replaceable(shutil.copytree(origin, stored / name))


def test_a_release_folder_that_is_a_link_stays_one(small, tmp_path):
    folder, far = small.workspace.release, tmp_path / "disk"
    shutil.rmtree(folder)
    folder.symlink_to(far)
    with pytest.raises(InputError, match="which is absent"):
        require_replaceable(folder)
    (far / "lost+found").mkdir(parents=True)
    for _ in range(2):
        small.run("release", start="release")
    assert (folder.is_symlink(), len(Release.open(far).items)) == (True, 12)


@pytest.fixture
def two_sources(bench, monkeypatch):
    """Each source feeds a task of its own, and withholds its answers."""
    monkeypatch.chdir(bench.root)
    for name in "ab":
        bench.add_source(name, labelled_clips(12), license={"name": "terms", "share": "ids"})
    bench.add_tasks(first={"from": {"a": "all"}}, second={"from": {"b": "all"}})
    return bench.set(release={"version": "1.0.0", "publish_to": "out"}).run("release").publish()


def test_hydrate_adds_to_its_earlier_copy_and_keeps_the_readers_files(two_sources):
    edition, folder = "out/study/1.0.0", two_sources.root / "study-hydrated"
    assert hydrate(edition, {"a": "data/a"})["sources_not_given"] == {"b": 12}
    plant(folder, "predictions.jsonl")
    shutil.copytree("data/b", folder / "corpus")
    result = hydrate(edition, {"b": folder / "corpus"})
    assert (result["restored"], result["kept"], result["complete"]) == (12, 12, True)
    complete = files(folder)
    assert {"predictions.jsonl", "corpus/clips.csv"} <= set(complete)

    two_sources.add_source("a", labelled_clips(5))
    result = cli("hydrate", edition, "--source", "a=data/a")
    assert (result.exit_code, "Kept 24 items" in result.stdout, "missing" in result.stdout) == (0, True, True)
    assert files(folder) == complete


def test_a_complete_copy_gives_way_only_to_a_complete_one_of_another_version(two_sources):
    both = {"a": "data/a", "b": "data/b"}
    hydrate("out/study/1.0.0", both)
    two_sources.set(release={"version": "1.0.1", "publish_to": "out"}).run("release", start="release").publish()
    with pytest.raises(InputError, match=r"complete copy of version 1\.0\.0.*--force"):
        hydrate("out/study/1.0.1", {"a": "data/a"})
    assert hydrate("out/study/1.0.1", both)["complete"]
    assert hydrate("out/study/1.0.0", {"a": "data/a"}, force=True)["sources_not_given"] == {"b": 12}
    for out, message in {"data/a/mine": "only read", "out/study/1.0.0/mine": "never changes", "study": "local"}.items():
        with pytest.raises(InputError, match=message):
            hydrate("out/study/1.0.0", both, out=out)


def test_init_completes_a_run_that_was_cut_short_and_writes_nothing_if_it_must_stop(tmp_path):
    assert cli("init", tmp_path / "w").exit_code == 0
    (tmp_path / "w/dvc.yaml").unlink()
    assert (cli("init", tmp_path / "w").exit_code, (tmp_path / "w/dvc.yaml").is_file()) == (0, True)
    mine = plant(tmp_path / "other", "sources")
    assert ("is a file" in cli("init", tmp_path / "other").stderr, files(tmp_path / "other")) == (True, mine)
