"""The processor time of whole commands, here and in a checkout of an earlier version."""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import polars as pl

from curation.release.imported import write_imported

LABELS = ["angry", "disgusted", "fearful", "happy", "neutral", "sad", "surprised"]
SENTENCES = [
    "The pitch rises toward the end of the phrase, and the pace is a little faster than before.",
    "Her eyebrows are drawn together while the corners of the mouth stay level.",
    "The background is quiet, and the lighting makes the face easy to see.",
    "We should weigh the voice more than the words in this clip.",
    'He says "I did not expect to see you here" and looks away.\n\n',
    "There is no sign that she is {}, nor any tremble in the voice.",
    "At first the tone might seem {}.",
]
FORMS = ["{0}\nAnswer: {1}", "{0} Therefore the speaker is {1}.", "{0} She sounds **{1}**.", "<think>{0}</think>{1}"]
REPLIES, WORDS = 1500, 500
HERE = Path(__file__).parents[1]
MELD = ["--answer", "Emotion", "--text", "Utterance", "--speaker", "Speaker"]
TOMBENCH = ["--answer", "答案 ANSWER", "--prompt", "QUESTION", "--text", "STORY"]
TOMBENCH += ["--choices", "OPTION-A,OPTION-B,OPTION-C,OPTION-D"]


def reply(chance: random.Random) -> str:
    words: list[str] = []
    while len(words) < WORDS:
        words += chance.choice(SENTENCES).format(chance.choice(LABELS)).split(" ")
    return chance.choice(FORMS).format(" ".join(words), chance.choice(LABELS))


def timed(checkout: Path, folder: Path, *arguments: str) -> tuple[float, Any]:
    """A command's processor seconds, with its imports, and what it prints as JSON."""
    command = [sys.executable, "-c", "from curation.cli import main; main()", *arguments, "--json"]
    environment, before = os.environ | {"PYTHONPATH": str(checkout.resolve())}, os.times()
    printed = subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE).stdout
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return seconds, json.loads(printed)


def time_score(other: Path) -> None:
    chance = random.Random(0)
    about = {"task": "t", "split": "test", "prompt": "Which emotion?", "choices": LABELS}
    items = [about | {"clip_id": str(n), "group": str(n % 30), "answer": [LABELS[n % 7]]} for n in range(REPLIES)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        release = write_imported(folder / "release", pl.DataFrame(items), benchmark="long", kinds={"t": "single"})
        described = folder / "release" / "release.json"  # it uses nothing of the later formats
        oldest = {"format": 1, "sources": {"table": {"reader": "table"}}}
        described.write_text(json.dumps(json.loads(described.read_text()) | oldest))
        lines = (json.dumps({"id": id_, "response": reply(chance)}) for id_ in release.items["id"])
        (folder / "p.jsonl").write_text("\n".join(lines))
        # Ours runs before and after, so that a change in the machine's load evens out.
        runs = [timed(path, folder, "score", "release", "p.jsonl") for path in (HERE, other, HERE)]
    (before, read), (theirs, read_there), (after, _) = runs
    ours = (before + after) / 2
    same = sum(one["answer"] == two["answer"] for one, two in zip(read["items"], read_there["items"], strict=True))
    print(f"score: {ours:.1f} s against {theirs:.1f} s, {theirs / ours:.1f} times the speed; {same:,} readings agree")


def time_audit(meld: Path, tombench: Path, other: Path) -> None:
    for table, columns in ((meld, MELD), (tombench, TOMBENCH)):
        with tempfile.TemporaryDirectory() as folder:
            runs = [timed(path, Path(folder), "audit", str(table), *columns, "--force") for path in (HERE, other)]
        (ours, read), (theirs, read_there) = runs
        assert read["items"] == read_there["items"], "the two versions read different items"
        print(
            f"audit, {read['items']:,} items: {ours:.1f} s against {theirs:.1f} s, {theirs / ours:.1f} times the speed"
        )
