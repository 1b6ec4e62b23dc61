"""One study's votes, as each program writes them."""

import json
import subprocess
import sys

import krippendorff
import pandas
import polars as pl
import pyreadstat
import pytest

from curation.agreement.any_table import Agreement, measure_agreement
from curation.agreement.ballots import VoteReader
from curation.core.errors import InputError
from helpers import cli

RATERS, CLIPS, LABELS = ["ann", "bo", "cy"], ["c1", "c2", "c3", "c4"], ["sad", "glad", "cross"]
CODES = [[0, 1, 2, 0], [0, 1, None, 2], [None, 1, 2, 0]]  # by rater and clip
ALPHA = krippendorff.alpha(pandas.DataFrame(CODES, dtype=float).to_numpy(), level_of_measurement="nominal")


def cell(code, gap=""):
    return gap if code is None else LABELS[code]


def long(header, row, gap="", start=""):
    votes = [(r, c, code) for r, own in zip(RATERS, CODES, strict=True) for c, code in zip(CLIPS, own, strict=True)]
    rows = [row.format(n=n, r=r, c=c, v=cell(code, gap)) for n, (r, c, code) in enumerate(votes)]
    return "\n".join([header, *filter(None, [start]), *rows])


def by_clip(header, row, gap=""):
    columns = zip(CLIPS, *CODES, strict=True)
    return "\n".join([header, *(row.format(*(cell(v, gap) for v in own), c=c, n=c[1]) for c, *own in columns)])


def by_rater(header, row):
    own = zip(RATERS, CODES, strict=True)
    return "\n".join([header, *(row.format(*map(cell, codes), r=r, n=n) for n, (r, codes) in enumerate(own))])


def quoted(value):
    return '"' + json.dumps(value).replace('"', '""') + '"'


QUALTRICS = "\n".join(
    [
        "StartDate,Status,ResponseId,Q1,Q2,Q3,Q4,Q5,Q6_First Click,group",
        "Start Date,Response Type,Response ID,Do you agree?,Clip 1,Clip 2,Clip 3,Clip 4,Timing,group",
        ",".join(quoted({"ImportId": name}) for name in "a status _recordId QID1 QID2 QID3 QID4 QID5 QID6 g".split()),
        "today,Survey Preview,R_me,Yes,glad,sad,sad,glad,1.5,sad",
    ]
)
MTURK = "HITId,WorkerId,AssignmentStatus,Title,Input.audio_url,"
TABLES = {
    "R": (by_clip('"","ann","bo","cy"', '"{c}",{},{},{}', "NA"), {}),
    "R's write.table": (by_clip('"clip" "ann" "bo" "cy"', '"{n}" "{c}" {} {} {}', "NA"), {}),
    "a spreadsheet's errors": (by_clip("clip;ann;bo;cy", "{c};{};{};{}", "#N/A"), {}),
    "pandas": (long(",clip,rater,label", "{n},{c},{r},{v}", "<NA>"), {}),
    "pandas' floats": ("clip,ann,bo,cy\nc1,0,0.0,\nc2,1,1.0,1.0\nc3,2,NaN,2.0\nc4,0,2.0,0.0", {}),
    "row numbers": (long("id,clip,rater,label", "{n},{c},{r},{v}"), {}),
    "a length beside the raters": (by_clip("clip,ann,bo,cy,secs", "{c},{},{},{},{n}.5"), {}),
    "the majority beside the raters": (by_clip("clip,ann,bo,cy,majority", "{c},{0},{1},{2},{0}"), {}),
    "totals of counts": ("clip,sad,glad,cross,N\nc1,2,0,0,2\nc2,0,3,0,3\nc3,0,0,2,2\nc4,2,0,1,3", {"counts": True}),
    "a row for each rater": (by_rater("participant,age,c1,c2,c3,c4", "{r},3{n},{},{},{},{}"), {}),
    "Qualtrics": (by_rater(QUALTRICS, "today,IP Address,R_{r},Yes,{},{},{},{},2.{n},sad"), {}),
    "Google Forms": (by_rater("Zeitstempel,Wer?" + ",Was hörst du?" * 4, "9:0{n},{r},{},{},{},{}"), {}),
    "Microsoft Forms": (
        by_rater("ID,Start time,Completion time,Email,Q1,Q2,Q3,Q4", "{n},1,2,anonymous,{},{},{},{}"),
        {},
    ),
    "MTurk": (
        long(MTURK + "Answer.emotion.label", "H{c},{r},Approved,t,{c},{v}", start="Hc1,x,Rejected,t,c1,glad"),
        {},
    ),
    "MTurk's JSON": (
        long(MTURK + "Answer.taskAnswers", 'H{c},{r},Submitted,t,{c},"[{{""mood"":{{""label"":""{v}""}}}}]"'),
        {"item": "audio_url", "value": "mood"},
    ),
    "jsPsych": (long("trial_type,rt,stimulus,response,subject_id", "a,1,{c},{v},{r}", "null", "hi,1,,space,ann"), {}),
    "jsPsych's survey": (
        long("trial_type,rt,stimulus,response,run_id", 's,1,{c},"{{""Q0"":""{v}"",""Q1"":3}}",{r}'),
        {"value": "response.Q0"},
    ),
    "PsychoPy": (
        long("sound,key.keys,key.rt,participant,", "{c},{v},0.5,{r},", "None", ",space,1,ann,"),
        {"value": "key.keys", "missing": "None"},
    ),
    "Label Studio": (
        long("id,annotator,annotation_id,audio,mood,lead_time", "{c},{r},{n},{c}.wav,{v},2.5"),
        {"value": "mood"},
    ),
    "no raters": (long("take,felt", "{c},{v}"), {"item": "take", "value": "felt"}),
}


def measure(tmp_path, content, **options):
    (tmp_path / "v.csv").write_text(content, encoding="utf-8")
    return measure_agreement(tmp_path / "v.csv", **options)


def figures(result):
    return result["alpha"], result["clips"], result["votes"]


@pytest.mark.parametrize("name", TABLES)
def test_each_programs_table_gives_the_same_alpha(tmp_path, name):
    content, options = TABLES[name]
    assert figures(measure(tmp_path, content, **options)) == (pytest.approx(ALPHA, abs=1e-6), 4, 10)


def test_spss_gives_labels_or_codes_as_the_level_needs_and_its_missing_values_are_no_votes(tmp_path):
    codes = pandas.DataFrame(dict(zip(RATERS, CODES, strict=True)), dtype=float)
    pyreadstat.write_sav(
        codes.fillna(9).assign(clip=CLIPS),
        tmp_path / "v.sav",
        variable_value_labels={rater: dict(enumerate(LABELS)) for rater in RATERS},
        missing_ranges={rater: [9] for rater in RATERS},
    )
    nominal = measure_agreement(tmp_path / "v.sav")
    assert (figures(nominal), set(nominal["by_class"])) == ((pytest.approx(ALPHA, abs=1e-6), 4, 10), set(LABELS))
    interval = krippendorff.alpha(codes.to_numpy().T, level_of_measurement="interval")
    assert measure_agreement(tmp_path / "v.sav", level="interval")["alpha"] == pytest.approx(interval, abs=1e-6)


def test_a_frame_a_file_a_pipe_and_the_command_give_one_result(tmp_path):
    import datasets

    expected = measure(tmp_path, long("clip,rater,label", "{c},{r},{v}"), min_raters=2, reserve="cy")
    frame, options = pl.read_csv(tmp_path / "v.csv"), ["--json", "--min-raters", "2", "--reserve", "cy"]
    assert expected.keys() == Agreement.__required_keys__
    frame.write_parquet(tmp_path / "v.parquet")
    frame.write_json(tmp_path / "v.json")
    for table in (frame, frame.to_pandas(), datasets.Dataset(frame.to_arrow()), *map(str, tmp_path.glob("v.*"))):
        assert measure_agreement(table, min_raters=2, reserve=["cy"]) == expected
    assert measure_agreement(frame.to_pandas().pivot(index="clip", columns="rater"))["votes"] == 10
    assert json.loads(cli("agreement", tmp_path / "v.csv", *options).stdout) == expected
    command = [sys.executable, "-c", "from curation.cli import main; main()", "agreement", "/dev/stdin", *options]
    assert json.loads(subprocess.run(command, input=frame.write_csv().encode(), capture_output=True).stdout) == expected


def test_none_and_na_are_labels_on_request(tmp_path, capsys):
    table = "clip,ann,bo\na,None,None\nb,PA,PA\nc,NA,NA\n"
    assert set(measure(tmp_path, table, keep="None")["by_class"]) == {"none", "pa"}
    assert measure(tmp_path, "clip,ann,bo\na,-99,-80\nb,10,20\n", level="interval")["votes"] == 4
    assert set(measure(tmp_path, table, missing="none", keep="NA")["by_class"]) == {"na", "pa"}
    assert set(measure(tmp_path, "clip,ann,bo\na,+,+\nb,-,-\n")["by_class"]) == {"+", "-"}
    assert capsys.readouterr().err == ""


def test_the_titles_of_counts_keep_their_signs(tmp_path):
    counts = measure(tmp_path, "clip,-1,0.5,1\na,2,1,0\nb,0,1,2\n", counts=True, level="interval")
    votes = measure(tmp_path, "clip,r1,r2,r3\na,-1,-1,0.5\nb,1,1,0.5\n", level="interval")
    assert figures(counts) == figures(votes)


@pytest.mark.parametrize(
    "written",
    ['["b", "A"]', "['a', 'b']", "['b' 'a']", 'c("a", "b")', '{"choices": ["b", "a"]}', "b, a", "A|b|NA", "{'a', 'b'}"],
)
def test_several_labels_as_programs_write_them(written):
    assert VoteReader(multi=True)(written) == "a;b"


@pytest.mark.parametrize("written", ["[laughter]", "1.10", "none", "{sigh}", "12345678901234567891"])
def test_a_label_that_only_looks_like_something_else_stays(written):
    assert VoteReader()(written) == written


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("clip,ann,bo,secs\na,1,1,7.5\nb,2,2,9.1\nc,3,2,2.2\n", {}, "'secs' are unlike .* --columns"),
        ("clip,ann,bo,cy,di\na,x,x,1,1\nb,y,y,2,2\n", {}, "words in ann, bo, and numbers in cy, di"),
        ("clip,x,y,z\na,1,2,3\nb,3,0,3\nc,2,2,4\n", {"counts": True}, "'z' is the sum"),
        ("id,take,rater,label\n1,a,ann,x\n2,a,bo,x\n", {}, "--item: take"),
        ("take,rater,label\na,ann,x\nb,ann,x\n", {}, "column of items with --item"),
        ("clip,rater,label\na,ann,\"['x', 'y']\"\n", {}, "line 2: .* --level multi"),
        ("clip,rater,label\na,ann," + quoted([{"start": 1, "end": 2, "labels": ["x"]}]), {}, "annotate import"),
        ("clip,ann,bo\na,x,None\nb,x,x\n", {}, "line 2: is 'None' a vote.* --keep None"),
        ("clip,ann,bo\na,1,2\nb,5,-99\n", {"level": "interval"}, "line 3: .* --missing -99"),
        ("clip,ann,ann\na,x,x\n", {}, "more than one column named ann"),
        ("clip,rater,label\n,ann,x\n", {}, "line 2: 'clip' is blank"),
        ("clip,ann,bo\na,x,x\n", {"value": "ann", "counts": True}, "--value is for"),
    ],
)
def test_what_can_be_read_in_two_ways_is_refused(tmp_path, content, options, message):
    with pytest.raises(InputError, match=message):
        measure(tmp_path, content, **options)


def test_labels_replace_only_earlier_labels(tmp_path):
    table, target = long("clip,rater,label", "{c},{r},{v}"), tmp_path / "study.csv"
    target.write_text("a month's work")
    with pytest.raises(InputError, match="--force"):
        measure(tmp_path, table, labels=target)
    with pytest.raises(InputError, match="an input"):
        measure(tmp_path, table, labels=tmp_path / "v.csv", force=True)
    assert target.read_text() == "a month's work"
    assert cli("agreement", tmp_path / "v.csv", "--labels", target, "--force").exit_code == 0
    measure(tmp_path, table, labels=target, exclude="bo")
    assert pl.read_csv(target)["label"].to_list() == ["sad", "glad", "cross", "sad"]
