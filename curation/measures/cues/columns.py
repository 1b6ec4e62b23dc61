"""From the cues' results on single clips to the columns of a release."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from curation.core import tables
from curation.core.errors import InputError
from curation.core.tables import Row
from curation.measures.cues.measured import Measured
from curation.measures.cues.sentences import audio_sentences, visual_sentences
from curation.measures.cues.speakers import relative_to_speaker

ByClip = Mapping[tuple[str, str], Row]
_KEY: dict[str, Any] = dict.fromkeys(tables.CLIP, pl.String)
_KNOWN = ["has_audio", "has_video", "looks_for_faces", "speaker", "usual_voice", "put_off"]
_HOLDS = {float: "number", str: "text", list: "vector"}


def measures_table(clips: pl.DataFrame, heard: ByClip | None, seen: ByClip | None, min_clips: int) -> pl.DataFrame:
    """The audio and visual cues of `clips`, which have their levels, `speaker`, `usual_voice` and `words`.

    A cue that is off is None. The column `put_off` names the steps that run only if the clip is released.
    """
    voices = pl.DataFrame(
        [dict(zip(tables.CLIP, clip, strict=True)) | result["measures"] for clip, result in (heard or {}).items()],
        _KEY | dict.fromkeys(tables.AUDIO_MEASURES, pl.Float64),
    )
    words = pl.col("words")
    seconds = words.list.last().struct.field("end") - words.list.first().struct.field("start")
    rate = pl.when(seconds > 0.2).then((words.list.len() / seconds).round(3))
    known = clips.select(*tables.LEVELS.columns, *_KNOWN, word_rate=rate)
    voices = voices.drop("word_rate", *tables.SOUND_LEVELS)
    rows = relative_to_speaker(known.join(voices, on=tables.CLIP, how="left", maintain_order="left"), min_clips)
    return tables.CUES.of(_cues(row, heard, seen) for row in rows.iter_rows(named=True))


def _cues(clip: Row, heard: ByClip | None, seen: ByClip | None) -> Row:
    key = (clip["source"], clip["clip_id"])
    row: Row = dict(zip(tables.CLIP, key, strict=True))
    unmeasured = dict.fromkeys(clip["put_off"], tables.NOT_MEASURED)
    if heard is None or not clip["has_audio"]:
        unmeasured["audio_measures"] = "cues.audio is off" if heard is None else "the clip has no usable sound"
    elif key in heard and "audio" not in clip["put_off"]:
        row["audio_measures"] = {name: clip[name] for name in tables.AUDIO_MEASURES}
        row["audio_cues"] = audio_sentences(clip, heard[key]["events"])
        unmeasured |= heard[key]["unmeasured"] | _unknown_of_voice(clip)
    else:
        row["audio_measures"] = {name: clip[name] for name in (*tables.SOUND_LEVELS, "word_rate")}
    if seen is None or not clip["has_video"]:
        unmeasured["visual_measures"] = "cues.visual is off" if seen is None else "the clip has no usable picture"
    elif key in seen or not clip["looks_for_faces"]:
        picture = seen.get(key) or _without_faces(clip)
        row["visual_measures"] = picture["measures"]
        row["visual_cues"] = visual_sentences(picture["measures"], picture["events"])
        unmeasured |= picture["unmeasured"]
    else:
        row["visual_measures"] = {name: clip[name] for name in tables.PICTURE_MEASURES}
    return row | {"unmeasured": [{"name": name, "detail": reason} for name, reason in unmeasured.items()]}


def _without_faces(clip: Row) -> Row:
    """What the cue `visual` would give. The levels hold all of it, so the clip is not decoded again."""
    found = Measured()
    found.record("a single frame", **{name: clip[name] for name in tables.PICTURE_MEASURES})
    for time in clip["shot_times"] or []:
        found.event("shot_change", time, time)
    found.skip(tables.FACE_MEASURES, "faces are turned off")
    return found.result()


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
