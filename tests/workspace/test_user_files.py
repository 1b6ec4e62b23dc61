import zipfile

import polars as pl
import pytest
import xlsxwriter

from curation.agreement.any_table import Layout, table_agreement
from curation.core.errors import InputError
from curation.core.io import table_formats
from curation.core.io.guarded_csv import write_csv
from curation.core.io.numbers import parse_seconds
from curation.core.io.records import read_records
from curation.core.io.user_files import LINE, Header, parse_numbers, read_table, require_filled
from curation.core.io.yaml_files import read_yaml
from curation.core.workspace.settings import AgreementSettings
from curation.core.workspace.sources import Question, Source
from curation.tasks.screening.decisions import match_decisions, read_decisions

CLEAN = 'id,label,text\n007,NA,"Café, ""now""\nplease"\n8,None,\n'
ROWS = [("007", "NA", 'Café, "now"\nplease'), ("8", "None", None)]


def read(tmp_path, content, name="t.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(tmp_path / name, ["id", "label"])


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.rstrip(),
        'id;label;text\n007;NA;"Café, ""now""\nplease"\n8;None;\n',
        'id\tlabel\ttext\n007\tNA\t"Café, ""now""\nplease"\n8\tNone\n',
        "My study, wave 2\n\n" + CLEAN + ",,\n\n",
        CLEAN.replace("id,label,text", " ID , Label ,TEXT,,"),
        CLEAN.replace("\n8,", "\nid,label,text\n8,"),
        f"```csv\n{CLEAN}```\n",
        CLEAN + "Total,,2\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content).select("id", "label", "text").rows() == ROWS


def test_a_workbook_with_a_title_and_a_sheet_of_notes(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as workbook:
        workbook.add_worksheet().write(0, 0, "Read me")
        sheet = workbook.add_worksheet()
        for number, row in enumerate([["My study"], [], ["ID", "Label", "Text"], ROWS[0], [8, "None"]]):
            sheet.write_row(number, 0, row)
    table = read_table(tmp_path / "t.xlsx", ["id", "label"])
    assert (table.drop(LINE).rows(), table[LINE].to_list()) == (ROWS, [4, 5])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,lable\n1,a\n", "column.* label. Found: id, lable"),
        ("id,label\n1,a\n2,b,c\n", "line 3: more cells"),
        ('id,label\n1,"a\n2,b\n', "line 2: a quotation mark"),
        ('id,label\n1,"a\n2,b\n3,"c" d\n', "line 2: a quotation mark"),
        ('id,text,label\n1,"well,sad\n2,so,calm\n3,over",glad\n', "line 2: a quotation mark"),
        ('id,label\n1,a\n2,"b', "line 3: a quotation mark"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("id,label,Label\n1,a,b\n", "more than one column named label"),
        ("", "needs a header"),
    ],
)
def test_an_ambiguous_table_names_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    "text", ["75.5", "75,5", "1:15.5", "00:01:15,500", "75.5 s", "7.55E+01", "７５．５", "1899-12-31 00:01:15.500"]
)
def test_times(text):
    assert parse_seconds(text, "here") == 75.5


@pytest.mark.parametrize("text", ["-5", "inf", "1.2.3", "1:2:3:4", "about 5", "1e999"])
def test_what_is_no_time(text):
    with pytest.raises(InputError, match="is not a time"):
        parse_seconds(text, "here")


@pytest.mark.parametrize("text", ["1200.5", "1200,5", "1,200.5", "1.200,5", "1\xa0200,5", "1'200.5", "1.2005E3"])
def test_numbers(tmp_path, text):
    table = parse_numbers(tmp_path, read(tmp_path, f"id;label\n1;{text}\n2;NA\n3;\n4;−1.200\n"), ["label"])
    assert (table["label"].to_list(), parse_seconds(text, "here")) == ([1200.5, None, None, -1.2], 1200.5)


@pytest.mark.parametrize("text", ["1,000", "twelve", "inf"])
def test_a_doubtful_number_is_refused(tmp_path, text):
    with pytest.raises(InputError, match="line 2, label"):
        parse_numbers(tmp_path, read(tmp_path, f"id;label\n1;{text}\n"), ["label"])


def test_written_cells_stay_text_in_a_spreadsheet(tmp_path):
    write_csv(tmp_path / "out.csv", pl.DataFrame({"id": ["=1+1", "-aB3", "fine"]}))
    assert (tmp_path / "out.csv").read_text().split() == ["id", "'=1+1", "'-aB3", "fine"]


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        ("gbk", "开心"),
        ("cp932", "喜び"),
        ("cp949", "기쁨"),
        ("big5", "今天不錯"),
        ("cp1252", "¿Qué tal? mañana"),
        ("cp1252", "It’s Größe"),
    ],
)
def test_a_code_page_is_read_and_shown(tmp_path, capsys, encoding, label):
    content = "id,label\n" + "".join(f"{n},happy\n" for n in range(50)) + f"x,{label}\n"
    assert read(tmp_path, content.encode(encoding))["label"][-1] == label
    assert f"it says: {label}." in capsys.readouterr().err


def test_what_only_looks_like_a_fault_is_kept(tmp_path):
    assert read(tmp_path, 'id,label\n1,"a;"\ntotal,sad\n').drop(LINE).rows() == [("1", "a;"), ("total", "sad")]
    assert read(tmp_path, 'id;label\n1;"a,"\n').drop(LINE).rows() == [("1", "a,")]


def test_a_stray_quotation_mark_among_tabs_loses_no_row(tmp_path):
    table = read(tmp_path, 'id\tlabel\n1\t"well\n2\t"say ""so"""\n3\tover"\n', "t.tsv")
    assert table["label"].to_list() == ['"well', 'say "so"', 'over"']


def test_records_are_the_same_in_every_format(tmp_path):
    frame = pl.DataFrame({"id": ["a", "b"], "response": ["sad", "calm"]})
    for suffix, write in {
        "csv": "csv",
        "json": "json",
        "jsonl": "ndjson",
        "parquet": "parquet",
        "xlsx": "excel",
    }.items():
        getattr(frame, f"write_{write}")(tmp_path / f"t.{suffix}")
    (tmp_path / "wrapped.json").write_text(f'{{"model": "m", "examples": {frame.write_json()}}}')
    (tmp_path / "by-id.json").write_text('{"a": {"response": "sad"}, "b": {"response": "calm"}}')
    for path in tmp_path.iterdir():
        assert [fields for _, fields in read_records(path, [Header(["response"])])] == frame.to_dicts(), path
    assert [place for place, _ in read_records(tmp_path / "t.jsonl")][1].endswith("t.jsonl, line 2")


def test_a_formulas_error_is_named(tmp_path, capsys):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(1, 1, ["id", "label"])
        sheet.write(2, 1, "a")
        sheet.write_formula(2, 2, "=1/0", None, "#DIV/0!")
    assert read_table(tmp_path / "t.xlsx", ["id", "label"]).select("label", LINE).rows() == [(None, 3)]
    assert "line 3: a formula's error" in capsys.readouterr().err


def test_a_file_past_a_limit_is_refused_unread(tmp_path, monkeypatch):
    with (tmp_path / "t.csv").open("wb") as file:
        file.truncate(table_formats.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 2,048 MiB"):
        read_table(tmp_path / "t.csv", ["id"])
    with pytest.raises(InputError, match="limit of 4 MiB"):
        read_yaml(tmp_path / "t.csv", Source)
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("XFD1048576", "stray")
    with pytest.raises(InputError, match="reaches to cell XFD1048576"):
        read_table(tmp_path / "t.xlsx", ["id"])
    monkeypatch.setattr(table_formats, "MAX_BYTES", 1024**2)
    with zipfile.ZipFile(tmp_path / "t.ods", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("content.xml", " " * 2 * 1024**2)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read_table(tmp_path / "t.ods", ["id"])


def source(tmp_path, text):
    (tmp_path / "s.yaml").write_text(text, encoding="utf-8")
    return read_yaml(tmp_path / "s.yaml", Source)


def test_yaml_keeps_labels_as_typed_and_takes_keywords_in_any_case(tmp_path):
    read = source(
        tmp_path, "reader: table\ngroup_by: Speaker\nquestions: {q: {level: ORDINAL, order: [007, NA, None, no]}}"
    )
    assert (read.group_by, read.questions["q"].order) == ("speaker", ["007", "NA", "None", "no"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("reader: table\ngroup_by: speakr", "line 2, group_by: .* Did you mean 'speaker'"),
        pytest.param("reader: " + "[" * 5000 + "]" * 5000, "nested too deeply", id="deep"),
        ("reader:\xa0table\nfaces: false", "Line 1 has a no-break space"),
        ("reader: table\nfaces：false\nlanguage: zh", "Line 2 has a fullwidth colon"),
    ],
)
def test_a_slip_in_yaml_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        source(tmp_path, text)


@pytest.mark.parametrize(
    ("content", "counts"),
    [
        ("clip,ann,bo,cy,notes\na,sad,sad,glad,checked\nb,glad,glad,glad,\n", False),
        ("clip,sad,glad,notes\na,2,1,checked\nb,0,3,\nSum,2,4,\n", True),
    ],
)
def test_remarks_and_totals_are_no_votes(tmp_path, content, counts):
    (tmp_path / "v.csv").write_text(content)
    statistics, items = table_agreement(tmp_path / "v.csv", Layout(counts=counts), Question(), AgreementSettings())
    assert items.select("clip_id", "answer", "raters").rows() == [("a", ["sad"], 3), ("b", ["glad"], 3)]
    assert "left out as remarks: notes" in statistics["read_as"]


def test_a_decision_finds_its_source_and_speaker_in_any_case(tmp_path):
    (tmp_path / "d.csv").write_text("source,clip_id,speaker,action,reason\nSTUDY,,ann,drop,left\nStudy,b,,keep,fine\n")
    clips = pl.DataFrame({"source": "study", "clip_id": ["a", "b"], "speaker": ["Ann", "Bo"], "question": "emotion"})
    decided = match_decisions(read_decisions(tmp_path / "d.csv"), clips, clips)
    assert decided.select("source", "clip_id", "action").rows() == [("study", "a", "drop"), ("study", "b", "keep")]


def in_memory(kind):
    import datasets
    import pandas

    columns = {"ID": ["007", "8"], "Label": ["NA", "None"], "Score": [1.0, None], "Tags": [["a", "b"], []]}
    if kind == "dataset":
        classed = datasets.Dataset.from_dict(columns | {"Label": [1, 0]})
        return classed.cast_column("Label", datasets.ClassLabel(names=["None", "NA"])).select([0, 1])
    makers = {"polars": pl.DataFrame, "lazy": pl.LazyFrame, "pandas": pandas.DataFrame}
    return makers[kind](columns) if kind in makers else pandas.DataFrame(columns).set_index("ID")


@pytest.mark.parametrize("kind", ["polars", "lazy", "pandas", "indexed", "dataset"])
def test_a_frame_reads_as_its_file_would(kind):
    table = read_table(in_memory(kind), ["id", "label"])
    assert table.rows() == [("007", "NA", "1", '["a", "b"]', 0), ("8", "None", None, "[]", 1)]
    with pytest.raises(InputError, match="the table, row 1: 'score' is blank"):
        require_filled(in_memory(kind), table, ["score"])
