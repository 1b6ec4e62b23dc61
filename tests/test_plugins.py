"""Other people's code, as a file and as an installed package."""

import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import soundfile

from curation.cli.stages import stamp
from curation.core import plugins
from curation.core.errors import InputError
from helpers import EMOTIONS, ENVIRONMENT, ROOT, cli, labelled_clips

EXAMPLE = ROOT / "examples" / "my-lab"
QUIET = {"speech": {"model": None}, "cues": {"audio": False, "visual": False}}


def noise(path, level, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.random.RandomState(seed).uniform(-level, level, 16_000), 16_000)


@pytest.fixture
def study(bench):
    """Three sounds, of which `c` is faint."""
    bench.add_source("lab", [{"id": n, "file": f"{n}.wav", "emotion": e} for n, e in zip("abc", EMOTIONS, strict=True)])
    for seed, (name, level) in enumerate(zip("abc", (0.5, 0.25, 0.01), strict=True)):
        noise(bench.root / f"data/lab/{name}.wav", level, seed)
    return bench.add_tasks(t={"media": "required"}).set(plugins=["my_lab.py"], **QUIET)


def write_plugin(bench, text):
    (bench.root / "my_lab.py").write_text(f"import curation, logging, warnings\n{text}")
    return bench


def test_the_manuals_cue_is_cached_gated_released_and_redone_after_an_edit(study, capsys):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/plugins.md").read_text(), re.S)[1]
    write_plugin(study, example).set(workers=2).run("release")  # real workers, which must load the file too
    assert study.reasons == {"c": "faint"}
    assert sorted(study.release.items["peak_level"]) == pytest.approx([0.25, 0.5], abs=0.001)
    assert study.release.info.plugins["my_lab"].adds == {"cue": ["peak"], "gate": ["faint"]}
    before, _ = stamp.stamps(study.workspace), capsys.readouterr()
    study.run("cues", start="cues")
    assert "peak-cues: 0 to process, 3 cached" in capsys.readouterr().err

    write_plugin(study, example.replace("float(abs", "2 * float(abs")).run("release", start="filter")
    assert stamp.stamps(study.workspace)["cues"] != before["cues"]
    assert sorted(study.release.items["peak_level"])[-2:] == pytest.approx([0.5, 1], abs=0.002)


def test_an_exception_costs_one_clips_values_and_warnings_are_heard(study, capsys):
    text = """
@curation.cue()
def peak(clip):
    warnings.warn("uncalibrated")
    logging.getLogger("lab").warning("old microphone")
    assert (clip.frames, clip.transcript) == (None, None)
    return {"inverse": 1 / int(10 * clip.samples.max()), "nothing": float("nan")}
"""
    write_plugin(study, text).run("release")
    said = capsys.readouterr().err
    assert (said.count("my_lab warns: uncalibrated"), said.count("my_lab warns: old microphone")) == (1, 1)
    assert study.release.items.filter(clip_id="c")["warnings"].to_list() == [
        [{"name": "step_failed", "detail": "peak-cues raised ZeroDivisionError: division by zero (my_lab.py, line 8)"}]
    ]
    assert study.release.items["nothing"].to_list() == [None] * 3


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("{'answer': 'x'}", "cannot call a column 'answer'"),
        ("{'x': [[1, 2]]}", "no number, text or vector"),
        ("{'x': clip.transcript}", "Add 'transcript' to its `needs`"),
        ("{'x': 'loud' if clip.samples.max() > 0.1 else 0}", "mixes numbers, texts or vectors"),
    ],
)
def test_a_cue_that_breaks_its_contract_is_told_how(study, body, message):
    write_plugin(study, f"@curation.cue(needs=['sound'])\ndef own(clip): return {body}")
    with pytest.raises(InputError, match=message):
        study.run("cues")


def test_a_cues_parameters_are_its_settings(study):
    write_plugin(study, "@curation.cue()\ndef own(clip, gain: float, unit: str = 'dB'): return {}")

    def chosen(**cues):
        return stamp.stamps(study.set(cues=QUIET["cues"] | cues).workspace)["cues"]["cues"]

    assert chosen() == chosen(own=False) == {}
    assert chosen(own={"gain": 2}) == {"own": {"gain": 2, "unit": "dB"}}
    with pytest.raises(InputError, match=r"cues\.own.*Did you mean 'gain'"):
        chosen(own={"gian": 2})
    with pytest.raises(InputError, match=r"line \d+, cues\.onw.*Did you mean 'own'"):
        chosen(onw=False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 / 0", r"my_lab does not load\. ZeroDivisionError.*my_lab\.py, line 2"),
        ("@curation.cue()\ndef audio(clip): pass", "the toolkit already has a cue called 'audio'"),
        ("@curation.task_kind()\nclass Mine(curation.TaskKind): pass", "have a method `read`"),
    ],
)
def test_a_plugin_that_does_not_load_gets_one_message(study, text, message):
    result = cli("diff", "a", "b", "--plugin", write_plugin(study, text).root / "my_lab.py")
    assert result.exit_code == 1
    assert re.search(message, result.stderr)


def test_what_an_edit_removes_from_a_plugin_is_gone(study):
    write_plugin(study, "@curation.gate(title='x')\ndef mine(clips): return clips['duration']")
    assert "mine" in study.workspace.gates.clip
    assert "mine" not in write_plugin(study, "").workspace.gates.clip
    assert list(plugins.loaded_files) == [study.root / "my_lab.py"]


def test_a_build_of_labels_alone_loads_no_speech_library(bench):
    bench.add_source("lab", labelled_clips(36)).add_tasks(t={}).set(speech={"model": "no/such-model"})
    code = """
import sys, pathlib
from curation.cli.stages import NAMES, run_stage
from curation.core.workspace.layout import Workspace
for name in NAMES[: NAMES.index("audit")]:
    run_stage(Workspace(pathlib.Path()), name, *(["lab"] if name == "ingest" else []))
print(sorted({"torch", "whisperx", "pyannote", "transformers", "ctranslate2"} & set(sys.modules)))
"""
    assert bench.shell(sys.executable, "-c", code).startswith("[]")
    assert bench.release.info.models == {}


def test_the_example_package_adds_one_of_each(bench, tmp_path):
    install = [
        "uv",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--python",
        sys.executable,
        "--target",
        tmp_path / "site",
    ]
    subprocess.run([*install, EXAMPLE], env=ENVIRONMENT, check=True)
    shutil.copytree(EXAMPLE / "workspace", bench.root, dirs_exist_ok=True)
    orders = [["joy", "worry", "pride"], ["worry", "pride", "joy"]]
    for n in range(5):
        noise(bench.root / f"diary/{n}.wav", 0.5 if n else 0.01, n)
        entry = {"writer": "ann" if n < 4 else "bo", "feelings": orders[n % 2]}
        (bench.root / f"diary/{n}.json").write_text(json.dumps(entry))
    bench.set(benchmark="diaries", sources={"diary": "diary"}, **QUIET)
    code = """
import json, pathlib, curation
from curation.cli.stages import NAMES, run_stage
from curation.core.workspace.layout import Workspace
for name in NAMES[:-1]:
    run_stage(Workspace(pathlib.Path()), name, *(["diary"] if name == "ingest" else []))
answers = dict.fromkeys(curation.open_release("diaries").items["id"], "Answer: joy > worry > pride")
pathlib.Path("result.json").write_text(json.dumps(curation.score("diaries", answers)))
"""
    path = os.pathsep.join(filter(None, [str(tmp_path / "site"), os.environ.get("PYTHONPATH")]))
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=bench.root, env=ENVIRONMENT | {"PYTHONPATH": path}, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()

    items = bench.release.items  # this process has no such plug-in, and opens the release all the same
    assert (bench.reasons, bench.metrics["gates"]["one_speaker"]) == ({"0": "faint"}, "warn")
    assert (items.schema["peak_level"], items.schema["shape"]) == (pl.Float64, pl.String)
    assert items["envelope"].list.len().to_list() == [4] * 4
    assert items["prompt"][0].endswith("with > between them: joy, worry, pride.")
    result = json.loads((bench.root / "result.json").read_text())["tasks"]["order"]
    assert (result["main_metric"], result["pairs_in_order"]) == ("pairs_in_order", pytest.approx(2 / 3))
    (tmp_path / "p.jsonl").write_text(json.dumps({"id": items["id"][0], "response": "joy"}))
    assert "needs the plug-in my_lab 1.0.0" in cli("score", bench.release.folder, tmp_path / "p.jsonl").stderr
