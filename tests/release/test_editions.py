"""Every command that takes a release, on each edition that someone may be handed."""

import pytest

from helpers import ballots, cli
from loopback_model import write_lines


@pytest.mark.parametrize("share", ["media", "annotations", "ids"])
def test_each_command_works_or_says_what_is_withheld(bench, share, monkeypatch):
    monkeypatch.chdir(bench.root)
    votes = ballots(**{f"c{n}": f"{label} {label} {label} angry" for n, label in enumerate(["happy", "sad"] * 12)})
    clips = [{"id": f"c{n}", "speaker": f"p{n % 5}", "text": f"line {n}"} for n in range(24)]
    bench.add_source("s", clips, votes, license={"name": "mit", "share": share}).add_tasks(t={})
    bench.set(release={"version": "1.0.0", "publish_to": "published"}).run("release").publish()
    edition = "published/study/1.0.0"
    write_lines(bench.root / "given.jsonl", [{"id": item, "response": "sad"} for item in bench.items["id"]])
    (bench.root / f"{share}_model.py").write_text("def answer(prompt, frames):\n    return 'sad'\n")

    for command in (["audit", edition], ["check", edition], ["diff", "study", edition]):
        assert cli(*command).exit_code == 0
    assert "How far raters agree" in (bench.root / "audit.html").read_text()
    for command in (
        ["score", edition, "given.jsonl"],
        ["run", edition, "--function", f"{share}_model.py:answer"],
        ["export", edition, "out", "--split", "test"],
    ):
        result = cli(*command)
        assert (result.exit_code, "hydrate" in result.stderr.lower()) == (
            (1, True) if share == "ids" else (0, False)
        ), command
