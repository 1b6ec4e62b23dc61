"""Whatever a file holds, its reader gives a result or an `InputError`."""

import csv
import io
import json
from contextlib import suppress

import pandas
import polars as pl
import pympi
import pyreadstat
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from curation.agreement.ballots import VoteReader
from curation.agreement.table_layouts import Layout
from curation.agreement.table_votes import find_votes
from curation.agreement.votes import read_votes
from curation.core.errors import InputError
from curation.core.io.guarded_csv import unguarded, write_csv
from curation.core.io.numbers import parse_seconds, read_number
from curation.core.io.user_files import read_table
from curation.core.workspace.sources import Question
from curation.review.annotation import label_studio
from curation.review.annotation.timelines import read_timeline

EXAMPLES = 100
seeded = settings(
    max_examples=EXAMPLES, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
NAMES = """id clip rater label value count emotion language modality rater_kind participant Timestamp ResponseId Status
    WorkerId HITId Answer.taskAnswers Answer.a.b Input.id trial_type rt response annotation_id annotator -1 1 Total
    _line ^a.*$ * 😀 question row column""".split()
CELLS = """a b sad 1 1.0 -1 0,5 NA None - . 1e999 [] [[1]] {"a":{}} {"choices":[1,null]} ["\\ud83d"] {1:2} true model
    voice Total c("a") [{"start":1}] {"ImportId":1}""".split()
text = st.text(st.characters(codec="utf-8"), max_size=6)
tables = st.lists(st.sampled_from([*NAMES, ""]), min_size=1, max_size=5).flatmap(
    lambda header: st.lists(
        st.lists(st.sampled_from([*CELLS, ""]) | text, min_size=len(header), max_size=len(header)), max_size=5
    ).map(lambda rows: [header, *rows])
)
named = st.none() | st.sampled_from(NAMES[:7])
layouts = st.just(Layout()) | st.builds(Layout, item=named, counts=st.booleans()) | st.builds(Layout, value=named)
KEYS = "data annotations completed_by result value from_name choices labels start end id audio updated_at".split()
documents = st.recursive(
    st.none() | st.booleans() | st.floats() | st.sampled_from(CELLS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=8,
)


@seeded
@example([["id", "value", "label"], ["a", "1", "2"]], [], Layout(), "nominal")
@given(
    tables, st.sampled_from([[], ["id"], ["id", "rater"]]), layouts, st.sampled_from(["nominal", "multi", "interval"])
)
def test_any_table_of_votes(tmp_path, rows, first, layout, level):
    rows[0][: len(first)] = first
    csv.writer(content := io.StringIO()).writerows(rows)
    (path := tmp_path / "v.csv").write_text(content.getvalue(), encoding="utf-8")
    with suppress(InputError):
        votes, _ = find_votes(path, layout, Question(level=level))
        assert not votes.select("clip_id", "value", "count").null_count().sum_horizontal().item()
    with suppress(InputError):
        assert not read_votes(path, ["emotion"])["value"].has_nulls()


@seeded
@given(st.lists(st.binary(max_size=4) | st.sampled_from([b"id", b",", b'"', b"\n", b"\r", b" ", b"\t", b"\xff\xfe"])))
def test_any_bytes(tmp_path, parts):
    (tmp_path / "t.csv").write_bytes(b"".join(parts))
    with suppress(InputError):
        assert "id" in read_table(tmp_path / "t.csv", ["id"]).columns


@pytest.fixture(scope="module")
def whole_files(tmp_path_factory):
    folder, frame = tmp_path_factory.mktemp("whole"), pandas.DataFrame({"id": ["a", "b"], "label": [1.0, 2.0]})
    frame.to_excel(folder / "t.xlsx")
    frame.to_parquet(folder / "t.parquet")
    frame.to_json(folder / "t.json", orient="records")
    pyreadstat.write_sav(frame, folder / "t.sav", variable_value_labels={"label": {1: "sad"}})
    pyreadstat.write_dta(frame, folder / "t.dta")
    elan, grid = pympi.Eaf(), pympi.TextGrid(xmax=2)
    elan.add_annotation("default", 0, 1000, "sad")
    elan.to_file(folder / "t.eaf")
    grid.add_tier("default").add_interval(0, 1, "sad")
    grid.to_file(folder / "t.TextGrid")
    return folder


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "json", "eaf", "TextGrid"])
@settings(seeded, max_examples=EXAMPLES // 4)
@given(st.integers(0, 997), st.binary(max_size=3), st.booleans())
def test_any_damage_to_a_file(tmp_path, whole_files, suffix, position, damage, cut_short):
    content = (whole_files / f"t.{suffix}").read_bytes()
    at = position * 619 % 998 * len(content) // 998
    (path := tmp_path / f"t.{suffix}").write_bytes(
        content[:at] + damage + (b"" if cut_short else content[at + len(damage) :])
    )
    with suppress(InputError):
        if suffix in ("eaf", "TextGrid"):
            assert all(mark.text for mark in read_timeline(path, ["default"]).marks)
        else:
            assert "id" in read_table(path, ["id"]).columns


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_a_statistics_file_is_read_whole_or_refused(tmp_path, whole_files, suffix):
    """Each reading starts a process, so these get no search. That process keeps ReadStat's crashes from ours."""
    whole = whole_files / f"t.{suffix}"
    assert read_table(whole, ["id"])["label"].to_list() == ["sad" if suffix == "sav" else "1", "2"]
    content = whole.read_bytes()  # this damage to SPSS's value labels is a segmentation fault in pyreadstat 1.3.8
    (cut := tmp_path / whole.name).write_bytes(
        content[:274] + b"\x98\x76" + content[276:] if suffix == "sav" else content[:200]
    )
    with pytest.raises(InputError, match=f"cannot be opened as a .{suffix} file"):
        read_table(cut, ["id"])


@seeded
@given(documents, documents, documents)
def test_any_json(tmp_path, data, rater, value):
    result = [{"from_name": "emotion", "value": value}]
    task = {"data": data, "annotations": [{"completed_by": rater, "result": result}]}
    (path := tmp_path / "t.json").write_text(json.dumps([task, data]))
    with suppress(InputError):
        assert all(row["rater"] for _, row in label_studio.read_export(path))
    with suppress(InputError):
        assert len(read_table(path, ["data"])) <= 2
    flat = [("here", {"annotator": "1", "emotion": json.dumps(value)})]
    assert all(row["rater"] == "user-1" for _, row in label_studio.read_flat_export(flat))


@seeded
@given(st.text("0123456789.,:-−e' s٣²", max_size=9) | st.sampled_from(CELLS) | documents.map(json.dumps))
def test_any_cell(cell):
    assert isinstance(read_number(cell), float | None)
    with suppress(InputError):
        assert (parse_seconds(cell, "here") or 0) >= 0
    assert all(VoteReader(multi=True).labels(cell))


@pytest.mark.parametrize(
    "cell", ["[" * 5000 + "]" * 5000, "9" * 5000 + ":1", "1" * 100_000 + "x", "['a' " * 3000 + "]"], ids=len
)
def test_a_huge_cell_is_text_and_no_time(cell):
    assert VoteReader()(cell) == cell
    with pytest.raises(InputError, match="is not a time"):
        parse_seconds(cell, "here")


@seeded
@given(st.lists(st.text("'=+-@1.a", min_size=1, max_size=4), min_size=1))
def test_guarded_text_comes_back_whole(tmp_path, cells):
    write_csv(tmp_path / "t.csv", pl.DataFrame({"id": cells}))
    written = pl.read_csv(tmp_path / "t.csv", infer_schema=False)
    assert written.select(unguarded(pl.col("id")))["id"].to_list() == cells
    assert not written["id"].str.contains(r"^[=+@]|^-.*[^\d.]").any()
