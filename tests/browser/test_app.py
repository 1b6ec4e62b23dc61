"""`mme-emotion browse`: its answers, and the app in Chromium."""

# ruff: noqa: F811

import json
import shutil

import polars as pl
import pytest
from playwright.sync_api import expect

from chromium import HOSTILE, PLAY, TOKEN, browser, filmed, page, served, voted_study  # noqa: F401
from curation import score
from curation.audit.explain import tell_story
from curation.core import tables
from curation.core.errors import InputError
from curation.review.browser.app import make_app
from curation.review.browser.library import Library
from helpers import Bench, ffmpeg, labelled_clips, write_json
from without_models import build


@pytest.fixture(scope="module")
def built_study(tmp_path_factory, cache):
    bench = voted_study(Bench(tmp_path_factory.mktemp("study") / "w", cache), "audit")
    items = bench.release.items.filter(task="emotion").select("id", "answer").rows()
    for name, reply in {"gloomy": lambda _: f"{HOSTILE}\nAnswer: sad", "right": lambda answer: answer[0]}.items():
        lines = [json.dumps({"id": id_, "response": reply(answer)}) for id_, answer in items]
        (bench.root / f"{name}.jsonl").write_text("\n".join(lines))
    return bench


@pytest.fixture
def study(built_study, tmp_path):
    return Bench.existing(shutil.copytree(built_study.root, tmp_path / "copy"))


def client_of(location, *results):
    client = make_app(Library(location, results), TOKEN).test_client()
    client.get(f"/?token={TOKEN}")
    return client


def write(client, path, **body):
    """Makes a change, and confirms it if asked."""
    outcome = client.post(f"/api/{path}", json=body).json
    return (
        client.post(f"/api/{path}", json=body | {"confirmed": outcome["rows"]}).json if outcome.get("asks") else outcome
    )


def row_of(client, clip):
    return client.get(f"/api/clip?clip=s/{clip}").json["decisions"][0]["row"]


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
        ({"model": "right", "given": "happy"}, 12),
        ({"model": "right", "where": "where model_answer = 'happy' and score = 1"}, 12),
        ({"model": "gone", "sort": "nothing", "status": "odd", "clip": "s/none", "reason": "tie"}, 1),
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
    assert "Did you mean 'gloomy'" in listing(reader, model="glomy")["unknown"]["model"]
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
        outcome = decide(clip, action, question="emotion", label=label)
        assert (outcome["change"], outcome["rows"], outcome["skipped"]) == (None, 0, 1)
    assert "reason" in decide("c000", "drop", reason=" ")["error"]
    assert "without items" in decide(None, "drop", view={}, total=39)["error"]
    assert "now holds 39" in decide(None, "drop", view={}, total=5)["error"]
    assert not study.workspace.decisions_file.exists() or "why" not in study.workspace.decisions_file.read_text()

    study.workspace.decisions_file.write_text("source,speaker,action,reason\ns,p1,drop,withdrew\n")
    assert decide("c001", "relabel", question="emotion", label="sad")["skipped"] == 1
    assert listing(client, decision="unbuilt")["total"] == 3


def test_an_editors_older_copy_reverts_nothing_in_silence(study):
    client, file = client_of(study.root), study.workspace.decisions_file
    older = "source,clip_id,action,question,label,reason\ns,c001,relabel,emotion,sad,first\ns,c002,drop,,,hum\n"
    file.write_text(older)
    write(client, "decide", clip=["s", "c000"], action="drop", reason="noisy")
    write(client, "decide", clip=["s", "c001"], action="relabel", question="emotion", label="happy", reason="typo")
    write(client, "reason", row=row_of(client, "c001"), reason="second")
    write(client, "take-back", row=row_of(client, "c002"))
    assert client.get("/api/about").json["reverted"] == 0
    file.write_text(older + "s,c003,drop,,,by hand\n")
    assert client.get("/api/about").json["reverted"] == 3
    write(client, "reverted/restore")
    rows = ["s,c000,drop,,,noisy", "s,c001,relabel,emotion,happy,second", "s,c003,drop,,,by hand"]
    assert (sorted(file.read_text().splitlines()[1:]), client.get("/api/about").json["reverted"]) == (rows, 0)
    file.write_text(file.read_text().replace("happy,second", "angry,a later thought"))  # which is no older state
    assert client.get("/api/about").json["reverted"] == 0


def test_a_change_to_many_rows_is_counted_first_and_leaves_a_copy_and_a_refused_undo_can_be_tried_again(study):
    client, file = client_of(study.root), study.workspace.decisions_file
    before = "source,clip_id,speaker,action,reason\ns,c000,,drop,a\ns,c002,,drop,b\ns,,p1,drop,withdrew\n"
    file.write_text(before)
    everything = {"view": {}, "total": 39}
    for confirmed in (0, 1):
        outcome = client.post("/api/take-back", json=everything | {"confirmed": confirmed}).json
        assert (outcome["asks"], outcome["rows"], file.read_text()) == (True, 2, before)
    change = write(client, "take-back", **everything)["change"]
    assert file.read_text().splitlines()[1:] == ["s,,p1,drop,withdrew"]
    assert [copy.read_text() for copy in file.parent.glob("decisions-history/*.csv")] == [before]
    file.write_text((after := file.read_text()) + "s,c005,,dorp,c\n")
    assert "'dorp'" in write(client, f"undo/{change}")["error"]
    file.write_text(after)
    assert (write(client, f"undo/{change}")["rows"], file.read_text()) == (2, before)


def test_a_withdrawal_writes_the_speakers_row_and_their_words_and_media_are_gone_at_once(bench):
    clips = labelled_clips(12, speakers=3, file=lambda n: f"{n}.wav" if n < 2 else "", group=lambda n: n // 4)
    bench.add_source("s", [clip | {"text": f"words of {clip['speaker']}"} for clip in clips])
    for n in range(2):
        ffmpeg("-f", "lavfi", "-i", f"anoisesrc=d=1:seed={n}:a=0.3", bench.root / f"data/s/{n}.wav")
    client = client_of(build(bench.add_tasks(t={"labels": ["angry", "happy", "sad"]}), "release").root)
    item = client.get("/api/clip?clip=s/c001").json["items"][0]["id"]
    sounds = ["/media/audio?clip=s/c001", f"/media/audio?clip=s/c001&item={item}"]
    assert [client.get(path).status_code for path in sounds] == [200, 200]
    assert "words of p1" in client.get("/api/clip?clip=s/c002").text

    body = {"clip": ["s", "c001"], "action": "withdraw", "speaker": "p1", "reason": "asked to"}
    asked = client.post("/api/decide", json=body).json
    assert (asked["asks"], asked["what"]) == (True, "the withdrawal of the speaker p1, who is in 4 clips")
    write(client, "decide", **body)
    assert bench.workspace.decisions_file.read_text().splitlines()[1:] == ["s,,p1,drop,,,asked to"]
    for is_built in (False, True):
        pages = [client.get(f"/api/clip?clip=s/c{n:03}").text for n in range(12)] + [client.get("/api/clips").text]
        assert "words of p0" in pages[0] and not any("words of p1" in text for text in pages)
        assert listing(client, where="text = 'words of p1'")["total"] == 0
        assert [client.get(path).status_code for path in sounds] == [400, 400]
        assert client.get(f"/media/audio?clip=s/c000&item={item}").data == client.get("/media/audio?clip=s/c000").data
        assert listing(client, decision="unbuilt")["total"] == (0 if is_built else 4)
        if not is_built:
            report = (build(bench, "audit").workspace.quality / "audit.html").read_text()
            assert "words of p0" in report and "words of p1" not in report


def test_a_mistaken_row_is_named_with_the_nearest_value_and_can_be_taken_back(study):
    study.workspace.decisions_file.write_text(
        "source,clip_id,speaker,action,question,label,reason\nss,c001,,drop,,,x\ns,unsur,,drop,,,x\ns,,p111,drop,,,x\n"
        "s,c001,,relabel,emotoin,sad,x\ns,c002,,relabel,emotion,sadd,x\ns,c003,,relabel,emotion,Joy,fine\n"
        "meld,any,,drop,,,waits for its source\n"
    )
    client = client_of(study.root)
    mistakes = client.get("/api/about").json["mistakes"]
    assert [mistake["text"].removeprefix("decisions.csv, ") for mistake in mistakes] == [
        "line 2: there is no source 'ss'. Did you mean 's'?",
        "line 3: s has no clip 'unsur'. Did you mean 'unsure'?",
        "line 4: s has no speaker 'p111'. Did you mean 'p11'?",
        "line 5: s has no question 'emotoin'. Did you mean 'emotion'?",
        "line 6: the task emotion has no label 'sadd'. Did you mean 'sad'?",
    ]
    assert [clip["clip_id"] for clip in listing(client, decision="any")["clips"]] == ["c003"]
    for mistake in mistakes:
        write(client, "take-back", row=mistake["row"])
    assert len(study.workspace.decisions_file.read_text().splitlines()) == 3


def test_only_the_token_lets_a_program_in_and_it_leaves_the_address(built_study):
    app = make_app(Library(built_study.root, []), TOKEN, "once")
    stranger, first = app.test_client(), app.test_client()
    assert first.get("/?token=once&task=mood").location == "/?task=mood"
    for path in ("/?token=once", "/?token=wrong", "/?token=é", "/"):
        stranger.get(path)
    for path in ("/api/clips", "/api/about?token=once", "/api/clip?clip=s/c000", "/media/audio?clip=s/c000"):
        assert stranger.get(path).status_code == 403
    assert (
        stranger.post("/api/decide", json={"clip": ["s", "c000"], "action": "drop", "reason": "x"}).status_code == 403
    )
    assert first.get("/api/clips").status_code == stranger.get(f"/api/clips?token={TOKEN}").status_code == 200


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
    for path in ("decide", "take-back", "reverted/restore"):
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
    assert client.post(f"/api/undo/{change}", json={}).json["rows"] == 0
    assert file.read_text() == edited


def test_other_pages_and_other_paths_are_refused(reader):
    for headers in ({"Origin": "http://localhost:1"}, {"Sec-Fetch-Site": "same-site"}, {"Host": "other.test"}):
        assert reader.get("/api/clips", headers=headers).status_code in (400, 403)
        assert reader.post("/api/take-back", json={"clip": ["s", "c000"]}, headers=headers).status_code in (400, 403)
    assert reader.post("/api/decide", data="{}", content_type="text/plain").status_code == 415
    for path in ("/static/../app.py", "/static/..%2fapp.py", "/card.py", "/media/video?clip=s/../../params.yaml"):
        assert reader.get(path).status_code in (400, 404)


def test_a_clip_that_a_gate_only_warns_of_can_be_kept_and_abstentions_show(study):
    folder, clip = study.workspace.build, pl.col("clip_id")
    warning = pl.lit([{"name": "too_short", "detail": "0.3 < 0.5"}], tables.Notes)
    cues = tables.CLIPS.read(folder).select(*tables.CLIP, warnings=pl.when(clip == "c000").then(warning))
    tables.CUES.write(folder, cues)
    labels = tables.FILTERED_LABELS.read(folder)
    tables.FILTERED_LABELS.write(
        folder, labels.with_columns(abstentions=pl.when(clip == "unsure", pl.col("raters") > 0).then(7))
    )
    client = client_of(study.root)
    assert [
        write(client, "decide", clip=["s", id_], action="keep", reason="ok")["rows"] for id_ in ("c000", "c001")
    ] == [1, 0]
    assert [use["abstentions"] for use in client.get("/api/clip?clip=s/unsure").json["uses"]] == [7, 0]
    assert "can't tell 7)" in tell_story(study.workspace, "unsure")


def test_from_a_key_to_a_rebuilt_release(study, page):
    with served(study.root, [study.root / "gloomy.jsonl"], page) as address:
        page.goto(f"{address}/?task=emotion&status=left+out&clip=s/tied")
        expect(page.locator(".standing")).to_contain_text("The votes are tied")
        page.keyboard.type("r3she sobs\n")
        expect(page.locator(".made")).to_contain_text("relabel emotion as sad: she sobs not yet built")
        page.keyboard.press("ArrowDown")
        expect(page.locator(".card h3")).to_have_text("s/unsure")
        page.keyboard.type("dunclaer\n")
        page.get_by_role("button", name="Edit reason").click()
        page.keyboard.type("unclear\n")
        expect(page.locator(".made")).to_contain_text("drop: unclear")
        page.keyboard.type("u\n")
        expect(page.locator("#said")).to_have_text("Undone: the new reason for unsure.")
        page.click("#undo")
        expect(page.locator("#unbuilt")).to_have_text("1 clip not yet built")

        page.goto(f"{address}/?model=gloomy")
        expect(page.locator(".transcript")).to_have_text(HOSTILE)
        expect(page.locator(".result .response")).to_contain_text(HOSTILE)
        page.get_by_label("happy answered as sad: 12").press("Enter")
        expect(page.locator("#total")).to_have_text("12 clips")
        page.keyboard.press("a")
        page.locator("dialog[open]").get_by_role("button", name="Drop").click()
        page.locator("dialog[open] [name=reason]").fill("model cannot see it")
        page.keyboard.press("Enter")
        expect(page.locator(".question")).to_contain_text("the drop of 12 clips? That changes 12 rows")
        page.keyboard.press("Enter")
        expect(page.locator("#unbuilt")).to_have_text("13 clips not yet built")
        page.go_back()
        expect(page.locator("#total")).to_have_text("36 clips")

        page.goto(f"{address}/?model=gloomy&clip=s/c024")
        expect(page.locator(".result .tag")).to_have_text("right")
        page.keyboard.type("r1he shouts\n")
        expect(page.locator(".made")).to_contain_text("relabel emotion as angry")
        items = study.run("release", start="filter").release.items.filter(task="emotion")
        assert (items.filter(clip_id="tied")["answer"].to_list(), len(items)) == ([["sad"]], 25)
        expect(page.locator("#unbuilt")).to_be_hidden(timeout=30_000)
        expect(page.locator(".result .tag")).to_have_text("wrong")


def test_typing_runs_no_command_and_an_old_address_opens_on_a_phone(study, page):
    file = study.workspace.decisions_file
    file.write_text("source,clip_id,speaker,action,reason\ns,c005,,drop,a\ns,,p1,drop,withdrew\n")
    with served(study.root, page=page) as address:
        page.goto(f"{address}/?clip=s/c003")
        page.get_by_role("button", name="Drop").click()
        page.keyboard.type("can be undone\n")
        expect(page.locator("#undo")).to_be_visible()
        before = file.read_text()
        for first, rest in [
            ("k", "matches\n"),
            ("k", "at\n"),
            ("a", "t a distance\n"),
            ("u", "nclear\n"),
            ("m", "ud\n"),
        ]:
            page.goto(f"{address}/?clip=s/c000")
            expect(page.locator(".card h3")).to_have_text("s/c000")
            page.keyboard.press(first)
            page.wait_for_timeout(1000 if rest == "matches\n" else 0)
            page.keyboard.type(rest)
            page.evaluate("changing")
            expect(page.locator("dialog[open], form.decision")).to_have_count(0)
        expect(page.locator("[name=q]")).to_have_value("mud")
        assert file.read_text() == before

        page.set_viewport_size({"width": 360, "height": 720})
        page.goto(f"{address}/?model=gone&sort=nothing&speaker=p2")
        expect(page.locator("#notices")).to_contain_text("There is no open result 'gone'")
        expect(page.locator("#total")).to_have_text("3 clips")
        assert page.locator(".card").bounding_box()["width"] > 320
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.fill("[name=where]", page.get_attribute("[name=where]", "placeholder"))
        page.keyboard.press("Enter")
        expect(page.locator("#total")).to_have_text("0 clips")


def test_a_left_out_clip_that_was_not_measured_says_so_plays_and_is_found(bench, page):
    bench.add_source("s", labelled_clips(3, file=lambda n: f"{n}.wav", text=lambda n: f"Take{n} is here"))
    for n in range(3):
        ffmpeg("-f", "lavfi", "-i", f"anoisesrc=d=1:seed={n}:a=0.3", bench.root / f"data/s/{n}.wav")
    bench.workspace.decisions_file.write_text("source,clip_id,action,reason\ns,c001,drop,why\n")
    bench.add_tasks(t={"media": "required"}).set(speech={"model": None}).run("release")
    with served(bench.root, page=page) as address:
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
    with served(filmed.root, [filmed.root / "scores.json"], page) as address:
        page.goto(f"{address}/?where=has_video")
        video = page.locator("video")
        expect(page.locator(".wave path")).to_be_attached()
        expect(page.locator("#notices")).to_contain_text("scores holds no responses")
        video.evaluate(PLAY)
        video.evaluate("video => video.pause()")
        page.locator(".word").last.click()
        expect(page.locator(".word").last).to_have_class("word now")
        assert video.evaluate("video => video.currentTime") > 0.3
