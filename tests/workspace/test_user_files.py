import polars as pl
import pytest
import xlsxwriter

from curation.errors import InputError
from curation.workspace.user_files import LINE, parse_numbers, parse_seconds, read_table, write_csv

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
        ("id,label,Label\n1,a,b\n", "more than one column named label"),
        ("", "needs a header"),
    ],
)
def test_an_ambiguous_table_names_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize("text", ["75.5", "75,5", "1:15.5", "00:01:15,500", "75.5 s"])
def test_times(text):
    assert parse_seconds(text, "here") == 75.5


@pytest.mark.parametrize("text", ["1,000", "twelve", "inf"])
def test_a_doubtful_number_is_refused(tmp_path, text):
    with pytest.raises(InputError, match="line 2, label"):
        parse_numbers(tmp_path, read(tmp_path, f"id;label\n1;{text}\n"), ["label"])


def test_written_cells_stay_text_in_a_spreadsheet(tmp_path):
    write_csv(tmp_path / "out.csv", pl.DataFrame({"id": ["=1+1", "-aB3", "fine"]}))
    assert (tmp_path / "out.csv").read_text().split() == ["id", "'=1+1", "'-aB3", "fine"]
