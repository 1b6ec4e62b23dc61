"""The shape of the package."""

import ast

import click
import pytest

import curation
from curation.cli import main
from helpers import ROOT, cli

OWNERS = {"ffmpeg": "media", "decord": "media", "whisperx": "speech", "pyannote": "speech", "faster_whisper": "speech"}


def imports():
    for path in (ROOT / "curation").rglob("*.py"):
        owner = "media" if path.is_relative_to(ROOT / "curation/media") else path.parent.name
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                yield from ((owner, f"{node.module}.{name.name}") for name in node.names)
            elif isinstance(node, ast.Import):
                yield from ((owner, name.name) for name in node.names)


def test_each_media_library_is_known_to_one_package():
    assert {(owner, name) for owner, name in imports() if OWNERS.get(name.split(".")[0], owner) != owner} == set()


def commands(group=main):
    for command in group.commands.values():
        yield command
        yield from commands(command) if isinstance(command, click.Group) else ()


def test_help_explains_every_option_and_cuts_no_summary_short():
    options = [(command.name, option) for command in commands() for option in command.params]
    assert [(name, o.name) for name, o in options if isinstance(o, click.Option) and not o.help] == []
    # What an 80-column terminal leaves beside the longest command's name.
    assert [command.name for command in commands() if command.get_short_help_str(61).endswith("...")] == []


def test_the_public_surface():
    functions = "open_release measure_agreement audit_benchmark diff_releases run_model score rank_models".split()
    functions += ["import_table", "repair_table", "stress_model"]
    for_plugins = "reader cue gate check task_kind metric condition".split()
    for_plugins += "Answers Corpus Clip Evidence Fault Stimulus TaskKind".split()
    assert set(curation.__all__) == {*functions, *for_plugins, "InputError", "__version__"}
    assert all(getattr(curation, name).__doc__ for name in [*functions, *for_plugins])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["explain", "x"], "There is no params.yaml"),
        (["check", "nowhere"], "nowhere is not a release"),
        (["score", "nowhere", "p.jsonl"], "nowhere is not a release"),
        (["agreement", "votes.csv"], "votes.csv does not exist"),
    ],
)
def test_a_mistake_gets_one_message(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    result = cli(*arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    assert "already exists" in cli("init", tmp_path).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
