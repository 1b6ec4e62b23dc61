"""`annotate import`, on the files of rating tools, and on files that come back more than once."""

import json
import os
import wave
from collections import Counter
from pathlib import Path

import pandas
import pympi
import pyreadstat
import pytest
from praatio import textgrid

from curation.agreement.vote_store import read_answers
from curation.cli.stages.ingest import stamp
from curation.corpora.sources import read_source
from curation.review.annotation import handout
from helpers import cli, write_json, write_rows

REGIONS = [(1.05, 3.0, "happy"), (5.0, 7.0, "sad")]
MARKED = [("uncut/talk@1050-3000", "happy"), ("uncut/talk@5000-7000", "sad")]


@pytest.fixture
def study(bench):
    bench.add_source("s", [{"id": name} for name in ("c1", "c2")]).add_tasks(t={})
    (bench.root / "data/s/uncut").mkdir()
    with wave.open(str(bench.root / "data/s/uncut/talk.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(2 * 8000 * 8))
    return bench


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return name


def take(*arguments, status=0):
    result = cli("annotate", "import", *arguments)
    assert result.exit_code == status, result.output
    return result.output


def votes(bench):
    parts = read_source(bench.workspace, "s").votes
    return sorted(row for part in parts for row in part.select("rater", "clip_id", "value").rows())


def by(rater):
    return [(rater, *vote) for vote in MARKED]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("clip,emotion,participant\nc1,sad,p1\nc1,sad,p2\nc2,happy,p1\nc2,NA,p2", []),
        ("clip,emotion,who\nc1,sad,p1\nc1,sad,p2\nc2,happy,p1", ["--column", "who=rater"]),
        (
            "HITId,WorkerId,AssignmentStatus,Input.clip,Input.emotion,Answer.emotion.sad,Answer.emotion.happy\n"
            "1,p1,Approved,c1,angry,true,false\n1,p2,Approved,c1,angry,true,false\n"
            "2,p1,Submitted,c2,angry,false,true\n2,p3,Rejected,c2,angry,true,false",
            [],
        ),
        ("Timestamp,Name,How does it sound? [c1],How does it sound? [c2]\n1,p1,Sad,Happy\n2,p2,Sad,", []),
        (
            "Status,ResponseId,Q1,Q2\nResponse Type,Response ID,Listen to c1.,Listen to c2.\n"
            "Survey Preview,me,angry,angry\nIP Address,p1,sad,happy\nIP Address,p2,sad,-99",
            ["--missing", "-99"],
        ),
        (
            "sound,key.keys,block,participant\n,space,test,p1\nc1,angry,practice,p1\nc1,sad,test,p1\n"
            "c2,happy,test,p1\nc1,sad,test,p2\nc2,None,test,p2",
            ["--column", "key.keys=emotion", "--missing", "None", "--where", "block=test"],
        ),
        (
            "annotation_id,annotator,clip,emotion,id,lead_time\n1,1,c1,sad,7,2\n2,2,c1,sad,7,2\n3,1,c2,happy,8,2",
            ["--rename", "user-1=p1", "--rename", "user-2=p2"],
        ),
    ],
)
def test_a_file_of_several_raters_gives_each_their_votes(study, content, options):
    take(write("results.csv", content), *options)
    assert votes(study) == [("p1", "c1", "sad"), ("p1", "c2", "happy"), ("p2", "c1", "sad")]


def test_spss_and_jspsychs_json(study):
    frame = pandas.DataFrame({"clip": ["c1", "c2"], "emotion": [1.0, 9.0]})
    pyreadstat.write_sav(
        frame, "ann.sav", variable_value_labels={"emotion": {1: "Sad"}}, missing_ranges={"emotion": [9]}
    )
    trial = {"trial_type": "survey", "rt": 5, "subject": "bo", "stimulus": "c2", "response": {"emotion": "happy"}}
    take("ann.sav", write_json(Path("run.json"), [trial]))
    assert votes(study) == [("ann", "c1", "sad"), ("bo", "c2", "happy")]


def test_who_rated_is_not_guessed(study):
    assert "--column who=rater" in take(write("all.csv", "clip,emotion,who\nc1,sad,p1\nc1,sad,p2"), status=1)
    namesakes = [write(f"{rater}/answers.csv", "clip,emotion\nc1,sad") for rater in ("ann", "bo")]
    assert "--rater-from folder" in take(*namesakes, status=1)
    filmed = write("ann.csv", "clip,emotion,participant\nc1,sad,p1\nc2,sad,p2")
    assert "does the column 'participant' name the raters?" in take(filmed, status=1)
    take(filmed, "--rater-from", "file")
    assert votes(study) == [("ann", "c1", "sad"), ("ann", "c2", "sad")]


@pytest.mark.parametrize("per_region", [False, True])
@pytest.mark.parametrize("flat", [False, True])
def test_label_studios_regions(study, per_region, flat):
    results = []
    for start, end, label in REGIONS:
        span = {"start": start, "end": end}
        results.append({"from_name": "emotion", "value": {**span, "choices" if per_region else "labels": [label]}})
        if per_region:
            results.append({"from_name": "segment", "value": {**span, "labels": ["Speech"]}})
    data = {"audio": "/data/upload/1/0a1b2c3d-talk.wav"}
    if not flat:
        take(write_json(Path("x.json"), [{"data": data, "annotations": [{"completed_by": 1, "result": results}]}]))
        assert votes(study) == by("user-1")
        return
    regions = json.dumps([result["value"] for result in results if "labels" in result["value"]])
    cells = {"segment": regions, "emotion": '["happy", "sad"]'} if per_region else {"emotion": regions}
    file = write_rows(Path("x.csv"), [{"annotation_id": 1, "annotator": 1, "id": 1, **data, **cells}])
    output = take(file, status=int(per_region))
    assert "Export as JSON" in output if per_region else votes(study) == by("user-1")


def test_elan_with_an_offset_a_dependent_tier_and_an_annotator(study):
    document = pympi.Eaf()
    document.add_linked_file("file:///C:/my%20films/talk.wav", mimetype="audio/x-wav", time_origin=1000)
    document.add_linguistic_type("tag", "Symbolic_Association", False)
    document.add_tier("words")
    document.add_tier("emotion@host", "tag", "words", ann="Bo")
    for start, end, label in REGIONS:
        document.add_annotation("words", round(1000 * start) - 1000, round(1000 * end) - 1000, "well")
        document.add_ref_annotation("emotion@host", "words", round(1000 * start) - 900, label)
    Path("back").mkdir()
    document.to_file("back/talk.eaf")
    assert "no task asks for it: words" in take("back")
    assert votes(study) == by("Bo")
    assert "no file of ELAN" in take(write("cut.eaf", Path("back/talk.eaf").read_text()[:900]), status=1)


@pytest.mark.parametrize(
    ("name", "form", "encoding", "options"),
    [
        ("bo", "long_textgrid", "utf-16", []),
        ("talk_bo", "short_textgrid", "utf-8", []),
        ("talk/bo", "long_textgrid", "utf-8", []),
        ("bo/talk", "long_textgrid", "utf-8", ["--rater-from", "folder"]),
    ],
)
def test_praats_textgrids(study, name, form, encoding, options):
    grid, path = textgrid.Textgrid(), Path(f"{name}.TextGrid")
    grid.addTier(textgrid.IntervalTier("Emotion", REGIONS, 0, 8))
    path.parent.mkdir(exist_ok=True)
    grid.save(str(path), form, includeBlankSpaces=True)
    path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    if options:
        assert "named after its recording" in take(path, status=1)
    take(path, *options)
    assert votes(study) == by("bo")


def test_nothing_in_a_folder_is_passed_over_in_silence(study):
    for name, text in {"ann.csv": "clip,emotion\nc1,sad", "bo.csv": "clip,emotion\nc1,"}.items():
        write(f"back/{name}", text)
    for name in ("cy.numbers", "di.zip", ".ed.csv", "c1.mp4"):
        write(f"back/{name}", "?")
    with pandas.ExcelWriter("back/team.xlsx") as book:
        for sheet, header in (("ann", "clip"), ("fay", "clp")):
            pandas.DataFrame({header: ["c2"], "emotion": "sad"}).to_excel(book, sheet_name=sheet, index=False)
    output = take("back")
    for remark in (".ed.csv, cy.numbers, di.zip", "bo.csv holds no answers", "sheet fay is not"):
        assert remark in output


def test_a_copy_of_an_old_file_does_not_undo_a_correction(study):
    write("back/ann.csv", "clip,emotion\nc1,sad\nc2,sad\n")
    write("back/ann (1).csv", "clip;emotion\r\nc1;sad\r\nc2;sad\r\n")
    take("back")
    write("back/ann_corrected.csv", "clip,emotion\nc1,happy\n")
    take("back")
    assert "ann.csv holds 1 answer from before a correction (c1)" in take("back")
    assert votes(study) == [("ann", "c1", "happy"), ("ann", "c2", "sad")]
    take("back/ann.csv", "--revert")
    take("back")
    assert votes(study) == [("ann", "c1", "sad"), ("ann", "c2", "sad")]


def test_the_store_takes_a_deleted_row_back_and_keeps_what_the_curator_added(study, monkeypatch):
    take(write("ann.csv", "clip,emotion\nc1,sad\nc2,sad\n"))
    store = study.workspace.votes_file("s")
    header, first, _ = store.read_text().splitlines()
    store.write_text(f"{header},Checked by?\n{first.replace('sad', 'angry')},'=me\n")
    (left := store.parent / f".mme-emotion-{'0' * 32}").mkdir()
    flushed = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: flushed.append(os.fstat(descriptor).st_ino))
    take("ann.csv")
    assert read_answers(store).select("clip_id", "value").rows() == [("c1", "angry"), ("c2", "sad")]
    assert [line.split(",")[-1] for line in store.read_text().splitlines()] == ["Checked by?", "'=me", ""]
    assert (flushed, left.exists()) == ([store.stat().st_ino, store.parent.stat().st_ino], False)


def test_a_gap_is_a_vote_only_where_a_task_lists_it(study):
    write("data/s/votes.csv", "id,rater,emotion\nc1,ann,NA\nc1,bo,1.0\nc2,ann,null\nc2,bo,2.0\n")
    before = stamp(study.workspace, "s")
    assert votes(study) == [("bo", "c1", "1"), ("bo", "c2", "2")]
    study.add_tasks(t={"labels": ["NA", "1", "2.0"]})
    take(write("cy.csv", "clip,emotion\nc1,na\nc2,2\n"))
    listed = [("c1", "na"), ("c1", "1"), ("c2", "2.0"), ("c1", "na"), ("c2", "2.0")]
    assert [vote[1:] for vote in votes(study)] == listed
    assert stamp(study.workspace, "s")["listed"] != before["listed"]


def test_sharing_out_takes_one_draw_for_each_rater_and_each_answer(monkeypatch):
    draws, draw = [], handout.seeded_rank
    monkeypatch.setattr(handout, "seeded_rank", lambda *parts: draws.append(parts) or draw(*parts))
    raters = [f"R{number}" for number in range(500)]
    clips = [{"code": str(number), "answered": {f"r{number % 500}"}} for number in range(1000)]
    handout.share_out(clips, raters, 3, seed=0)
    loads = Counter(rater for clip in clips for rater in clip["goes_to"])
    assert len(draws) == 500 + 3 * 1000
    assert set(loads.values()) <= {5, 6, 7}
    assert not any(rater.lower() in clip["answered"] for clip in clips for rater in clip["goes_to"])
    assert len({frozenset(clip["goes_to"]) for clip in clips}) > 990
