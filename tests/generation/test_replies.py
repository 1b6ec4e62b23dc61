"""`run --reply`, and the manual's page from text to a scored reply."""

import json
import re
import shlex
from pathlib import Path

import pytest

from curation import run_model
from curation.core.errors import InputError
from curation.media.sound import read_wav
from helpers import ROOT, SAMPLE, cli, labelled_clips, real
from loopback_model import read_lines, serving
from scripted_author import SPOKEN_REPLY, author


@pytest.fixture
def talks(lab):
    clips = labelled_clips(3, text=lambda n: f"line {n}", reply=lambda n: "Good.")
    lab.add_source("talks", clips).set(sources={"talks": "data/talks"})
    return lab.add_tasks(reply={"question": "reply", "kind": "text", "labels": None}, emotion={}).run("release")


def test_only_the_replys_own_words_are_spoken_and_what_cannot_be_is_counted(talks):
    def model(prompt):
        return {"0": SPOKEN_REPLY, "1": "Just words.", "2": "Reply: ..."}[re.search(r"line (\d)", prompt)[1]]

    result = run_model("study", function=model, reply="speech", voice="tone.py:speak")
    lines = {line["response"]: line for line in result["predictions"] if line["task"] == "reply"}
    chained, plain, empty = lines[SPOKEN_REPLY], lines["Just words."], lines["Reply: ..."]
    assert (chained["emotion"], plain["emotion"], empty["audio"]) == ("happy", None, None)
    assert len(read_wav(Path(chained["audio"]))) == 4 * 4000 + 8000  # four words
    assert [line["task"] for line in read_lines(Path("predictions.jsonl")) if "audio" in line] == ["reply"] * 3
    assert "1 of 6 items could not be performed" in " ".join(result["remarks"])

    run_model("study", function=model, force=True)
    assert not list(Path("predictions-media").glob("*.wav"))
    with pytest.raises(InputError, match="free text"):
        run_model("study", function=model, reply="speech", tasks=["emotion"], out=None)


def test_a_chain_with_no_reply_is_never_spoken_and_the_reply_is_asked_for(talks):
    chain = "Event: a move\nEmotion: sad\nCause: no friends\nGoal: comfort"

    def model(prompt):
        return "That is hard." if chain in prompt and "line 0" in prompt else chain

    result = run_model("study", function=model, reply="speech", voice="tone.py:speak", tasks=["reply"])
    lines = {line["response"]: line for line in result["predictions"]}
    assert lines.keys() == {chain, f"{chain}\nReply: That is hard."}
    assert lines.pop(chain)["audio"] is None
    assert len(read_wav(Path(lines.popitem()[1]["audio"]))) == 3 * 4000 + 8000  # three words


def test_a_function_may_return_its_own_media(talks):
    video = SAMPLE / "media/clip-01.mp4"
    run_model("study", function=lambda prompt: {"response": "Hi.", "video": video}, tasks=["reply"], out="to/p.jsonl")
    files = {Path("to", line["video"]) for line in read_lines(Path("to/p.jsonl"))}
    assert [file.read_bytes() for file in files] == [video.read_bytes()] * 3


def run_the_pages(lab, *for_dialogues, **stand_ins):
    """Their shell blocks in order. The stages run in this process, in place of `dvc repro`."""
    pages, printed = "".join((ROOT / f"docs/{name}.md").read_text() for name in ("generate", "replies")), {}
    script = "".join(re.findall(r"^```sh\n(.*?)^```", pages, re.M | re.S)).replace("\\\n", "")
    settings = iter(re.findall(r"^benchmark: (\w+)\nsources: \{\1: (\S+)\}", pages, re.M))
    with serving(author) as server:
        for program, *arguments in (shlex.split(line, comments=True) for line in script.splitlines()):
            arguments = [server.url if word.startswith("http://") else word for word in arguments]
            if program == "dvc":
                lab.run("check")
            elif program == "mme-emotion":
                if arguments[0] == "generate":
                    name, folder = next(settings)
                    lab.set(benchmark=name, sources={name: folder})
                    arguments += for_dialogues if name == "dialogues" else []
                result = cli(*arguments, *stand_ins.get(arguments[0], []))
                assert result.exit_code == 0, result.output
                printed[arguments[0]] = result.stdout
    return printed


def test_the_manuals_pages_run(lab):
    """With real Piper voices and the drawn face, on the first dialogue."""
    scores = json.loads(run_the_pages(lab, "--limit", "1", score=["--json", "--no-measure-media"])["score"])
    assert scores["reply_media"]["files"] == {
        kind: {"play": 2, "missing": 0, "broken": 0} for kind in ("audio", "video")
    }
    assert Path("pages/ann/index.html").is_file()
    assert Path("pairs/train-preferences.jsonl").is_file()


@pytest.mark.slow
def test_the_manuals_pages_run_in_full_and_the_replies_say_their_text_in_time(lab):
    lab.set(speech={"model": "openai/whisper-tiny"})
    options = ["--json", "--speech-model", "openai/whisper-tiny", "--models-folder", real("models")]
    media = json.loads(run_the_pages(lab, score=options)["score"])["reply_media"]
    assert media["replies"] == 20
    assert media["measures"]["says_the_text"]["mean"] > 0.8
    assert media["measures"]["lip_sync"]["mean"] > 0.4
