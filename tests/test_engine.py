import pytest

from curation.engine.cache import Cache
from curation.engine.workers import Job, Step, run_step
from curation.errors import ClipError, MachineError
from worker_steps import behave


@pytest.fixture
def run(tmp_path):
    def run(*behaviours, version=1, prepare=None):
        (log := tmp_path / "log").write_text("")
        jobs = [Job(how, how, (how, log), 3 if how == "hang" else None) for how in behaviours]
        results = run_step(Step("step", {"version": version}, behave, prepare), jobs, Cache(tmp_path / "cache"), 2)
        return [r.reason if isinstance(r, ClipError) else r["did"] for r in results], sorted(log.read_text().split())

    return run


def test_results_and_verdicts_are_cached_until_the_step_changes(run):
    assert run("a", "bad", "a") == (["a", "damaged_media", "a"], ["a", "bad"])
    assert run("bad", "a", prepare=pytest.fail) == (["damaged_media", "a"], [])
    assert run("a", version=2) == (["a"], ["a"])


def test_a_damaged_entry_is_computed_again(run, tmp_path):
    run("a")
    next((tmp_path / "cache").rglob("*.json")).write_text('{"resu')
    assert run("a") == (["a"], ["a"])


def test_a_hang_or_crash_costs_one_clip_and_is_not_cached(run):
    assert run("hang", "SIGSEGV", "a")[0] == ["timed_out", "crashed", "a"]
    assert run("SIGSEGV", "a")[1] == ["SIGSEGV", "SIGSEGV"]


def test_a_worker_killed_once_is_tried_again(run):
    assert run("once")[0] == ["once"]


@pytest.mark.parametrize("fault", ["full", "SIGKILL"])
def test_a_failing_machine_stops_the_run_and_blames_no_clip(run, tmp_path, fault):
    with pytest.raises(MachineError):
        run(fault)
    assert not list((tmp_path / "cache").rglob("*.json"))
