import io
import json
import re
import socket
import subprocess
import threading
from base64 import b64decode
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from curation import InputError, run_model, score
from curation.audit.importing import import_table
from curation.media.probe import probe
from helpers import ENVIRONMENT, cli, write_rows
from loopback_model import ask, gold_of, read_lines, serving, write_lines

pytestmark = pytest.mark.usefixtures("here")
WORDS = ["--task", "one", "--modalities", "transcript"]
SOON = {"Retry-After-Ms": "1"}


def knows(asked):
    return gold_of(asked.text)


def completion(content, finish_reason="stop"):
    return 200, json.dumps({"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]}), {}


def test_predictions_score_and_record_the_model_its_settings_and_its_tokens(release, here, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-private")
    with serving(knows) as server:
        result = ask("run", release, server, *WORDS, "--option", "seed=3", "--option", "temperature=null")
        again = ask("run", release, server, *WORDS, "--option", "seed=3", "--option", "temperature=null")
    assert "24 replies (0 from the cache), 240 tokens in and 48 out" in result.stdout
    assert ("(24 from the cache)" in again.stdout, len(server.asked)) == (True, 24)
    assert server.asked[0].headers["Authorization"] == "Bearer sk-private"
    assert server.asked[0].body.keys() == {"model", "messages", "seed", "max_tokens"}
    assert not any(b"sk-private" in path.read_bytes() for path in here.rglob("*.json*"))
    scores = score(release, "predictions.jsonl", tasks=["one"])
    assert scores["overall"]["accuracy"] == 1
    assert [scores["run"][key] for key in ("model", "modalities", "options")] == [
        "scripted",
        ["transcript"],
        {"seed": 3, "max_tokens": 1024},
    ]


def test_no_label_cue_or_name_reaches_the_model(release):
    with serving(lambda _: "sad") as server:
        ask("run", release, server, "--task", "one", "--modalities", "video,audio,transcript", "--prompting", "steps")
    assert "secret" not in json.dumps([asked.body for asked in server.asked])
    # Items with different answers differ in nothing but the words spoken.
    (rest,) = {asked.text.partition("\n\n")[2] for asked in server.asked}
    assert rest.startswith("Which one? angry, happy, sad\n\nReason step by step")


def test_frames_are_spread_over_the_clip_and_only_chosen_modalities_are_sent(release, here):
    with serving(lambda _: "sad") as server:
        options = ["--task", "one", "--modalities", "video", "--frames", 3, "--frame-size", 64]
        result = ask("run", release, server, *options)
        (seeing,) = [asked for asked in server.asked if asked.kinds]
        ask("run", release, server, "--task", "one", "--modalities", "audio", "--out", "heard.jsonl")
    frames = [Image.open(io.BytesIO(b64decode(p["image_url"]["url"].partition(",")[2]))) for p in seeing.parts[:-1]]
    assert [frame.size for frame in frames] == [(64, 32)] * 3
    assert [np.mean(frame) / 255 for frame in frames] == pytest.approx([1 / 6, 3 / 6, 5 / 6], abs=0.03)
    assert [asked.kinds for asked in server.asked if asked.kinds] == [["image_url"] * 3, ["input_audio"]]
    assert not any("line" in asked.text for asked in server.asked)
    assert "23 of 24 items have none of the chosen modalities" in result.stdout
    assert Counter(tuple(line["shown"]) for line in read_lines(here / "heard.jsonl")) == {("audio",): 1, (): 23}


def test_by_default_a_model_gets_the_media_and_the_words_only_where_there_are_none(release, here):
    with serving(lambda _: "sad") as server:
        ask("run", release, server, "--task", "one")
    first, *checks = server.asked[:3]
    assert (first.kinds, "line" in first.text) == (["image_url"] * 8 + ["input_audio"], False)
    assert [asked.kinds for asked in checks] == [["input_audio"], ["image_url"] * 8]
    assert [(asked.kinds, "line" in asked.text) for asked in server.asked[3:]] == [([], True)] * 23
    lines = read_lines(here / "predictions.jsonl")
    assert Counter(tuple(line["shown"]) for line in lines) == {("video", "audio"): 1, ("transcript",): 23}
    assert not any("unconfirmed" in line for line in lines)


def test_a_table_with_choices_for_each_item_is_imported_run_and_exported(here):
    rows = [{"question": f"How does person {n} feel?", "a": f"glad {n}", "b": f"low {n}"} for n in range(12)]
    write_rows(here / "table.csv", [row | {"answer": row["ab"[n % 2]]} for n, row in enumerate(rows)])
    import_table("table.csv", answer="answer", prompt="question", choices=["a", "b"], out="imported")

    def knows_the_choices(prompt):
        number = int(re.search(r"person (\d+)", prompt)[1])
        assert f"glad {number}" in prompt and f"low {number}" in prompt
        return f"{['glad', 'low'][number % 2]} {number}"

    run = run_model("imported", function=knows_the_choices, out=None)
    assert score("imported", run["predictions"])["overall"]["accuracy"] == 1
    assert not (here / ".cache/replies").exists()  # nothing would ever read a callable's replies again
    for harness in ("chat", "inspect", "lmms-eval"):
        assert "Wrote 12 " in cli("export", "imported", harness, "--format", harness, "--split", "test").stdout
    asked, reply = read_lines(here / "chat/test.jsonl")[0]["messages"]
    assert knows_the_choices(asked["content"]) in reply["content"]
    assert "choices of its own" in cli("export", "imported", "mteb", "--format", "mteb").stderr


def test_a_video_file_goes_without_its_sound_or_title(release, here):
    with serving(lambda _: "sad") as server:
        ask("run", release, server, "--task", "one", "--modalities", "video", "--video-file")
    (part,) = [part for asked in server.asked for part in asked.parts[:-1]]
    (here / "sent.mp4").write_bytes(video := b64decode(part["video_url"]["url"].partition(",")[2]))
    assert (probe(here / "sent.mp4").sound, probe(here / "sent.mp4").picture.width) == (None, 128)
    assert b"secret" not in video


def test_rate_limits_server_faults_time_outs_and_garbage_are_retried(release):
    tries, over = Counter(), threading.Event()
    faults = [(429, "{}", SOON), (503, "", SOON), (200, "<html>Gateway</html>", {}), (200, '{"choices": []}', {}), None]
    faults.append(completion("I would s", "error"))

    def script(asked):
        tries[asked.text] += 1
        if tries[asked.text] == 1 and faults:
            return faults.pop() or (over.wait(30) and "too late")
        return knows(asked)

    with serving(script) as server:
        result = ask("run", release, server, *WORDS, "--timeout", 2)
        over.set()
    assert (result.exit_code, faults) == (0, [])
    assert len(server.asked) >= 24 + 6
    assert score(release, "predictions.jsonl", tasks=["one"])["overall"]["accuracy"] == 1


def test_a_reply_in_parts_is_read_with_its_reasoning(release, here):
    parts = [{"type": "thinking", "thinking": [{"type": "text", "text": "Tears."}]}, {"type": "text", "text": "sad"}]
    with serving(lambda _: completion(parts)) as server:
        ask("run", release, server, *WORDS, "--limit", 1)
    assert read_lines(here / "predictions.jsonl")[0]["response"] == "<think>Tears.</think>\nsad"


@pytest.mark.parametrize(
    ("refusal", "error"),
    [
        ((400, '{"error": {"message": "filtered"}}', {}), "400: filtered"),
        ((403, '{"error": {"message": "flagged"}}', {}), "403: flagged"),
        (completion(None, "content_filter"), "content filter"),
    ],
)
def test_a_refused_item_is_recorded_and_asked_again_alone(release, here, refusal, error):
    broken = {'"line 5"'}

    def script(asked):
        refused = any(words in asked.text for words in broken)
        return refusal if refused else knows(asked)

    with serving(script) as server:
        result = ask("run", release, server, *WORDS)
        assert (result.exit_code, "1 items got no reply" in result.stderr) == (1, True)
        assert sum(error in line.get("error", "") for line in read_lines(here / "predictions.jsonl")) == 1
        assert score(release, "predictions.jsonl", tasks=["one"])["overall"]["accuracy"] == pytest.approx(23 / 24)
        broken.clear()
        assert (ask("run", release, server, *WORDS).exit_code, len(server.asked)) == (0, 25)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((401, '{"error": {"message": "bad key sk-private"}}', {}), "bad key ***. Put a valid key"),
        ((403, "{}", {}), "the key in OPENAI_API_KEY"),
        ((402, "{}", {}), "Add credit"),
        ((400, '{"error": {"code": "unsupported_parameter", "param": "max_tokens"}}', {}), "max_tokens=null"),
        ((404, "", {}), "Check the model's name"),
        ((400, '{"message": "no images"}', {}), "8 requests in a row failed"),
        ((429, "{}", {}), "8 requests in a row failed"),
        ((200, "\x00\x01", {}), "no chat completion"),
    ],
)
def test_a_server_that_cannot_answer_stops_the_run_early(release, here, monkeypatch, reply, message):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-private")
    with serving(lambda _: reply) as server:
        result = ask("run", release, server, *WORDS, "--retries", 0)
    assert (result.exit_code, message in result.stderr) == (1, True), result.stderr
    assert len(server.asked) <= 12
    assert not list(here.rglob("*.json*"))


def test_an_endpoint_that_is_down(release):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # bound but not listening
        url = f"http://127.0.0.1:{ours.getsockname()[1]}/v1"
        assert "cannot be reached" in cli("run", release, "--endpoint", url, "--model", "m", "--retries", 0).stderr


def test_a_killed_run_resumes_and_equals_a_clean_one(release, here):
    def script(asked):
        if len(server.asked) == 10:
            process.kill()
        return knows(asked)

    with serving(script) as server:
        command = ["mme-emotion", "run", release, "--endpoint", server.url, "--model", "scripted", *WORDS]
        process = subprocess.Popen([*command, "--concurrency", "1"], env=ENVIRONMENT, stderr=subprocess.DEVNULL)
        assert (process.wait(), (here / "predictions.jsonl").exists()) == (-9, False)
        assert "(9 from the cache)" in ask("run", release, server, *WORDS).stdout
        assert len(server.asked) == 25
        ask("run", release, server, *WORDS, "--cache", "other", "--out", "clean.jsonl")
    assert (here / "predictions.jsonl").read_text() == (here / "clean.jsonl").read_text()


def test_requests_run_concurrently(release):
    together = threading.Barrier(6, timeout=20)
    with serving(lambda asked: together.wait() >= 0 and knows(asked)) as server:
        assert ask("run", release, server, *WORDS, "--concurrency", 6, "--retries", 0).exit_code == 0
    assert not together.broken


def test_a_trial_is_scored_on_its_own_items_only_when_asked_and_can_be_completed(release, here):
    with serving(knows) as server:
        ask("run", release, server, *WORDS, "--limit", 6)
        assert score(release, "predictions.jsonl", tasks=["one"])["overall"]["accuracy"] == 0.25
        trial = score(release, "predictions.jsonl", only_answered=True)
        assert (trial["overall"]["accuracy"], trial["coverage"]["left_out"]) == (1, 42)
        ask("run", release, server, "--modalities", "transcript", "--task", "sets", "--limit", 2)
        assert len(read_lines(here / "predictions.jsonl")) == 8
        assert "Choose another --out" in ask("run", release, server, *WORDS, "--prompting", "steps").stderr
    assert len(server.asked) == 8


def test_predictions_for_items_that_have_changed_are_refused(release, here):
    with serving(knows) as server:
        ask("run", release, server, *WORDS)
    first, *rest = read_lines(here / "predictions.jsonl")
    with pytest.raises(InputError, match=f"1 predictions answer items that are different .*{first['id']}"):
        score(release, write_lines(here / "old.jsonl", [first | {"item_digest": "0" * 32}, *rest]))


def test_a_function_can_be_the_model(release, here):
    (here / "my_model.py").write_text(
        "def answer(prompt, frames, audio):\n"
        "    assert 'line 3' not in prompt\n"
        "    return f'{len(frames)} {(audio or b\"\")[:4].decode()}'\n"
        "def deaf(prompt): ...\n"
    )
    options = ["--task", "one", "--modalities", "video,audio,transcript", "--frames", 2]
    result = cli("run", release, "--function", "my_model.py:answer", *options)
    assert Counter(line["response"] for line in read_lines(here / "predictions.jsonl")) == {
        "2 RIFF": 1,
        "0 ": 22,
        None: 1,
    }
    assert "answer raised AssertionError" in result.stderr
    assert "no parameter 'frames'" in cli("run", release, "--function", "my_model.py:deaf", *options, "--force").stderr
    assert "Did you mean 'answer'" in cli("run", release, "--function", "my_model.py:answr").stderr


@pytest.mark.slow
def test_a_local_video_model_sees_the_frames(release, here):
    model = ["--local", "--model", "HuggingFaceTB/SmolVLM2-256M-Video-Instruct", "--max-tokens", 4, "--frames", 2]
    assert cli("run", release, *model, "--task", "one", "--modalities", "video").exit_code == 0
    tokens = {bool(line["shown"]): line["input_tokens"] for line in read_lines(here / "predictions.jsonl")}
    assert tokens[True] > tokens[False] + 2 * 64  # the model's tokens for a frame


def test_a_function_is_shown_what_it_names(release, here):
    def shown(function):
        run = run_model(release, function=function, tasks=["one"], out=None)
        return run["run"]["modalities"], Counter(line["response"] for line in run["predictions"])

    assert shown(lambda prompt: str("line" in prompt)) == (["transcript"], {"True": 24})
    assert shown(lambda audio: str(bool(audio))) == (["audio"], {"True": 1, "False": 23})
    assert shown(lambda video: str(bool(video))) == (["video"], {"True": 1, "False": 23})


def test_a_functions_probabilities_are_written_and_a_bad_one_stops_the_run(release, here):
    run = run_model(release, function=lambda prompt: {"sad": 0.75, "happy": 0.25}, tasks=["one"])
    assert read_lines(here / "predictions.jsonl")[0]["probabilities"] == {"sad": 0.75, "happy": 0.25}
    assert score(release, run["predictions"], tasks=["one"])["tasks"]["one"]["accuracy"] == pytest.approx(
        1 / 3, abs=1e-3
    )
    with pytest.raises(InputError, match="add up to"):
        run_model(release, function=lambda prompt: {"sad": 0.5}, tasks=["one"], out=None)
