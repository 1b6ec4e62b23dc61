"""A wheel in an environment of its own, with no extra and the newest libraries."""

import json
import subprocess
import sys

import pytest

from helpers import ENVIRONMENT, ROOT, SAMPLE, write_rows


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("light")

    def run(program, *arguments):
        path = folder / "venv/bin" / program
        return subprocess.run(
            [path if path.exists() else program, *arguments],
            cwd=folder,
            env=ENVIRONMENT,
            capture_output=True,
            text=True,
        )

    for step in (["build", "--wheel", "--out-dir", "dist", ROOT], ["venv", "--python", sys.executable, "venv"]):
        assert (done := run("uv", *step)).returncode == 0, done.stderr
    assert (
        done := run("uv", "pip", "install", "--python", "venv/bin/python", *folder.glob("dist/*.whl"))
    ).returncode == 0, done.stderr
    run.folder = folder
    return run


def test_there_is_no_torch_and_help_loads_no_heavy_library(run):
    assert "No module named 'torch'" in run("python", "-c", "import torch").stderr
    imported = run("python", "-X", "importtime", "venv/bin/mme-emotion", "--help")
    assert "Commands:" in imported.stdout
    assert not any(library in imported.stderr for library in ("polars", "numpy", "datasets"))


def test_score_diff_agreement_and_load_dataset_work(run, built):
    release = built.release.folder
    (run.folder / "p.jsonl").write_text(
        "".join(json.dumps({"id": r["id"], "response": r["answer"]}) + "\n" for r in built.items.to_dicts())
    )
    assert json.loads(run("mme-emotion", "score", release, "p.jsonl", "--json").stdout)["overall"]["accuracy"] == 1
    assert "The items are the same" in run("mme-emotion", "diff", release, release).stdout
    assert (
        json.loads(run("mme-emotion", "agreement", SAMPLE / "votes.csv", "--value", "emotion", "--json").stdout)[
            "alpha"
        ]
        > 0.6
    )
    code = f"""
import os; os.environ["HF_UPDATE_DOWNLOAD_COUNTS"] = "0"
from datasets import Audio, Video, load_dataset
items = load_dataset({str(release)!r}, "Noise-ER", split="test", cache_dir="cache")
raw = items.cast_column("video", Video(decode=False)).cast_column("audio", Audio(decode=False))
print(raw[0]["audio"]["bytes"][:4])
"""
    assert run("python", "-c", code).stdout.strip() == "b'RIFF'"


def test_a_table_is_audited(run):
    write_rows(run.folder / "t.csv", [{"text": f"line {n}", "label": "sad" if n % 8 else "happy"} for n in range(40)])
    done = run("mme-emotion", "audit", "t.csv", "--answer", "label", "--json")
    assert done.stdout, done.stderr
    assert "constant_answer" in json.loads(done.stdout)["findings"]


def test_init_works_and_commands_that_need_an_extra_say_so(run, built):
    assert run("mme-emotion", "init", ".").returncode == 0
    assert len(list((run.folder / "sources/sample").rglob("*.*"))) == len(list(SAMPLE.rglob("*.*")))
    for arguments, extra in (
        (["check", built.release.folder], "eval"),
        (["stage", "stamp"], "build"),
        (["doctor"], "build"),
    ):
        result = run("mme-emotion", *arguments)
        assert (result.returncode, f"needs the `{extra}` extra" in result.stderr) == (1, True), result.stderr
