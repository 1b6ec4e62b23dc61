"""The clips that the page lists, and the media of as many as its budget allows."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import Any

import polars as pl

from curation.audit.evidence import Evidence
from curation.core import tables
from curation.core.tables import Row
from curation.media.clips import ClipStore, Recipe
from curation.release.reader import Release

MOST_LISTED = 200  # for each finding, so that the page does not grow with the corpus
Clip = tuple[str, str]
MediaSource = Callable[[list[Row]], Iterator[tuple[Clip, str, bytes]]]  # gives each clip's type and bytes
_TYPES = {"video": "video/mp4", "audio": "audio/wav"}


def media_from_cache(store: ClipStore) -> MediaSource:
    def read(clips: list[Row]) -> Iterator[tuple[Clip, str, bytes]]:
        for row in clips:
            files = store.files(Recipe.of(row))
            if path := files.video or files.audio:
                yield (row["source"], row["clip_id"]), _TYPES["video" if files.video else "audio"], path.read_bytes()

    return read


def media_from_release(release: Release) -> MediaSource:
    from curation.verify.playback import embedded_media  # slow to import, and a build reads its cache instead

    def read(clips: list[Row]) -> Iterator[tuple[Clip, str, bytes]]:
        wanted = {(row["source"], row["clip_id"]) for row in clips[:MOST_LISTED]}
        for _, row in embedded_media(release):
            clip, kind = (row["source"], row["clip_id"]), next(filter(row.get, _TYPES), None)
            if kind and clip in wanted:
                wanted.remove(clip)
                yield clip, _TYPES[kind], row[kind]["bytes"]

    return read


def clip_data(evidence: Evidence, lists: list[pl.DataFrame], media: MediaSource, budget: int) -> tuple[Row, list[Row]]:
    """What the page's script needs, and the files to embed."""
    listed = [clips.head(MOST_LISTED).rows() for clips in lists]
    # The first clip of every list comes before the second of any.
    order = list(dict.fromkeys(entry[:2] for rank in zip_longest(*listed) for entry in rank if entry))
    wanted = pl.DataFrame(order, dict.fromkeys(tables.CLIP, pl.String), orient="row")
    if evidence.build:
        known = tables.measured_clips(evidence.build.folder).join(wanted.lazy(), on=tables.CLIP, how="semi").collect()
    else:
        known = evidence.items.unique(tables.CLIP, keep="first")
    rows = wanted.join(known.drop("context"), on=tables.CLIP, how="left", maintain_order="left").to_dicts()
    labels, numbers = _labels(evidence, wanted), {clip: number for number, clip in enumerate(order)}

    files: list[Row] = []
    for clip, kind, content in media([row for row in rows if row["duration"]]) if budget else ():
        if len(content) > budget and len(files) > 0.5 * MOST_LISTED:
            break
        if len(content) <= budget:
            budget -= len(content)
            files.append({"clip": numbers[clip], "type": kind, "content": b64encode(content).decode()})
    clips = [
        {
            "source": row["source"],
            "id": row["clip_id"],
            "seconds": row["duration"],
            "text": row["transcript"] or row.get("text"),
            "heard": row.get("heard"),
            "cues": [*(row["audio_cues"] or []), *(row["visual_cues"] or [])],
            "labels": labels[row["source"], row["clip_id"]],
        }
        for row in rows
    ]
    return {
        "clips": clips,
        "lists": [[[numbers[entry[:2]], entry[2]] for entry in entries] for entries in listed],
    }, files


def _labels(evidence: Evidence, wanted: pl.DataFrame) -> dict[Clip, list[Any]]:
    if evidence.build:
        about = pl.when(pl.col("modality") == "any").then("origin").otherwise(pl.format("{}, {}", "origin", "modality"))
        answers = evidence.build.answers.join(wanted, on=tables.CLIP, how="semi").with_columns(
            about=about, answer=pl.when(~pl.col("tie").fill_null(False)).then("answer")
        )
    else:
        questions = {name: next(iter(task.questions.values()))[0] for name, task in evidence.release.info.tasks.items()}
        answers = evidence.items.with_columns(question=pl.col("task").replace(questions), about="label_origin")
    labels = defaultdict(list)
    for row in (
        answers.join(wanted, on=tables.CLIP, how="semi")
        .select(*tables.CLIP, "question", "about", "answer", "votes")
        .to_dicts()
    ):
        labels[row.pop("source"), row.pop("clip_id")].append(row)
    return labels
