"""Write a rater's folder. It opens from a disk or a static host, and asks nothing of any other place."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NotRequired, TypedDict

from curation.core.digests import digest
from curation.core.errors import InputError
from curation.core.io.rating_page.answers import FORMAT, TOOL
from curation.core.pages import render_page

CANT_TELL = "can't tell"


class PageQuestion(TypedDict):
    name: str
    wording: str
    choices: list[str]  # none where the answer is any number on the scale, or without a scale any words
    multi: bool
    scale: tuple[float, float] | None
    ends: NotRequired[tuple[str, str] | None]  # what those of the scale mean
    meanings: NotRequired[list[str]]  # of each choice


class Trial(TypedDict):
    """One screen. A rater can read all of this, so it holds nothing that they must not know."""

    code: str
    form: int  # which of the page's lists of questions is asked
    files: dict[str, str]  # the name of each file to play, by its caption, which may be empty
    text: NotRequired[str]


def rater_names(given: Sequence[str]) -> list[str]:
    """From `--raters`, where commas may join them. Each can name a file or a folder."""
    lists = [given] if isinstance(given, str) else given
    names = [name for listed in lists for part in listed.split(",") if (name := part.strip())]
    uses = Counter(map(str.lower, names))
    for name in names:
        if not re.fullmatch(r"\w[\w .@'+-]{0,63}", name):
            raise InputError(
                f"--raters: '{name}' cannot name a workbook or a page. Use letters, digits, spaces and .@'+-"
            )
        if uses[name.lower()] > 1:
            raise InputError(f"--raters: '{name}' is named twice.")
    return names


def write_page(
    folder: Path,
    rater: str,
    forms: Sequence[Sequence[PageQuestion]],
    trials: Sequence[Trial],
    media: Path | str,
    instructions: str = "",
    round_: str = "",
) -> None:
    """`media` is the folder that holds the trials' files, or the address at which it will be served.

    A browser keeps a page's progress under a digest of its content and of `round_`.
    """
    folder.mkdir(parents=True)
    if isinstance(media, Path):
        (folder / "clips").mkdir()
        for name in {name for trial in trials for name in trial["files"].values()}:
            _share(media / name, folder / "clips" / name)
    study = {
        "header": {"tool": TOOL, "format": FORMAT, "rater": rater, "page": digest(round_, rater, forms, trials)[:16]},
        "media": "clips" if isinstance(media, Path) else media,
        "written": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "cantTell": CANT_TELL,
        "forms": forms,
        "trials": trials,
    }
    template = "core/io/rating_page/page.html.j2"
    page = render_page(template, study=study, rater=rater, count=len(trials), instructions=instructions)
    (folder / "index.html").write_text(page, encoding="utf-8")


def _share(original: Path, copy: Path) -> None:
    """A clip takes its room once, however many raters get it."""
    try:
        os.link(original, copy)
    except OSError:  # exFAT and some network disks have no hard links, and NTFS gives a file only 1,023
        shutil.copyfile(original, copy)
