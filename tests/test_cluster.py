"""A real Ray cluster of two nodes, on loopback."""

import os
import threading

import polars as pl
import psutil
import pytest

from curation.core import tables
from curation.core.engine.cache import Cache
from curation.core.engine.capacity import Cluster
from curation.core.engine.jobs import Job, Step
from curation.core.engine.quiet import NO_TELEMETRY
from curation.core.engine.workers import run_step
from curation.core.errors import ClipError, InputError, MachineError
from helpers import ROOT, Bench, wait_until
from worker_steps import behave, meet_on_a_gpu

CLIPS = ["clip-09", "clip-37", "clip-40", "sound-only", "bad-truncated"]
ANY_EMOTION = {"labels": ["angry", "disgusted", "fearful", "happy", "neutral", "sad", "surprised"]}
NODE = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 100_000_000}


@pytest.fixture(scope="module")
def nodes():
    with pytest.MonkeyPatch.context() as patch:
        paths = os.pathsep.join([str(ROOT), str(ROOT / "tests")])
        for name, value in {**NO_TELEMETRY, "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "PYTHONPATH": paths}.items():
            patch.setenv(name, value)
        from ray.cluster_utils import Cluster as Nodes

        nodes = Nodes()
        nodes.add_node(**NODE, include_dashboard=False)
        yield nodes
        nodes.shutdown()


@pytest.mark.slow
def test_a_node_is_killed_and_the_rows_equal_a_local_builds(nodes, built, tmp_path):
    second = nodes.add_node(**NODE)
    bench = Bench(tmp_path / "workspace", tmp_path / "cache").keep_sample_clips(*CLIPS)
    bench.add_tasks(t=ANY_EMOTION).set(workers=2, measure="all", cluster={"address": nodes.address}).run("split")

    def kill_in_mid_run():
        wait_until(lambda: list((tmp_path / "cache" / "transcribe").rglob("*.json")))
        second.kill_all_processes(check_alive=False, allow_graceful=False)

    (killer := threading.Thread(target=kill_in_mid_run)).start()
    bench.run("cues", start="transcribe")
    killer.join()
    assert not second.any_processes_alive()

    own = pl.col("audio_measures").struct.field(tables.VOICE_MEASURES)  # the relative ones depend on other clips
    for table, columns in [
        (tables.CLIPS, [pl.all()]),
        (tables.SEGMENT_PROBLEMS, [pl.all()]),
        (tables.TRANSCRIPTS, [pl.all()]),
        (tables.CUES, ["clip_id", "visual_measures", "visual_cues", own]),
    ]:
        on_cluster, local = (
            table.read(b.workspace.build).filter(pl.col("clip_id").is_in(CLIPS)).select(columns) for b in (bench, built)
        )
        assert len(local)
        assert on_cluster.equals(local)


def test_faults_mean_on_a_cluster_what_they_mean_here(nodes, tmp_path):
    def run(*behaviours):
        jobs = [Job(how, how, (how, tmp_path / "log"), 2) for how in behaviours]
        return run_step(Step("step", {}, behave), jobs, Cache(tmp_path), Cluster(nodes.address, 1))

    outcomes = run("bad", "hang", "SIGSEGV", "raise", "a", "devices")
    assert [o.reason if isinstance(o, ClipError) else o["did"] for o in outcomes] == [
        "damaged_media",
        "timed_out",
        "crashed",
        "step_failed",
        "a",
        "",  # a worker that was given no GPU sees none
    ]
    with pytest.raises(MachineError, match=r"^No space left$"):
        run("full")


def test_a_worker_keeps_its_gpu_and_its_process_and_none_is_left(nodes, tmp_path):
    """The two GPUs exist only in Ray's count. More workers are asked for than they have room for."""
    with_gpus = nodes.add_node(**NODE | {"num_cpus": 2, "num_gpus": 2})
    (met := tmp_path / "processes").mkdir()
    jobs = [Job(str(number), number, (met,), 120) for number in range(30)]
    step = Step("step", {}, meet_on_a_gpu, uses_gpu=True)
    outcomes = run_step(step, jobs, Cache(tmp_path), Cluster(nodes.address, 4, gpus_per_worker=1))
    processes = [int(path.name) for path in met.iterdir()]
    assert ({outcome["gpu"] for outcome in outcomes}, len(processes)) == ({"0", "1"}, 2)
    wait_until(lambda: not any(map(is_running, processes)))
    nodes.remove_node(with_gpus)


def is_running(process):
    return psutil.pid_exists(process) and psutil.Process(process).status() != psutil.STATUS_ZOMBIE


def test_a_plugins_cue_runs_there_and_its_warning_comes_back(nodes, bench, capsys):
    work = "def mine(clip): warnings.warn('far'); return {'size': len(clip.samples)}"
    plugin = f"import curation, warnings\n@curation.cue(needs=['sound'])\n{work}"
    (bench.root / "far_lab.py").write_text(plugin)
    bench.keep_sample_clips("sound-only").set(speech={"model": None}, cues={"audio": False, "visual": False})
    bench.add_tasks(t=ANY_EMOTION).set(measure="all")
    bench.run("transcribe").set(plugins=["far_lab.py"], cluster={"address": nodes.address}).run("cues", start="cues")
    assert tables.CUE_COLUMNS.read(bench.workspace.build)["size"].min() > 16_000
    assert "far_lab warns: far" in capsys.readouterr().err


def test_an_address_with_no_cluster_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cluster\.address: no Ray cluster answers"):
        run_step(Step("step", {}, behave), [Job("a", "a", ())], Cache(tmp_path), Cluster("nothing here", 1))
