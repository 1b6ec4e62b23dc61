"""`dvc repro`, killed outright or out of room."""

import os
import random
import re
import resource
import signal
import subprocess
import time

import pytest

from curation.release.shards import read_rows
from helpers import ENVIRONMENT, STAGES, Bench, labelled_clips

CLIPS = [f"clip-{number:02}" for number in range(1, 9)]


def small_sample(root):
    bench = Bench(root / "workspace", root / "cache").keep_sample_clips(*CLIPS)
    labels = ["angry", "disgusted", "fearful", "happy", "neutral", "sad", "surprised"]
    return bench.set(speech={"model": "openai/whisper-tiny"}).add_tasks(emotion={"labels": labels})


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
        for running, _ in follow(build, log):
            # A stage that beat its kill is not run again, so the next one takes its place.
            if [*lengths, "publish"].index(running) >= list(lengths).index(stage):
                time.sleep(share * lengths[stage])
                break
        os.killpg(build.pid, signal.SIGKILL)
        output = "".join(log) + build.communicate()[0]
        assert "ERROR" not in output
        for step, cached in re.findall(r"([\w-]+): \d+ to process, (\d+) cached", output):
            assert int(cached) >= done.get(step, 0)
    bench.shell("dvc", "repro")
    assert rows(bench) == rows(clean)
    assert bench.release.info == clean.release.info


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
