"""Make sources/sample: synthetic speech over a cartoon face, with simulated votes.

    pip install piper-tts && python scripts/make_sample.py

Piper draws its own noise, so the media differ slightly from run to run. The votes do not.
"""

import csv
import random
import shutil
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import ffmpeg
import numpy as np
import parselmouth
import soundfile
from huggingface_hub import hf_hub_download
from parselmouth.praat import call
from PIL import Image, ImageDraw
from piper import PiperVoice, SynthesisConfig

FOLDER = Path(__file__).parents[1] / "sources" / "sample"
RATE, FRAME_RATE, WIDTH, HEIGHT = 22_050, 15, 256, 192
RATERS = [f"simulated-{number}" for number in range(1, 8)]
INTENTS = ["questioning", "agreeing", "suggesting", "wishing", "acknowledging", "neutral"]
STRENGTHS = ["strong negative", "weak negative", "neutral", "weak positive", "strong positive"]


@dataclass(frozen=True)
class Speaker:
    voice: str
    formant_shift: float
    pitch: float  # Hz
    sex: str
    colour: str


@dataclass(frozen=True)
class Manner:
    semitones: float
    pitch_range: float
    length: float
    volume: float
    smile: float
    brows: float
    mistaken_for: str
    blended_with: str
    shades: tuple[str, str]
    strength: int  # index into STRENGTHS


LJSPEECH = "en/en_US/ljspeech/medium/en_US-ljspeech-medium"
JOHN = "en/en_US/john/medium/en_US-john-medium"
CORI = "en/en_GB/cori/high/en_GB-cori-high"
SPEAKERS = {
    "voice-a": Speaker(LJSPEECH, 1.0, 205, "female", "#d8e6f3"),
    "voice-b": Speaker(JOHN, 1.0, 115, "male", "#e3efd9"),
    "voice-c": Speaker(CORI, 1.0, 190, "female", "#f5e3d3"),
    "voice-d": Speaker(JOHN, 1.07, 135, "male", "#e8def0"),
    "voice-e": Speaker(CORI, 1.06, 225, "female", "#f4efcf"),
    "voice-f": Speaker(LJSPEECH, 0.88, 140, "male", "#d5eeea"),
}
MANNERS = {
    "neutral": Manner(0, 0.7, 1.0, 0.35, 0, 0, "sad", "", ("peace", "engagement"), 2),
    "happy": Manner(3.5, 1.6, 0.92, 0.6, 1, 0.3, "surprised", "surprised", ("happiness", "pleasure"), 4),
    "sad": Manner(-2.5, 0.4, 1.3, 0.12, -0.9, 0.5, "neutral", "fearful", ("sadness", "fatigue"), 1),
    "angry": Manner(1, 1.2, 0.82, 0.9, -0.5, -1, "disgusted", "disgusted", ("anger", "annoyance"), 0),
    "fearful": Manner(5.5, 0.5, 0.85, 0.22, -0.4, 0.9, "surprised", "sad", ("fear", "disquietment"), 1),
    "disgusted": Manner(-2, 1.3, 1.2, 0.5, -0.7, -0.6, "angry", "angry", ("aversion", "disapproval"), 0),
    "surprised": Manner(5, 2.0, 1.05, 0.7, 0.3, 1, "happy", "happy", ("surprise", "excitement"), 3),
}
# The words carry the intent and leave the emotion to the manner.
SENTENCES = {
    "questioning": ["Where did you leave the garden key?", "Has the last train gone already?"],
    "agreeing": ["Yes, that is just what I was thinking.", "You are right about the window."],
    "suggesting": ["We could take the road by the river.", "Let us move the table outside."],
    "wishing": ["I hope the letter comes this week.", "I wish the summer would last longer."],
    "acknowledging": ["I see, so the shop opens at noon.", "All right, I have got your message."],
    "neutral": ["The parcel is on the kitchen shelf.", "They painted the bridge last spring."],
}


@cache
def piper_voice(name: str) -> Any:
    model, config = (hf_hub_download("rhasspy/piper-voices", name + suffix) for suffix in (".onnx", ".onnx.json"))
    return PiperVoice.load(model, config)


def speak(text: str, speaker: Speaker, manner: Manner) -> Any:
    chunks = piper_voice(speaker.voice).synthesize(text, SynthesisConfig(length_scale=manner.length))
    plain = parselmouth.Sound(np.concatenate([chunk.audio_float_array for chunk in chunks]).astype(float), RATE)
    pitch = speaker.pitch * 2 ** (manner.semitones / 12)
    samples = call(plain, "Change gender", 75, 500, speaker.formant_shift, pitch, manner.pitch_range, 1).values[0]
    return np.pad(samples * manner.volume / np.abs(samples).max(), RATE // 5)


def draw_face(time: float, opening: float, speaker: Speaker, manner: Manner) -> bytes:
    image = Image.new("RGB", (WIDTH, HEIGHT), speaker.colour)
    pen = ImageDraw.Draw(image)
    x, y = WIDTH / 2 + 9 * np.sin(2 * time / manner.length), HEIGHT / 2 + 3 * np.sin(3.1 * time)
    pen.ellipse([x - 62, y - 72, x + 62, y + 72], fill="#f2c894", outline="#6b4a2b", width=2)
    for side in (-1, 1):
        pen.ellipse([x + side * 24 - 6, y - 22, x + side * 24 + 6, y - 10], fill="#33261a")
        pen.line([x + side * 12, y - 34 - 8 * manner.brows, x + side * 38, y - 34], fill="#33261a", width=4)
    across = np.linspace(-1, 1, 15)
    lip = y + 32 + 11 * manner.smile * (0.5 - across**2)
    lower = lip + (3 + 18 * opening) * (1 - across**2)
    outline = [*zip(x + 27 * across, lip, strict=True), *zip(x - 27 * across, lower, strict=True)]
    pen.polygon(outline, fill="#7a2e2e")
    return image.tobytes()


def animate(samples: Any, speaker: Speaker, manner: Manner) -> bytes:
    per_frame = RATE // FRAME_RATE
    levels = samples[: len(samples) // per_frame * per_frame].reshape(-1, per_frame).std(axis=1)
    openings = levels / max(levels.max(), 1e-6)
    return b"".join(draw_face(index / FRAME_RATE, opening, speaker, manner) for index, opening in enumerate(openings))


def write_video(name: str, frames: bytes, samples: Any) -> None:
    (FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
    streams = [ffmpeg.input("pipe:", f="rawvideo", pix_fmt="rgb24", s=f"{WIDTH}x{HEIGHT}", r=FRAME_RATE)]
    with tempfile.NamedTemporaryFile(suffix=".wav") as wav:
        if samples is not None:
            soundfile.write(wav.name, samples, RATE)
            streams.append(ffmpeg.input(wav.name))
        options = {"pix_fmt": "yuv420p", "crf": 28, "audio_bitrate": "48k", "fflags": "+bitexact"}
        ffmpeg.output(*streams, str(FOLDER / name), **options).run(input=frames, quiet=True)


def simulate_votes(clip_id: str, emotion: str, intent: str) -> list[dict[str, str]]:
    """Each rater mostly gives the intended answer, and otherwise a near one."""
    chance = random.Random(clip_id)
    manner = MANNERS[emotion]
    votes = []
    for rater in RATERS:
        seen = emotion if chance.random() < 0.86 else manner.mistaken_for
        strength = min(4, max(0, manner.strength + chance.choices([-1, 0, 1], [1, 12, 1])[0]))
        votes.append(
            {
                "id": clip_id,
                "rater": rater,
                "emotion": seen,
                "emotions": ";".join(filter(None, [seen, manner.blended_with if chance.random() < 0.7 else ""])),
                "fine_emotions": ";".join(MANNERS[seen].shades[: chance.choice([1, 2, 2])]),
                "sentiment": STRENGTHS[strength].split()[-1],
                "fine_sentiment": STRENGTHS[strength],
                "intent": intent if chance.random() < 0.9 else chance.choice(INTENTS),
            }
        )
    return votes


class Sample:
    def __init__(self) -> None:
        self.clips: list[dict[str, str]] = []
        self.votes: list[dict[str, str]] = []

    def add(self, clip_id: str, name: str, emotion: str, intent: str, text: str, suffix: str = ".mp4") -> str:
        file = f"media/{clip_id}{suffix}"
        self.clips.append({"id": clip_id, "file": file, "speaker": name, "sex": SPEAKERS[name].sex, "text": text})
        self.votes += simulate_votes(clip_id, emotion, intent)
        return file

    def perform(
        self, clip_id: str, name: str, emotion: str, intent: str, text: str, written: str | None = None
    ) -> None:
        samples = speak(text, SPEAKERS[name], MANNERS[emotion])
        file = self.add(clip_id, name, emotion, intent, text if written is None else written)
        write_video(file, animate(samples, SPEAKERS[name], MANNERS[emotion]), samples)

    def add_good_clips(self) -> None:
        for row, name in enumerate(SPEAKERS):
            for column, emotion in enumerate(MANNERS):
                intent = INTENTS[(row + column) % len(INTENTS)]
                text = SENTENCES[intent][(row + column // 3) % 2]
                written = "" if row == 5 else text  # one speaker is left for the recogniser
                self.perform(f"clip-{row * len(MANNERS) + column + 1:02}", name, emotion, intent, text, written)

    def add_odd_clips(self) -> None:
        """Unusual, but fit for use."""
        speaker, manner, text = SPEAKERS["voice-b"], MANNERS["sad"], "The lamp in the hall needs a new bulb."
        samples = speak(text, speaker, manner)
        soundfile.write(FOLDER / self.add("sound-only", "voice-b", "sad", "neutral", text, ".flac"), samples, RATE)
        write_video(self.add("picture-only", "voice-b", "sad", "neutral", ""), animate(samples, speaker, manner), None)
        self.perform(
            "wrong-text", "voice-c", "happy", "neutral", "My boots are by the door.", "Nine ships sail at night."
        )

    def add_bad_clips(self) -> None:
        speaker, manner, text = SPEAKERS["voice-a"], MANNERS["angry"], "Somebody has moved my chair again."
        samples = speak(text, speaker, manner)
        frames, blip = animate(samples, speaker, manner), samples[RATE // 4 : RATE // 2]

        def row(clip_id: str) -> str:
            return self.add(clip_id, "voice-a", "angry", "neutral", text)

        write_video(row("bad-silent"), frames, 0 * samples)
        write_video(row("bad-black"), bytes(len(frames)), speak("The cupboard is locked.", speaker, manner))
        write_video(row("bad-short"), animate(blip, speaker, manner), blip)
        write_video("media/bad-no-row.mp4", frames, samples)
        (FOLDER / row("bad-truncated")).write_bytes((FOLDER / "media/bad-no-row.mp4").read_bytes()[:4000])
        row("bad-missing")
        first = self.clips[0]
        copy = self.add("copy-of-clip-01", first["speaker"], "neutral", INTENTS[0], first["text"])
        shutil.copy(FOLDER / first["file"], FOLDER / copy)
        for clip_id, spoken, ballots in [
            ("bad-tie", "The clock has stopped.", ["happy"] * 3 + ["surprised"] * 3),
            ("bad-split-vote", "The gate was open all night.", ["sad"] * 3 + ["neutral"] * 2 + ["fearful"] * 2),
            ("bad-two-raters", "There is milk in the jug.", ["happy"] * 2),
        ]:
            self.perform(clip_id, "voice-d", ballots[0], "neutral", spoken)
            del self.votes[-len(RATERS) :]
            self.votes += [{"id": clip_id, "rater": r, "emotion": v} for r, v in zip(RATERS, ballots, strict=False)]

    def add_uncut_recording(self) -> None:
        """Two voices take turns. The first four turns have votes; the others are left for the pipeline to find."""
        turns = [
            ("voice-a", "surprised", "questioning", "Did you really finish the whole fence?"),
            ("voice-b", "happy", "agreeing", "Yes, and I painted it as well."),
            ("voice-a", "fearful", "suggesting", "We should cover it before the storm."),
            ("voice-b", "neutral", "acknowledging", "I understand, the sheet is in the shed."),
            ("voice-a", "sad", "wishing", "I wish we had bought a larger one."),
            ("voice-b", "angry", "neutral", "The shop had nothing else to sell."),
        ]
        frames, sound = b"", np.zeros(0)
        for number, (name, emotion, intent, text) in enumerate(turns):
            samples = speak(text, SPEAKERS[name], MANNERS[emotion])
            if number < 4:
                span = f"{1000 * len(sound) // RATE}-{1000 * (len(sound) + len(samples)) // RATE}"
                self.votes += simulate_votes(f"uncut/conversation@{span}", emotion, intent)
            samples = np.pad(samples, (0, RATE - len(samples) % (RATE // FRAME_RATE)))
            frames += animate(samples, SPEAKERS[name], MANNERS[emotion])
            sound = np.concatenate([sound, samples])
        write_video("uncut/conversation.mp4", frames, sound)


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    sample = Sample()
    sample.add_good_clips()
    sample.add_odd_clips()
    sample.add_bad_clips()
    sample.add_uncut_recording()
    for name, rows in (("clips.csv", sample.clips), ("votes.csv", sample.votes)):
        with (FOLDER / name).open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)


if __name__ == "__main__":
    main()
