"""What every reader promises, on a miniature of each corpus; and what is particular to a few."""

import os
import pickle
from collections import Counter, OrderedDict, defaultdict
from functools import cache

import h5py
import numpy as np
import polars as pl
import pytest

from corpora.miniatures import CREMA_D, IEMOCAP, MINIATURES, Miniature
from curation.agreement.consensus import consensus_labels
from curation.agreement.ticks import TICKS
from curation.core import tables
from curation.core.engine.cache import Cache
from curation.core.errors import InputError
from curation.core.io.yaml_files import read_yaml
from curation.core.spelling import fold_label
from curation.core.workspace.layout import questions_of
from curation.core.workspace.manifest import Manifest
from curation.core.workspace.settings import AgreementSettings
from curation.core.workspace.sources import Source
from curation.corpora import dfew, iemocap, mafw
from curation.corpora.corpus import READERS
from curation.corpora.pickles import read_pickle
from curation.corpora.sources import read_corpus
from curation.media.clips import ClipStore, Recipe
from curation.tasks.label_maps import label_rules
from helpers import ROOT, ffmpeg, real

POINTER = "version https://git-lfs.github.com/spec/v1\n"
TASKS = [
    task
    for name in ("mme-emotion", "emobench-m")
    for task in read_yaml(ROOT / f"manifests/{name}.yaml", Manifest).tasks.values()
]
every_corpus = pytest.mark.parametrize("miniature", MINIATURES.values(), ids=MINIATURES)


@cache
def described(name):
    return read_yaml(ROOT / f"sources/{name}.yaml", Source)


class Reading:
    def __init__(self, name, folder):
        source = described(name)
        self.questions = questions_of(name, source, TASKS)
        self.corpus = read_corpus(name, source, folder, self.questions, folder / "no imported votes")
        frames = {table.name: frame for table, frame in self.corpus.annotations()}
        self.votes, self.labels = frames["votes"], frames["labels"]
        self.spans = {row["clip_id"]: row for row in frames["spans"].to_dicts()}
        self.problems = dict(frames["problems"].select("clip_id", "reason").rows())

    @property
    def answers(self):
        questions = {(self.corpus.name, name): question for name, question in self.questions.items()}
        return {
            f"{row['clip_id']} {row['question']} {row['modality']}".removesuffix(" any"): (
                "a tie" if row["tie"] else ";".join(row["answer"])
            )
            for row in consensus_labels(self.votes, self.labels, questions, AgreementSettings()).to_dicts()
        }


def states(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@every_corpus
def test_a_corpus_is_read_wherever_it_was_unpacked_and_all_of_it_is_accounted_for(miniature, tmp_path):
    wrapper = "a download (1)/é/"
    folder = miniature.write(tmp_path / wrapper)
    for name in [*miniature.files, *miniature.media]:  # what macOS adds to an archive
        (folder / name).with_name(f"._{(folder / name).name}").write_bytes(b"\0\5")
    (tmp_path / "trailer.mp4").touch()
    before = states(tmp_path)
    read = Reading(miniature.source, tmp_path)

    fates = {name: reason for name, reason in read.problems.items() if name not in read.spans}
    for clip_id, span in sorted(read.spans.items(), key=lambda clip: (clip[1]["start"] or 0, clip[0])):
        assert read.problems.get(clip_id) == (None if span["recording"] else "no_media")
        if file := span["recording"]:
            fates[file] = f"{fates.get(file, '')} {clip_id}".strip()
    assert fates == {"trailer.mp4": "no_row"} | {wrapper + name: fate for name, fate in miniature.media.items()}
    assert {*read.votes["clip_id"], *read.labels["clip_id"]} <= set(read.spans)
    answers = read.answers
    assert {key: answers.get(key) for key in miniature.answers} == miniature.answers
    for clip_id, columns in miniature.spans.items():
        assert {column: read.spans[clip_id][column] for column in columns} == columns
    assert states(tmp_path) == before


@every_corpus
def test_a_git_lfs_pointer_is_called_one(miniature, tmp_path):
    miniature.write(tmp_path)
    for name in miniature.media:
        (tmp_path / name).write_text(POINTER)
    read = Reading(miniature.source, tmp_path)
    clips = [clip for fate in miniature.media.values() for clip in fate.split() if clip in read.spans]
    assert {read.problems[name] for name in [*miniature.media, *clips]} == {"git_lfs_pointer"}
    for name in list(miniature.files)[:1]:
        (tmp_path / name).write_text(POINTER)
        with pytest.raises(InputError, match="is a Git LFS pointer"):
            Reading(miniature.source, tmp_path)


@every_corpus
def test_another_layout_gets_a_message(miniature, tmp_path):
    (tmp_path / "download.zip").touch()
    with pytest.raises(InputError, match=r"looked for .* but found download\.zip"):
        Reading(miniature.source, tmp_path)
    for name in list(miniature.files)[:1]:
        (miniature.write(tmp_path) / name).write_text('[{"something": "else"}]\n')
        with pytest.raises(InputError, match=name.rpartition("/")[2].replace("+", r"\+")):
            Reading(miniature.source, tmp_path)


def test_every_corpus_has_a_miniature_and_a_line_in_the_docs():
    names = {miniature.source for miniature in MINIATURES.values()}
    others = {"links", "dataset", "audformat", "mme-emotion", "emobench-m", "avamerg", "empathyagent"}
    assert {described(name).reader for name in names} == set(READERS) - others
    assert {source for task in TASKS for source in task.entries} <= names | {"sample"}
    docs = (ROOT / "docs/known-corpora.md").read_text()
    assert [name for name in names if f"| `{name}` |" not in docs] == []


def test_the_manifests_ask_what_the_corpora_answer_and_know_all_their_labels(tmp_path):
    six = "happy surprise sad disgust anger fear".split()
    intents = "questioning agreeing acknowledging sympathizing encouraging consoling suggesting wishing neutral"
    documented = {
        "iemocap emotion": iemocap.EMOTIONS.values(),
        "dfew emotion": dfew.EMOTIONS.values(),
        "mc-eiu intent": intents.split(),
        "cmu-mosei compound_emotions": six,
        "e3 emotion": "surprised happy sad angry sarcastic shy scared disgusted".split(),
        **dict.fromkeys(["mafw emotion", "mafw emotions"], mafw.EMOTIONS),
        **dict.fromkeys(["caer emotion", "mc-eiu emotion"], (*six, "neutral")),
        **dict.fromkeys(["mer2023 emotion", "mer2024 emotion"], "neutral angry happy sad worried surprise".split()),
    }
    for name in {miniature.source for miniature in MINIATURES.values()}:
        read = Reading(name, MINIATURES[name].write(tmp_path / name))
        answers = [(key.split()[1], label) for key, labels in read.answers.items() for label in labels.split(";")]
        for entry in (task.entry(name) for task in TASKS if name in task.entries):
            for question, labels in entry.questions.items():
                given = {label for asked, label in answers if asked == question and label != "a tie"}
                assert given, (name, question)
                bins = read.questions[question].bins
                given |= {*documented.get(f"{name} {question}", []), *(bins.labels if bins else [])}
                assert not labels or {*map(fold_label, given)} <= label_rules(labels, entry.map).keys(), (
                    name,
                    question,
                )


def test_media_that_no_row_names_are_shown_beside_the_name_that_was_looked_for(tmp_path, capsys):
    Miniature("mintrec", MINIATURES["mintrec"].files, {"clips/take17.mp4": ""}, {}).write(tmp_path / "corpus")
    Reading("mintrec", tmp_path / "corpus").corpus.finish(Cache(tmp_path / "cache"))
    assert "S04/E02/17 was not found). Found clips/take17.mp4" in capsys.readouterr().err


def test_iemocap_keeps_the_actors_own_ratings_out(tmp_path):
    votes = Reading("iemocap", IEMOCAP.write(tmp_path)).votes.filter(clip_id="Ses01F_impro05a_F000")
    assert sorted(votes.filter(pl.col("question") != "emotions").select("rater", "question", "value").rows()) == [
        ("E2", "emotion", TICKS.join(["anger", "frustration"])),
        ("E3", "activation", "4"),
        ("E3", "dominance", "3"),
        ("E3", "emotion", "frustration"),
        ("E3", "valence", "2"),
        ("E4", "emotion", "frustration"),
        ("E4", "valence", "3"),
    ]


def test_an_iemocap_turn_shows_its_speaker_alone(bench):
    labels = dict(list(IEMOCAP.files.items())[:1])
    folder = Miniature("iemocap", labels, {}, {}).write(bench.root / "data")
    two_actors = "color=red:80x96:d=2[left];color=blue:80x96:d=2[right];[left][right]hstack[out0];sine=d=2[out1]"
    ffmpeg("-f", "lavfi", "-i", two_actors, "-c:v", "mpeg4", folder / "Ses01F_impro05a.avi")
    bench.set(sources={"iemocap": "data"}).run("segment")
    colours = []
    for clip in tables.CLIPS.read(bench.workspace.build).to_dicts():
        video = ClipStore.of(bench.workspace).video(Recipe.of(clip))
        pixel = ffmpeg("-i", video, "-vf", "scale=1:1", "-frames:v", 1, "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
        colours.append((clip["speaker"], round(clip["duration"], 1), [round(value / 128) for value in pixel]))
    assert colours == [("Ses01F", 0.9, [2, 0, 0]), ("Ses01M", 0.9, [0, 0, 2])]


def test_an_iemocap_turn_past_the_end_of_its_video_is_taken_from_its_sound(tmp_path):
    late = "Session1/sentences/wav/Ses01F_impro05a/Ses01F_impro05a_M000.wav"
    Miniature("iemocap", dict(list(IEMOCAP.files.items())[:1]), {late: ""}, {}).write(tmp_path)
    ffmpeg("-f", "lavfi", "-i", "color=red:64x64:d=1.4", "-c:v", "mpeg4", tmp_path / "Ses01F_impro05a.avi")
    spans = Reading("iemocap", tmp_path).spans
    assert [(span["recording"], span["end"]) for span in spans.values()] == [("Ses01F_impro05a.avi", 1.1), (late, None)]


def test_crema_d_names_its_raters_only_where_they_add_up_to_the_makers_counts(tmp_path, capsys):
    def votes():
        return sorted(Reading("crema-d", tmp_path).votes.select("rater", "value", "count").rows())

    CREMA_D.write(tmp_path)
    assert votes() == [("r1", "angry", 1), ("r3", "angry", 1), ("r4", "neutral", 1)]
    (tmp_path / "finishedEmoResponses.csv").unlink()
    assert votes() == [(None, "angry", 2), (None, "neutral", 1)]
    assert "does not add up" in capsys.readouterr().err
    (tmp_path / "processedResults/tabulatedVotes.csv").unlink()
    assert ("r2", "sad", 1) in votes()


def test_the_repack_of_mosei_alone_serves_for_sentiment_and_says_where_the_emotions_are(tmp_path):
    (MINIATURES["cmu-mosei"].write(tmp_path) / "CMU_MOSEI_Labels.csd").unlink()
    with pytest.raises(InputError, match=r"Put CMU_MOSEI_Labels\.csd"):
        Reading("cmu-mosei", tmp_path)
    source = described("cmu-mosei")
    assert len(read_corpus("cmu-mosei", source, tmp_path, source.questions, tmp_path / "none").labels) == 5


def test_folders_that_name_speakers_must_be_declared(tmp_path):
    Miniature("caer", {}, dict.fromkeys(["Ann/happy+sad/1.wav", "Bo/happy+sad/1.wav"]), {}).write(tmp_path)
    with pytest.raises(InputError, match=r"would all be the clip .* `folders: \[speaker, emotion\]`"):
        Reading("caer", tmp_path)
    questions = {"Mood": {"level": "multi"}}
    source = Source.model_validate({"reader": "folders", "folders": ["speaker", "Mood"], "questions": questions})
    corpus = read_corpus("lab", source, tmp_path, questions_of("lab", source, []), tmp_path / "none")
    assert {key: span["speaker"] for key, span in corpus.spans.items()} == {
        "Ann/happy+sad/1": "ann",
        "Bo/happy+sad/1": "bo",
    }
    assert tables.LABELS.of(corpus.labels).select("question", "answer").rows() == [("mood", ["happy", "sad"])] * 2


def test_a_row_cannot_name_a_file_outside_its_source(tmp_path):
    (tmp_path / "outside.mp4").touch()
    table = f"video_id,clip_id,label\n..,outside,1\n{tmp_path},outside,1\n"
    read = Reading("cmu-mosi", Miniature("cmu-mosi", {"label.csv": table}, {}, {}).write(tmp_path / "corpus"))
    assert list(read.problems.values()) == ["no_media"] * 2

    MINIATURES["cmu-mosi, raw"].write(tmp_path / "elsewhere")
    (tmp_path / "corpus/label.csv").unlink()
    with h5py.File(tmp_path / "corpus/CMU_MOSI_Opinion_Labels.csd", "w") as file:
        file["labels"] = h5py.ExternalLink(tmp_path / "elsewhere/CMU_MOSI_Opinion_Labels.csd", "All Labels")
    with pytest.raises(InputError, match="refers to another file"):
        Reading("cmu-mosi", tmp_path / "corpus")


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_pickle_gives_its_data_and_runs_nothing(tmp_path, protocol):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    path = tmp_path / "data.pkl"
    arrays = [np.array([1.5, 2], ">f4"), np.array([]), np.array(["é"]), np.array([[1], "a"], object)]
    path.write_bytes(pickle.dumps([OrderedDict({np.int32(3): arrays}), defaultdict(list, a=[1])], protocol))
    assert read_pickle(path) == [{3: [[1.5, 2], [], ["é"], [[1], "a"]]}, {"a": [1]}]
    path.write_bytes(pickle.dumps({1: MakesFolder()}, protocol))
    with pytest.raises(InputError, match=r"asks to run \w+\.mkdir"):
        read_pickle(path)
    assert not (tmp_path / "ran").exists()


def test_both_routes_to_the_real_cmu_mosi_give_each_clip_the_same_score():
    sdk, repack = (Reading("cmu-mosi", real(f"cmu-mosi/{route}")).answers for route in ("sdk", "repack"))
    assert sum(key.endswith(" score") for key in sdk) == 2199
    assert sdk == repack


def test_the_real_mustard_files():
    first, second = (Reading(name, real(name)) for name in ("mustard", "mustard-pp"))
    old, new = ({key: label for key, label in r.answers.items() if key.endswith(" sarcasm")} for r in (first, second))
    assert (Counter(old.values()), Counter(new.values())) == ({"true": 345, "false": 345}, {"true": 601, "false": 601})
    assert [old[key] == new[key] for key in old.keys() & new.keys()] == [True] * 688
    assert sum(len(span["context"]) + 1 for span in second.spans.values()) == 6041
    assert second.answers["1_S11E03_067 implicit_emotion"] == "disgust"


def test_each_of_mafws_two_sets_keeps_its_own_official_split(bench):
    MINIATURES["mafw"].write(bench.root / "data")
    for clip in (bench.root / "data").rglob("*.mp4"):
        clip.unlink()
    official = {"labels": mafw.EMOTIONS, "splits": "official"}
    bench.set(sources={"mafw": "data"}).add_tasks(
        one=official, two={**official, "question": "emotions", "kind": "multi"}
    )
    assert bench.run().items.filter(clip_id="00151").select("task", "split").rows() == [
        ("one", "test"),
        ("two", "train"),
    ]
