"""`where` rules: in a task, in a source's entry and as a gate."""

import polars as pl
import pytest

from curation import InputError
from curation.core import tables
from curation.core.workspace.gates import Gates
from curation.core.workspace.where import meets
from helpers import labelled_clips
from without_models import build

ROWS = pl.DataFrame({"snr": [12.0, 3.0, None, float("nan")], "text": ["select it", "it's", None, "x"], "end": [1] * 4})


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("snr > 10", [True, False, None, None]),
        ("snr > 10 OR snr is null", [True, False, True, True]),
        ("text in ('it''s', 'select it') and end = 1", [True, True, None, False]),
        ("case when length(text) > 4 then true else snr is distinct from 3 end", [True, False, True, True]),
    ],
)
def test_a_rule_is_true_false_or_null(rule, expected):
    assert meets(ROWS, rule, "here").to_list() == expected


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("snr in (select snr from read_csv('other.csv'))", "cannot hold `select`"),
        ("snr > avg(snr)", "`avg` is no function of one clip's row"),
        ("snr > random ()", "`random` is no function"),
        ("snr > 1) or (snr < 1", "brackets do not match"),
        ("snr > 1 -- loud", "cannot be read from `-- loud`"),
        ("text = ‘x’", "straight single quotes"),
        ("snrr > 1", "no column 'snrr'. Did you mean 'snr'"),
        ("snr + 1", "must be true or false"),
        ("text > 1", "cannot compare"),
    ],
)
def test_a_rule_reads_one_row_and_nothing_else(rule, message):
    with pytest.raises(InputError, match=f"^here: .*{message}"):
        meets(ROWS, rule, "here")


def test_a_tasks_rule_and_its_sources_both_hold_and_the_ledger_gives_the_values(bench):
    clips = labelled_clips(4, speakers=1, age=[20, 50, "", 30].__getitem__)
    bench.add_source("s", clips).add_tasks(t={"where": "age < 40", "from": {"s": {"where": "clip_id != 'c003'"}}})
    assert list(build(bench).answers) == ["c000"]
    assert bench.ledger.select("reason", "detail").rows() == [
        ("where_false", "`age < 40` is false: age is 50.0"),
        ("where_unknown", "`age < 40` is null: age is null"),
        ("where_false", "`clip_id != 'c003'` is false: clip_id is c003"),
    ]

    # As if the clips had been cut.
    folder = bench.workspace.build
    tables.CLIPS.write(folder, tables.CLIPS.read(folder).with_columns(duration=pl.Series([1.0, 2.5, 2.5, 2.5])))
    tables.SEGMENT_PROBLEMS.write(folder, tables.SEGMENT_PROBLEMS.of())
    tables.INGEST_PROBLEMS.write(folder, tables.INGEST_PROBLEMS.of(), "s")
    bench.edit("quality/gates.yaml", clip={"brief": {"where": "duration > 2"}})
    bench.add_tasks(t={"where": "label != 'sad'"}).run(start="filter")
    assert bench.ledger.select("clip_id", "reason", "detail").rows() == [
        ("c000", "brief", "`duration > 2` is false: duration is 1.0"),
        ("c002", "where_false", "`label != 'sad'` is false: label is sad"),
    ]


def test_gates_with_rules_are_recorded_and_others_as_before():
    gates = Gates.model_validate({"clip": {"where": "duration < 8"}})
    assert gates.model_dump()["clip"]["too_short"] == {"action": "drop", "limit": 0.5}
    assert Gates.model_validate(gates.model_dump()).clip["where"].where == "duration < 8"
    with pytest.raises(ValueError, match="already a gate 'silent'"):
        Gates.model_validate({"clip": {"silent": {"where": "duration < 8"}}})
