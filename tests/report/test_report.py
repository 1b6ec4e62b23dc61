"""`report`, on a release whose names would break TeX."""

import csv
import re
import shutil
import subprocess

import bibtexparser
import polars as pl
import pytest
from ruamel.yaml import YAML

from curation import InputError, score
from curation.evaluation.leaderboard.tables import Cell, TextTable
from curation.evaluation.report.citations import reference
from curation.evaluation.report.composition import composition
from curation.evaluation.report.latex import latex_table
from curation.evaluation.report.paper import write_report
from helpers import ROOT, Bench, cli

LABELS = ["r&d_50%", r"\input{x}$a^b$", "=生气 é"]
MODEL = r"[a]--b \bad & #1"
PASTED = r"@Article{k, Author={P{\'e}rez, A. and {The Lab}}, title={A \& B \input{x}}, journal={J}, year=2020}"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """24 clips by 4 speakers, and one more whose votes are tied."""
    folder = tmp_path_factory.mktemp("paper")
    clips = [{"id": f"c{n}", "speaker": f"p{n % 4}"} for n in range(25)]
    votes = [
        {"id": f"c{n}", "rater": f"r{rater}", "emotion": LABELS[(n if n < 24 else rater) % 3]}
        for n in range(25)
        for rater in range(3)
    ]
    bench = Bench(folder / "workspace", folder / "cache").add_source(
        "a_lab", clips, votes, title="A & B", citation=PASTED
    )
    splits = {"train": ["p0"], "test": ["p1", "p2", "p3"]}
    bench.add_tasks(the_task={"labels": LABELS, "splits": splits}).run("audit")
    items = bench.release.items.filter(split="test").select("id", "answer").rows()
    given = [{"id": id_, "probabilities": dict.fromkeys(LABELS, 0.1) | {answer[0]: 0.8}} for id_, answer in items]
    bench.result = score(bench.release.folder, given)
    bench.made = write_report(bench.release.folder, {MODEL: bench.result}, out=bench.root / "paper")
    return bench


def numbers(study, name, folder="paper"):
    with (study.root / folder / "tables" / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_main_uses_every_table_and_figure(study):
    folder = study.root / "paper"
    used = set(re.findall(r"\{((?:tables|figures)/[^}]+)\}", (folder / "main.tex").read_text()))
    assert used == {path.relative_to(folder).as_posix() for path in [*folder.glob("*/*.tex"), *folder.glob("*/*.pdf")]}
    assert study.made["tables"] == ["items-the_task", "agreement", "funnel", "baselines", "results", "results-the_task"]
    assert {path.suffix for path in folder.glob("*/*")} == {".tex", ".csv", ".md", ".pdf", ".svg"}
    assert study.made["figures"] == ["results-the_task", "confusion-the_task-1"]  # three equal classes get no bars
    assert LABELS[1] in (folder / "figures/confusion-the_task-1.svg").read_text()


def test_the_numbers_are_the_releases(study):
    counts = {(row["class"], row["split"]): (row["items"], row["speakers"]) for row in numbers(study, "items-the_task")}
    assert (counts["", ""], counts["", "train"], counts[f"'{LABELS[2]}", "test"]) == (
        ("24", "4"),
        ("6", "1"),
        ("6", "3"),
    )
    steps = [(row["step"], row["left"]) for row in numbers(study, "funnel")]
    assert steps == [("rows and files read", "25"), ("tie", "24"), ("released", "24")]
    row = numbers(study, "results")[0]
    assert [row["model"], float(row["low"])] == [MODEL, study.result["tasks"]["the_task"]["intervals"]["accuracy"][0]]
    methods = (study.root / "paper/methods.md").read_text()
    assert "needed 3 raters or more, and at least 60% of the votes" in methods
    assert "It has 6 train and 18 test items. No speaker is in more than one split." in methods


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX Live")
def test_it_compiles_and_names_stay_text(study, tmp_path):
    folder = shutil.copytree(study.root / "paper", tmp_path / "paper")
    latex = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "main"]
    for command in (latex, ["bibtex", "main"], latex, latex):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout
    assert not re.search("Overfull|undefined", done.stdout)
    text = subprocess.check_output(["pdftotext", "main.pdf", "-"], cwd=folder, text=True)
    for name in (*LABELS[:2], "=[U+751F][U+6C14] é", MODEL, "A. Pérez and The Lab"):
        assert name in text


def test_an_edited_file_is_kept_and_a_result_of_other_items_is_refused(study, tmp_path):
    folder = shutil.copytree(study.root / "paper", tmp_path / "paper")
    (folder / "main.tex").write_text("my words")
    assert "main.tex was changed" in cli("report", study.release.folder, "--out", folder).stderr
    assert (folder / "main.tex").read_text() == "my words"
    other = study.result | {"tasks": {"the_task": study.result["tasks"]["the_task"] | {"fingerprint": "0"}}}
    with pytest.raises(InputError, match="other items of the_task"):
        write_report(study.release.folder, [other], out=tmp_path / "new")


def test_a_release_alone_gives_the_funnel_of_its_votes_and_the_same_figures(study, tmp_path):
    alone = shutil.copytree(study.release.folder, tmp_path / "alone")
    made = write_report(alone, {MODEL: study.result}, out=tmp_path / "paper")
    assert "The funnel is not whole" in made["remarks"][0]
    assert [row["step"] for row in numbers(study, "funnel", tmp_path / "paper")] == [
        "clips with votes",
        "tie",
        "released",
    ]
    for name in ("figures/results-the_task.pdf", "figures/results-the_task.svg"):
        assert (tmp_path / "paper" / name).read_bytes() == (study.root / "paper" / name).read_bytes()


def test_hours_count_an_item_once_and_speakers_are_told_apart_by_source():
    items = pl.DataFrame(
        {
            "source": ["a", "b"],
            "speaker": "ann",
            "duration": [1800.0, 900],
            "classes": [["x", "y"], ["x"]],
            "split": "test",
        }
    )
    assert composition(items).row(-1) == (None, None, None, 2, 2, 0.75)


def test_a_long_table_goes_on_in_another_float():
    written = latex_table("t", TextTable("T", [Cell("n")], [[Cell(f"row{n}")] for n in range(100)], []))
    assert (written.count(r"\begin{table}"), written.count("row"), written.count(r"\label")) == (3, 100, 1)


@pytest.mark.parametrize("path", sorted((ROOT / "sources").glob("*.yaml")), ids=lambda path: path.stem)
def test_every_shipped_citation_becomes_bibtex(path):
    citation = YAML(typ="safe").load(path).get("citation")
    (entry,) = bibtexparser.parse_string(reference(path.stem, "T", citation, None).bibtex).entries
    names_authors_and_year = re.search(r"^[^.:\d]+\. .+\. [^.]+(\.\d+)?,? \d{4}\.(?!\d)", citation or "")
    assert ("author" in entry) == bool(names_authors_and_year)


def test_a_citation_is_split_only_where_its_form_is_certain():
    ours = reference("k", "T", "Li, Wu and Ng. A v2.0 Set. Some Journal 5(4), 2014. doi:10.1/a_b", None)
    assert (ours.kind, ours.fields) == (
        "article",
        {"author": "{Li} and {Wu} and {Ng}", "title": "{A v2.0 Set}", "journal": "Some Journal"}
        | {"volume": "5", "number": "4", "year": "2014", "doi": "10.1/a_b"},
    )
    other = "Li, H. and Wu, J. A set. ACL 2014."
    assert reference("k", "T", other, None).fields["note"] == other
    assert r"\input" not in reference("k", "T", PASTED, None).bibtex
