"""Stand-ins that behave as each service's documentation or source says."""

import json
import shutil
from base64 import b64decode
from types import SimpleNamespace

import pytest

from curation.core.engine.cache import Cache
from curation.core.errors import InputError, MachineError
from curation.measures.clients.endpoint import Endpoint
from curation.measures.clients.exchange import NoReplyError, Request
from curation.measures.clients.options import EndpointOptions
from curation.measures.clients.session import Session
from curation.media.probe import probe
from loopback_model import as_another_machine, ask, read_lines, serving

pytestmark = pytest.mark.usefixtures("here")
FEW = ["--task", "one", "--modalities", "transcript", "--limit", 2]
SOUND = Request("Which?", audio=b"RIFF sound")


def endpoint(server, retries=0, check_media=False, **options):
    chosen = {"options": options, "retries": retries, "check_media": check_media}
    return Endpoint(EndpointOptions(endpoint=server.url, model="scripted", **chosen))


def refusal(message):
    return 400, json.dumps({"error": {"code": "invalid_parameter_error", "message": message}}), {}


def stream(*events):
    lines = [f"data: {json.dumps(event)}\n\n" for event in events]
    return 200, "".join([": waiting\n\n", *lines, "data: [DONE]\n\n"]), {"Content-Type": "text/event-stream"}


def delta(finish_reason=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish_reason}], "usage": None}


def dashscope(asked):
    if not asked.body.get("stream"):
        return refusal("This model only support stream mode, please enable the stream parameter to access the model.")
    if asked.kinds and not asked.parts[0]["input_audio"]["data"].startswith("data:;base64,"):
        return refusal("The provided URL does not appear to be valid. Ensure it is correctly formatted.")
    pieces = [delta(reasoning_content="Tea"), delta(reasoning_content="rs."), delta(content="sad \ud83d")]
    usage = {"prompt_tokens": 30, "completion_tokens": 4} if asked.body["stream_options"]["include_usage"] else None
    return stream(*pieces, delta(content="\ude22"), delta("stop"), {"choices": [], "usage": usage})


def test_dashscope_gets_a_stream_and_a_data_url_and_is_corrected_once():
    with serving(dashscope) as server:
        model = endpoint(server)
        reply = model.answer(SOUND)
        assert (reply.text, reply.input_tokens, len(server.asked)) == ("<think>Tears.</think>\nsad 😢", 30, 3)
        assert (model.answer(SOUND), len(server.asked)) == (reply, 4)


def test_vllm_gets_bare_sound_even_after_a_complaint_about_a_url():
    replies = [refusal("The URL must be either a HTTP, data or file URL.")] * 2
    with serving(lambda _: replies.pop() if replies else "sad") as server:
        model = endpoint(server)
        with pytest.raises(NoReplyError, match="400"):
            model.answer(SOUND)
        assert model.answer(SOUND).text == "sad"
    assert b64decode(server.asked[-1].parts[0]["input_audio"]["data"], validate=True) == SOUND.audio
    assert "stream" not in server.asked[-1].body


@pytest.mark.parametrize("broken", [[delta(content="not")], [delta(content="not"), {"error": {"message": "lost"}}], []])
def test_a_stream_that_breaks_off_is_no_reply(broken):
    with serving(lambda _: stream(*broken)) as server, pytest.raises(NoReplyError, match="no chat completion"):
        endpoint(server, stream=True).answer(Request("Which?"))


@pytest.mark.parametrize("rest", [{}, {"message": {"role": "assistant"}}, {"message": {"content": "It is not"}}])
def test_a_block_by_gemini_is_neither_retried_nor_kept(here, rest):
    choice = {"index": 0, "finish_reason": "content_filter: PROHIBITED_CONTENT", **rest}
    blocked = 200, json.dumps({"choices": [choice]}), {}
    with serving(lambda _: blocked) as server, pytest.raises(NoReplyError, match=r"filter .*PROHIBITED_CONTENT"):
        Session(endpoint(server, retries=3), Cache(here)).ask(Request("Which?"))
    assert (len(server.asked), list(here.iterdir())) == (1, [])


def test_an_empty_reply_that_an_older_version_kept_is_asked_for_once_more(here):
    cache = Cache(here)
    with serving(lambda _: "") as server:
        session = Session(endpoint(server), cache)
        for text, asked in (("sad", 1), ("", 2)):
            session.ask(Request("Which?"))
            (entry,) = here.glob("replies/*/*.json")
            cache.put("replies", entry.stem, {"text": text, "input_tokens": 1, "output_tokens": 1, "cut_off": False})
            assert [session.ask(Request("Which?")).text for _ in range(2)] == [text, text]
            assert len(server.asked) == asked


def counting(tokens):
    return lambda asked: (200, json.dumps({"choices": [{"message": {"content": "sad"}}], "usage": tokens(asked)}), {})


def test_a_server_that_drops_the_sound_stops_the_run_before_any_other_item(release, here):
    deaf = counting(lambda asked: {"prompt_tokens": len(asked.text) + 99 * asked.kinds.count("image_url")})
    with serving(deaf) as server:
        stopped = ask("run", release, server, "--task", "one")
        assert "drops the audio" in stopped.stderr and "--modalities video," in stopped.stderr
        assert (len(server.asked), list(here.rglob("*.json*"))) == (4, [])
        assert ask("run", release, server, "--task", "one", "--modalities", "video").exit_code == 0
        assert (
            "for 1, it is not confirmed"
            in ask("run", release, server, "--task", "one", "--no-check-media", "--force").stdout
        )


@pytest.mark.parametrize("usage", [None, {"prompt_tokens": 7}])
def test_without_real_counts_the_media_are_recorded_as_unconfirmed(release, here, usage):
    with serving(counting(lambda _: usage)) as server:
        ask("run", release, server, "--task", "one", "--modalities", "audio")
    assert [line["unconfirmed"] for line in read_lines(here / "predictions.jsonl") if line["shown"]] == [["audio"]]


def test_a_reply_that_was_stored_without_the_check_is_not_trusted(here):
    cache = Cache(here)
    with serving(counting(lambda asked: {"prompt_tokens": len(asked.text)})) as server:
        Session(endpoint(server), cache).ask(SOUND)
        (entry,) = here.glob("replies/*/*.json")
        cache.put("replies", entry.stem, {"format": 1, "text": "sad"})
        with pytest.raises(InputError, match="drops the audio"):
            Session(endpoint(server, check_media=True), cache).ask(SOUND)


def test_a_refused_medium_stops_the_run_and_a_refused_clip_does_not(release, here):
    with serving(lambda asked: refusal("no audio here") if "input_audio" in asked.kinds else "sad") as server:
        assert "takes no audio" in ask("run", release, server, "--task", "one").stderr
    assert len({asked.text for asked in server.asked}) == 1
    with serving(lambda _: "sad" if len(server.asked) > 1 else refusal("this clip is flagged")) as server:
        assert "1 items got no reply" in ask("run", release, server, "--task", "one").stderr


def test_a_service_that_takes_one_medium_is_sent_one_video_with_its_sound(release, here):
    def tokens(asked):
        if asked.kinds != ["video_url"]:
            return {"prompt_tokens": 10 + len(asked.kinds)}
        (here / "sent.mp4").write_bytes(b64decode(asked.parts[0]["video_url"]["url"].partition(",")[2]))
        return {"prompt_tokens": 200 if probe(here / "sent.mp4").sound else 100}

    def one_medium(asked):
        return refusal("one modality") if len(set(asked.kinds)) > 1 else counting(tokens)(asked)

    with serving(one_medium) as server:
        assert "Add --video-with-sound" in ask("run", release, server, "--task", "one").stderr
        assert ask("run", release, server, "--task", "one", "--video-with-sound").exit_code == 0
    (line,) = [line for line in read_lines(here / "predictions.jsonl") if "audio" in line["shown"]]
    assert (line["shown"], line["input_tokens"], "unconfirmed" in line) == (["video", "audio"], 200, False)


def error(status, message, headers=(), **fields):
    return status, json.dumps({"error": {"message": message, **fields}}), dict(headers)


def gemini_limit(quota):
    details = [{"violations": [{"quotaId": quota}]}, {"@type": "google.rpc.RetryInfo", "retryDelay": "43s"}]
    return 429, json.dumps([{"error": {"message": "Check your plan and billing details.", "details": details}}]), {}


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=(taken := []).append))
    return taken


@pytest.mark.parametrize(
    ("limit", "seconds"),
    [
        (gemini_limit("GenerateRequestsPerMinute"), 43),
        (error(429, "Slow down", {"Retry-After": "61"}), 61),
        (error(429, "Please try again in 1m2.5s."), 62.5),
        (error(429, "Slow down", {"x-ratelimit-remaining-tokens": "0", "x-ratelimit-reset-tokens": "20s"}), 20),
    ],
)
def test_a_stated_delay_is_waited_out_even_more_often_than_the_retries(pauses, limit, seconds):
    with serving(lambda _: limit if len(server.asked) < 4 else "sad") as server:
        assert (endpoint(server, retries=1).answer(Request("?")).text, pauses) == ("sad", [seconds] * 3)


def test_a_quota_that_runs_out_midway_gets_a_minute_and_then_stops_the_run(pauses):
    with serving(
        lambda _: "sad" if len(server.asked) == 1 else error(429, "Quota", code="insufficient_quota")
    ) as server:
        (model := endpoint(server, retries=5)).answer(Request("?"))
        with pytest.raises(InputError, match="Add credit"):
            model.answer(Request("?"))
    assert 60 < sum(pauses) < 70


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (error(400, "Your credit balance is too low."), "Add credit"),
        (error(429, "You exceeded your quota.", code="insufficient_quota"), "Add credit"),
        ((400, json.dumps([{"error": {"message": "API key not valid."}}]), {}), "not valid. Put a valid key"),
        (gemini_limit("GenerateRequestsPerDay"), "Run again later"),
    ],
)
def test_no_credit_a_wrong_key_and_a_daily_limit_stop_at_once(reply, advice):
    with serving(lambda _: reply) as server, pytest.raises((InputError, MachineError), match=advice):
        endpoint(server, retries=5).answer(Request("?"))
    assert len(server.asked) == 1


def test_reasoning_is_kept_beside_a_null_field_of_the_other_name():
    message = {"content": "sad", "reasoning_content": None, "reasoning": "Tears."}
    with serving(lambda _: (200, json.dumps({"choices": [{"message": message}]}), {})) as server:
        assert endpoint(server).answer(Request("?")).text == "<think>Tears.</think>\nsad"


def sharing(release, folder, share):
    info = json.loads((shutil.copytree(release, folder) / "release.json").read_text())
    info["sources"]["study"]["license"]["share"] = share
    (folder / "release.json").write_text(json.dumps(info))
    return folder


def test_what_a_source_does_not_share_goes_to_another_machine_only_with_approval(release, here, monkeypatch):
    def outcome(command, folder, *options):
        before = len(server.asked)
        result = ask(command, folder, server, *options, "--task", "one", "--force")
        is_refused = "--approve study@localhost" in result.stderr
        assert is_refused == (len(server.asked) == before), result.stderr
        return "refused" if is_refused else "sent"

    private, annotated = sharing(release, here / "ids", "ids"), sharing(release, here / "words", "annotations")
    with serving(lambda asked: asked.verdict([]) if "verdict_" in asked.text else "Hm.") as server:
        assert outcome("run", private, "--modalities", "audio") == "sent"  # to this machine
        server.url = as_another_machine(server, monkeypatch, here)
        assert outcome("run", release, "--modalities", "video") == "sent"
        assert outcome("run", annotated, "--modalities", "transcript") == "sent"
        assert outcome("run", annotated) == outcome("run", private, "--modalities", "none") == "refused"
        assert outcome("judge", annotated, "predictions.jsonl") == "refused"
        assert outcome("score", private, "predictions.jsonl") == "refused"
        assert outcome("run", private, "--approve", "study@other.example", "--approve", "lab@localhost") == "refused"
        assert outcome("run", private, "--approve", "study@localhost") == "sent"
        assert outcome("judge", private, "predictions.jsonl", "--limit", 1) == "sent"


def ollama_pages(digest="a" * 64, context=4096):
    model = {"name": "scripted:latest", "digest": digest}
    return {
        "/v1/models": {"data": [{"id": "scripted:latest", "owned_by": "library", "created": 1}]},
        "/api/tags": {"models": [model]},
        "/api/ps": {"models": [model | {"context_length": context}]},
    }


def ollama(_):
    return 200, json.dumps({"system_fingerprint": "fp_ollama", "choices": [{"message": {"content": "sad"}}]}), {}


def test_frames_that_ollama_would_drop_stop_the_run_and_leave_no_reply(release, here):
    options = ["--task", "one", "--modalities", "video", "--concurrency", 1]
    with serving(ollama, ollama_pages()) as server:
        stopped = ask("run", release, server, *options)
        assert (stopped.exit_code, "OLLAMA_CONTEXT_LENGTH=8192, or lower --frames" in stopped.stderr) == (1, True)
        assert ask("run", release, server, *options, "--frames", 5, "--out", "five.jsonl").exit_code == 0
        server.pages = ollama_pages(context=8192)
        assert ask("run", release, server, *options).exit_code == 0
    assert [len(asked.kinds) for asked in server.asked if asked.kinds] == [8, 5, 8]


def vllm_pages(root, created=1):
    return {"/v1/models": {"data": [{"id": "scripted", "owned_by": "vllm", "root": str(root), "created": created}]}}


def llama_cpp_pages(path):
    card = {"id": "alias", "owned_by": "llamacpp", "meta": {"n_params": 9, "size": 9}}
    return {"/v1/models": {"data": [card], "models": [{"name": "alias"}]}, "/props": {"model_path": path}}


@pytest.mark.parametrize(
    ("before", "same", "after"),
    [
        (vllm_pages("runs/step-100"), vllm_pages("runs/step-100", created=2), vllm_pages("runs/step-200")),
        (ollama_pages(), ollama_pages(context=8192), ollama_pages("b" * 64)),
        (llama_cpp_pages("step-100.gguf"), {}, llama_cpp_pages("step-200.gguf")),  # {}: the pages fail for a while
    ],
)
def test_a_new_checkpoint_under_the_same_name_gets_no_old_replies(release, here, before, same, after):
    with serving(lambda _: "sad" if server.pages is after else "happy", before) as server:
        ask("run", release, server, *FEW)
        server.pages = same
        assert "(2 from the cache)" in ask("run", release, server, *FEW).stdout
        server.pages = after
        assert "checkpoint's" in ask("run", release, server, *FEW).stderr
        ask("run", release, server, *FEW, "--force")
    assert [line["response"] for line in read_lines(here / "predictions.jsonl")] == ["sad", "sad"]
    assert "step-" not in (here / "predictions.jsonl").read_text()


def test_new_weights_in_the_same_folder_are_a_new_checkpoint(here):
    (here / "model.safetensors").write_text("old")
    with serving(str, vllm_pages(here)) as server:
        before = endpoint(server).about["revision"]
        (here / "training.log").write_text("step 200")
        assert endpoint(server).about["revision"] == before
        (here / "model.safetensors").write_text("newer")
        assert endpoint(server).about["revision"] != before


def test_stored_replies_are_found_while_the_server_is_down(release):
    with serving(lambda _: "sad", vllm_pages("org/name")) as server:
        ask("run", release, server, *FEW)
        server.shutdown()
        server.server_close()
        assert "(2 from the cache)" in ask("run", release, server, *FEW).stdout


def test_fresh_forgets_all_old_replies_so_that_a_resumed_run_mixes_in_none(release, here):
    says, six = ["happy"], [*FEW, "--limit", 6]
    with serving(lambda _: says[0]) as server:
        ask("run", release, server, *six)
        says[0] = "sad"
        assert "4 predictions that --fresh would not ask" in ask("run", release, server, *FEW, "--fresh").stderr
        ask("run", release, server, *FEW, "--fresh", "--out", "trial.jsonl")
        assert "6 replies (2 from the cache)" in ask("run", release, server, *six).stdout
    assert {line["response"] for line in read_lines(here / "predictions.jsonl")} == {"sad"}


def test_a_judge_is_asked_afresh_too(release, here):
    with serving(lambda asked: asked.verdict([]) if "verdict_" in asked.text else "sad") as server:
        ask("run", release, server, *FEW)
        for options, cached in (([], 0), ([], 1), (["--fresh"], 0), ([], 1)):
            printed = ask("judge", release, server, "predictions.jsonl", "--only-answered", "--limit", 1, *options)
            assert f"1 replies ({cached} from the cache)" in printed.stdout
