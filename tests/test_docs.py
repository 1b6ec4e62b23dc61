"""The commands and links of the README and the manual. The tutorial has a test of its own."""

import re
import shlex
import shutil

import click
import pytest

from curation.cli import main
from helpers import ROOT, cli
from loopback_model import serving, small_release

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readmes_evaluation_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.move(small_release(tmp_path), "mme-emotion")
    evaluating = [arguments for arguments in commands(PAGES[0]) if arguments[0] not in ("doctor", "explain")]
    with serving(lambda _: "sad") as server:
        for arguments in evaluating:
            result = cli(*(server.url if argument.startswith("http") else argument for argument in arguments))
            assert result.exit_code == 0, result.output
    assert "33.3" in result.stdout
    assert "MODEL" in (tmp_path / "leaderboard.html").read_text()


def test_the_agreement_pages_commands_run(tmp_path, monkeypatch):
    import openpyxl

    monkeypatch.chdir(tmp_path)
    rows = "".join(f"{n},{rater},{'ab'[n % 2]},{n}\n" for n in range(4) for rater in "xyz")
    (tmp_path / "votes.csv").write_text(f"item,rater,label,valence\n{rows}")
    (tmp_path / "tally.csv").write_text("item,a,b\n1,3,0\n2,0,3\n")
    book = openpyxl.Workbook()
    for row in (["item", "Ann", "Bo", "Cy"], ["1", *"aaa"], ["2", *"bbb"]):
        book.active.append(row)
    book.save("sheet.xlsx")
    outputs = [cli(*arguments).stdout for arguments in commands(ROOT / "docs" / "agreement.md")]
    assert [bool(re.search(r"\b1\.0", output)) for output in outputs] == [True] * 4
