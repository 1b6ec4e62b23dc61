"""Find clips that hold the same stretch of footage, exactly or nearly, without comparing all pairs.

Two clips become candidates only where they share a code, and are then compared in full at that offset. Where both
have sound, it decides: two takes of one sentence, or two lines in one shot, look alike but never sound alike.
"""

from base64 import b64decode
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from curation.core import tables
from curation.core.engine.jobs import StepResult
from curation.core.tables import QUALIFIED
from curation.media.signatures import GRID, PICTURE_RATE, SOUND_RATE

MIN_OVERLAP = 0.7  # of the shorter clip
MIN_LENGTH = 0.3  # of the shorter clip, over the longer one's
# A corpus's turns often run into the next one, without being copies of it.
MIN_LENGTH_IN_DIALOGUE = 0.6
_MOST_BIT_ERRORS = 0.25  # unrelated sound gives a half
_LEAST_CODES = 16  # a fifth of a second
_COMMON = 200  # a code found in more clips than this says nothing about any of them
_PARTS = 16  # the index is built a part at a time, to bound its memory


@dataclass(frozen=True)
class _Signature:
    sound: NDArray[np.uint32]
    picture: NDArray[np.uint8]

    @classmethod
    def of(cls, stored: StepResult) -> "_Signature":
        picture = np.frombuffer(b64decode(stored["picture"]), np.uint8).reshape(-1, GRID * GRID)
        return cls(np.frombuffer(b64decode(stored["sound"]), "<u4"), picture)

    @property
    def audible(self) -> bool:
        return bool(np.count_nonzero(self.sound) >= _LEAST_CODES)


def find_copies(clips: pl.DataFrame, signatures: Sequence[StepResult], shared: Collection[str]) -> pl.DataFrame:
    """For each clip that has a duplicate, `copy_of`: the first name in its set. That clip names itself.

    `clips` are rows of the clips table, with a signature for each. Within a source in `shared`, items have one
    video by design.
    """
    if clips.is_empty():
        return tables.COPIES.of()
    from scipy.cluster.hierarchy import DisjointSet  # slow to import

    indexed = clips.select(*tables.CLIP, "sha256", "start", "end", *tables.FRAMING, name=QUALIFIED).with_row_index()
    indexed = indexed.with_columns(first=pl.first("index").over("sha256", "start", "end", *tables.FRAMING))
    distinct = indexed.filter(pl.col("index") == pl.col("first"))["index"].to_list()
    sets = DisjointSet(distinct)
    seconds, dialogues = clips["duration"].to_list(), clips.select(pl.format("{}/{}", "source", "dialogue")).to_series()
    for pair in _near_pairs([_Signature.of(signatures[index]) for index in distinct]):
        one, other = (distinct[index] for index in pair)
        least = MIN_LENGTH_IN_DIALOGUE if dialogues[one] and dialogues[one] == dialogues[other] else MIN_LENGTH
        if min(seconds[one], seconds[other]) >= least * max(seconds[one], seconds[other]):
            sets.merge(one, other)
    indexed = indexed.with_columns(set=pl.Series([sets[first] for first in indexed["first"]], dtype=pl.Int64))
    by_design = (pl.n_unique("source").over("set") == 1) & pl.col("source").is_in(list(shared))
    copies = indexed.filter((pl.len().over("set") > 1) & ~by_design)
    return copies.select(*tables.CLIP, copy_of=pl.min("name").over("set"))


def _near_pairs(signatures: list[_Signature]) -> Iterator[tuple[int, int]]:
    audible = np.array([signature.audible for signature in signatures], bool)
    for one, other, offset in _candidates([signature.sound for signature in signatures], audible):
        first, second = signatures[one], signatures[other]
        # The same music under other pictures is no duplicate.
        if _same_sound(first.sound, second.sound, offset) and _alike_pictures(first.picture, second.picture, offset):
            yield one, other
    if not audible.all():
        for one, other, _ in _candidates(
            [_picture_codes(signature.picture) for signature in signatures], ~audible, offsets=1
        ):
            if _same_picture(signatures[one].picture, signatures[other].picture):
                yield one, other


def _candidates(
    codes: list[NDArray[np.uint32]], wanted: NDArray[np.bool_], offsets: int = 3
) -> list[tuple[int, int, int]]:
    """Pairs of clips, one of them `wanted`, that share a code; with the second's likeliest offsets in the first."""
    if not codes:
        return []
    starts = np.cumsum([0, *map(len, codes)])
    flat, hits = np.concatenate(codes), []
    for part in range(_PARTS):
        positions = np.flatnonzero((flat % _PARTS == part) & (flat != 0))
        clip = np.searchsorted(starts, positions, side="right") - 1
        index = pl.DataFrame(
            {"code": flat[positions], "clip": clip, "time": positions - starts[clip], "wanted": wanted[clip]}
        )
        index = index.unique(["code", "clip"], keep="first").filter(pl.len().over("code").is_between(2, _COMMON))
        pairs = index.join(index, on="code").filter(
            pl.col("clip") < pl.col("clip_right"), pl.col("wanted") | pl.col("wanted_right")
        )
        hits.append(pairs.select("clip", "clip_right", offset=pl.col("time") - pl.col("time_right")))
    counted = pl.concat(hits).group_by("clip", "clip_right", "offset").len().sort("len", "offset", descending=True)
    return counted.group_by("clip", "clip_right").head(offsets).drop("len").rows()


def _overlap(first: NDArray[np.generic], second: NDArray[np.generic], offset: int) -> tuple[slice, slice] | None:
    start, end = max(0, offset), min(len(first), offset + len(second))
    enough = end - start >= max(2, MIN_OVERLAP * min(len(first), len(second)))
    return (slice(start, end), slice(start - offset, end - offset)) if enough else None


def _same_sound(first: NDArray[np.uint32], second: NDArray[np.uint32], offset: int) -> bool:
    if not (shared := _overlap(first, second, offset)):
        return False
    one, other = first[shared[0]], second[shared[1]]
    heard = (one != 0) & (other != 0)
    enough = heard.sum() >= max(_LEAST_CODES, min(np.count_nonzero(first), np.count_nonzero(second)) / 2)
    return bool(enough and np.bitwise_count(one[heard] ^ other[heard]).mean() < 32 * _MOST_BIT_ERRORS)


def _alike_pictures(first: NDArray[np.uint8], second: NDArray[np.uint8], sound_offset: int) -> bool:
    """Lenient, since a copy may be cropped or boxed; true where either clip has no picture."""
    if not (shared := _overlap(first, second, round(sound_offset * PICTURE_RATE / SOUND_RATE))):
        return True
    return _correlation(*(p - p.mean() for p in (first[shared[0]], second[shared[1]]))) > 0.3


def _picture_codes(picture: NDArray[np.uint8]) -> NDArray[np.uint32]:
    """Which of two neighbouring cells is brighter, across and down, with the two sets of codes kept apart."""
    cells = picture.reshape(-1, GRID, GRID)
    across, down = cells[:, :, 0::2] > cells[:, :, 1::2], cells[:, 0::2] > cells[:, 1::2]
    return np.concatenate(
        [np.packbits(bits.reshape(-1, 32), axis=1).view(">u4")[:, 0] for bits in (across, down)]
    ).astype(np.uint32)


def _same_picture(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> bool:
    """The same scene is not enough: what moves in it must move alike."""
    if min(len(first), len(second)) < PICTURE_RATE // 2:  # in less, any two movements look alike
        return False
    for offset in range(1 - len(second), len(first)):
        if shared := _overlap(first, second, offset):
            one, other = first[shared[0]].astype(np.float32), second[shared[1]].astype(np.float32)
            if (
                np.abs(one - other).mean() < 3
                and _correlation(one - one.mean(axis=0), other - other.mean(axis=0)) > 0.9
            ):
                return True
    return False


def _correlation(one: NDArray[np.floating], other: NDArray[np.floating]) -> float:
    return float((one * other).sum() / (np.sqrt((one**2).sum() * (other**2).sum()) + 1e-9))
