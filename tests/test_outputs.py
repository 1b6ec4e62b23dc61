"""The one way in which commands write: named files, folders and scratch folders."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from curation import InputError
from curation.core.engine.cache import Cache
from curation.core.io.outputs import OutputFile, OutputFolder, clear_scratch, scratch_folder


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and not path.name.startswith(".mme-emotion-test"))
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def fill(folder, files, **options):
    with OutputFolder(folder, "test", last="index").replacing(**options) as new:
        for name, text in files.items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            (new / name).write_text(text)


def test_a_file_is_replaced_if_it_is_empty_or_as_this_command_left_it(tmp_path):
    (path := tmp_path / "result.json").touch()
    for number in (1, 2):
        OutputFile(path, "score").write_json({"tasks": number})
    with pytest.raises(InputError, match="no output of `judge`"):
        OutputFile(path, "judge").check()
    path.write_text('{"tasks": 2, "note": "mine"}')
    with pytest.raises(InputError, match=r"result\.json was changed since.*--force"):
        OutputFile(path, "score").write_json({"tasks": 3})
    assert "mine" in path.read_text()
    OutputFile(path, "score", force=True).write_json({"tasks": 3})
    assert json.loads(path.read_text()) == {"tasks": 3}


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    with pytest.raises(InputError), OutputFile(path := tmp_path / "a", "test").replacing() as scratch:
        scratch.write_text("ours")
        path.write_text("theirs")
    assert contents(tmp_path) == {"a": "theirs"}


def test_force_replaces_neither_an_input_nor_a_folder(tmp_path):
    (given := tmp_path / "votes.csv").write_text("votes")
    (tmp_path / "link.csv").symlink_to(given)
    for name, message in {"link.csv": "an input", ".": "not an ordinary file", "votes.csv/a": "is a file"}.items():
        with pytest.raises(InputError, match=message):
            OutputFile(tmp_path / name, "test", force=True, inputs=[given]).check()


def test_a_link_to_a_file_stays_a_link(tmp_path):
    (link := tmp_path / "link").symlink_to(tmp_path / "far/file")
    for text in "ab":
        OutputFile(link, "test").write_text(text)
    assert (link.is_symlink(), link.read_text()) == (True, "b")


def test_commands_that_write_at_once_each_know_their_file_afterwards(tmp_path):
    outputs = [OutputFile(tmp_path / f"{number}.json", "test") for number in range(12)]
    for text in "ab":
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(OutputFile.write_text, outputs, text * 12))
    assert contents(tmp_path) == {output.path.name: "b" for output in outputs}


def test_outputs_are_flushed_before_they_are_moved_and_the_cache_is_not(tmp_path, monkeypatch):
    flushed, path = [], tmp_path / "a"
    monkeypatch.setattr(os, "fsync", lambda descriptor: flushed.append((os.fstat(descriptor).st_ino, path.exists())))
    Cache(tmp_path).put("step", "key", 1)
    assert not flushed
    OutputFile(path, "test").write_text("text")
    assert (flushed[0], flushed[-1]) == ((path.stat().st_ino, False), (tmp_path.stat().st_ino, True))


def test_a_folder_loses_only_our_unchanged_files(tmp_path):
    fill(tmp_path, {"index": "1", "a/gone": "1", "b/gone": "1", "edited": "1", "wanted": "1"})
    for name in ("b/theirs", "edited"):
        (tmp_path / name).write_text("theirs")
    fill(tmp_path, {"index": "2"}, keep=lambda: ["wanted"])
    after = {"index": "2", "b/theirs": "theirs", "edited": "theirs", "wanted": "1"}
    assert (contents(tmp_path), (tmp_path / "a").exists()) == (after, False)
    with pytest.raises(InputError, match=r"Nothing was replaced.*b/theirs is no output"):
        fill(tmp_path, {"index": "3", "b/theirs": "3"})
    assert contents(tmp_path) == after


def test_a_record_that_came_with_a_folder_reaches_nothing_outside_it(tmp_path):
    fill(folder := tmp_path / "out", {"name": "text"})
    (tmp_path / "outside").write_text("text")
    record = folder / ".mme-emotion-test"
    record.write_text("[damaged\n" + record.read_text().replace('"name"', '"../outside"'))
    fill(folder, {"index": "1"})
    assert (tmp_path / "outside").exists()


@pytest.mark.parametrize("moves", range(3))
def test_a_run_that_ends_between_two_moves_leaves_no_index_and_the_next_one_clears_up(tmp_path, monkeypatch, moves):
    fill(tmp_path, {"index": "1", "shared": "1", "first": "1"})
    steps = iter([*[shutil.move] * moves, lambda *_: sys.exit()])
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(shutil, "move", lambda *paths: next(steps)(*paths))
        fill(tmp_path, {"index": "2", "shared": "2", "second": "2"})
    assert "index" not in contents(tmp_path)
    fill(tmp_path, {"index": "3", "shared": "3"})
    assert contents(tmp_path) == {"index": "3", "shared": "3"}


def test_a_live_runs_scratch_stays_and_a_killed_ones_goes(tmp_path):
    program = """
import pathlib, sys
from curation.core.io.outputs import scratch_folder
with scratch_folder(pathlib.Path(sys.argv[1])) as scratch:
    (scratch / "clip").write_text("voice")
    print(flush=True)
    input()
"""
    with subprocess.Popen([sys.executable, "-c", program, tmp_path], stdin=-1, stdout=-1) as run:
        run.stdout.readline()
        clear_scratch(tmp_path)
        assert "voice" in contents(tmp_path).values()
        run.send_signal(signal.SIGKILL)
        run.wait()
    with scratch_folder(tmp_path):
        assert "voice" not in contents(tmp_path).values()
    assert not list(tmp_path.iterdir())


def test_an_abandoned_scratch_file_is_cleared_and_what_only_looks_like_it_is_not(tmp_path):
    old, fresh = f".{'a' * 32}.csv", f".{'b' * 32}.csv"
    kept = [fresh, ".publishing-notes/plan", ".mme-emotion-mine/plan", ".env"]
    for name in [old, *kept]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("x")
        os.utime(tmp_path / name, None if name == fresh else (0, 0))
    clear_scratch(tmp_path)
    assert set(contents(tmp_path)) == set(kept)
