"""The clips that the page lists, and the media of as many as its budget allows."""

from base64 import b64encode
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import TYPE_CHECKING

import polars as pl

from curation.audit.evidence import Evidence
from curation.audit.page.cards import built_decisions, cards_for
from curation.audit.page.catalog import Catalog
from curation.audit.page.options import Clip
from curation.core import tables
from curation.core.tables import Row
from curation.release.reader import Release

if TYPE_CHECKING:
    from curation.media.clips import ClipStore

# A few clips that were left out go before the released ones: at most so many, in this share of the budget.
_LEFT_OUT_FIRST, _LEFT_OUT_SHARE = 10, 0.1
_MOST_MISFITS = 10  # reading a clip costs time, whether it then fits or not
MediaSource = Callable[[list[Row]], Iterator[tuple[Clip, str, bytes]]]  # gives each clip's type and bytes
_TYPES = {"video": "video/mp4", "audio": "audio/wav"}


def media_from_cache(store: "ClipStore") -> MediaSource:
    from curation.media.clips import Recipe  # a page without media needs no ffmpeg

    def read(clips: list[Row]) -> Iterator[tuple[Clip, str, bytes]]:
        for row in clips:
            files = store.files(Recipe.of(row))
            if path := files.video or files.audio:
                yield (row["source"], row["clip_id"]), _TYPES["video" if files.video else "audio"], path.read_bytes()

    return read


def media_from_release(release: Release) -> MediaSource:
    from curation.evaluation.verify.playback import (
        embedded_media,  # slow to import, and a build reads its cache instead
    )

    def read(clips: list[Row]) -> Iterator[tuple[Clip, str, bytes]]:
        wanted = {(row["source"], row["clip_id"]) for row in clips}
        for _, row in embedded_media(release):
            clip, kind = (row["source"], row["clip_id"]), next(filter(row.get, _TYPES), None)
            if kind and clip in wanted:
                wanted.remove(clip)
                yield clip, _TYPES[kind], row[kind]["bytes"]

    return read


def clip_data(
    evidence: Evidence, lists: dict[str, pl.DataFrame], media: MediaSource, budget: int
) -> tuple[Row, list[Row]]:
    """What the page's script needs, and the files to embed."""
    listed = {name: clips.select(*tables.CLIP, "note").rows() for name, clips in lists.items()}
    # The first clip of every list comes before the second of any.
    order = dict.fromkeys(row[:2] for rank in zip_longest(*listed.values()) for row in rank if row)
    wanted = pl.DataFrame(list(order), dict.fromkeys(tables.CLIP, pl.String), orient="row")
    info, build = evidence.release.info, evidence.build
    if build:
        tasks = {name: task.task for name, task in info.tasks.items()}
        catalog = Catalog.of_build(build.folder, tasks, info.sources, only=wanted)
        outcomes = tables.OUTCOMES.read(build.folder)
        built = built_decisions(outcomes, tables.FILTERED_LABELS.read(build.folder)).rows()
        dropped = outcomes.filter("withdrawn").select(tables.CLIP)
        # The page is passed around, and only the curator knows which drops are a person's wish.
        catalog = catalog.without_words_of(pl.concat([dropped, catalog.without_consent]))
    else:
        catalog, built = Catalog.of_items(evidence.items.join(wanted, on=tables.CLIP, how="semi"), info), []
    cards = cards_for(catalog, wanted)
    numbers = {(card["source"], card["clip_id"]): number for number, card in enumerate(cards)}

    def entry(clip: Clip, note: str) -> tuple[int, str]:
        return numbers[clip], "" if cards[numbers[clip]]["hidden"] else note  # which may quote it

    playable = wanted.join(catalog.clips.drop("words", "context"), on=tables.CLIP, maintain_order="left")
    playable = playable.drop_nulls("duration")
    released, left_out = (
        playable.join(evidence.items, on=tables.CLIP, how=how, maintain_order="left").to_dicts()
        for how in ("semi", "anti")
    )
    files: dict[Clip, tuple[str, bytes]] = {}
    examples = left_out[:_LEFT_OUT_FIRST]
    for rows, limit in ((examples, _LEFT_OUT_SHARE * budget), (released, budget), (left_out, budget)):
        _embed(files, [row for row in rows if (row["source"], row["clip_id"]) not in files], media, limit)
    return {
        "benchmark": info.benchmark,
        "clips": cards,
        "lists": {
            name: [entry(row[:2], row[2]) for row in rows if row[:2] in numbers] for name, rows in listed.items()
        },
        "embedded": [numbers[clip] for clip in files],
        "built": built,
    }, [
        {"clip": numbers[clip], "type": kind, "content": b64encode(content).decode()}
        for clip, (kind, content) in files.items()
    ]


def _embed(files: dict[Clip, tuple[str, bytes]], rows: list[Row], media: MediaSource, limit: float) -> None:
    """Add those of `rows` that fit, until `files` hold `limit` bytes."""
    room, misfits = limit - sum(len(content) for _, content in files.values()), 0
    for clip, kind, content in media(rows) if rows and room > 0 else ():
        if len(content) <= room:
            files[clip] = kind, content
            room -= len(content)
        elif (misfits := misfits + 1) == _MOST_MISFITS:
            break
