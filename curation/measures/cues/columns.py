"""From the cues' results on single clips to the columns of a release."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from curation.core import tables
from curation.core.errors import InputError
from curation.core.tables import Row
from curation.measures.cues.sentences import audio_sentences, visual_sentences
from curation.measures.cues.speakers import relative_to_speaker

ByClip = Mapping[tuple[str, str], Row]
_KEY: dict[str, Any] = dict.fromkeys(tables.CLIP, pl.String)
_HOLDS = {float: "number", str: "text", list: "vector"}


def measures_table(clips: pl.DataFrame, heard: ByClip | None, seen: ByClip | None, min_clips: int) -> pl.DataFrame:
    """The audio and visual cues of `clips`, which have `speaker`, `usual_voice` and `words`.

    A cue that is off is None. The column `put_off` names the steps that run only if the clip is released.
    """
    voices = pl.DataFrame(
        [dict(zip(tables.CLIP, clip, strict=True)) | result["measures"] for clip, result in (heard or {}).items()],
        _KEY | dict.fromkeys(tables.AUDIO_MEASURES, pl.Float64),
    )
    words = pl.col("words")
    seconds = words.list.last().struct.field("end") - words.list.first().struct.field("start")
    rate = pl.when(seconds > 0.2).then((words.list.len() / seconds).round(3))
    voices = clips.select(*tables.CLIP, "speaker", "usual_voice", "put_off", word_rate=rate).join(
        voices.drop("word_rate"), on=tables.CLIP, how="left", maintain_order="left"
    )
    voices = relative_to_speaker(voices, min_clips)
    return tables.CUES.of(_cues(voice, heard, seen) for voice in voices.iter_rows(named=True))


def _cues(voice: Row, heard: ByClip | None, seen: ByClip | None) -> Row:
    clip = (voice["source"], voice["clip_id"])
    row: Row = dict(zip(tables.CLIP, clip, strict=True))
    unmeasured = dict.fromkeys(voice["put_off"], tables.NOT_MEASURED)
    if sound := (heard or {}).get(clip):
        row["audio_measures"] = {name: voice[name] for name in tables.AUDIO_MEASURES}
        if "audio" not in voice["put_off"]:
            row["audio_cues"] = audio_sentences(voice, sound["events"])
            unmeasured |= sound["unmeasured"] | _unknown_of_voice(voice)
    else:
        unmeasured["audio_measures"] = "cues.audio is off" if heard is None else "the clip has no usable sound"
    if picture := (seen or {}).get(clip):
        row["visual_measures"] = {name: picture["measures"].get(name) for name in tables.VISUAL_MEASURES}
        if "visual" not in voice["put_off"]:
            row["visual_cues"] = visual_sentences(picture["measures"], picture["events"])
            unmeasured |= picture["unmeasured"]
    else:
        unmeasured["visual_measures"] = "cues.visual is off" if seen is None else "the clip has no usable picture"
    return row | {"unmeasured": [{"name": name, "detail": reason} for name, reason in unmeasured.items()]}


def _unknown_of_voice(voice: Row) -> dict[str, str]:
    unknown = {"word_rate": "no timed words"} if voice["word_rate"] is None else {}
    if any(voice[name] is not None and voice[f"{name}_relative"] is None for name in tables.VOICE_MEASURES):
        unknown["*_relative"] = "too few clips of this speaker" if voice["speaker"] else "the speaker is unknown"
    return unknown


def own_columns(clips: pl.DataFrame, results: Mapping[str, ByClip]) -> tuple[pl.DataFrame, dict[str, Row]]:
    """The columns that the other cues gave, and of each its `cue` and what it `holds`."""
    table, about = clips.select(tables.CLIP), dict[str, Row]()
    for cue, by_clip in results.items():
        rows = [by_clip.get(clip, {}) for clip in clips.select(tables.CLIP).iter_rows()]
        for name in sorted({name for row in rows for name in row}):
            if name in about:
                raise InputError(f"The cues {about[name]['cue']} and {cue} both give a column '{name}'. Rename one.")
            values = [row.get(name) for row in rows]
            kind, *others = {type(value) for value in values if value is not None} or {float}
            if others:
                raise InputError(f"The cue {cue} mixes numbers, texts or vectors in the column '{name}'. Keep to one.")
            about[name] = {"cue": cue, "holds": _HOLDS[kind]}
            table = table.with_columns(pl.Series(name, values, tables.CUE_TYPES[_HOLDS[kind]]))
    return table, about
