"""Models whose habits are known, on made-up clips in which every channel tells the label."""

import json
import re
from io import BytesIO

import numpy as np
import polars as pl
import pytest
import soundfile
from PIL import Image

from chromium import HOSTILE, PLAY, browser, page  # noqa: F401
from curation import InputError, stress_model
from curation.media.sound import write_wav
from curation.release.channel_needs import channel_needs, read_stress_results
from curation.release.imported import write_imported
from helpers import EMOTIONS, cli, ffmpeg
from loopback_model import serving

PITCH, LEVEL, COLOUR = [500, 1000, 2000], [0.5, 0.1, 0.02], ["red", "lime", "blue"]
WORDS = ["furious", "delighted", "miserable"]
CHANNELS = "muted,blind,no_words,words_only,swapped_voice,swapped_picture,false_words"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """Eight speakers, each with one clip of each emotion. Only the task `av` has pictures."""
    folder, rows = tmp_path_factory.mktemp("planted"), []
    for at in range(3):
        write_wav(folder / f"{at}.wav", LEVEL[at] * np.sin(2 * np.pi * PITCH[at] * np.arange(4000) / 16000))
        ffmpeg(
            "-f", "lavfi", "-i", f"color={COLOUR[at]}:s=32x32:r=8:d=0.25", "-pix_fmt", "yuv420p", folder / f"{at}.mp4"
        )
    for task, speaker, at in np.ndindex(2, 8, 3):
        rows.append(
            {
                "task": ["voice", "av"][task],
                "clip_id": f"{speaker}-{at}",
                "speaker": f"p{speaker}",
                "sex": ["female", "male"][speaker % 2],
                "transcript": f"I am {WORDS[at]}, says number {speaker}.",
                "answer": [EMOTIONS[at]],
                "audio": str(folder / f"{at}.wav"),
                "video": str(folder / f"{at}.mp4") if task else None,
            }
        )
    prompt = f"Which emotion does the speaker express? Choose one of: {', '.join(EMOTIONS)}."
    items = pl.DataFrame(rows).with_columns(
        split=pl.lit("test"), duration=0.25, choices=EMOTIONS, prompt=pl.lit(prompt)
    )
    return write_imported(
        folder / "release", items, benchmark="planted", kinds={"voice": "single", "av": "single"}
    ).folder


def by_pitch(audio):
    samples = soundfile.read(BytesIO(audio))[0]
    pitch = np.abs(np.fft.rfft(samples)).argmax() * 16000 / len(samples)
    return EMOTIONS[np.abs(np.array(PITCH) - pitch).argmin()]


def by_words(prompt):
    return next((label for word, label in zip(WORDS, EMOTIONS, strict=True) if word in prompt), "sad")


def listens(prompt, audio, video):
    return by_pitch(audio)


def reads(prompt, audio, video):
    return by_words(prompt)


def looks(prompt, audio, frames):
    return EMOTIONS[np.array(Image.open(BytesIO(frames[0]))).mean(axis=(0, 1)).argmax()]


def by_loudness(audio):
    peak = np.abs(soundfile.read(BytesIO(audio))[0]).max()
    return EMOTIONS[0 if peak > 0.22 else 1 if peak > 0.045 else 2]


def first_choice(prompt):
    return re.search(r": (angry|happy|sad)", prompt)[1]


def test_a_model_that_listens_is_named_and_passes_the_small_changes(release):
    task = stress_model(release, function=listens, tasks="voice", conditions=[CHANNELS, "gain", "noise"])["tasks"][
        "voice"
    ]
    assert (task["relies_on"], task["follows"]) == (["sound"], {"sound": 1, "words": 0})
    assert task["summary"][0] == "Follows the sound, and ignores the words. It was given no picture."
    assert (task["score"], task["chance"]) == (1, pytest.approx(1 / 3))
    muted, gain, noise = (task["conditions"][name] for name in ("muted", "gain", "noise"))
    assert (muted["change"], muted["real"], muted["interval"][1] < 0) == (pytest.approx(-2 / 3), True, True)
    assert (gain["unchanged"], gain["verdict"], [own["level"] for own in noise["levels"]]) == (1, "pass", [20, 10, 0])
    assert task["not_tried"]["blind"] == "the model is given no picture"
    assert "--condition" in task["not_tried"]["reverb"]
    assert (task["gaps"]["sex"]["gap"], task["gaps"]["sex"]["real"]) == (0, False)


def test_a_model_that_looks_is_named(release):
    task = stress_model(release, function=looks, tasks="av", conditions=CHANNELS, frames=1, limit=15)["tasks"]["av"]
    assert (task["relies_on"], task["follows"]) == (["picture"], {"sound": 0, "picture": 1, "words": 0})
    assert task["summary"][0] == "Follows the picture, and ignores the sound and the words."


def test_a_model_that_reads_is_named_and_shows_what_the_task_needs(release, tmp_path):
    results = {
        model.__name__: stress_model(
            release, function=model, tasks="voice", conditions=CHANNELS, out=tmp_path / f"{model.__name__}.json"
        )
        for model in (reads, listens)
    }
    task = results["reads"]["tasks"]["voice"]
    assert (task["relies_on"], task["follows"]) == (["words"], {"sound": 0, "words": 1})
    alone = channel_needs([results["listens"]])["voice"]
    assert (alone.needs, alone.words_suffice) == (["sound"], False)

    files, fingerprint = sorted(tmp_path.glob("*.json")), results["reads"]["release"]["fingerprint"]
    both = channel_needs(read_stress_results(files, fingerprint))["voice"]
    assert (both.needs, both.words_suffice) == ([], True)
    assert "Words alone reach 100% of the best score." in both.sentence
    with pytest.raises(InputError, match="other items"):
        read_stress_results(files, "another")


def test_a_model_that_takes_the_first_choice_relies_on_nothing(release):
    task = stress_model(release, function=first_choice, tasks="voice")["tasks"]["voice"]
    assert (task["relies_on"], task["conditions"]["rewording"]["unchanged"]) == ([], 1)
    assert task["summary"][1] == "Changes 100% of its answers when the choices are reordered."


def test_a_model_that_uses_loudness_fails_gain_and_the_page_plays_the_clips(release, tmp_path, page):  # noqa: F811
    out = tmp_path / "loud.json"
    result = stress_model(release, function=by_loudness, model=HOSTILE, tasks="voice", conditions="gain,noise", out=out)
    gain = result["tasks"]["voice"]["conditions"]["gain"]
    assert (gain["unchanged"], gain["verdict"]) == (pytest.approx(1 / 3), "fail")
    assert json.loads(out.read_text()) == result

    page.goto(out.with_suffix(".html").as_uri())
    assert HOSTILE in page.locator("h1").inner_text()
    assert "Changes 67% of its answers when the level changes by -12 dB" in page.locator(".verdict").inner_text()
    page.get_by_text("When the level changes by -12 dB", exact=True).click()
    page.locator("audio").nth(1).evaluate(PLAY)
    assert page.locator("audio").nth(1).evaluate("audio => audio.duration") == 0.25


def test_an_endpoint_is_told_the_cost_and_asked_nothing_twice(release, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arguments = ["--task", "voice", "--limit", 9, "--condition", CHANNELS, "--condition", "noise=5", "--no-check-media"]
    with serving(lambda asked: by_words(asked.text)) as server:
        first = cli("stress", release, "--endpoint", server.url, "--model", "scripted", *arguments)
        asked = [json.dumps(one.body) for one in server.asked]
        again = cli("stress", release, "--endpoint", server.url, "--model", "scripted", *arguments)
    assert "At most 63 requests, for 9 items" in first.stderr
    assert all(one.kinds == ["input_audio"] for one in server.asked)
    assert 9 < len(asked) == len(server.asked) <= 54
    assert first.stdout == again.stdout
    assert "noise=5" in first.stdout


def test_a_failed_request_is_no_changed_answer(release):
    def deaf_to_silence(audio):
        assert soundfile.read(BytesIO(audio))[0].any()
        return by_pitch(audio)

    task = stress_model(release, function=deaf_to_silence, tasks="voice", conditions="muted,gain")["tasks"]["voice"]
    assert (list(task["conditions"]), task["not_tried"]["muted"]) == (["gain"], "no request got a reply")


def test_a_quiz_keeps_its_letters_when_its_choices_move_and_a_plugin_adds_a_condition(tmp_path):
    choices = [[f"answer {n} {word}" for word in ("one", "two", "three")] for n in range(30)]
    items = pl.DataFrame(
        {
            "clip_id": [f"q{n}" for n in range(30)],
            "choices": choices,
            "answer": [[own[n % 3]] for n, own in enumerate(choices)],
            "prompt": [f"Question {n}?\nA. {a}\nB. {b}\nC. {c}" for n, (a, b, c) in enumerate(choices)],
        }
    ).with_columns(task=pl.lit("quiz"), split=pl.lit("test"))
    quiz = write_imported(tmp_path / "quiz", items, benchmark="quiz", kinds={"quiz": "single"}).folder
    (tmp_path / "shouting.py").write_text(
        "import curation\n@curation.condition(changes='prompt')\n"
        "def shouted(stimulus):\n    return stimulus.with_prompt(stimulus.prompt.upper())\n"
    )

    def knows(prompt):
        n = int(re.search(r"(?i)question (\d+)", prompt)[1])
        found = re.search(rf"([ABC])\. {choices[n][n % 3]}", prompt)
        return found[1] if found else "A"

    task = stress_model(quiz, function=knows, plugins=tmp_path / "shouting.py")["tasks"]["quiz"]
    assert (task["relies_on"], task["chance"]) == (["words"], pytest.approx(1 / 3))
    assert {name: own["unchanged"] for name, own in task["conditions"].items()} == pytest.approx(
        {"choice_order": 1, "rewording": 1, "shouted": 1 / 3}
    )
    assert (
        stress_model(quiz, function=lambda prompt: "A")["tasks"]["quiz"]["conditions"]["choice_order"]["unchanged"] == 0
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--encoder and --cue"),
        (["--condition", "nois"], "Did you mean 'noise'"),
        (["--condition", "noise=loud"], "write a number"),
        (["--condition", "muted=3"], "has no level"),
        (["--out", "page.html"], "page.json"),
    ],
)
def test_a_mistake_gets_one_message(release, arguments, message):
    result = cli("stress", release, *arguments)
    assert (result.exit_code, message in result.stderr) == (1, True), result.stderr
