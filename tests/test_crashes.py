"""`dvc repro`, killed outright or out of room."""

import os
import random
import re
import resource
import signal
import subprocess
import threading
import time

import psutil
import pytest

from curation.release.shards import read_rows
from helpers import ENVIRONMENT, STAGES, Bench, labelled_clips, wait_until

CLIPS = [f"clip-{number:02}" for number in range(1, 9)]


def small_sample(root):
    bench = Bench(root / "workspace", root / "cache").keep_sample_clips(*CLIPS)
    labels = ["angry", "disgusted", "fearful", "happy", "neutral", "sad", "surprised"]
    return bench.set(measure="all", speech={"model": "openai/whisper-tiny"}).add_tasks(emotion={"labels": labels})


def rows(bench):
    return [row for _, _, shard in bench.release.shards for row in read_rows(shard)]


def finished(bench, step):
    return len(list((bench.workspace.cache.folder / step).glob("*/[0-9a-f]*.json")))


@pytest.mark.slow
def test_killed_at_twenty_seeded_moments_it_ends_with_a_clean_builds_rows(tmp_path):
    clean, bench = small_sample(tmp_path / "clean"), small_sample(tmp_path / "killed")
    lengths, started = {}, None
    for stage, now in follow(start(clean)):
        if started:
            lengths[started[0]] = now - started[1]
        started = stage, now

    chance = random.Random(0)
    stages = ["stamp", *STAGES[:-1]]
    stages += chance.choices(["segment", "transcribe", "cues", "release"], k=20 - len(stages))
    for stage, share in sorted(((s, chance.random()) for s in stages), key=lambda m: (list(lengths).index(m[0]), m[1])):
        done = {step: finished(bench, step) for step in ("segment", "transcribe", "visual-cues", "audio-cues")}
        build, log = start(bench), []
        ahead = (running for running, _ in follow(build, log))
        # A stage that beat its kill is not run again, so the next one takes its place.
        running = next(name for name in ahead if name not in list(lengths)[: list(lengths).index(stage)])
        kill = threading.Timer(share * lengths.get(running, 0), os.killpg, (build.pid, signal.SIGKILL))
        kill.start()
        # A resumed stage can end long before its moment. The kill then comes as the next one starts.
        next(ahead, None)
        kill.cancel()
        os.killpg(build.pid, signal.SIGKILL)
        output = "".join(log) + build.communicate()[0]
        assert build.returncode == -signal.SIGKILL, output
        assert "ERROR" not in output
        for step, cached in re.findall(r"([\w-]+): \d+ to process, (\d+) cached", output):
            assert int(cached) >= done.get(step, 0)
        # The one moment that needs a hand: DVC rewrites its lock in place. `doctor` says to delete it.
        if subprocess.run(["dvc", "stage", "list"], cwd=bench.root, env=ENVIRONMENT, capture_output=True).returncode:
            assert "Delete it" in bench.shell("mme-emotion", "doctor", succeeds=False)
            print(f"killed while DVC wrote its lock, after {stage}")
            (bench.root / "dvc.lock").unlink()
    bench.shell("dvc", "repro")
    assert rows(bench) == rows(clean)
    assert bench.release.info == clean.release.info


@pytest.mark.parametrize("left", ["", "schema: '2.0'\nstages:\n  stamp:\n    cmd: x\n    outs:\n    - pa"])
def test_doctor_names_a_lock_that_dvc_left_half_written(bench, left):
    (bench.add_source("lab", labelled_clips(3)).add_tasks(t={}).root / "dvc.lock").write_text(left)
    assert "FAIL  pipeline: DVC cannot read dvc.lock" in bench.shell("mme-emotion", "doctor", succeeds=False)


@pytest.mark.slow
def test_ctrl_c_ends_dvc_and_all_its_processes_without_a_traceback(tmp_path):
    bench = small_sample(tmp_path).set(workers=2)
    build = start(bench)
    wait_until(lambda: finished(bench, "transcribe"))
    family = psutil.Process(build.pid).children(recursive=True)
    os.killpg(build.pid, signal.SIGINT)
    output = build.communicate()[0]
    wait_until(lambda: not psutil.wait_procs(family, timeout=0)[1])
    assert build.returncode
    assert not re.search("Traceback|Warning", output)
    assert finished(bench, "transcribe") < len(CLIPS)


def start(bench):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    environment = {**ENVIRONMENT, "PYTHONUNBUFFERED": "1"}
    return subprocess.Popen(["dvc", "repro"], cwd=bench.root, env=environment, start_new_session=True, **streams)


def follow(build, log=None):
    for line in build.stdout:
        (log if log is not None else []).append(line)
        if stage := re.match(r"Running stage '(\w+)", line):
            yield stage[1], time.monotonic()


@pytest.mark.parametrize("stage", ["split", "release"])
def test_no_room_gives_one_message_and_keeps_the_earlier_release(bench, stage):
    bench.add_source("lab", labelled_clips(36)).add_tasks(emotion={}).run("release")
    before, items = rows(bench), bench.items

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    command = ["mme-emotion", "stage", stage]
    done = subprocess.run(command, cwd=bench.root, env=ENVIRONMENT, preexec_fn=no_room, capture_output=True, text=True)
    assert done.returncode == 1
    assert "File too large" in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
    assert rows(bench) == before
    assert bench.items.equals(items)
