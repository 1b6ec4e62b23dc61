"""The manual: its site, its commands and their output. Some pages are run by the tests of their own area."""

import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys

import click
import datasets
import openpyxl
import pytest
from ruamel.yaml import YAML

from curation.cli import main
from curation.release.reader import Release
from curation.version import __version__
from helpers import ROOT, SAMPLE, cli, labelled_clips, write_json, write_rows
from loopback_model import read_lines, serving, small_release, write_lines

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = {"examples/questions.csv": ROOT / "examples/questions.csv"}


def commands(page):
    """The arguments of each `mme-emotion` command in a page's shell blocks, with the optional ones."""
    script = "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S)).replace("\\\n", "")
    lines = (re.sub(r"[][]", "", line) for line in script.splitlines() if line.startswith("mme-emotion "))
    return [shlex.split(line, comments=True)[1:] for line in lines]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_flag_exists(page):
    for arguments in commands(page):
        command = main
        while isinstance(command, click.Group):
            command = command.commands[arguments.pop(0)]
        command.make_parser(click.Context(command)).parse_args(arguments)


def test_the_links_lead_to_files_in_the_repository():
    """The site finds a page wherever it lies, so it would not notice a missing `docs/` or `../`."""
    links = [(page, file) for page in PAGES for file in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())]
    assert links
    assert [(page.name, file) for page, file in links if not (page.parent / file).exists()] == []


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A broken link or anchor, a page outside the contents, or a key with no description fails this build."""
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return folder


def test_the_reference_is_current():
    with_reference = runpy.run_path(str(ROOT / "scripts/manual.py"))["with_reference"]
    stale = [page.name for page in PAGES if with_reference(page.read_text()) != page.read_text()]
    assert stale == [], "Run `python scripts/manual.py`."


def test_the_reference_can_be_searched(site):
    index = json.loads((site / "search/search_index.json").read_text())["docs"]
    text = {entry["location"]: " ".join(entry["text"].split()) for entry in index}
    assert "agreement.min_share 0.6 The share of a clip's votes" in text["settings.html"]
    assert "license.share ids What a published edition may hold" in text["source-keys.html"]
    assert "from required The sources" in text["manifest-keys.html"]
    assert "silent action: drop limit: -60" in text["gates.html"]
    assert "Cross-corpus" in text["multilingual.html"]
    assert "--revert" in text["commands.html#annotate-import"]


def test_the_site_loads_nothing_from_the_network(site):
    loaded = [
        address
        for file in [*site.rglob("*.html"), *site.rglob("*.css")]
        for address in re.findall(r"""(?:\bsrc=|<link[^>]* href=|url\()["']?([^"')]+)""", file.read_text())
    ]
    assert "site.css" in loaded
    assert [address for address in loaded if re.match(r"(https?:)?//", address)] == []


def test_the_citation_and_the_changelog_name_this_version():
    assert YAML().load(ROOT / "CITATION.cff")["version"] == __version__
    assert f"\n## {__version__}\n" in (ROOT / "CHANGELOG.md").read_text()


def assert_shown(name, output, number=0):
    """The output is what the page's block of text shows. There, `...` stands for anything."""
    shown = re.findall(r"^```text\n(.*?)^```", (ROOT / "docs" / name).read_text(), re.M | re.S)[number]
    parts = (re.escape(part.strip()) for part in shown.split("..."))
    assert re.fullmatch(".*?".join(parts), output.strip(), re.S), f"docs/{name} does not show:\n{output}"


@pytest.mark.parametrize("name", ["agreement.md", "clips.md", "footage.md"])
def test_a_guide_shows_what_its_command_prints_for_the_sample(built, monkeypatch, name):
    monkeypatch.chdir(built.root)
    assert_shown(name, run_page(name, {})[0])


def test_the_first_build_is_as_shown(built, monkeypatch, tmp_path):
    monkeypatch.chdir(built.root)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    assert_shown("build.md", built.output)
    assert_shown("../README.md", built.output, 2)
    assert_shown("build.md", run_page("build.md", {"my-benchmark": tmp_path / "new"})[1], 1)
    exec(python_block("build.md"), names := {})
    assert len(names["items"]) == len(built.items.filter(task="ER-Lab"))


def test_the_plugin_gives_the_output_that_is_shown(bench, monkeypatch):
    monkeypatch.chdir(bench.root)
    (bench.root / "my_lab.py").write_text(python_block("plugins.md"))
    bench.keep_sample_clips("clip-02", "bad-silent").add_tasks(emotion={"select": "given", "labels": None})
    bench.set(plugins=["my_lab.py"], speech={"model": None}).run("split")
    assert_shown("plugins.md", run_page("plugins.md", {})[0])


def test_the_readmes_audit_and_repair_print_what_is_shown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outputs = run_page("../README.md", EXAMPLE, skipped=["mme-emotion", "leaderboard"])
    assert_shown("../README.md", "".join(outputs))


@pytest.mark.slow
def test_the_readmes_stress_prints_what_is_shown(rebuilt, monkeypatch):
    monkeypatch.chdir(rebuilt.root)
    (output,) = run_page("../README.md", {}, skipped=["--answer", "run", "score", "leaderboard"])
    assert_shown("../README.md", output, 1)


def test_the_readmes_evaluation_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.move(small_release(tmp_path), "mme-emotion")
    with serving(lambda _: "sad") as server:
        outputs = run_page("../README.md", {"http://localhost:8000/v1": server.url}, skipped=["--answer", "stress"])
    assert "33.3" in outputs[-1]
    assert "MODEL" in (tmp_path / "leaderboard.html").read_text()


def run_page(name, stand_ins, skipped=()):
    """What each of a page's commands prints, with its placeholders filled in."""
    outputs = []
    for arguments in commands(ROOT / "docs" / name):
        if not set(arguments) & set(skipped):
            result = cli(*(stand_ins.get(argument, argument) for argument in arguments))
            assert result.exit_code == 0, f"{arguments}: {result.output}"
            outputs.append(result.stdout)
    return outputs


def python_block(name):
    return re.search(r"^```python\n(.*?)^```", (ROOT / "docs" / name).read_text(), re.M | re.S)[1]


@pytest.fixture
def study(bench, monkeypatch):
    """A published benchmark under the names that the pages use."""
    monkeypatch.chdir(bench.root)
    bench.add_source("meld", labelled_clips(36), license={"name": "mit", "share": "ids"})
    bench.add_tasks(**{"ER-Wild": {"splits": {"train": 0.5, "test": 0.5}}})
    shutil.move("manifests/study.yaml", "manifests/mme-emotion.yaml")
    bench.set(benchmark="mme-emotion", release={"version": "1.0.0", "publish_to": "published"})
    return bench.run("release").publish()


def test_the_pages_on_evaluating_run(study):
    answers = [{"id": item, "response": "sad"} for item in study.items.filter(split="test")["id"]]
    for name in ("other", "a", "b", "c"):
        cli("score", "mme-emotion", write_lines(study.root / "given.jsonl", answers), "--out", f"{name}.json")
    (study.root / "manual_model.py").write_text(python_block("running.md").replace("...", "return 'sad'", 1))

    with serving(lambda asked: asked.verdict(None) if "verdict_" in asked.text else "sad") as server:
        names = {"RELEASE": "mme-emotion", "NAME": "ER-Wild", "URL": server.url, "http://localhost:8000/v1": server.url}
        names["my_model.py:answer"] = "manual_model.py:answer"  # another test imports a my_model of its own
        # Each way of running has predictions of its own. Local models and ranked replies have their own tests.
        run_page("running.md", names, skipped=["--local", "--endpoint"])
        (study.root / "predictions.jsonl").unlink()
        run_page("running.md", names, skipped=["--local", "--function"])
        assert len(read_lines(study.root / "predictions.jsonl")) == len(answers)
        run_page("judging.md", names)
        run_page("evaluation.md", names)
        run_page("harnesses.md", names, skipped=["--format"])
        run_page("leaderboard.md", names)
    assert "My name" in (study.root / "leaderboard.html").read_text()
    assert len(read_lines(study.root / "out/train.jsonl")) == 36 - len(answers)


def test_the_pages_on_releases_the_audit_and_the_cache_run(study):
    names = {"org/name@1.0.0": "published/mme-emotion/1.0.0", "meld=/data/MELD.Raw": "meld=data/meld"}
    assert "The items are the same" in run_page("releases.md", names)[1]
    assert Release.open("mme-emotion-hydrated").items["answer"].null_count() == 0
    of_table, of_release = run_page("audit.md", EXAMPLE)
    assert_shown("audit.md", of_table)
    assert "few_items" in of_release
    study.set(cache={"folder": "own-cache"})
    assert "removed MB" in run_page("scaling.md", {})[1]


def test_the_raters_page_runs(rebuilt, monkeypatch):
    monkeypatch.chdir(rebuilt.root)
    write_rows(rebuilt.root / "returned/ann.csv", [{"clip": "clip-01", "emotion": "sad"}])
    book = openpyxl.Workbook()
    for row in (["clip", "rater", "emotion"], ["clip-01", "bo", "sad"]):
        book.active.append(row)
    book.save("late.xlsx")
    choice = {"from_name": "emotion", "type": "choices", "value": {"choices": ["sad"]}}
    task = {"data": {"clip": "clip-01"}, "annotations": [{"completed_by": 1, "result": [choice]}]}
    write_json(rebuilt.root / "project-1.json", [task])
    run_page("raters.md", {})
    assert (rebuilt.root / "rating/round-1/cy.xlsx").exists()
    assert len((rebuilt.root / "votes/sample.csv").read_text().splitlines()) == 4


def test_the_python_example_scores_the_sample(built, monkeypatch, capsys):
    monkeypatch.chdir(built.root)
    exec(python_block("evaluation.md"), {})
    assert float(capsys.readouterr().out) == pytest.approx(1 / len(built.items), abs=1e-4)


def test_the_python_page_runs(rebuilt, monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(rebuilt.root)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    names = {}
    for block in re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.M | re.S):
        exec(block, names)
    assert_shown("python.md", capsys.readouterr().out)
    batch, answers = names["batch"], dict(names["items"].select("id", "answer").rows())
    assert (batch["audio"].shape, batch["frames"].shape) == ((4, 48_000), (4, 2, 224, 224, 3))
    assert [[names["examples"].labels[n]] for n in batch["label"]] == [answers[id_] for id_ in batch["id"]]
    assert "always sad" in (rebuilt.root / "board.html").read_text()
    assert names["audit"]["verdict"] == "warn"


def test_the_agreement_pages_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = "".join(f"{n},{rater},{'ab'[n % 2]},{n}\n" for n in range(4) for rater in "xyz")
    (tmp_path / "votes.csv").write_text(f"item,rater,label,valence\n{rows}")
    (tmp_path / "tally.csv").write_text("item,a,b\n1,3,0\n2,0,3\n")
    book = openpyxl.Workbook()
    for row in (["item", "Ann", "Bo", "Cy"], ["1", *"aaa"], ["2", *"bbb"]):
        book.active.append(row)
    book.save("sheet.xlsx")
    (tmp_path / "survey.csv").write_text("pid,c1,c2\nx,a,b\ny,a,b\n")
    of_sample, *outputs = run_page("vote-tables.md", {"sources/sample/votes.csv": SAMPLE / "votes.csv"})
    assert_shown("vote-tables.md", of_sample)
    assert [bool(re.search(r"\b1\.0", output)) for output in outputs] == [True] * 5
