"""Progress goes to standard error, so that standard output holds results alone."""

import sys
from typing import Any

from tqdm import tqdm


def bar(title: str, total: int, unit: str = "clip") -> Any:
    """A bar with the time left. In a log file it redraws seldom."""
    return tqdm(
        desc=title,
        disable=not total,
        total=total,
        unit=unit,
        smoothing=0.05,
        mininterval=0.2 if sys.stderr.isatty() else 30,
    )


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)
