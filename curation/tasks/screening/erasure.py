"""Take a withdrawn person's words out of the tables. Their rows stay, so that the ledger accounts for every clip."""

import polars as pl

from curation.core import tables
from curation.core.tables import Table
from curation.core.workspace.layout import Workspace
from curation.tasks.screening import withdrawal
from curation.tasks.screening.decisions import by_speaker, in_sources_spelling, match_decisions, read_decisions
from curation.tasks.screening.outcomes import DECIDED_BY

_NO_ANSWER = "(withdrawn)"


def withdrawals(workspace: Workspace) -> pl.DataFrame:
    """The decisions that drop a speaker."""
    return in_sources_spelling(read_decisions(workspace.decisions_file), workspace.sources).drop_nulls("speaker")


def withdrawn_clips(workspace: Workspace, clips: pl.DataFrame, recordings: pl.DataFrame) -> pl.DataFrame:
    """The clips that hold such a speaker: their own, those that overlap these, and copies of either."""
    if (decisions := withdrawals(workspace)).is_empty():
        return clips.select(tables.CLIP).clear()
    own = match_decisions(decisions, clips, tables.CONSENSUS.of())
    return withdrawal.with_same_footage(own, decisions, clips.select(DECIDED_BY), recordings).select(tables.CLIP)


def erased_source(workspace: Workspace, read: list[tuple[Table, pl.DataFrame]]) -> list[tuple[Table, pl.DataFrame]]:
    """The tables of one source, as `ingest` writes them. Copies are not known yet."""
    if (decisions := withdrawals(workspace)).is_empty():
        return read
    frames = {table.name: frame for table, frame in read}
    recordings, spans = frames["recordings"], frames["spans"]
    files = recordings.select("recording", "sha256", copy_of=pl.lit(None, pl.String))
    gone = withdrawn_clips(workspace, spans.join(files, on="recording", how="left"), recordings)
    frames["labels"] = erased_labels(workspace, frames["labels"], spans, gone)
    frames["spans"] = erased_clips(workspace, spans, gone)
    frames["recordings"] = _erased_subtitles(decisions, recordings)
    return [(table, frames[table.name]) for table, _ in read]


def erased_clips(workspace: Workspace, clips: pl.DataFrame, gone: pl.DataFrame) -> pl.DataFrame:
    """With `withdrawn_speaker`. A turn in another clip's context keeps its place and loses its text."""
    clips = clips.with_columns(withdrawn_speaker=tables.among(gone))
    if withdrawals(workspace).is_empty():
        return clips
    lost = _redactions(workspace, clips, gone)
    clips = clips.join(
        lost.select(*tables.CLIP, "lost_turns", "lost_notes"), tables.CLIP, "left", maintain_order="left"
    )
    own, turn = pl.col("withdrawn_speaker"), pl.col("context")
    turns = clips.select(*tables.CLIP, "context", "lost_turns", own, position=pl.int_ranges(turn.list.len()))
    turns = turns.filter(turn.list.len() > 0).explode("context", "position")
    spoken_by_others = ~own & ~pl.col("lost_turns").list.contains(pl.col("position")).fill_null(False)
    turns = turns.with_columns(turn.struct.with_fields(text=pl.when(spoken_by_others).then(pl.field("text"))))
    contexts = turns.group_by(tables.CLIP).agg(erased="context")
    clips = clips.join(contexts, on=tables.CLIP, how="left", maintain_order="left").with_columns(
        text=pl.when(~own).then("text"),
        profile=pl.when(~own, ~pl.col("lost_notes").fill_null(False)).then("profile"),
        context=pl.coalesce("erased", "context"),
    )
    return clips.drop("erased", "lost_turns", "lost_notes")


def erased_labels(workspace: Workspace, labels: pl.DataFrame, clips: pl.DataFrame, gone: pl.DataFrame) -> pl.DataFrame:
    """An author's prompt and notes may quote the person, and a reference reply may be theirs."""
    if withdrawals(workspace).is_empty():
        return labels
    quoting = tables.among(gone) | tables.among(_redactions(workspace, clips, gone).filter("lost_notes"))
    theirs = pl.format("{}/{}", "source", "answer_clip").is_in(gone.select(tables.QUALIFIED).to_series().implode())
    return labels.with_columns(
        pl.when(~quoting).then(pl.col("prompt", "extra")),
        answer=pl.when(theirs).then(pl.lit([_NO_ANSWER])).otherwise("answer"),
    )


def _redactions(workspace: Workspace, clips: pl.DataFrame, gone: pl.DataFrame) -> pl.DataFrame:
    turns = withdrawal.context_turns(clips.lazy())
    named = withdrawal.dropped_turns(withdrawals(workspace), turns).with_columns(person=True)
    dialogues, people = clips.select(*tables.CLIP, "dialogue"), gone.unique().with_columns(person=True)
    return withdrawal.find_redactions(dialogues, turns, named, people, tables.CONSENSUS.of())


def _erased_subtitles(decisions: pl.DataFrame, recordings: pl.DataFrame) -> pl.DataFrame:
    """Their punctuation stays, because it decides where the clips of the recording begin and end."""
    lines = recordings.select("source", "recording", "subtitles", "keep_others", participant="speaker")
    lines = lines.filter(pl.col("subtitles").list.len() > 0).explode("subtitles").with_row_index()
    line = pl.col("subtitles").struct
    participant = pl.when(~pl.col("keep_others").fill_null(False)).then("participant")
    speakers = pl.concat(lines.select("source", "index", speaker=name) for name in (line.field("speaker"), participant))
    theirs = pl.col("index").is_in(by_speaker(decisions, speakers)["index"].implode())
    text = pl.when(theirs).then(pl.field("text").str.replace_all(r"\w+", "x")).otherwise(pl.field("text"))
    erased = lines.with_columns(line.with_fields(text=text)).group_by("recording").agg(erased="subtitles")
    recordings = recordings.join(erased, on="recording", how="left", maintain_order="left")
    return recordings.with_columns(subtitles=pl.coalesce("erased", "subtitles")).drop("erased")
