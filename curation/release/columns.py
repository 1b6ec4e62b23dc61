"""A release's columns, each with the least that a source must share for it to be published."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from curation.core import tables
from curation.core.workspace.sources import Sharing
from curation.release.info import CueColumn

_BY_SHARING: dict[Sharing, str] = {
    "ids": """id task fold source corpus clip_id group copy_of language start end crop channel duration modality variant
        choices label_origin prompt_origin answer_clip digest withheld language_origin""",
    "annotations": """prompt context answer votes soft_label raters agreement difficulty modalities_disagree
        transcript transcript_origin speaker dialogue episode sex age race ethnicity url extra""",
    "media": """video audio answer_video answer_audio media_sha256 transcript_match words word_times turns
        audio_cues visual_cues audio_measures visual_measures unmeasured warnings transcript_doubt""",
}
SHARING = {name: level for level, names in _BY_SHARING.items() for name in names.split()}
MEDIA = ["video", "audio", "answer_video", "answer_audio"]  # the last two are a reference reply's
# An earlier release may lack these columns, which are then null.
OPTIONAL = ["crop", "channel", "url", "fold", "language_origin", "transcript_doubt"]

_FIRST = "id task video audio prompt choices answer context source clip_id group duration".split()
_TYPES = {
    **tables.CLIPS.columns,
    **tables.TRANSCRIPTS.columns,
    **tables.CUES.columns,
    **tables.OUTCOMES.columns,
    **tables.ITEMS.columns,
    "media_sha256": pl.String,
    "digest": pl.String,
    "withheld": pl.String,  # what a published edition leaves out of this row: media, or annotations too
}
NAMES = list(dict.fromkeys([*_FIRST, *SHARING]))
SCHEMA = {name: _TYPES[name] for name in NAMES if name not in MEDIA}


def arrow_schema(cue_columns: Mapping[str, CueColumn] = {}) -> Any:
    """Its metadata declare only the media. `datasets` tells the rest from the types, in whatever way its version does:
    version 3 cannot read how later ones describe a list."""
    import datasets

    declared = features(cue_columns)
    media = datasets.Features({name: declared[name] for name in MEDIA})
    return declared.arrow_schema.with_metadata(media.arrow_schema.metadata)


def features(cue_columns: Mapping[str, CueColumn] = {}) -> Any:
    """One declared schema for every shard: a column that is all null in one must still match the next."""
    import datasets

    def feature(kind: Any) -> Any:
        if isinstance(kind, pl.List):
            return datasets.List(feature(kind.inner))
        if isinstance(kind, pl.Struct):
            return {field.name: feature(field.dtype) for field in kind.fields}
        return datasets.Value(str(kind).lower().replace("boolean", "bool"))

    media = {name: datasets.Video() if name.endswith("video") else datasets.Audio() for name in MEDIA}
    ours = {name: media[name] if name in media else feature(SCHEMA[name]) for name in NAMES}
    return datasets.Features(
        ours | {name: feature(tables.CUE_TYPES[about.holds]) for name, about in cue_columns.items()}
    )
