"""CPU time of the table readers and of `annotate export`'s own work, at one size and at ten times that.

python benchmarks/vote_tables.py [ROWS]
"""

import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from curation.agreement.fields import Field
from curation.agreement.table_layouts import Layout
from curation.agreement.table_votes import find_votes
from curation.core.errors import InputError
from curation.core.tables import Row
from curation.core.workspace.sources import Question
from curation.review.annotation.checks import with_checks
from curation.review.annotation.handout import own_orders, share_out, write_pages, write_workbooks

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


def handing_out(folder: Path, raters: int, web: bool) -> float:
    """Two clips for each rater, and three raters for each clip. A page also gets two repeats and two known clips."""
    (folder := folder / f"{raters}-{web}" / "clips").mkdir(parents=True)
    names, form = [f"r{n}" for n in range(raters)], (Field("emotion", LABELS),)
    clips: list[Row] = [
        {"code": f"k{n}", "file": f"k{n}.mp4", "form": form, "answered": set(), "source": "s", "clip_id": f"c{n}"}
        for n in range(2 * raters + 2)
    ]
    for clip in clips:
        (folder / clip["file"]).write_bytes(bytes(100))
    known = [clips.pop() | {"goes_to": names, "check": "known"} for _ in range(2)]
    start = time.process_time()
    share_out(clips, names, 3, seed=0)
    orders = own_orders(clips, seed=0)
    if web:
        write_pages(folder.parent / "raters", with_checks(orders, known, 2, "round-1", 0), folder, "", "round-1")
    else:
        write_workbooks(folder.parent, orders, None)
    return time.process_time() - start


def main(rows: int = 50_000) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        reading(folder, TABLES["a row for each vote"](10))  # libraries load on first use
        for name, table in TABLES.items():
            print(
                f"{name}: {reading(folder, table(rows)):.2f} s, {reading(folder, table(10 * rows)):.2f} s", flush=True
            )
        for name, web in (("workbooks", False), ("pages", True)):
            few, many = handing_out(folder, 500, web), handing_out(folder, 5000, web)
            print(f"{name} for 500 and 5,000 raters: {few:.2f} s, {many:.2f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
