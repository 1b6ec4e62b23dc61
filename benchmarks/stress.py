"""What `stress` finds on real clips, and how often it is wrong about random models.

python benchmarks/stress.py crema-d DATA WORK    probes on Whisper and on the words, with CREMA-D's acted labels
python benchmarks/stress.py meld RELEASE WORK    SmolVLM2 and three probes, on the task ER-Wild of a built release
python benchmarks/stress.py random WORK          models that answer by chance
"""

import contextlib
import io
import random
import sys
from pathlib import Path

import polars as pl
import soundfile

from curation import stress_model
from curation.evaluation.stress.text import format_result
from curation.release.imported import write_imported

EMOTIONS = {"ANG": "angry", "DIS": "disgusted", "FEA": "fearful", "HAP": "happy", "NEU": "neutral", "SAD": "sad"}
SENTENCES = {
    "IEO": "It's eleven o'clock.",
    "TIE": "That is exactly what happened.",
    "IOM": "I'm on my way to the meeting.",
    "IWW": "I wonder what this is about.",
    "TAI": "The airplane is almost full.",
    "MTI": "Maybe tomorrow it will be cold.",
    "IWL": "I would like a new alarm clock.",
    "ITH": "I think I have a doctor's appointment.",
    "DFA": "Don't forget a jacket.",
    "ITS": "I think I've seen this before.",
    "TSI": "The surface is slick.",
    "WSI": "We'll stop in a couple of minutes.",
}
WHISPER, PICTURES, WORDS = "openai/whisper-base", "facebook/dinov2-small", "sentence-transformers/all-MiniLM-L6-v2"
CHANNELS = "muted,blind,no_words,swapped_voice,swapped_picture,false_words"
RUNS = 200


def release_of(rows: pl.DataFrame, folder: Path) -> Path:
    choices = list(EMOTIONS.values())
    asked = {"task": "emotion", "split": "test", "prompt": f"Which emotion is it? Choose one of: {', '.join(choices)}."}
    items = rows.with_columns(choices=choices, **{name: pl.lit(text) for name, text in asked.items()})
    return write_imported(folder, items, force=True, benchmark=folder.name, kinds={"emotion": "single"}).folder


def crema_d(data: Path, work: Path) -> None:
    """Only the sentences that an actor says in more than one emotion, so that every swap keeps actor and sentence."""
    people = {str(row["ActorID"]): row for row in pl.read_csv(data / "crema-d/VideoDemographics.csv").to_dicts()}
    rows = pl.DataFrame(
        {
            "clip_id": path.stem,
            "audio": str(path),
            "duration": soundfile.info(path).duration,
            "speaker": actor,
            "transcript": SENTENCES[sentence],
            "answer": [EMOTIONS[emotion]],
            **{name.lower(): people[actor][name] for name in ("Sex", "Age", "Race")},
        }
        for path in sorted((data / "crema-d/AudioWAV").glob("*.wav"))
        for actor, sentence, emotion, _ in [path.stem.split("_")]
    )
    release = release_of(rows.filter(pl.col("answer").n_unique().over("speaker", "transcript") > 1), work / "crema-d")
    for encoder in (WORDS, WHISPER):
        files = {"out": work / f"{Path(encoder).name}.json", "cache": work / "cache"}
        print(format_result(stress_model(release, encoders=encoder, limit=60, **files)), flush=True)


def meld(release: Path, work: Path) -> None:
    common = {"tasks": "ER-Wild", "conditions": CHANNELS, "limit": 30, "cache": work / "cache"}
    model = {"local": True, "model": "HuggingFaceTB/SmolVLM2-256M-Video-Instruct", "modalities": "video,transcript"}
    small = {"frames": 1, "max_tokens": 8}
    for subject in ({"encoders": WORDS}, {"encoders": WHISPER}, {"encoders": PICTURES}, model | small):
        print(format_result(stress_model(release, **common, **subject)), flush=True)


def random_models(work: Path) -> None:
    """Each has its own shares of answers."""
    labels = list(EMOTIONS.values())
    rows = pl.DataFrame(
        {
            "clip_id": str(n),
            "speaker": f"p{n % 20}",
            "sex": ["female", "male"][n % 2],
            "age": 20 + n % 20 * 2,
            "transcript": f"This is the line number {n}.",
            "answer": [labels[n // 20]],
        }
        for n in range(120)
    )
    release, relying, gaps = release_of(rows, work / "random"), 0, 0
    for seed in range(RUNS):
        chance = random.Random(seed)
        shares = [chance.random() for _ in labels]

        def guess(prompt: str, chance: random.Random = chance, shares: list[float] = shares) -> str:
            return chance.choices(labels, shares)[0]

        with contextlib.redirect_stderr(io.StringIO()):
            task = stress_model(release, function=guess, conditions=CHANNELS, seed=seed)["tasks"]["emotion"]
        relying += bool(task["relies_on"])
        gaps += any(gap["real"] for gap in task["gaps"].values())
    print(f"Of {RUNS} random models, {relying} are said to rely on a channel, and {gaps} to have a real gap.")


if __name__ == "__main__":
    {"crema-d": crema_d, "meld": meld, "random": random_models}[sys.argv[1]](*map(Path, sys.argv[2:]))  # type: ignore[operator]
