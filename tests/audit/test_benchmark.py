"""`audit_benchmark`, and the command that calls it."""

import json
import re

import pytest

from curation import InputError
from curation.audit.benchmark import audit_benchmark
from helpers import cli, labelled_clips


def test_the_function_gives_what_the_command_prints_and_writes_only_where_asked(bench, tmp_path, monkeypatch):
    release = bench.add_source("s", labelled_clips(12)).add_tasks(t={}).run("release").workspace.release
    monkeypatch.chdir(tmp_path)
    result = audit_benchmark(release)
    assert not list(tmp_path.glob("*.html"))
    assert json.loads(cli("audit", release, "--json").stdout) == result
    assert result["findings"]["few_items"]

    bench.edit("quality/gates.yaml", release={"few_items": {"action": "fail"}})
    printed = cli("audit", release, "--gates", bench.root / "quality/gates.yaml")
    assert (
        printed.exit_code,
        bool(re.match(r"Failed 1 of \d+ checks; \d+ did not run.\n\nFAIL few_items: \w", printed.stdout)),
    ) == (1, True)
    assert result["findings"]["few_items"][0] in printed.stdout
    with pytest.raises(InputError, match=r"release\.json exists and is no output of `audit`"):
        audit_benchmark(release, out=release / "release.json")
