"""`annotate import`, on sheets as raters make them."""

import random
import shutil
from pathlib import Path

import openpyxl
import polars as pl
import pytest

from curation.agreement.vote_store import read_answers
from curation.cli.stages.ingest import stamp
from curation.core import tables
from curation.corpora.sources import read_source
from curation.review.annotation.locator import name_stretches
from helpers import SAMPLE, ballots, cli, write_rows


@pytest.fixture
def study(bench):
    return bench.add_source("s", [{"id": name} for name in ("a", "b", "-c", "007")]).add_tasks(t={})


@pytest.fixture
def filmed(study):
    (study.root / "data/s/uncut").mkdir()
    shutil.copy(SAMPLE / "uncut/conversation.mp4", study.root / "data/s/uncut/Talk.mp4")
    return study


def sheet(file, **answers):
    return write_rows(Path(file), [{"clip": clip, "emotion": answer} for clip, answer in answers.items()])


def workbook(file, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        page = book.create_sheet(name)
        for row in rows:
            page.append(row)
    book.save(file)
    return file


def take(*arguments):
    result = cli("annotate", "import", *arguments)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def refusal(bench, *arguments):
    before = votes(bench)
    result = cli("annotate", "import", *arguments)
    assert (result.exit_code, votes(bench)) == (1, before)
    return result.stderr


def votes(bench, *columns):
    cast = pl.concat([tables.VOTES.of(), *read_source(bench.workspace, "s").votes]).drop_nulls("value")
    return sorted(cast.select(columns or ("clip_id", "rater", "value")).rows())


def test_the_rater_comes_from_a_column_a_file_or_a_sheet(study):
    Path("many.csv").write_text("Round 1;;\n\nAnnotator;Clip ID;EMOTION\nAnn;a; Sad\nann;007;happy\nbo;-c;ANGRY\n")
    rows = [["clip", "emotion"], ["b", "sad"]]
    take(
        "many.csv", sheet("cy (1).csv", a="sad"), workbook("team.xlsx", di=rows, ed=rows), workbook("fay.xlsx", S=rows)
    )
    assert votes(study) == [
        ("-c", "bo", "angry"),
        ("007", "Ann", "happy"),
        ("a", "Ann", "sad"),
        ("a", "cy", "sad"),
        *[("b", rater, "sad") for rater in ("di", "ed", "fay")],
    ]


def test_a_doubt_about_the_rater_is_not_guessed_away(study):
    take(sheet("ann.csv", a="sad"), sheet("bo.csv", a="sad"))
    assert "could be ann's, or from a new rater" in refusal(study, sheet("ann monday.csv", b="sad"))
    copied = write_rows(Path("x/bo.csv"), [{"clip": "b", "rater": "ann", "emotion": "sad"}])
    assert "named after bo, but its rows say ann" in refusal(study, copied)
    header = ["clip", "emotion"]
    parts = workbook("cy.xlsx", monday=[header, ["a", "sad"]], friday=[header, ["b", "sad"]])
    assert "several raters' or one's" in refusal(study, parts)
    take(parts, copied, "--rater-from", "file")
    take("ann monday.csv", "--rater", "ANN")
    assert votes(study, "clip_id", "rater") == [(clip, rater) for clip in "ab" for rater in ("ann", "bo", "cy")]


def test_a_blank_is_no_vote_and_cant_tell_is_an_abstention(study):
    output = take(sheet("ann.csv", **{"a": "sad", "b": "", "-c": "Can’t tell", "007": "n/a"}))
    assert output.splitlines()[2].split() == ["ann.csv", "ann", "2", "0", "0", "1"]
    assert votes(study) == [("a", "ann", "sad")]
    take(sheet("ann.csv", a="", b="happy"))
    assert votes(study) == [("a", "ann", "sad"), ("b", "ann", "happy")]
    take(sheet("ann.csv", a="cannot tell"))
    assert votes(study) == [("b", "ann", "happy")]


def test_a_correction_replaces_the_answer_and_importing_again_changes_nothing(study):
    write_rows(study.root / "data/s/votes.csv", ballots(b="angry angry"))
    first, second = sheet("r0.csv", a="sad", b="sad"), sheet("r0_corrected.csv", a="happy")
    assert "Import the earlier file first" in refusal(study, first, second)
    before = stamp(study.workspace, "s")
    take(first)
    assert stamp(study.workspace, "s") != before
    take(first, second)
    stored = study.workspace.votes_file("s").read_bytes()
    assert "Nothing was added" in take(first) + take(second, first)
    assert study.workspace.votes_file("s").read_bytes() == stored
    assert votes(study) == [("a", "r0", "happy"), ("b", "r0", "sad"), ("b", "r1", "angry")]


def test_the_mistakes_of_all_files_are_told_at_once_and_nothing_is_stored(study):
    message = refusal(study, sheet("ann.csv", a="sad", b="hapy"), sheet("bo.csv", a="sad", z="sad"))
    assert "ann.csv, line 3: 'hapy' is not a label of emotion. Did you mean 'happy'?" in message
    assert "bo.csv, line 3: there is no clip or file 'z'" in message
    assert "needs a column named after a question" in refusal(study, write_rows(Path("x.csv"), [{"id": "a", "m": "s"}]))
    assert "There is no answer" in refusal(study, sheet("ann.csv", a=""))
    assert not study.workspace.votes_file("s").exists()


def test_sets_scales_and_mapped_labels(study):
    study.edit("sources/s.yaml", questions={"valence": {"level": "interval", "scale": [-3, 3]}})
    study.add_tasks(t={"from": {"s": {"map": {"cross": "angry"}}}}, m={"question": "moods", "kind": "multi"})
    row = {"id": "a", "emotion": "cross", "moods 1": "sad", "moods 2": "Happy, sad", "valence": "−1,5"}
    assert "valence: 4 is not from -3 to 3" in refusal(study, write_rows(Path("ann.csv"), [row | {"valence": "4"}]))
    take(write_rows(Path("ann.csv"), [row]))
    assert votes(study, "question", "value") == [("emotion", "cross"), ("moods", "happy;sad"), ("valence", "-1.5")]


def test_a_store_of_a_later_format_is_refused(study):
    take(sheet("ann.csv", a="sad"))
    path = study.workspace.votes_file("s")
    path.write_text(path.read_text().replace(",2\n", ",3\n"))
    assert "later mme-emotion" in cli("annotate", "import", "ann.csv").stderr


def marks(file, *rows):
    return write_rows(
        Path(file), [dict(zip(["File", "Start time", "End time", "label"], r, strict=True)) for r in rows]
    )


def test_raters_own_times_become_clips_that_later_sheets_join(filmed):
    take(
        marks("ann.csv", ("talk.mp4", "1", "3", "sad"), ("talk.mp4", "0:05", "0:07", "happy")),
        marks("bo.csv", ("C:\\Users\\bo\\Talk.mp4", "1,2", "3,4", "sad")),
        marks("cy.csv", ("uncut/Talk", "0.8", "3.1", "angry"), ("Talk", "6.1", "8", "happy")),
    )
    take(marks("di.csv", ("Talk", "1.5", "3.5", "sad")))
    assert votes(filmed, "clip_id", "rater") == [
        *[("uncut/Talk@1000-3100", rater) for rater in ("ann", "bo", "cy", "di")],
        ("uncut/Talk@5000-7000", "ann"),
        ("uncut/Talk@6100-8000", "cy"),
    ]
    span = read_source(filmed.workspace, "s").spans["uncut/Talk@1000-3100"]
    assert (span["start"], span["end"]) == (1, 3.1)
    assert "takes 1:15 for hours" in refusal(filmed, marks("ed.csv", ("Talk", "1:15:00", "1:18:00", "sad")))
    assert "which part of uncut/Talk" in refusal(filmed, marks("ed.csv", ("Talk", "", "", "sad")))
    assert "Keep one" in refusal(filmed, marks("ed.csv", ("Talk", 1, 3, "sad"), ("Talk", 1.1, 3, "happy")))


def test_times_in_a_listed_file_join_its_clip_or_make_their_own(bench):
    bench.add_source("s", [{"id": "a", "file": "a.mp4", "start": 1, "end": 3}]).add_tasks(t={})
    shutil.copy(SAMPLE / "uncut/conversation.mp4", bench.root / "data/s/a.mp4")
    take(
        marks("ann.csv", ("a.mp4", 0.9, 3.2, "sad"), ("a.mp4", 4, 6, "sad")), marks("bo.csv", ("a.mp4", "", "", "sad"))
    )
    assert votes(bench, "clip_id", "rater") == [("a", "ann"), ("a", "bo"), ("a@4000-6000", "ann")]
    assert read_source(bench.workspace, "s").spans["a@4000-6000"]["recording"] == "a.mp4"


@pytest.mark.parametrize("seed", range(20))
def test_every_stretch_shares_over_half_with_its_clip_in_any_order(seed):
    chance = random.Random(seed)
    starts = [round(chance.uniform(0, 20), 3) for _ in range(40)]
    stretches = [(start, round(start + chance.uniform(0.2, 6), 3)) for start in starts]
    names = name_stretches("r", stretches, {})
    for (start, end), name in zip(stretches, names, strict=True):
        first, last = (int(ms) / 1000 for ms in name.removeprefix("r@").split("-"))
        assert min(end, last) - max(start, first) > (max(end, last) - min(start, first)) / 2
    assert name_stretches("r", stretches[::-1], {}) == names[::-1]


def test_what_label_studio_exported_of_the_sample(bench):
    """Label Studio 1.23.2 wrote this file. A script clicked through two accounts, and skipped one task."""
    bench.edit("sources/sample.yaml", questions={"valence": {"level": "interval", "scale": [-3, 3]}})
    clips = {"k6f3c834c7cb": "bad-split-vote", "k6480d343bf7": "bad-tie", "k5840ffd47c4": "bad-two-raters"}
    codes = [{"code": code, "source": "sample", "clip_id": clip, "format": 1} for code, clip in clips.items()]
    write_rows(bench.workspace.codes_file, codes)
    take(Path(__file__).with_name("label_studio_export.json"), "--rename", "user-1=ann")
    stored = read_answers(bench.workspace.votes_file("sample")).select("clip_id", "rater", "question", "value")
    assert stored.sort(pl.all()).rows() == [
        ("bad-tie", "ann", "emotion", None),
        ("bad-tie", "ann", "valence", None),
        ("bad-tie", "user-2", "emotion", "sad"),
        ("bad-tie", "user-2", "emotions", "sad"),
        ("bad-tie", "user-2", "valence", "-2"),
        ("bad-two-raters", "ann", "emotion", "happy"),
        ("bad-two-raters", "ann", "emotions", "happy;surprised"),
        ("bad-two-raters", "ann", "valence", "1.5"),
        ("bad-two-raters", "user-2", "emotion", "happy"),
        ("bad-two-raters", "user-2", "valence", "0"),
    ]


def test_raters_can_give_a_label_with_a_full_stop_or_wide_letters(study):
    study.add_tasks(t={"labels": ["Meh.", "Ｏk"]})
    take(sheet("ann.csv", a="Meh.", b="Ｏk"), "--rater", "ann")
    assert study.set(agreement={"min_raters": 1}).run().answers == {"a": "Meh.", "b": "Ｏk"}
