"""`annotate export --format web`: the page in Chromium, its file, and the checks on raters."""

# ruff: noqa: F811

import json
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import openpyxl
import pytest
from playwright.sync_api import expect

from chromium import browser  # noqa: F401
from curation.agreement.consistency import doubt_about, likeness, rater_consistency
from curation.agreement.vote_store import check_files, read_answers, read_codes
from curation.core.io.rating_page.answers import TOOL
from curation.core.io.user_files import read_table
from curation.core.workspace.sources import Question
from curation.review.annotation.checks import with_checks
from helpers import EMOTIONS, Bench, ballots, cli, ffmpeg, write_json, write_rows
from without_models import build

NEW, SURE = ["new-1", "new-2"], {"sure-1": "sad", "sure-2": "sad", "sure-3": "happy"}
HOSTILE = '</script><img src=x onerror="document.title=1">'


@pytest.fixture(scope="module")
def cut(tmp_path_factory, cache):
    bench = Bench(tmp_path_factory.mktemp("web") / "w", cache)
    files = {name: f"TELLING-{name}.{'wav' if name in SURE else 'mp4'}" for name in [*NEW, *SURE]}
    votes = ballots(**{"sure-1": "sad sad sad", "sure-2": "sad sad sad", "sure-3": "glad glad glad sad"})
    speakers = {name: "zoe" if name.endswith("1") else name for name in files}
    clips = [{"id": name, "file": file, "text": "TELLING", "speaker": speakers[name]} for name, file in files.items()]
    bench.add_source("s", clips, votes)
    for number, file in enumerate(files.values(), start=2):
        picture = ["-f", "lavfi", "-i", "testsrc=s=64x48:d=1"] if file.endswith("mp4") else []
        ffmpeg(*picture, "-f", "lavfi", "-i", f"sine={100 * number}:d=1", bench.root / "data/s" / file)
    entry = {"map": {"glad": "happy", "other": None}}
    return build(bench.add_tasks(t={"media": "required", "from": {"s": entry}}), "filter")


@pytest.fixture
def study(cut, bench):
    shutil.copytree(cut.root, bench.root, dirs_exist_ok=True)
    return bench


@pytest.fixture
def context(browser):
    trouble, context = [], browser.new_context(viewport={"width": 800, "height": 700}, color_scheme="dark")
    context.on("weberror", lambda error: trouble.append(error.error))
    local = ("file:", "data:", "blob:", "http://127.0.0.1:")
    context.on("request", lambda request: request.url.startswith(local) or trouble.append(request.url))
    yield context
    context.close()
    assert trouble == []


def succeeds(*arguments):
    result = cli("annotate", *arguments)
    assert result.exit_code == 0, result.stderr
    return result.stdout + result.stderr


def export(*options):
    return succeeds("export", "--format", "web", *options)


def page_of(rater):
    return Path(f"rating/round-1/raters/{rater}/index.html").absolute()


def study_in(page):
    return json.loads(re.search(r'id="study" type="application/json">(.*?)</script>', page.read_text())[1])


def trials_of(bench, rater):
    """Each trial's code, its clip, and whether it is a vote, a repeat or known."""
    meant = {code: (clip, "vote") for code, _, clip, _ in read_codes(bench.workspace).rows()}
    if (checks := check_files(bench.workspace)[0]).exists():
        meant |= {row["code"]: (row["clip_id"], row["kind"]) for row in read_table(checks, []).to_dicts()}
    return [(trial["code"], *meant[trial["code"]]) for trial in study_in(page_of(rater))["trials"]]


def saved(bench, rater, label, name=None, minute=0, **changes):
    """The file of a rater who answers `label(clip, kind)`."""
    about = {"at": f"2026-01-01T10:{minute:02}:00.000Z", "played": True, **changes}
    answers = [
        {"clip": code, "values": {"emotion": [label(clip, kind)]}, **about}
        for code, clip, kind in trials_of(bench, rater)
    ]
    return write_json(Path("back", name or f"{rater}.json"), study_in(page_of(rater))["header"] | {"answers": answers})


def votes_in(bench):
    return sorted(read_answers(bench.workspace.votes_file("s")).select("clip_id", "rater", "value").rows(), key=str)


def begin(context, address):
    page = context.new_page()
    page.goto(address)
    page.keyboard.press("Enter")
    return page


def rate(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("#next")).to_have_attribute("aria-disabled", "false", timeout=60_000)
    page.keyboard.press("Enter")


def download(page):
    with page.expect_download() as started:
        page.keyboard.press("Enter")
    started.value.save_as(path := Path("back") / started.value.suggested_filename)
    return path


def test_from_a_raters_keys_to_a_label(study, context):
    export("--raters", "ann", "--repeats", 1, "--known", 1)
    trials, page = trials_of(study, "ann"), begin(context, page_of("ann").as_uri())
    expect(page.locator("label")).to_have_text(["1angry", "2happy", "3sad", "?can't tell"])
    rate(page, "1")
    page.close()

    page = begin(context, page_of("ann").as_uri())
    expect(page.locator("#place")).to_have_text("Clip 2 of 4")
    page.keyboard.press("Backspace")
    expect(page.get_by_role("radio", name="angry")).to_be_checked()
    assert page.evaluate("document.documentElement.scrollWidth") <= 800
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 30)"
    for _, clip, _ in trials:
        rate(page, "2" if clip == "new-1" else "3")
    succeeds("import", download(page))

    assert votes_in(study) == [("new-1", "ann", "happy"), ("new-2", "ann", "sad")]
    (ann,) = rater_consistency(study.workspace)
    assert (ann["repeats"], ann["same"], ann["known"], ann["right"]) == (1, 1, 1, 1)
    build(study.set(agreement={"min_raters": 1}), cut=False)
    assert study.answers == {"new-1": "happy", "new-2": "sad", **SURE}
    assert dict(study.items.select("clip_id", "raters").rows())["new-1"] == 1


def test_an_answer_counts_only_once_its_clip_was_played(study, context):
    export("--raters", "ann")
    context.add_init_script("HTMLMediaElement.prototype.play = async () => {}")  # a browser that waits for a click
    page = begin(context, page_of("ann").as_uri())
    page.wait_for_function("() => document.querySelector('video').readyState > 1")
    jump = "video => new Promise(done => { video.onseeked = () => done(); video.currentTime = video.duration })"
    page.locator("video").evaluate(jump)
    page.keyboard.press("1")
    page.keyboard.press("Enter")
    expect(page.locator("#hint")).to_contain_text("Play to the end first")
    page.focus("#save-now")
    assert "There is no answer" in cli("annotate", "import", download(page)).stderr
    assert (
        "not played: 2 answers" in cli("annotate", "import", saved(study, "ann", lambda *_: "sad", played=False)).stderr
    )


def test_sets_and_scales_on_a_web_server_with_a_clip_that_is_gone(study, context):
    scales = {"valence": {"level": "interval", "scale": [-3, 3]}, "force": {"level": "ordinal", "scale": [0, 4]}}
    study.edit("sources/s.yaml", questions=scales)
    study.add_tasks(m={"question": "moods", "kind": "multi", "labels": ["a & b", "<b>", "c"]})
    Path("read.txt").write_text(HOSTILE)
    asked = [word for name in ("moods", "valence", "force") for word in ("--question", name)]
    export("--raters", "ann", "--clips", 2, "--instructions", "read.txt", *asked)
    next(page_of("ann").parent.glob(f"clips/{trials_of(study, 'ann')[1][0]}.*")).unlink()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory="rating")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = begin(context, address := f"http://127.0.0.1:{server.server_port}/round-1/raters/ann/")
        expect(page.locator("#welcome .prose")).to_have_text(HOSTILE)
        rate(page, "?", "ArrowDown", "ArrowUp", "Backspace", "1", "2", "3", "3", "Enter", *"-1.5", "Enter", "0")
        expect(page.locator("#warning")).to_contain_text("does not play")
        rate(page)
        file = download(page)
        page.evaluate("localStorage.clear()")  # as on another computer
        page.goto(address)
        page.set_input_files("#file", file)
        expect(page.locator("#done")).to_have_text("1 done")
        server.shutdown()
    assert "did not play" in succeeds("import", file)
    assert {value for _, _, value in votes_in(study)} == {"<b>;a & b", "-1.5", "0"}


def test_a_page_tells_nothing_and_offers_only_what_the_tasks_use(study):
    study.edit("sources/s.yaml", questions={"valence": {"level": "interval", "scale": [-3, 3]}})
    export("--raters", "ann,bo,r0", "--known", 2)
    ((question,),), trials = (study_in(page_of("ann"))[key] for key in ("forms", "trials"))
    assert question["choices"] == EMOTIONS
    assert [trial | {"files": Path(trial["files"][""]).stem} for trial in trials] == [
        {"code": trial["code"], "form": 0, "files": trial["code"]} for trial in trials
    ]
    files = [path for path in page_of("ann").parent.rglob("*") if path.is_file()]
    everything = b"".join([*map(Path.read_bytes, files), *(path.name.encode() for path in files)])
    assert [word for word in (b"TELLING", b"sure-", b"new-1") if word in everything] == []
    assert {path.stat().st_nlink for path in files if path.suffix == ".mp4"} == {3}
    assert sorted(SURE[clip] for _, clip, kind in trials_of(study, "ann") if kind == "known") == ["happy", "sad"]
    assert {kind for *_, kind in trials_of(study, "r0")} == {"vote"}  # whose own votes made those labels


def test_checks_give_each_raters_consistency_and_no_vote(study):
    export("--raters", "ann,bo", "--repeats", 2, "--known", 3)
    saved(study, "ann", lambda clip, _: SURE.get(clip, "angry"))
    saved(study, "bo", lambda clip, kind: "can't tell" if (clip, kind) == ("new-1", "repeat") else "happy")
    assert re.search(r"ann +2 +0 +0 +0 +5\n", succeeds("import", "back"))
    assert votes_in(study) == [(clip, *vote) for clip in NEW for vote in (("ann", "angry"), ("bo", "happy"))]
    bo, ann = rater_consistency(study.workspace)
    assert [(r["repeats"], r["same"], r["known"], r["right"]) for r in (ann, bo)] == [(2, 1, 3, 1), (2, 0.5, 3, 0.3333)]
    assert (doubt_about(ann, 0.6), doubt_about(bo, 0.6)) == (None, "a rater (s: emotion) matches 33% of 3 known labels")
    assert "Nothing was added" in succeeds("import", "back")

    # Bo goes back and sends a second file. In whatever company the first comes again, the second holds.
    saved(study, "bo", lambda clip, _: SURE.get(clip, "sad"), "a (1).json", minute=5)
    for files in ("back", "back/bo.json"):
        succeeds("import", files)
        assert {(rater["same"], rater["right"]) for rater in rater_consistency(study.workspace)} == {(1, 1)}
    assert len(votes_in(study)) == 6


def test_known_labels_from_a_table(study):
    table = write_rows(Path("known.csv"), [{"Clip": "new-1", "Emotion": "Glad"}])
    export("--raters", "ann", "--known-from", table)
    assert sorted(trial[1:] for trial in trials_of(study, "ann")) == [("new-1", "known"), ("new-2", "vote")]
    succeeds("import", saved(study, "ann", lambda *_: "happy"))
    assert (rater_consistency(study.workspace)[0]["right"], votes_in(study)) == (1, [("new-2", "ann", "happy")])
    for row, message in (
        ({"clip": "new-3", "emotion": "sad"}, "not one playable clip"),
        ({"clip": "new-1", "emotion": "sadd"}, "Did you mean 'sad'"),
        ({"clip": "new-1", "emotion": "other"}, "not offered other"),
        ({"clip": "new-1", "feeling": "sad"}, "needs a label under emotion"),
    ):
        refused = cli(
            "annotate", "export", "--format", "web", "--raters", "bo", "--known-from", write_rows(table, [row])
        )
        assert message in refused.stderr


def test_a_repeat_comes_well_after_its_first_showing():
    clips = [{"code": f"k{number}", "clip_id": number} for number in range(40)]
    for seed in range(20):
        order = [clip["clip_id"] for clip in with_checks({"ann": clips}, [], 5, "round", seed)["ann"]]
        assert len(order) == 45
        assert min(order.index(n, order.index(n) + 1) - order.index(n) for n in range(5)) >= 20


@pytest.mark.parametrize(
    ("given", "expected", "question", "alike"),
    [
        ("a;b", "b;c", {"level": "multi"}, 1 / 3),
        ("2", "3", {"level": "ordinal", "scale": (1, 5)}, 0.5),
        ("-3", "1", {"level": "interval", "scale": (-3, 3)}, 0),
        ("low", "mid", {"level": "ordinal", "order": ["None", "Low", "Mid", "High"]}, 1 / 3),
        (None, None, {}, 1),
    ],
)
def test_near_answers_count_in_part(given, expected, question, alike):
    assert likeness(given, expected, Question(**question)) == pytest.approx(alike)


@pytest.mark.parametrize(
    ("content", "message"),
    [({"format": 2}, "Upgrade"), ({"format": 1, "rater": "ann", "answers": [{"clip": "k"}]}, "answers.0.at")],
)
def test_a_file_that_no_page_saved_so_is_refused(study, content, message):
    assert message in cli("annotate", "import", write_json(Path("ann.json"), {"tool": TOOL, **content})).stderr


@pytest.mark.parametrize(
    ("options", "message"), [(["--format", "web"], "Name them with --raters"), (["--repeats", 1], "Add --format web")]
)
def test_export_refuses(study, options, message):
    assert message in cli("annotate", "export", *options).stderr


def test_no_round_keeps_or_gets_a_withdrawn_persons_clip(study):
    export("--raters", "ann", "--known", 3)
    succeeds("export", "--raters", "bo", "--all", "--out", "elsewhere")
    before = {path for folder in ("rating", "elsewhere") for path in Path(folder).glob("**/clips/*")}
    write_rows(study.workspace.decisions_file, [{"source": "s", "speaker": "zoe", "action": "drop", "reason": "asked"}])
    assert "Wrote 3 clips" in export("--raters", "cy", "--all")
    build(study, "filter")
    assert (len(before), sum(not path.exists() for path in before)) == (10, 4)


def test_typed_words_come_back_from_a_page_a_workbook_and_label_studio(study):
    study.add_tasks(t={"kind": "open", "question": "feelings", "labels": None})
    export("--raters", "ann", "--clips", 1)
    succeeds("export", "--raters", "bo", "--clips", 1)
    page = study_in(page_of("ann"))
    ((question,),), ((code, clip, _),) = page["forms"], trials_of(study, "ann")
    assert (question["choices"], question["scale"]) == ([], None)
    assert "<TextArea" in Path("rating/round-2/label-studio/config.xml").read_text()
    answer = {"clip": code, "at": "2026-01-01T10:00:00Z", "played": True, "values": {"feelings": ["Let down", "sad"]}}
    write_json(Path("back/ann.json"), page["header"] | {"answers": [answer]})
    book = openpyxl.load_workbook("rating/round-2/bo.xlsx")
    book["Clips"]["D4"] = "sad, let down"
    book.save("back/bo.xlsx")
    typed = [{"from_name": "feelings", "value": {"text": ["sad, Let down"]}}]
    write_json(Path("back/x.json"), [{"data": {"clip": code}, "annotations": [{"completed_by": 1, "result": typed}]}])
    succeeds("import", "back")
    assert votes_in(study) == [(clip, rater, "let down;sad") for rater in ("ann", "bo", "user-1")]
