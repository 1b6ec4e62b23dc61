"""`annotate export`, the round trip, and a workspace that waits for its votes."""

import json
import shutil
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pytest

from curation.agreement.vote_store import read_codes
from curation.core import tables
from curation.core.errors import InputError
from helpers import EMOTIONS, SAMPLE, Bench, ballots, cli, labelled_clips, write_rows
from without_models import build

CLIPS = ["none-1", "none-2", "none-3", "few", "split", "settled"]
VOTES = ballots(few="sad", split="sad angry happy", settled="sad sad sad")


@pytest.fixture(scope="module")
def cut(tmp_path_factory, cache):
    """Six clips whose names and tags tell an emotion, and one that cannot be played."""
    bench = Bench(tmp_path_factory.mktemp("rating") / "w", cache)
    files = dict(zip(CLIPS, sorted(SAMPLE.glob("media/clip-*")), strict=False)) | {"broken": SAMPLE / "clips.csv"}
    bench.add_source("s", [{"id": name, "file": f"TELLING-{name}.mp4"} for name in files], VOTES)
    for name, file in files.items():
        shutil.copy(file, bench.root / f"data/s/TELLING-{name}.mp4")
    return build(bench.add_tasks(t={"media": "required"}), "filter")


@pytest.fixture
def study(cut, bench):
    shutil.copytree(cut.root, bench.root, dirs_exist_ok=True)
    return bench


def export(*options):
    result = cli("annotate", "export", *options)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def handed(bench, rater, round_=1):
    """The clips in a rater's workbook, in its order."""
    codes = dict(read_codes(bench.workspace).select("code", "clip_id").rows())
    rows = openpyxl.load_workbook(f"rating/round-{round_}/{rater}.xlsx")["Clips"].iter_rows(min_row=4, values_only=True)
    return [codes[row[0]] for row in rows]


def answer(bench, rater, round_=1, **answers):
    book = openpyxl.load_workbook(path := f"rating/round-{round_}/{rater}.xlsx")
    for clip, row in zip(handed(bench, rater, round_), book["Clips"].iter_rows(min_row=4), strict=True):
        row[3].value = answers.get(clip, answers.get("others"))
    book.save(path)
    return path


def test_each_rater_gets_the_clips_that_need_their_vote_in_an_order_of_their_own(study):
    assert "no votes yet 3, too few votes 1, split votes 1" in export("--raters", "ann, bo", "--rater", "R0")
    assert sorted(handed(study, "ann")) == sorted(handed(study, "bo")) == sorted(CLIPS[:5])
    assert handed(study, "ann") != handed(study, "bo")
    assert sorted(handed(study, "R0")) == CLIPS[:3]
    export("--raters", "ann", "--clips", 4)
    assert sorted(handed(study, "ann", 2)) == sorted(CLIPS[:4])
    export("--raters", "ann,bo,cy", "--per-clip", 2, "--all")
    shares = [handed(study, rater, 3) for rater in ("ann", "bo", "cy")]
    assert ([*map(len, shares)], sorted(clip for own in shares for clip in own)) == ([4, 4, 4], sorted(CLIPS * 2))


def test_a_workbook_links_to_each_clip_lists_the_labels_and_tells_nothing(study):
    export("--raters", "ann")
    folder = Path("rating/round-1")
    book = openpyxl.load_workbook(folder / "ann.xlsx")
    rows = list(book["Clips"].iter_rows(min_row=4))
    assert all((folder / row[2].hyperlink.target.replace("\\", "/")).stat().st_size > 1000 for row in rows)
    assert {row[3].value for row in rows} == {None}
    (rule,) = book["Clips"].data_validations.dataValidation
    assert (rule.type, str(rule.sqref)) == ("list", "D4:D8")
    assert [row[0].value for row in book["Labels"][rule.formula1.partition("!")[2]]] == [*EMOTIONS, "can't tell"]

    files = [path for path in folder.rglob("*") if path.is_file()]
    archive = zipfile.ZipFile(folder / "ann.xlsx")
    everything = b"".join([*map(archive.read, archive.namelist()), *map(Path.read_bytes, files), *map(bytes, files)])
    assert [word for word in (b"TELLING", b"none-1") if word in everything] == []


def test_label_studio_gets_every_kind_of_question(study):
    scales = {"valence": {"level": "interval", "scale": [-3, 3]}, "force": {"level": "ordinal", "scale": [1, 3]}}
    study.edit("sources/s.yaml", questions=scales)
    study.add_tasks(t={}, m={"question": "moods", "kind": "multi", "labels": ["a & b", '<"c">']})
    export("--media-url", "http://127.0.0.1/clips/")
    view = ElementTree.parse("rating/round-1/label-studio/config.xml").getroot()
    assert {
        tag.get("name"): (tag.get("choice"), [c.get("value") for c in tag][:-1]) for tag in view.iter("Choices")
    } == {
        "emotion": ("single", EMOTIONS),
        "moods": ("multiple", ["a & b", '<"c">']),
        "valence-unsure": ("single", []),
        "force": ("single", ["1", "2", "3"]),
    }
    assert view.find("Number").get("min") == "-3"
    data = json.loads(Path("rating/round-1/label-studio/tasks.json").read_text())[0]["data"]
    assert data == {"clip": data["clip"], "media": f"http://127.0.0.1/clips/{data['clip']}.mp4"}


def test_the_next_round_follows_the_answers_and_the_decisions_with_no_build_between(study):
    export("--raters", "ann,bo,cy")
    books = [answer(study, rater, others="sad") for rater in ("ann", "bo")]
    cli("annotate", "import", *books, answer(study, "cy", **{"none-1": "sad", "none-2": "can't tell"}))
    export("--raters", "ann,cy,di")
    assert (handed(study, "cy", 2), sorted(handed(study, "di", 2))) == (["none-3"], ["none-2", "none-3"])
    assert not Path("rating/round-2/ann.xlsx").exists()
    write_rows(study.workspace.decisions_file, [{"source": "s", "clip_id": "none-3", "action": "drop", "reason": "x"}])
    assert "No clip of the last build needs votes" in export("--raters", "cy")
    assert build(study, cut=False).answers == dict.fromkeys(["few", "none-1", "settled", "split"], "sad")


def test_a_new_vote_joins_the_panel_of_what_the_rater_saw(study):
    apart = [vote | {"modality": modality} for vote in VOTES for modality in ("voice", "audiovisual")]
    write_rows(study.root / "data/s/votes.csv", apart)
    export("--raters", "ann")
    cli("annotate", "import", answer(study, "ann", others="sad"))
    cast = tables.VOTES.read(study.run("ingest").workspace.build).filter(rater="ann")
    assert set(cast["modality"]) == {"audiovisual"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--raters", "../ann"], "cannot name a workbook"),
        (["--raters", "ann,Ann"], "named twice"),
        (["--out", "data"], "is not empty"),
        (["--out", "data/s/round"], "inside a source"),
        (["--question", "emotoin"], "Did you mean 'emotion'"),
    ],
)
def test_export_refuses(study, options, message):
    assert message in cli("annotate", "export", *options).stderr
    assert not study.workspace.codes_file.exists()


def test_a_workspace_waits_until_a_clip_has_enough_raters(study, capsys):
    (study.root / "data/s/votes.csv").unlink()
    build(study, "publish", cut=False)
    assert "s waits for votes (t): 6 clips are ready to rate" in capsys.readouterr().out
    assert (study.metrics["verdict"], set(study.reasons.values())) == ("waiting", {"no_label"})
    assert "annotate export" in (study.workspace.quality / "audit.html").read_text()
    export("--raters", "ann,bo,cy")
    cli("annotate", "import", answer(study, "ann", others="sad"))
    assert build(study, cut=False).reasons["few"] == "too_few_raters"
    cli("annotate", "import", *(answer(study, rater, others="sad") for rater in ("bo", "cy")))
    assert len(build(study, cut=False).items) == 6


def test_other_sources_are_built_but_not_published_while_one_waits(bench, capsys):
    bench.add_source("old", labelled_clips(36)).add_source("new", [{"id": "a"}]).add_tasks(t={})
    bench.set(release={"publish_to": "out"}).run("release").publish()
    assert "new waits for votes" in capsys.readouterr().out
    assert (len(bench.release.items), bench.reasons, Path("out").exists()) == (36, {"a": "no_media"}, False)
    with pytest.raises(InputError, match="Did you mean 'emotion'"):
        bench.add_tasks(t={"question": "emotoin"}).run()


def test_an_answer_counts_though_no_build_finds_its_clip_any_more(study):
    (study.root / "data/s/uncut").mkdir()
    shutil.copy(SAMPLE / "uncut/conversation.mp4", study.root / "data/s/uncut/talk.mp4")
    # Handed out by a build with other settings: no build would find this span now.
    code = {"code": "k0123456789a", "source": "s", "clip_id": "uncut/talk@333-1777", "format": 1}
    write_rows(study.workspace.codes_file, [code])
    cli("annotate", "import", write_rows(Path("ann.csv"), [{"clip": "K0123456789A", "emotion": "sad"}]))
    shutil.rmtree(study.workspace.build)
    built = study.run("ingest").workspace.build
    assert tables.SPANS.read(built).filter(clip_id=code["clip_id"]).select("start", "end").rows() == [(0.333, 1.777)]
    assert tables.VOTES.read(built).filter(clip_id=code["clip_id"])["value"].to_list() == ["sad"]
