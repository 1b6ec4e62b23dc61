"""recordings.csv and the files beside footage. Ingesting opens no media, so the footage here is a few bytes."""

import polars as pl
import pytest
import soundfile

from curation.core import tables
from curation.core.errors import InputError
from curation.corpora.folder import File, Folder
from curation.corpora.sidecars import Sidecars, read_rttm
from curation.corpora.subtitles import read_subtitles
from curation.media.crop import parse_crop
from curation.release.fingerprint import item_digests
from helpers import ballots, write_rows

SRT = "1\r\n00:00:01,000 --> 00:00:02,500\r\n<i>I was</i>\r\nlate.\r\n\r\n2\r\n00:00:03,000 --> 00:00:06,000\r\nWhy?"
RTTM = "SPEAKER ann 1 1.0 1.5 <NA> <NA> Guest One <NA> <NA>\nSPEAKER ann 1 3 3 <NA> <NA> host <NA> <NA>\n"
RATED = ["ann@1000-2500", "ann@3000-4500", "bob@0-900", "cy@0-900", "dee@0-900"]


@pytest.fixture
def study(bench):
    folder = bench.root / "data" / "study"
    bench.add_source("study", [], ballots(**dict.fromkeys(RATED, "sad sad sad"))).add_tasks(emotion={})
    (folder / "clips.csv").unlink()
    for name in ("ann", "bob", "cy", "dee"):
        (folder / f"{name}.mp4").write_text(name)

    def ingest(*rows, **files):
        for name, text in files.items():
            (folder / name.replace("_", ".")).write_text(text, encoding="utf-8")
        if rows:
            write_rows(folder / "recordings.csv", rows)
        bench.run("ingest")
        return {row["clip_id"]: row for row in tables.SPANS.read(bench.workspace.build).to_dicts()}

    return ingest


def test_a_rated_clip_gets_its_participant_framing_and_text(study):
    row = {"File": "ANN", "Participant": "007", "voice": "guest one", "channel": "Right", "crop": "left", "Age": "31"}
    spans = study(row, ann_srt=SRT, ann_rttm=RTTM)
    expected = {"speaker": "007", "channel": 2, "crop": "0,0,0.5,1", "age": 31, "text": "I was late."}
    assert spans["ann@1000-2500"].items() >= expected.items()
    assert spans["ann@3000-4500"]["text"] is None  # it holds half of a subtitle
    assert spans["bob@0-900"]["speaker"] is None


def test_with_no_participant_a_speaker_is_known_only_within_the_recording(study):
    spans = study(all_rttm=RTTM)
    assert [spans[name]["speaker"] for name in RATED[:3]] == ["ann/Guest One", "ann/host", None]


def test_subtitles_in_another_language_are_no_transcript(study):
    assert study(ann_de_srt=SRT)["ann@1000-2500"]["text"] is None
    assert study(**{"ann.en-GB.srt": SRT})["ann@1000-2500"]["text"] == "I was late."


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"consent": "withdrawen"}], "line 2, consent: .* Did you mean 'withdrawn'"),
        ([{"consnet": "no"}], "no column 'consent', but there is 'consnet'"),
        ([{"crop": "0,0,640,360"}], "line 2, crop: .* not in pixels"),
        ([{"channel": "0"}], "line 2, channel: .* from 1"),
        ([{"participant": "p1"}], "nobody is called 'p1' .* `voice`"),
        ([{"participant": "host"}, {"participant": "p2"}], "line 3: ann.mp4 is already on line 2"),
    ],
)
def test_a_mistake_in_the_table_is_named(study, rows, message):
    with pytest.raises(InputError, match=message):
        study(*({"file": "ann.mp4", **row} for row in rows), ann_rttm=RTTM)


@pytest.mark.parametrize("written", ["Right", "0.5, 0, 0.5, 1", "0,5;0;0,5;1", "(50%,0%,50%,100%)", ".50 0 .5 1.0"])
def test_a_crop_has_one_spelling(written):
    assert parse_crop(written, "here") == "0.5,0,0.5,1"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "WEBVTT\n\nNOTE made by hand\n\nid-1\n00:01.000 --> 00:02.000 align:start\n<v Ann Lee>Fish &amp; chips</v>"
            "\n\nid-2\n00:02.000 --> 00:03.000\n[laughter]\n",
            [("Ann Lee", "Fish & chips")],
        ),
        (
            "WEBVTT\n\n1\n00:00:01.000 --> 00:00:02.000\nAnn: At 10:30.\n\n2\n00:00:02.000 --> 00:00:03.000\nBo: No.\n",
            [("Ann", "At 10:30."), ("Bo", "No.")],
        ),
        (
            "WEBVTT\n\n00:01.000 --> 00:02.000\n \nso<00:00:01.200><c> I</c><00:00:01.600><c> left</c>\n\n"
            "00:02.000 --> 00:02.010\nso I left\n \n\n00:02.010 --> 00:03.000\nso I left\nearly\n",
            [(None, "so I left"), (None, "early")],
        ),
    ],
    ids=["voices", "meeting software", "scrolling captions"],
)
def test_subtitles_give_what_is_said_and_by_whom(tmp_path, text, expected):
    (tmp_path / "a.vtt").write_text(text, encoding="utf-16")
    assert [(cue["speaker"], cue["text"]) for cue in read_subtitles(tmp_path / "a.vtt")] == expected


def test_a_sidecar_that_cannot_be_read_is_not_read_in_part(tmp_path):
    (tmp_path / "a.srt").write_text(SRT.replace("00:00:03,000", "3 s"))
    with pytest.raises(InputError, match="times that cannot be read"):
        read_subtitles(tmp_path / "a.srt")
    (tmp_path / "a.rttm").write_text(RTTM + "SPEAKER ann 1 7.0\n")
    with pytest.raises(InputError, match="line 3"):
        read_rttm(tmp_path / "a.rttm")


def test_framing_enters_a_digest_only_where_there_is_some():
    item = {"id": "a", "media_sha256": "0", "start": 1.0, "end": 2.0, "variant": None}
    item |= {"prompt": "How?", "choices": ["sad"], "context": None, "answer": ["sad"]}
    framings = [(None, None), ("0,0,0.5,1", None), (None, 1), (None, 2)]
    digests = item_digests(pl.DataFrame([item | {"crop": crop, "channel": channel} for crop, channel in framings]))
    assert digests[0] == "5448054fff80eb74fc448ef4d97d13f5"  # as releases from before these columns have it
    assert digests.n_unique() == 4


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ("0:0:5.90 --> 0:1:7.1", (5.09, 67.001)),
        ("0:12:15.40 --> 0:12:17.120", (735.04, 737.12)),
        ("00:00:05.90 --> 00:00:07.1", (5.9, 7.1)),
        ("0:00:05,900 --> 0:00:07,100", (5.9, 7.1)),
        ("00:05.900123 --> 00:07.100000 position:10.5%", (5.9, 7.1)),
    ],
    ids=["teams", "teams, later", "hundredths", "commas", "microseconds"],
)
def test_only_teams_leaves_the_zeros_out_of_milliseconds(tmp_path, times, expected):
    (tmp_path / "a.vtt").write_text(f"WEBVTT\n\n3f2a/17-0\n{times}\n<v Lee, Ann>I ran 1:02.5.</v>\n")
    (cue,) = read_subtitles(tmp_path / "a.vtt")
    assert (cue["start"], cue["end"], cue["speaker"], cue["text"]) == (*expected, "Lee, Ann", "I ran 1:02.5.")


def subtitles_of(folder, recording):
    return Sidecars(Folder(folder)).subtitles(File(recording), "en")


@pytest.mark.parametrize(
    ("recording", "right", "wrong"),
    [
        ("GMT1_Recording_1920x1080.mp4", "GMT1_Recording.transcript.vtt", "GMT1_Recording.cc.vtt"),
        ("GMT1_Recording_gallery_640x360.mp4", "GMT1_Recording.cc.vtt", "GMT2_Recording.transcript.vtt"),
        ("talk_640x360.mp4", "talk_640x360.srt", "talk.vtt"),
        ("Call-Meeting Recording.mp4", "Call-Meeting Recording-en-US.vtt", "Call-Meeting Recording-de-DE.vtt"),
    ],
)
def test_subtitles_are_found_under_the_names_that_zoom_and_teams_give(tmp_path, recording, right, wrong):
    for name, text in {recording: "", right: SRT, wrong: SRT.replace("Why", "No")}.items():
        (tmp_path / name).write_text(text)
    assert subtitles_of(tmp_path, recording)[-1]["text"] == "Why?"


def test_subtitles_that_belong_to_no_recording_are_named(study, capsys):
    study(ann_srt=SRT, Transcript_vtt=SRT)
    assert "no recording has the name of Transcript.vtt." in capsys.readouterr().err


@pytest.mark.parametrize(
    ("hour", "seconds", "start"), [("01", 8, 1), ("10", 8, 1), ("01", 3610, 3601), ("01", 2, None)]
)
def test_subtitles_on_an_editors_timeline_are_moved_to_their_recording(tmp_path, hour, seconds, start):
    soundfile.write(tmp_path / "edit.wav", [0.0] * 100 * seconds, 100)
    (tmp_path / "edit.srt").write_text(SRT.replace("00:00:0", f"{hour}:00:0"))
    if start:
        assert subtitles_of(tmp_path, "edit.wav")[0]["start"] == start
    else:
        with pytest.raises(InputError, match=r"starts at 1\.00 hours, and edit\.wav lasts 2\.0 s"):
            subtitles_of(tmp_path, "edit.wav")


@pytest.mark.parametrize("written", ["nan,0,1,1", "0,0,0.5", "0,0,0_5,1", "0,0,inf,1", "0,0,0.5,1,x"])
def test_a_crop_holds_four_numbers(written):
    with pytest.raises(InputError, match="is not a crop"):
        parse_crop(written, "here")
