"""One clip's way through the build, in words."""

from collections.abc import Iterator
from pathlib import PurePosixPath

import polars as pl

from curation.core import tables
from curation.core.errors import InputError, some, suggest
from curation.core.tables import QUALIFIED, Row, Table
from curation.core.terminal import printable
from curation.core.workspace.layout import Workspace


def tell_story(workspace: Workspace, name: str) -> str:
    source, clip_id = _identify(workspace, name)

    def rows(table: Table) -> list[Row]:
        return table.read(workspace.build).filter(source=source, clip_id=clip_id).to_dicts()

    sections = {
        "Clip": [line for row in rows(tables.CLIPS) for line in _clip(row)],
        "Labels": [_label(row) for row in rows(tables.FILTERED_LABELS)],
        "Speech": [line for row in rows(tables.TRANSCRIPTS) for line in _speech(row)],
        "Cues": [line for row in rows(tables.CUES) for line in _cues(row)],
        "Warnings": [
            f"{note['name']}: {note['detail']}" for row in rows(tables.CUES) for note in row["warnings"] or []
        ],
        "Duplicates": [f"one of the copies of {row['copy_of']}" for row in rows(tables.COPIES)],
        "The curator's decision": [row["decision"] for row in rows(tables.OUTCOMES) if row["decision"]],
        "In the release": [
            f"{row['task']} ({row['split']}) as item {row['id']}: {', '.join(row['answer'])} ({row['label_origin']})"
            for row in rows(tables.ITEMS)
        ],
        "Left out": [
            f"of {row['task'] or 'every task'}, at {row['stage']}: {row['reason']} ({row['detail']})"
            for row in rows(tables.LEDGER)
        ],
    }
    story = [f"{source}/{clip_id}"]
    for title, lines in sections.items():
        story += ["", title, *(f"  {line}" for line in lines)] if lines else []
    return "\n".join(map(printable, story))


def _identify(workspace: Workspace, name: str) -> tuple[str, str]:
    entries, clips = tables.OUTCOMES.read(workspace.build), tables.CLIPS.read(workspace.build)
    file_name = f"/{PurePosixPath(name).name}"
    for matches in (
        entries.filter((pl.col("clip_id") == name) | (name == QUALIFIED)),
        tables.ITEMS.read(workspace.build).filter(id=name),
        clips.filter(pl.format("/{}", "path").str.ends_with(f"/{name}")),
        entries.filter(pl.format("/{}", "clip_id").str.ends_with(file_name)),
    ):
        if len(matches) == 1:
            return matches["source"][0], matches["clip_id"][0]
        if len(matches) > 1:
            raise InputError(f"'{name}' could be {some(matches.select(QUALIFIED).to_series())}. Name one of these.")
    raise InputError(f"The last build has no clip '{name}'. {suggest(name, entries['clip_id'])}")


def _clip(row: Row) -> Iterator[str]:
    if row["path"]:
        span = f", from {row['start'] or 0:g} s" + (f" to {row['end']:g} s" if row["end"] else "")
        yield f"file {row['path']}{span if row['start'] or row['end'] else ''}"
    if row["duration"]:
        streams = " and ".join(name for name, key in (("picture", "has_video"), ("sound", "has_audio")) if row[key])
        copied = "; the video was copied, not encoded again" if row["copied"] else ""
        yield f"{row['duration']:.2f} s of {streams}{copied}"
    if facts := [f"{key} {row[key]}" for key in ("speaker", "sex", "dialogue", "language", "split") if row[key]]:
        yield ", ".join(facts)
    if row["text"]:
        yield f'the corpus\'s text: "{row["text"]}"'


def _label(row: Row) -> str:
    basis = row["origin"] if row["modality"] == "any" else f"{row['origin']}, {row['modality']}"
    counts = [(vote["label"], vote["count"]) for vote in row["votes"] or []] + [("can't tell", row["abstentions"])]
    votes = ", ".join(f"{label} {count}" for label, count in counts if count)
    certainty = "agreement unknown" if row["agreement"] is None else f"agreement {row['agreement']:.2f}"
    certainty += f" ({votes})" if votes else ""
    answer = "no label" if row["tie"] or not row["answer"] else ", ".join(row["answer"])
    failure = f"; fails the filter: {row['reason']}" if row["reason"] else ""
    return f"{row['question']} ({basis}): {answer}; {certainty}{failure}"


def _speech(row: Row) -> Iterator[str]:
    if row["heard"]:
        yield f'heard: "{row["heard"]}"'
    if row["transcript_doubt"]:
        yield f"the recogniser's text is not trusted: {row['transcript_doubt']}"
    elif not row["heard"]:
        yield "no speech was heard"
    if row["transcript_match"] is not None:
        yield f"match with the corpus's text: {row['transcript_match']:.2f}"
    if row["turns"]:
        yield "turns: " + ", ".join(
            f"{turn['speaker']} {turn['start']:.1f}-{turn['end']:.1f} s" for turn in row["turns"]
        )


def _cues(row: Row) -> Iterator[str]:
    yield from (f"sound: {sentence}" for sentence in row["audio_cues"] or [])
    yield from (f"picture: {sentence}" for sentence in row["visual_cues"] or [])
    if reasons := dict.fromkeys(note["detail"] for note in row["unmeasured"] or []):
        yield f"some cues were not measured: {'; '.join(reasons)}"
