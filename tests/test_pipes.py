"""A table through a pipe, which has no suffix and can be read only once, gives what its file gives."""

import json
import os
import threading
from contextlib import contextmanager

import polars as pl
import pyreadstat
import pytest

from curation import measure_agreement
from helpers import ballots, cli

VOTES = pl.DataFrame(ballots(a="sad sad sad", b="happy happy sad", c="angry happy angry"))
WRITERS = {
    "csv": VOTES.write_csv,
    "xlsx": VOTES.write_excel,
    "parquet": VOTES.write_parquet,
    "json": VOTES.write_json,
    "jsonl": VOTES.write_ndjson,
    "sav": lambda path: pyreadstat.write_sav(VOTES.to_pandas(), path),
    "zsav": lambda path: pyreadstat.write_sav(VOTES.to_pandas(), path, compress=True),
    "dta": lambda path: pyreadstat.write_dta(VOTES.to_pandas(), path),
    "old.dta": lambda path: pyreadstat.write_dta(VOTES.to_pandas(), path, version=12),
}


@contextmanager
def piped(content):
    """What a shell gives for `<(command)`."""
    reading, writing = os.pipe()

    def write():
        with os.fdopen(writing, "wb") as pipe:
            pipe.write(content)

    threading.Thread(target=write, daemon=True).start()
    with os.fdopen(reading):
        yield f"/dev/fd/{reading}"


def printed(*arguments):
    result = cli(*arguments, "--json")
    assert result.stdout, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize("suffix", WRITERS)
def test_agreement_reads_each_format(tmp_path, suffix):
    WRITERS[suffix](file := tmp_path / f"votes.{suffix}")
    with piped(file.read_bytes()) as pipe:
        assert printed("agreement", pipe) == printed("agreement", file)


@pytest.mark.parametrize("writer", ["write_csv", "write_ndjson"])
def test_audit_looks_at_its_table_several_times(tmp_path, writer):
    table = pl.DataFrame({"text": [f"line {n}" for n in range(40)], "label": ["sad"] * 36 + ["happy"] * 4})
    options = ["--answer", "label", "--out", tmp_path / "audit.html"]
    table.write_csv(tmp_path / "t.csv")
    expected = printed("audit", tmp_path / "t.csv", *options)["findings"]
    with piped(getattr(table, writer)().encode()) as pipe:
        assert printed("audit", pipe, *options)["findings"].keys() == expected.keys() != set()


def test_a_pipe_is_not_remembered_beyond_its_command():
    for table in (VOTES, VOTES.head(6)):
        with piped(table.write_csv().encode()) as pipe:
            assert printed("agreement", pipe)["votes"] == len(table)
        with piped(table.write_csv().encode()) as pipe:
            assert measure_agreement(pipe)["votes"] == len(table)


def test_an_empty_device_is_not_called_missing():
    assert "needs a header" in cli("agreement", os.devnull).stderr
