"""Which part of the picture, and which channel of the sound, show the person whose emotion is rated."""

import re

from curation.core.errors import InputError, suggest
from curation.core.io.numbers import read_number

SIDES = {"left": "0,0,0.5,1", "right": "0.5,0,0.5,1", "top": "0,0,1,0.5", "bottom": "0,0.5,1,0.5"}
_CHANNELS = {"left": 1, "l": 1, "right": 2, "r": 2}


def parse_crop(text: str | None, where: str) -> str | None:
    """A crop as people write it, in the one spelling that tables and fingerprints hold. The whole picture is None."""
    if not text:
        return None
    written = SIDES.get(text.strip().lower(), text).strip("()[] ")
    # Where semicolons or spaces alone part the numbers, a comma is a decimal mark.
    parts = re.split(r"\s*;\s*|\s+", written)
    parts = [part.rstrip(",") for part in parts] if len(parts) == 4 else written.split(",")
    shares = [share for part in parts if (share := _share(part)) is not None]
    if not len(shares) == len(parts) == 4:
        hint = f" {suggest(text, SIDES)}" if text.isalpha() else ""
        raise InputError(f"{where}: '{text}' is not a crop. Write left,top,width,height or a side.{hint}")
    left, top, width, height = shares
    if not (min(left, top) >= 0 and min(width, height) > 0 and left + width < 1.001 and top + height < 1.001):
        raise InputError(
            f"{where}: the crop '{text}' is not within the picture. Write left,top,width,height as shares of it, "
            "not in pixels: the right half is 0.5,0,0.5,1."
        )
    return None if min(width, height) >= 1 else ",".join(f"{abs(share):g}" for share in (left, top, width, height))


def _share(text: str) -> float | None:
    number = read_number(text.replace("%", "").strip())
    return None if number is None else round(number / 100 if "%" in text else number, 4)


def parse_channel(text: str | None, where: str) -> int | None:
    if not text:
        return None
    if (number := read_number(text.strip())) is not None and number.is_integer() and 1 <= number < 1000:
        return int(number)
    if text.strip().lower() not in _CHANNELS:
        raise InputError(f"{where}: '{text}' is not an audio channel. Write left, right, or a number from 1.")
    return _CHANNELS[text.strip().lower()]


def crop_box(crop: str | None, width: int, height: int) -> tuple[int, int, int, int]:
    """The left, top, width and height of a crop, in pixels of a picture of that size."""
    left, top, *size = map(float, (crop or "0,0,1,1").split(","))
    across, down = (min(side, max(2, round(share * side))) for share, side in zip(size, (width, height), strict=True))
    return min(round(left * width), width - across), min(round(top * height), height - down), across, down
