"""`mme-emotion browse`: its answers, and the app in Chromium."""

# ruff: noqa: F811

import json
import shutil

import pytest
from playwright.sync_api import expect

from chromium import HOSTILE, PLAY, browser, filmed, page, served, voted_study  # noqa: F401
from curation import score
from curation.core.errors import InputError
from curation.review.browser.app import make_app
from curation.review.browser.library import Library
from helpers import Bench, ffmpeg, labelled_clips, write_json


@pytest.fixture(scope="module")
def built_study(tmp_path_factory, cache):
    bench = voted_study(Bench(tmp_path_factory.mktemp("study") / "w", cache), "check")
    items = bench.release.items.filter(task="emotion").select("id", "answer").rows()
    for name, reply in {"gloomy": lambda _: f"{HOSTILE}\nAnswer: sad", "right": lambda answer: answer[0]}.items():
        lines = [json.dumps({"id": id_, "response": reply(answer)}) for id_, answer in items]
        (bench.root / f"{name}.jsonl").write_text("\n".join(lines))
    return bench


@pytest.fixture
def study(built_study, tmp_path):
    return Bench.existing(shutil.copytree(built_study.root, tmp_path / "copy"))


def client_of(location, *results):
    return make_app(Library(location, results)).test_client()


@pytest.fixture(scope="module")
def reader(built_study):
    return client_of(built_study.root, built_study.root / "gloomy.jsonl", built_study.root / "right.jsonl")


def listing(client, **view):
    return client.get("/api/clips", query_string=view).json


@pytest.mark.parametrize(
    ("view", "total"),
    [
        ({}, 39),
        ({"q": "LINE 35"}, 1),
        ({"q": "s/c00"}, 10),
        ({"task": "emotion", "status": "released"}, 36),
        ({"task": "emotion", "status": "left out"}, 3),
        ({"task": "mood", "label": "sad"}, 0),
        ({"label": "happy", "speaker": "p1", "split": "test", "source": "s"}, 1),
        ({"reason": "tie"}, 1),
        ({"reason": "tie", "where": "label is null"}, 1),
        ({"media": "none"}, 39),
        ({"media": "audio or video"}, 0),
        ({"least": 0.4, "most": 0.6, "reason": "low_share"}, 1),
        ({"where": "text like 'Line 1%' and label = 'happy'"}, 8),
        ({"model": "gloomy", "answers": "wrong"}, 24),
        ({"model": "gloomy", "versus": "right"}, 24),
        ({"model": "gloomy", "gold": "happy", "given": "sad"}, 12),
    ],
)
def test_filters(reader, view, total):
    assert listing(reader, **view)["total"] == total


def test_counts_follow_the_other_filters_and_the_matrix_is_that_of_score(reader, built_study):
    found = listing(reader, task="emotion", speaker="p1", label="sad")
    assert (found["total"], found["facets"]["label"]) == (1, [["angry", 1], ["happy", 1], ["sad", 1]])
    scored = score(built_study.workspace.release, built_study.root / "gloomy.jsonl")["tasks"]["emotion"]["confusion"]
    cells = listing(reader, model="gloomy")["confusion"]
    assert {gold: {given: count} for gold, given, count in cells} == scored
    assert listing(reader, task="emotion", reason="tie")["facets"]["label"] == []
    assert listing(reader, sort="agreement", descending=True)["clips"][0]["clip_id"] in ("tied", "unsure")
    assert "Did you mean 'duration'" in listing(reader, where="duratoin > 1")["error"]


def test_a_release_alone_opens_with_a_judges_steps_and_takes_no_decisions(built_study, tmp_path):
    release = shutil.copytree(built_study.workspace.release, tmp_path / "release")
    scores = score(release, built_study.root / "right.jsonl")
    steps = {"status": "rated", "steps": ["a frown"], "ratings": {"step 1": 1}, "scores": {"cot_s": 1}}
    judged = {"format": 1, "judge": {}, "tasks": {}, "scores": scores, "items": [i | steps for i in scores["items"]]}
    client = client_of(release, write_json(tmp_path / "judged.json", judged))
    item = client.get("/api/clip?clip=s/c001").json["items"][0]
    assert item["results"]["judged"]["judge"]["steps"] == ["a frown"]
    assert client.get("/api/findings").status_code == 200
    assert "no decisions" in client.post("/api/decide", json={"clip": ["s", "c001"], "action": "drop"}).json["error"]
    with pytest.raises(InputError, match="damaged"):
        client_of(release, write_json(tmp_path / "bad.json", scores | {"items": [1]}))


def test_no_row_is_written_that_would_stop_a_build_or_have_no_effect(study):
    client = client_of(study.root)

    def decide(clip, action, **more):
        body = {"clip": clip and ["s", clip], "action": action, "reason": "why", **more}
        return client.post("/api/decide", json=body).json

    for clip, action, label in [
        ("tied", "keep", None),
        ("calm", "keep", None),
        ("c000", "keep", None),
        ("c000", "relabel", "sadd"),
        ("c000", "relabel", "angry"),
    ]:
        assert decide(clip, action, question="emotion", label=label) == {"change": None, "clips": 0, "skipped": 1}
    assert "reason" in decide("c000", "drop", reason=" ")["error"]
    assert "without items" in decide(None, "drop", view={}, total=39)["error"]
    assert "now holds 39" in decide(None, "drop", view={}, total=5)["error"]
    assert not study.workspace.decisions_file.exists() or "why" not in study.workspace.decisions_file.read_text()

    study.workspace.decisions_file.write_text("source,speaker,action,reason\ns,p1,drop,withdrew\n")
    assert decide("c001", "relabel", question="emotion", label="sad")["skipped"] == 1
    assert listing(client, decision="unbuilt")["total"] == 3


def test_decisions_that_an_editor_overwrote_are_offered_again(study):
    client, file = client_of(study.root), study.workspace.decisions_file
    client.post("/api/decide", json={"clip": ["s", "c000"], "action": "drop", "reason": "noisy"})
    file.write_text("source,clip_id,action,reason\ns,c001,drop,by hand\n")
    assert client.get("/api/about").json["lost"] == 1
    client.post("/api/lost/restore", json={})
    assert file.read_text().splitlines()[1:] == ["s,c001,drop,by hand", "s,c000,drop,noisy"]


def files_in(root):
    files = (path for path in root.rglob("*") if path.is_file() and path.name != "decisions.lock")
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


@pytest.mark.parametrize(
    "content",
    [
        b"a stranger's words\n",
        b"name,amount\nann,3\n",
        b"PK\x03\x04\x00\xff a workbook under another name",
        b"source,clip_id,action,reason\ns,c001,drop,noisy\na stranger's words\n",
    ],
)
def test_a_strangers_file_is_never_replaced(study, content):
    study.workspace.decisions_file.write_bytes(content)
    before, client = files_in(study.root), client_of(study.root)
    assert "decisions.csv" in client.get("/api/about").json["problem"]
    for path in ("decide", "take-back", "lost/restore"):
        body = {"clip": ["s", "c001"], "action": "drop", "reason": "why"}
        assert "decisions.csv" in client.post(f"/api/{path}", json=body).json["error"]
    assert files_in(study.root) == before


def test_a_decision_changes_one_file_and_undo_leaves_a_row_that_was_edited_since(study):
    file = study.workspace.decisions_file
    file.with_stem("mine").write_text("a stranger's words\n")
    before, client = files_in(study.root), client_of(study.root)
    change = client.post("/api/decide", json={"clip": ["s", "c000"], "action": "drop", "reason": "noisy"}).json[
        "change"
    ]
    assert [name for name, now in files_in(study.root).items() if now != before.get(name)] == ["quality/decisions.csv"]
    file.write_text(edited := file.read_text().replace("noisy", "a stranger's words"))
    client.post(f"/api/undo/{change}", json={})
    assert file.read_text() == edited


def test_other_pages_and_other_paths_are_refused(reader):
    for headers in ({"Origin": "http://localhost:1"}, {"Sec-Fetch-Site": "same-site"}, {"Host": "other.test"}):
        assert reader.get("/api/clips", headers=headers).status_code in (400, 403)
        assert reader.post("/api/take-back", json={"clip": ["s", "c000"]}, headers=headers).status_code in (400, 403)
    assert reader.post("/api/decide", data="{}", content_type="text/plain").status_code == 415
    for path in ("/static/../app.py", "/static/..%2fapp.py", "/card.py", "/media/video?clip=s/../../params.yaml"):
        assert reader.get(path).status_code in (400, 404)


def test_from_a_key_to_a_rebuilt_release(study, page):
    with served(study.root, [study.root / "gloomy.jsonl"]) as address:
        page.goto(f"{address}/?task=emotion&status=left+out&clip=s/tied")
        expect(page.locator(".standing")).to_contain_text("The votes are tied")
        page.keyboard.type("r3she sobs\n")
        expect(page.locator(".made")).to_contain_text("relabel emotion as sad: she sobs not yet built")
        page.keyboard.press("ArrowDown")
        expect(page.locator(".card h3")).to_have_text("s/unsure")
        page.keyboard.type("dunclear\n")
        expect(page.locator("#unbuilt")).to_have_text("2 clips not yet built")
        expect(page.locator(".made")).to_contain_text("drop: unclear")
        page.keyboard.type("du")  # a second drop is refused, and the first letter of its reason is no undo
        expect(page.locator("#said")).to_have_text("To drop this clip would have no effect.")
        page.wait_for_timeout(1000)
        expect(page.locator("#unbuilt")).to_have_text("2 clips not yet built")
        page.keyboard.press("u")
        expect(page.locator("#unbuilt")).to_have_text("1 clip not yet built")

        page.goto(f"{address}/?model=gloomy")
        expect(page.locator(".transcript")).to_have_text(HOSTILE)
        expect(page.locator(".result .response")).to_contain_text(HOSTILE)
        page.get_by_label("happy answered as sad: 12").press("Enter")
        expect(page.locator("#total")).to_have_text("12 clips")
        page.keyboard.type("admodel cannot see it\n")
        expect(page.locator("#unbuilt")).to_have_text("13 clips not yet built")
        page.go_back()
        expect(page.locator("#total")).to_have_text("36 clips")
        assert page.evaluate("document.documentElement.scrollWidth") <= 800

        items = study.run("release", start="filter").release.items.filter(task="emotion")
        assert items.filter(clip_id="tied")["answer"].to_list() == [["sad"]]
        assert (len(items), "unsure" in items["clip_id"]) == (25, False)
        expect(page.locator("#unbuilt")).to_be_hidden(timeout=30_000)


def test_a_left_out_clip_that_was_not_measured_says_so_plays_and_is_found(bench, page):
    bench.add_source("s", labelled_clips(3, file=lambda n: f"{n}.wav", text=lambda n: f"Take{n} is here"))
    for n in range(3):
        ffmpeg("-f", "lavfi", "-i", f"anoisesrc=d=1:seed={n}:a=0.3", bench.root / f"data/s/{n}.wav")
    bench.workspace.decisions_file.write_text("source,clip_id,action,reason\ns,c001,drop,why\n")
    bench.add_tasks(t={"media": "required"}).set(speech={"model": None}).run("release")
    with served(bench.root) as address:
        page.goto(f"{address}/?q=take1&sort=snr_db&media=audio+or+video")
        expect(page.locator(".card h3")).to_have_text("s/c001")
        expect(page.locator(".not-measured")).to_contain_text("it has no audio cues")
        expect(page.locator(".not-measured code")).to_have_text("measure: all")
        expect(page.locator("#notices")).to_contain_text("snr_db is unknown for 1 clip")
        page.locator("audio").evaluate(PLAY)
        for view, total in (("status=released&sort=snr_db", "2 clips"), ("sort=peak_dbfs&where=duration>0", "3 clips")):
            page.goto(f"{address}/?{view}")
            expect(page.locator("#total")).to_have_text(total)
            expect(page.locator("#notices p")).to_have_count(0)
    assert client_of(bench.root).get("/api/clip?clip=s/c000").json["not_measured"] is None


def test_a_clip_plays_and_seeks_and_a_result_of_an_earlier_version_opens(filmed, page):
    with served(filmed.root, [filmed.root / "scores.json"]) as address:
        page.goto(f"{address}/?where=has_video")
        video = page.locator("video")
        expect(page.locator(".wave path")).to_be_attached()
        expect(page.locator("#notices")).to_contain_text("scores holds no responses")
        video.evaluate(PLAY)
        video.evaluate("video => video.pause()")
        page.locator(".word").last.click()
        expect(page.locator(".word").last).to_have_class("word now")
        assert video.evaluate("video => video.currentTime") > 0.3
