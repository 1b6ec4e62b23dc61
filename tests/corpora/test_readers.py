"""Miniature corpora with each corpus's known defects, and the real ones where they are at hand."""

import pytest

from curation.core import tables
from curation.core.errors import InputError
from helpers import ballots, real, write_rows

POINTER = "version https://git-lfs.github.com/spec/v1\n"


def ingest(bench, name, files=None, folder=None):
    folder = folder or bench.root / "data" / name
    for path, content in (files or {}).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content or path, encoding="utf-8")
    if name != "study":
        bench.set(sources={name: str(folder)})
    bench.run("ingest")
    build = bench.workspace.build
    spans = {row["clip_id"]: row for row in tables.SPANS.read(build).to_dicts()}
    return spans, dict(tables.INGEST_PROBLEMS.read(build).select("clip_id", "reason").rows())


def test_crema_d(bench):
    votes = '"","A","D","F","H","N","S","fileName","meanEmoResp"\n"100001",7,2,0,0,1,0,"1001_DFA_ANG_XX",NA\n"300001",9,0,0,0,0,0,"1001_DFA_ANG_XX",1\n"200002",0,0,0,0,0,8,"1002_IEO_SAD_HI",1\n'  # noqa: E501
    media = [
        "VideoFlash/1001_DFA_ANG_XX.flv",
        "AudioWAV/1001_DFA_ANG_XX.wav",
        "AudioWAV/1040_ITH_SAD_X.wav",
        "notes.wav",
        "AudioWAV/._1001_DFA_ANG_XX.wav",
    ]
    files = {
        "CREMA-D-master/processedResults/tabulatedVotes.csv": votes,
        "CREMA-D-master/VideoDemographics.csv": "ActorID,Age,Sex,Race,Ethnicity\n1001,30,Female,Asian,Hispanic\n",
        "VideoFlash/1040_ITH_SAD_XX.flv": POINTER,
        **dict.fromkeys(media),
    }
    spans, problems = ingest(bench, "crema-d", files)
    first = spans["1001_DFA_ANG_XX"]
    assert (first["recording"], first["sex"], first["age"], first["text"]) == (
        media[0],
        "female",
        30,
        "Don't forget a jacket.",
    )
    assert spans["1040_ITH_SAD_XX"]["recording"] == media[2]
    assert problems == {
        "1002_IEO_SAD_HI": "no_media",
        media[1]: "other_copy",
        "notes.wav": "no_row",
        "VideoFlash/1040_ITH_SAD_XX.flv": "git_lfs_pointer",
    }
    counts = (
        tables.VOTES.read(bench.workspace.build).filter(clip_id="1001_DFA_ANG_XX").select("modality", "value", "count")
    )
    assert counts.rows() == [
        ("audiovisual", "angry", 9),
        ("voice", "angry", 7),
        ("voice", "disgusted", 2),
        ("voice", "neutral", 1),
    ]


def test_meld(bench):
    header = "Sr No.,Utterance,Speaker,Emotion,Sentiment,Dialogue_ID,Utterance_ID,Season,Episode\n"
    prefixed = "test/output_repeated_splits_test/final_videos_testdia0_utt0.mp4"
    files = {
        "train/train_sent_emo.csv": header
        + "1,Later.,Bo,joy,positive,0,10,1,2\n2,It\x92s me.,Al,anger,negative,0,2,1,2\n",
        "test_sent_emo.csv": header + "1,Hm.,Al,neutral,neutral,0,0,1,2\n",
        **dict.fromkeys(["train/train_splits/dia0_utt2.mp4", prefixed, prefixed.replace("final_videos_test", "")]),
    }
    spans, problems = ingest(bench, "meld", files)
    assert spans["train_dia0_utt10"]["context"] == [{"clip_id": "train_dia0_utt2", "speaker": "Al", "text": "It’s me."}]
    test = spans["test_dia0_utt0"]
    assert (test["recording"], test["context"], test["split"], test["episode"]) == (prefixed, [], "test", "s1e2")
    assert sorted(problems.values()) == ["no_media", "other_copy"]


def test_ravdess_takes_each_take_once(bench):
    takes = [f"Actor_02/{modality}-01-05-02-02-01-02.{suffix}" for modality, suffix in (("02", "mp4"), ("03", "wav"))]
    spans, problems = ingest(bench, "ravdess", dict.fromkeys([*takes, f"mirror/{takes[1]}"]))
    (span,) = spans.values()
    assert (span["recording"], span["sex"], span["text"]) == (takes[1], "female", "Dogs are sitting by the door.")
    assert list(problems.values()) == ["other_copy"] * 2
    assert tables.LABELS.read(bench.workspace.build).filter(question="emotion").select("answer", "origin").rows() == [
        (["angry"], "acted")
    ]


def test_the_table_reader_finds_files_as_people_name_them(bench):
    names = {"007": "media\\A.WAV", "b": "b.wav", "c": "./media/c", "d": "gone.wav"}
    votes = [*ballots(b="sad"), *ballots(nobody="sad"), *ballots(**{"talk@500-2000": "sad"})]
    bench.add_source(
        "study", [{"id": key, "file": name, "start": "0:01,5"} for key, name in names.items()], votes
    ).add_tasks(t={})
    spans, problems = ingest(
        bench, "study", dict.fromkeys(["media/a.wav", "media/b.wav", "media/c.mp4", "uncut/talk.mp4"])
    )
    assert {key: (span["recording"], span["start"]) for key, span in spans.items()} == {
        "007": ("media/a.wav", 1.5),
        "b": ("media/b.wav", 1.5),
        "c": ("media/c.mp4", 1.5),
        "d": (None, 1.5),
        "uncut/talk@500-2000": ("uncut/talk.mp4", 0.5),
    }
    assert problems == {"d": "no_media", "nobody": "votes_without_clip"}


@pytest.mark.parametrize(
    ("clips", "votes", "message"),
    [
        ([{"id": "a", "file": "../../params.yaml"}], [], "line 2: .* is outside"),
        ([{"id": "a", "file": "/etc/hosts"}], [], "is outside"),
        ([{"id": "a", "file": "x.wav"}], [], "could be one/x.wav, two/x.wav"),
        ([{"id": "a", "text": "1"}, {"id": "a", "text": "2"}], [], "line 3: the id 'a' is already on line 2"),
        ([{"id": "a", "start": "5", "end": "2"}], [], "ends .* before it starts"),
        ([{"id": "a", "split": "tset"}], [], "Did you mean 'test'"),
        ([{"id": "a"}], ballots(a="sad") + ballots(a="angry"), "line 3: 'r0' has already given 'a' another answer"),
    ],
)
def test_the_table_reader_refuses_what_it_would_misread(bench, clips, votes, message):
    bench.add_source("study", clips, votes).add_tasks(t={})
    with pytest.raises(InputError, match=message):
        ingest(bench, "study", dict.fromkeys(["one/x.wav", "two/x.wav"]))


def test_a_speaker_is_one_person_in_any_letter_case_and_a_near_miss_of_a_column_is_named(bench, capsys):
    clips = [{"id": name, "speaker": name, "Languge": "de"} for name in ("Ann", "ann", "Bo")]
    spans, _ = ingest(bench.add_source("study", clips).add_tasks(t={}), "study")
    assert [span["speaker"] for span in spans.values()] == ["Ann", "Bo", "Ann"]
    assert "If it means 'language'" in capsys.readouterr().err


def test_removing_a_source_removes_its_items(bench):
    for name in ("one", "two"):
        bench.add_source(name, [{"id": "a", "emotion": "sad"}])
    assert bench.add_tasks(t={}).run().items["source"].sort().to_list() == ["one", "two"]
    assert bench.set(sources={"two": "data/two"}).run().items["source"].to_list() == ["two"]


def test_a_changed_file_is_hashed_again(bench):
    bench.add_source("study", [{"id": "a", "file": "a.wav"}]).add_tasks(t={})
    hashes = set()
    for content in ("first", "other"):
        write_rows(bench.root / "data/study/a.wav", [{"content": content}])
        hashes.add(tables.RECORDINGS.read(bench.run("ingest").workspace.build)["sha256"][0])
    assert len(hashes) == 2


@pytest.mark.parametrize(
    ("name", "rows", "with_media"), [("crema-d", 7442, 455), ("meld", 13_708, 120), ("ravdess", 24, 24)]
)
def test_the_real_corpora(bench, name, rows, with_media):
    spans, _ = ingest(bench, name, folder=real(name))
    assert (len(spans), sum(span["recording"] is not None for span in spans.values())) == (rows, with_media)
