"""The processor time of `score` on 1,500 made-up replies of 500 words, beside that of another checkout.

python benchmarks/answer_speed.py OTHER_CHECKOUT
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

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


def reply(chance: random.Random) -> str:
    words: list[str] = []
    while len(words) < WORDS:
        words += chance.choice(SENTENCES).format(chance.choice(LABELS)).split(" ")
    return chance.choice(FORMS).format(" ".join(words), chance.choice(LABELS))


def timed_score(checkout: Path, folder: Path) -> tuple[float, list[list[str] | None]]:
    before = os.times()
    command = [sys.executable, "-c", "from curation.cli import main; main()", "score", "release", "p.jsonl", "--json"]
    printed = subprocess.check_output(command, cwd=folder, env=os.environ | {"PYTHONPATH": str(checkout.resolve())})
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return seconds, [item["answer"] for item in json.loads(printed)["items"]]


def main(other: Path) -> None:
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
        here = Path(__file__).parents[1]
        (before, read), (theirs, read_there), (after, _) = (timed_score(path, folder) for path in (here, other, here))
    ours = (before + after) / 2
    same = sum(one == another for one, another in zip(read, read_there, strict=True))
    print(f"{ours:.1f} s here and {theirs:.1f} s there: {theirs / ours:.1f} times as fast. {same:,} readings agree.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
