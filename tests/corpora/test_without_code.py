"""Corpora that a source file alone describes."""

from collections import Counter
from io import StringIO

import pandas as pd
import pyarrow.parquet
import pytest
from ruamel.yaml import YAML

from corpora.miniatures import MINIATURES
from corpora.reading import Read, write
from curation.core import tables
from curation.core.errors import InputError
from curation.core.io.yaml_files import read_yaml
from curation.core.workspace.sources import Source
from curation.corpora.languages import language_code
from curation.corpora.proposal import propose_source
from helpers import ROOT, SAMPLE, real

PATTERN = r"(?P<emotion>\w+)/(?P<speaker>S(?P<sex>[MF])\d+)_.*"


def shipped(name):
    return read_yaml(ROOT / f"sources/{name}.yaml", Source).model_dump(exclude_unset=True)


def proposed(folder):
    return Read(folder, **YAML().load(StringIO(propose_source(folder))))


def test_a_pattern_names_the_parts_of_a_path(tmp_path):
    media = ["Angry/SM1_a.wav", "Angry/SM1_a.mp3", "Bored/SF2_b.WAV", "Model Outputs/Angry/SM1_z.wav", "intro.wav"]
    write(tmp_path / "download", dict.fromkeys(media) | {"votes.csv": "id,rater,emotion\nAngry/SM1_a,r,ANGRY"})
    values = {"emotion": {"Angry": "anger", "bored": None}}
    read = Read(tmp_path, reader="pattern", pattern=PATTERN, values=values, exclude=["Model Output*/**"])
    assert read.column("sex") == {"Angry/SM1_a": "male", "Bored/SF2_b": "female"}
    assert (read.labels, read.votes["value"].to_list()) == ({("Angry/SM1_a", "emotion"): ["anger"]}, ["anger"])
    assert dict(read.problems.select("clip_id", "reason").rows()) == {
        f"download/{media[1]}": "other_copy",
        f"download/{media[3]}": "not_a_clip",
        "download/intro.wav": "no_row",
    }


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"pattern": r"(?P<emotion>\w+)/\d"}, "ann/sad/1.wav and bo/sad/1.wav would both be the clip 'sad/1'"),
        ({"pattern": r"(?P<speaker>\w+)/\w+/(?P<id>\d)"}, "'speaker' is 'bo', but 'ann' in"),
        ({"pattern": r"\d\d"}, "these do not: ann/sad/1.wav"),
        ({"pattern": r"(?P<split>\w+)/sad/1"}, "1.wav: 'ann' is not a split"),
        ({"pattern": r"\w+/(?P<emotion>\w+)/1", "values": {"emoton": {"a": "b"}}}, "Did you mean 'emotion'"),
        ({"table": "t", "columns": {"file": "path", "speaker": "persn"}}, "columns.speaker: .* Did you mean 'person'"),
    ],
)
def test_a_source_file_that_would_misread_is_refused(tmp_path, keys, message):
    write(tmp_path, {"ann/sad/1.wav": None, "bo/sad/1.wav": None, "t.csv": "path,person\nann/sad/1.wav,ann"})
    with pytest.raises(InputError, match=message):
        Read(tmp_path, reader=next(iter(keys)), **keys)


def test_values_have_one_spelling_whichever_reader_gives_them(tmp_path):
    table = "Clip,Who,Gender,Lang,Set,Mood,notes\na, Ann\u200b,F,Polish,eval,1,x\nb,ann,female,pl-PL,Train,2.0,y"
    columns = {"id": "clip", "speaker": "who", "sex": "gender", "language": "lang", "split": "set", "emotion": "Mood"}
    values = {"split": {"eval": "test"}, "emotion": {"1": "2", "2": "1"}}
    write(tmp_path, {"list.csv": table, "wav/a.wav": None})
    read = Read(tmp_path, reader="table", table="list.csv", columns=columns, values=values)
    found = [[span[name] for name in ("speaker", "sex", "language", "split")] for span in read.spans.values()]
    assert found == [["Ann", "female", "pl", "test"], ["Ann", "female", "pl", "train"]]
    assert (read.files, read.labels) == (["wav/a.wav"], {("a", "emotion"): ["2"], ("b", "emotion"): ["1"]})

    meld = Read(
        MINIATURES["meld"].write(tmp_path / "m"), reader="meld", language="English", values={"speaker": {"al": "1"}}
    )
    assert [(span["speaker"], span["language"]) for span in meld.spans.values()] == [("1", "en")]


def test_a_language_goes_by_its_code_or_its_name():
    assert {language_code(name) for name in ("zh", "zh-CN", "ZH_Hans", "cmn", "Chinese", "Mandarin", "中文")} == {"zh"}
    written = ["EN", "en.", "ger", "polski", "Tagalog", "Cantonese", "Two of them", "", None]
    assert list(map(language_code, written)) == ["en", "en", "de", "pl", "tl", "yue", "two of them", None, None]


@pytest.mark.parametrize("name", ["ravdess", "mer2023", "mer2024", "mintrec"])
def test_a_source_file_of_0_4_0_reads_the_same(tmp_path, name):
    folder = MINIATURES[name].write(tmp_path)
    old, new = Read(folder, reader=name, language=shipped(name)["language"]), Read(folder, **shipped(name))
    assert (old.spans, old.labels) == (new.spans, new.labels)
    stored = Source(reader=name)
    assert stored.public_ids
    assert not {"public_ids", "pattern", "values"} & stored.model_dump().keys()


@pytest.mark.parametrize(
    ("name", "rows", "files", "speakers", "emotions"),
    [("nemo", 4481, 106, 9, 6), ("urdu", 39, 39, 12, 4), ("ased", 53, 53, None, 5)],
)
def test_the_real_corpora_load_with_their_speakers_and_so_do_their_proposals(name, rows, files, speakers, emotions):
    read = Read(real(name), **shipped(name))
    assert (len(read.spans), len(read.files), len({label for (label,) in read.labels.values()})) == (
        rows,
        files,
        emotions,
    )
    assert set(read.column("sex").values()) <= {"female", "male"}
    assert all(who.isalnum() for who in read.column("speaker").values())
    assert speakers in (None, len(set(read.column("speaker").values())))
    draft = proposed(real(name))
    assert (draft.column("speaker"), draft.labels) == (read.column("speaker"), read.labels)


def test_the_real_open_vocabulary_labels():
    columns = {"id": "name", "open_emotions": "openset"}
    keys = {"table": "check-openset", "columns": columns, "questions": {"open_emotions": {"level": "open"}}}
    labels = Read(real("ov-mer"), reader="table", **keys).labels
    assert (len(labels), labels["sample_00000007", "open_emotions"]) == (332, ["excited", "happy", "joyful"])


def test_a_pattern_is_proposed_from_the_paths(tmp_path):
    names = [f"v1/{mood}/p{who}-take{take}.wav" for mood in ("1Sad", "2Angry") for who in "12" for take in "123"]
    write(tmp_path, dict.fromkeys(names))
    assert "_3 has 2 values: p1, p2" in propose_source(tmp_path)
    assert Counter(label for (label,) in proposed(tmp_path).labels.values()) == {"Sad": 6, "Angry": 6}
    assert propose_source(write(tmp_path / "footage", dict.fromkeys(["monday.mp4", "tuesday.mp4"]))) is None


def test_media_inside_parquet_are_cut_and_the_source_stays_as_it_is(bench):
    import datasets

    sound = (SAMPLE / "media/sound-only.flac").read_bytes()
    folder = bench.root / "data/hub"
    features = datasets.Features(
        audio=datasets.Audio(), label=datasets.ClassLabel(names=["sad", "glad"]), actor=datasets.Value("int64")
    )
    shards = {
        "train": [{"bytes": b"no sound", "path": "same.wav"}, {"bytes": sound, "path": "take.flac"}],
        "test": [{"bytes": None, "path": "/gone/same.wav"}, {"bytes": sound + b"\0", "path": None}],
    }
    (folder / "data").mkdir(parents=True)
    for split, media in shards.items():
        rows = pyarrow.table({"audio": media, "label": [-1, 1], "actor": [7, 8]}, features.arrow_schema)
        pyarrow.parquet.write_table(rows, folder / f"data/{split}-00000-of-00001.parquet", row_group_size=1)
    text = propose_source(folder)
    assert "speaker: actor" in text
    (bench.root / "sources/hub.yaml").write_text(text)
    bench.set(sources={"hub": str(folder)}).add_tasks(t={"labels": ["sad", "glad"]}).run("segment")

    build = bench.workspace.build
    clips = {row["clip_id"]: row for row in tables.CLIPS.read(build).to_dicts()}
    assert {name: (row["split"], row["speaker"], bool(row["duration"])) for name, row in clips.items()} == {
        "data/train-00000-of-00001-0": ("train", "7", False),
        "take": ("train", "8", True),
        "data/test-00000-of-00001-0": ("test", "7", False),
        "data/test-00000-of-00001-1": ("test", "8", True),
    }
    assert tables.LABELS.read(build)["answer"].to_list() == [["glad"], ["glad"]]
    assert len(list(folder.rglob("*"))) == 3


@pytest.mark.parametrize("storage", ["csv", "parquet"])
def test_an_audformat_database_gives_its_raters_votes(tmp_path, storage):
    audformat = pytest.importorskip("audformat")
    db = audformat.Database("lab", languages=["deu"])
    people = db["people"] = audformat.MiscTable(pd.Index([3, 8], name="speaker", dtype="Int64"))
    people["gender"] = audformat.Column()
    people["gender"].set(["M", "F"])
    db.schemes["speaker"] = audformat.Scheme("int", labels="people")
    db.schemes["transcription"] = audformat.Scheme(labels={"a01": "Guten Tag."})
    db.schemes["emotion"] = audformat.Scheme(labels=["sad", "glad"])
    db.splits["dev"] = audformat.Split("dev")
    files = db["files"] = audformat.Table(audformat.filewise_index(["wav/a.wav", "wav/b.wav"]))
    for name, values in {"speaker": [3, 8], "transcription": ["a01", None]}.items():
        files[name] = audformat.Column(scheme_id=name)
        files[name].set(values)
    index = audformat.segmented_index(["wav/a.wav", "wav/b.wav"], ["0s", "1.5s"], [pd.NaT, "62s"])
    rated = db["emotion.dev"] = audformat.Table(index, split_id="dev")
    raters = {
        "ann": ("human", ["sad", None]),
        "net": ("machine", ["sad", "glad"]),
        "gold": ("ground truth", ["sad"] * 2),
    }
    for rater, (kind, values) in raters.items():
        db.raters[rater] = audformat.Rater(kind)
        rated[column := "emotion" if rater == "gold" else rater] = audformat.Column(scheme_id="emotion", rater_id=rater)
        rated[column].set(values)
    db.save(str(write(tmp_path, {"wav/a.wav": None, "wav/b.wav": None})), storage_format=storage)

    read = proposed(tmp_path)
    columns = ["recording", "start", "end", "speaker", "sex", "text", "language", "split"]
    assert {name: [span[column] for column in columns] for name, span in read.spans.items()} == {
        "wav/a": ["wav/a.wav", None, None, "3", "male", "Guten Tag.", "de", "validation"],
        "wav/b@1500-62000": ["wav/b.wav", 1.5, 62, "8", "female", None, "de", "validation"],
    }
    assert read.labels == {(name, "emotion"): ["sad"] for name in read.spans}
    assert read.votes.select("clip_id", "question", "rater", "rater_kind", "value").rows() == [
        ("wav/a", "emotion", "ann", "human", "sad"),
        ("wav/a", "emotion", "net", "model", "sad"),
        ("wav/b@1500-62000", "emotion", "net", "model", "glad"),
    ]
