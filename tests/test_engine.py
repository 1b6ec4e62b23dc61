import signal
import subprocess
import sys
import threading

import psutil
import pytest

import worker_steps
from curation.core.engine.cache import Cache
from curation.core.engine.claims import claiming
from curation.core.engine.jobs import Job, Step
from curation.core.engine.workers import run_step
from curation.core.errors import ClipError, MachineError
from helpers import cli, wait_until
from worker_steps import behave


@pytest.fixture
def run(tmp_path):
    def run(*behaviours, version=1, prepare=None):
        (log := tmp_path / "log").write_text("")
        jobs = [Job(how, how, (how, log), 3 if how == "hang" else None) for how in behaviours]
        results = run_step(Step("step", {"version": version}, behave, prepare), jobs, Cache(tmp_path / "cache"), 2)
        return [r.reason if isinstance(r, ClipError) else r["did"] for r in results], sorted(log.read_text().split())

    return run


def test_results_and_faults_are_cached_until_the_step_changes(run):
    assert run("a", "bad", "a") == (["a", "damaged_media", "a"], ["a", "bad"])
    assert run("bad", "a", prepare=pytest.fail) == (["damaged_media", "a"], [])
    assert run("a", version=2) == (["a"], ["a"])


@pytest.mark.parametrize("damage", [lambda text: text[:9], lambda text: text.replace('"a"', '"b"'), lambda _: "[]"])
def test_a_damaged_entry_is_computed_again(run, tmp_path, damage):
    run("a")
    entry = next((tmp_path / "cache").rglob("*.json"))
    entry.write_text(damage(entry.read_text()))
    assert run("a") == (["a"], ["a"])


def test_a_hang_or_crash_costs_one_clip_and_is_not_cached(run):
    assert run("hang", "SIGSEGV", "a")[0] == ["timed_out", "crashed", "a"]
    assert run("SIGSEGV", "a")[1] == ["SIGSEGV", "SIGSEGV"]


def test_an_unexpected_exception_costs_one_clip_names_it_and_is_not_cached(run, capsys):
    assert run("raise", "exit", "a")[0] == ["step_failed", "step_failed", "a"]
    assert "raise failed: step raised ZeroDivisionError: on purpose." in capsys.readouterr().err
    assert run("raise", "a")[1] == ["raise", "raise"]


def in_batches(folder, *behaviours):
    jobs = [Job(how, how, (how, folder / "log")) for how in behaviours]
    step = Step("step", {}, worker_steps.behave_together, takes_list=True, batch_size=4)
    results = run_step(step, jobs, Cache(folder), 1)
    return [result.reason if isinstance(result, ClipError) else tuple(result.values()) for result in results]


def test_a_step_that_takes_a_list_gets_whole_batches(tmp_path):
    assert in_batches(tmp_path, *"abcde") == [("a", 3), ("b", 3), ("c", 3), ("d", 3), ("e", 0)]


@pytest.mark.parametrize(
    ("how", "reason"), [("bad", "damaged_media"), ("raise", "step_failed"), ("SIGSEGV", "crashed")]
)
def test_a_clip_that_breaks_its_batch_is_the_only_one_lost(tmp_path, how, reason):
    assert in_batches(tmp_path, "aa", how, "bb") == [("aa", 0), reason, ("bb", 0)]


def test_workers_take_the_gpus_in_turn(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,5")
    (tmp_path / "met").mkdir()
    step = Step("step", {}, worker_steps.meet_on_a_gpu, uses_gpu=True)
    results = run_step(step, [Job(name, name, (tmp_path / "met",)) for name in "ab"], Cache(tmp_path), 2)
    assert {result["gpu"] for result in results} == {"2", "5"}


def test_where_every_clip_fails_the_run_stops_whatever_is_cached(run, tmp_path):
    failing = [f"raise{n}" for n in range(5)]
    for _ in ("clean", "rebuilt"):
        assert run("a", *failing)[0] == ["a", *["step_failed"] * 5]
    (tmp_path / "broken").touch()
    with pytest.raises(MachineError, match=r"Every clip failed.*ZeroDivisionError"):
        run(*"abcdef")


def test_a_script_with_no_main_guard_runs_once(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "from curation.core.engine.processes import meanwhile\n"
        "print('started')\n"
        "with meanwhile(2, pow, 2, 5) as result:\n"
        "    print(result(), __spec__)\n"
    )
    assert subprocess.check_output([sys.executable, script], text=True).split() == ["started", "32", "None"]


def test_a_worker_killed_once_is_tried_again(run):
    assert run("once")[0] == ["once"]


@pytest.mark.parametrize("fault", ["full", "disk", "gpu", "SIGKILL"])
def test_a_failing_machine_stops_the_run_and_blames_no_clip(run, tmp_path, fault):
    with pytest.raises(MachineError):
        run(fault)
    assert not list((tmp_path / "cache").rglob("*.json"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL, "timeout"])
def test_no_process_is_left_behind(tmp_path, stop):
    command = [sys.executable, worker_steps.__file__, tmp_path, "2" if stop == "timeout" else "600"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as build:
        wait_until(lambda: (tmp_path / "pids").exists() and (tmp_path / "pids").read_text())
        started = [psutil.Process(int(pid)) for pid in (tmp_path / "pids").read_text().split()]
        if stop != "timeout":
            build.send_signal(stop)
    wait_until(lambda: all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in started))


def test_two_builds_share_a_cache(tmp_path):
    jobs = [Job(str(n), n, (str(n), tmp_path / "log")) for n in range(200)]
    results = []

    def build():
        results.append(run_step(Step("step", {}, behave), jobs, Cache(tmp_path / "cache"), 1))

    threads = [threading.Thread(target=build) for _ in range(2)]
    for act in (threading.Thread.start, threading.Thread.join):
        list(map(act, threads))
    assert results == [[{"did": str(n)} for n in range(200)]] * 2
    assert len([path for path in (tmp_path / "cache").rglob("*") if path.is_file()]) == 200


def test_pruning_keeps_what_any_current_or_unfinished_build_uses(run, bench, tmp_path, monkeypatch):
    cache = bench.set(cache={"folder": str(tmp_path / "cache")}).workspace.cache
    gone, other = tmp_path / "gone", tmp_path / "other"
    other.mkdir()
    (other / "params.yaml").touch()
    for workspace, clips in [(bench.root, ["old", "a"]), (bench.root, ["a"]), (other, ["b"]), (gone, ["c"])]:
        with claiming(cache, workspace, "stage"):
            run(*clips)
    with pytest.raises(KeyboardInterrupt), claiming(cache, bench.root, "stage"):
        run("unfinished")
        raise KeyboardInterrupt
    with claiming(cache, other, "another stage"):
        run("given up")
    with claiming(cache, other, "another stage"):
        pass
    (mine := cache.path("step", "00-notes", ".txt")).parent.mkdir(exist_ok=True)
    mine.write_text("not the cache's")

    monkeypatch.chdir(bench.root)
    assert "3 files are unused" in cli("cache").stdout
    assert "3 files were removed" in cli("cache", "--prune").stdout
    assert run("old", "a", "b", "c", "unfinished")[1] == ["c", "old"]
    assert mine.exists()
