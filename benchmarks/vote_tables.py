"""CPU time of the table readers and of `annotate export`'s own work, at one size and at ten times that.

python benchmarks/vote_tables.py [ROWS]
"""

import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from curation.agreement.table_layouts import Layout, find_votes
from curation.annotation.forms import Field
from curation.annotation.handout import share_out
from curation.annotation.workbooks import write_workbook
from curation.core.errors import InputError
from curation.core.tables import Row
from curation.workspace.sources import Question

LABELS = ("sad", "happy", "angry")
TABLES: dict[str, Callable[[int], str]] = {
    "a row for each vote": lambda n: (
        "id,rater,label\n" + "".join(f"{i // 5},r{i % 5},{LABELS[i % 3]}\n" for i in range(n))
    ),
    "numbers that all differ": lambda n: "id,rater,label\n" + "".join(f"{i // 5},r{i % 5},{i / 7}\n" for i in range(n)),
    "a column for each of many items": lambda n: "\n".join(
        [
            "rater" + "".join(f",c{i}" for i in range(n // 50)),
            *(f"r{r}" + f",{LABELS[r % 3]}" * (n // 50) for r in range(50)),
        ]
    ),
    "one long number": lambda n: f"id,rater,label\na,ann,{'1' * 10 * n}x\n",
    "one cell of brackets": lambda n: f"id,rater,label\na,ann,{'[' * 5 * n}{']' * 5 * n}\n",
    "a quotation mark left open": lambda n: 'id,rater,label\na,ann,"sad\n' + "b,ann,sad\n" * n,
}


def reading(folder: Path, content: str) -> float:
    (folder / "votes.csv").write_text(content)
    start = time.process_time()
    with suppress(InputError):
        find_votes(folder / "votes.csv", Layout(), Question())
    return time.process_time() - start


def handing_out(folder: Path, raters: int) -> float:
    """Two clips for each rater, and three raters for each clip."""
    clips: list[Row] = [{"code": f"k{n}", "file": f"k{n}.mp4", "answered": set()} for n in range(2 * raters)]
    start, sheets = time.process_time(), dict[str, list[Row]]()
    share_out(clips, [f"r{n}" for n in range(raters)], 3, seed=0)
    for clip in clips:
        for rater in clip["goes_to"]:
            sheets.setdefault(rater, []).append(clip)
    for rater, own in sheets.items():
        write_workbook(folder / f"{rater}.xlsx", rater, {(Field("emotion", LABELS),): own}, None)
    return time.process_time() - start


def main(rows: int = 50_000) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        reading(folder, TABLES["a row for each vote"](10))  # libraries load on first use
        for name, table in TABLES.items():
            print(
                f"{name}: {reading(folder, table(rows)):.2f} s, {reading(folder, table(10 * rows)):.2f} s", flush=True
            )
        print(f"500 and 5,000 raters: {handing_out(folder, 500):.2f} s, {handing_out(folder, 5000):.2f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
