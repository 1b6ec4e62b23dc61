"""Make sources/sample: synthetic speech over a cartoon face, with simulated votes.

    pip install '.[generate]' && python scripts/make_sample.py

Piper draws its own noise, so the media differ slightly from run to run. The votes do not.
"""

import csv
import random
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import ffmpeg
import numpy as np
import soundfile

from curation.generation.avatar import drawing
from curation.generation.avatar.person import Person
from curation.generation.avatar.voices import PiperVoice, Speech
from curation.media.sound import SPEECH_RATE, Samples

FOLDER = Path(__file__).parents[1] / "sources" / "sample"
SPEECH_RATERS = [f"simulated-{number}" for number in range(1, 8)]
INTENTS = ["questioning", "agreeing", "suggesting", "wishing", "acknowledging", "neutral"]
STRENGTHS = ["strong negative", "weak negative", "neutral", "weak positive", "strong positive"]


@dataclass(frozen=True)
class Impression:
    """What simulated raters make of an emotion."""

    mistaken_for: str
    blended_with: str
    shades: tuple[str, str]
    strength: int  # index into STRENGTHS


SPEAKERS = {
    person.name: person
    for person in [
        Person("voice-a", "young", "female", "mid"),
        Person("voice-b", "middle-aged", "male", "mid"),
        Person("voice-c", "elderly", "female", "mid"),
        Person("voice-d", "young", "male", "high"),
        Person("voice-e", "young", "female", "high", voice="en_GB-cori-high"),
        Person("voice-f", "elderly", "male", "low"),
    ]
}
IMPRESSIONS = {
    "neutral": Impression("sad", "", ("peace", "engagement"), 2),
    "happy": Impression("surprised", "surprised", ("happiness", "pleasure"), 4),
    "sad": Impression("neutral", "fearful", ("sadness", "fatigue"), 1),
    "angry": Impression("disgusted", "disgusted", ("anger", "annoyance"), 0),
    "fearful": Impression("surprised", "sad", ("fear", "disquietment"), 1),
    "disgusted": Impression("angry", "angry", ("aversion", "disapproval"), 0),
    "surprised": Impression("happy", "happy", ("surprise", "excitement"), 3),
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


def speak(text: str, name: str, emotion: str) -> Speech:
    return PiperVoice().speak(text, SPEAKERS[name], emotion, FOLDER)


def animate(speech: Speech, name: str, emotion: str) -> bytes:
    return b"".join(drawing.frames(speech, SPEAKERS[name], emotion))


def write_video(name: str, frames: bytes, samples: Samples | None) -> None:
    (FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
    streams = [
        ffmpeg.input("pipe:", f="rawvideo", pix_fmt="rgb24", s=f"{drawing.SIDE}x{drawing.SIDE}", r=drawing.FRAME_RATE)
    ]
    with tempfile.NamedTemporaryFile(suffix=".wav") as wav:
        if samples is not None:
            soundfile.write(wav.name, samples, SPEECH_RATE)
            streams.append(ffmpeg.input(wav.name))
        options = {"pix_fmt": "yuv420p", "crf": 28, "audio_bitrate": "48k", "fflags": "+bitexact"}
        ffmpeg.output(*streams, str(FOLDER / name), **options).run(input=frames, quiet=True)


def simulate_votes(clip_id: str, emotion: str, intent: str) -> list[dict[str, str]]:
    """Each rater mostly gives the intended answer, and otherwise a near one."""
    chance = random.Random(clip_id)
    impression = IMPRESSIONS[emotion]
    votes = []
    for rater in SPEECH_RATERS:
        seen = emotion if chance.random() < 0.86 else impression.mistaken_for
        strength = min(4, max(0, impression.strength + chance.choices([-1, 0, 1], [1, 12, 1])[0]))
        votes.append(
            {
                "id": clip_id,
                "rater": rater,
                "emotion": seen,
                "emotions": ";".join(filter(None, [seen, impression.blended_with if chance.random() < 0.7 else ""])),
                "fine_emotions": ";".join(IMPRESSIONS[seen].shades[: chance.choice([1, 2, 2])]),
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
        self.clips.append({"id": clip_id, "file": file, "speaker": name, "sex": SPEAKERS[name].gender, "text": text})
        self.votes += simulate_votes(clip_id, emotion, intent)
        return file

    def perform(
        self, clip_id: str, name: str, emotion: str, intent: str, text: str, written: str | None = None
    ) -> None:
        speech = speak(text, name, emotion)
        file = self.add(clip_id, name, emotion, intent, text if written is None else written)
        write_video(file, animate(speech, name, emotion), speech.samples)

    def add_good_clips(self) -> None:
        for row, name in enumerate(SPEAKERS):
            for column, emotion in enumerate(IMPRESSIONS):
                intent = INTENTS[(row + column) % len(INTENTS)]
                text = SENTENCES[intent][(row + column // 3) % 2]
                written = "" if row == 5 else text  # one speaker is left for the recogniser
                self.perform(f"clip-{row * len(IMPRESSIONS) + column + 1:02}", name, emotion, intent, text, written)

    def add_odd_clips(self) -> None:
        """Unusual, but fit for use."""
        speaker, manner, text = "voice-b", "sad", "The lamp in the hall needs a new bulb."
        speech = speak(text, speaker, manner)
        soundfile.write(
            FOLDER / self.add("sound-only", "voice-b", "sad", "neutral", text, ".flac"), speech.samples, SPEECH_RATE
        )
        write_video(self.add("picture-only", "voice-b", "sad", "neutral", ""), animate(speech, speaker, manner), None)
        self.perform(
            "wrong-text", "voice-c", "happy", "neutral", "My boots are by the door.", "Nine ships sail at night."
        )

    def add_bad_clips(self) -> None:
        speaker, manner, text = "voice-a", "angry", "Somebody has moved my chair again."
        speech = speak(text, speaker, manner)
        frames, samples = animate(speech, speaker, manner), speech.samples
        blip = samples[SPEECH_RATE // 4 : SPEECH_RATE // 2]

        def row(clip_id: str) -> str:
            return self.add(clip_id, "voice-a", "angry", "neutral", text)

        write_video(row("bad-silent"), frames, 0 * samples)
        write_video(row("bad-black"), bytes(len(frames)), speak("The cupboard is locked.", speaker, manner).samples)
        write_video(row("bad-short"), animate(Speech(blip), speaker, manner), blip)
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
            del self.votes[-len(SPEECH_RATERS) :]
            self.votes += [
                {"id": clip_id, "rater": r, "emotion": v} for r, v in zip(SPEECH_RATERS, ballots, strict=False)
            ]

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
        frames, sound = b"", np.zeros(0, np.float32)
        for number, (name, emotion, intent, text) in enumerate(turns):
            speech = speak(text, name, emotion)
            samples = speech.samples
            if number < 4:
                span = f"{1000 * len(sound) // SPEECH_RATE}-{1000 * (len(sound) + len(samples)) // SPEECH_RATE}"
                self.votes += simulate_votes(f"uncut/conversation@{span}", emotion, intent)
            samples = np.pad(samples, (0, SPEECH_RATE - len(samples) % (SPEECH_RATE // drawing.FRAME_RATE)))
            frames += animate(Speech(samples, speech.phonemes), name, emotion)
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
