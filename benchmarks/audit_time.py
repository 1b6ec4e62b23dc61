"""The processor time of `mme-emotion audit` on MELD's labels and on ToMBench, beside another version's.

    python benchmarks/audit_time.py MELD_FOLDER TOMBENCH_FOLDER OTHER_CHECKOUT

Each time is that of the whole command, with its imports and its page.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from tabulate import tabulate

HERE = Path(__file__).parents[1]
MELD = ["--answer", "Emotion", "--text", "Utterance", "--speaker", "Speaker"]
TOMBENCH = [
    "--answer",
    "答案 ANSWER",
    "--prompt",
    "QUESTION",
    "--text",
    "STORY",
    "--choices",
    "OPTION-A,OPTION-B,OPTION-C,OPTION-D",
]


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def audit(checkout: Path, arguments: list[str]) -> tuple[int, float]:
    """The items that were read, and the seconds."""
    command = [sys.executable, "-c", "from curation.cli import main; main()", "audit", *arguments, "--json"]
    start = processor_seconds()
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
        printed = subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE).stdout
    return json.loads(printed)["items"], processor_seconds() - start


def main(meld: Path, tombench: Path, other: Path) -> None:
    rows = []
    for name, arguments in (("MELD", [str(meld.resolve()), *MELD]), ("ToMBench", [str(tombench.resolve()), *TOMBENCH])):
        (items, ours), (its_items, theirs) = audit(HERE, arguments), audit(other, arguments)
        assert items == its_items, "the two versions read different items"
        rows.append([name, items, theirs, ours, theirs / ours])
    print(tabulate(rows, ["table", "items", "other (s)", "this (s)", "times as fast"], floatfmt=".1f"))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
