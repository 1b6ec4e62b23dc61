"""Check that reading takes linear time: give it a model that loops, at a tenth of the limit and at the limit.

python benchmarks/answer_time.py [CHARACTERS]
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from curation.core.errors import InputError
from curation.core.io.records import read_records
from curation.tasks.kinds.base import KINDS
from curation.tasks.kinds.responses import LONGEST

LABELS = ["angry", "happy", "sad"]
TASKS = [
    ("single", LABELS),
    ("multi", ["1", "2", "3"]),
    ("joint", ["emotion: sad", "emotion: happy", "intent: asking"]),
    ("text", []),
    ("actions", []),
]
LOOPS = [
    *["sad ", "sad, ", "sad. ", "not sad, ", "lacks a, ", "if sad ", "不开心", "I can't hear ", "1,", "1 ", "a", "."],
    *["{", "[", '{"answer": ', '{"answer": "', '\\"', "},", "\\boxed{", "<", "<answer>", "<emo>", "Answer: ", "**"],
    *[" ", "\n", "- a\n", '"', " 'a", "“", "<think>", "</think>", "\nUser: a", "<|", "\ud83d", "emotion is "],
    *["Answer\n", "for example,", "says: a", "<answer>sad</answer>", "sad\n", "1"],
]
MOST_GROWTH = 30  # for ten times the text; quadratic time would give 100
_NOISE = 0.005  # seconds


def cpu_seconds(read: Callable[[str], object], text: str) -> float:
    start = time.process_time()
    read(text)
    return time.process_time() - start


def read_file(text: str) -> None:
    with tempfile.TemporaryDirectory() as folder, suppress(InputError):
        path = Path(folder) / "predictions.jsonl"
        lines = (json.dumps({"id": "a", "response": text[start : start + 50]}) for start in range(0, len(text), 50))
        path.write_text("\n".join(lines))
        read_records(path)


def main(size: int) -> None:
    readers: dict[str, Callable[[str], object]] = {
        kind: partial(KINDS[kind].read, choices=choices or []) for kind, choices in TASKS
    }
    worst_growth = 0.0
    for name, read in (readers | {"file": read_file}).items():
        read("It loads its stemmer once.")
        times = {
            loop: [cpu_seconds(read, f"sad 1 {loop * (n // len(loop) - 20)} x") for n in (size // 10, size)]
            for loop in LOOPS
        }
        slowest, loop = max((long, loop) for loop, (_, long) in times.items())
        growth, grown = max((long / max(short, _NOISE), loop) for loop, (short, long) in times.items())
        print(f"{name}: at most {slowest:.2f} s ({loop!a}), and {growth:.0f} times a tenth's ({grown!a})", flush=True)
        worst_growth = max(worst_growth, growth)
    sys.exit(worst_growth > MOST_GROWTH)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else LONGEST)
