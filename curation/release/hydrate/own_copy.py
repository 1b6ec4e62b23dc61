"""Read again, from someone's own copy of a source, what an edition withholds of its items."""

from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import polars as pl

from curation.agreement.consensus import consensus_labels
from curation.core import tables
from curation.core.progress import bar
from curation.core.workspace.layout import questions_of
from curation.core.workspace.manifest import Task
from curation.corpora import links
from curation.corpora.corpus import READERS
from curation.corpora.rated_spans import FOUND_IN, ratable_recordings
from curation.corpora.sources import read_corpus
from curation.media.originals import media_digest
from curation.release.hydrate.earlier_editions import in_current_form
from curation.release.info import ReleaseInfo
from curation.release.raters import recorded_rules
from curation.tasks import ids
from curation.tasks.candidates import candidates
from curation.tasks.prompts import with_prompts
from curation.tasks.screening.decided_labels import screen_labels
from curation.tasks.screening.withdrawal import REDACTIONS, redact

HashOf = Callable[[str], str]  # of a path in the copy
_FROM_SPAN = ["speaker", "dialogue", "episode", "sex", "age", "race", "ethnicity"]
_FROM_TASK = ["prompt", "context", "answer", "extra", *tables.CERTAINTY]


def reread(info: ReleaseInfo, source: str, folder: Path, items: pl.DataFrame) -> pl.DataFrame:
    """`items` with their annotations and media recipes filled in, and a `fault` where the copy lacks either.

    Those that the copy holds get their real ids back, and `published_id` stays the edition's.
    """
    items = items.with_columns(published_id="id")
    hash_of = cache(lambda path: media_digest(folder / path))
    if info.sources[source].reader == links.READER and info.sources[source].license.share != "ids":
        return _from_links(items, folder, hash_of)
    info.require(READERS, info.sources[source].reader)
    tasks = {name: about.task for name, about in info.tasks.items()}
    questions = questions_of(source, info.sources[source], tasks.values())
    corpus = read_corpus(source, info.sources[source], folder, questions, folder / "votes" / f"{source}.csv")
    frames = {table.name: frame for table, frame in corpus.annotations()}
    paths = dict(frames["recordings"].select("recording", "path").rows())
    spans = frames["spans"].with_columns(
        path=pl.col("recording").replace_strict(paths, default=None, return_dtype=pl.String)
    )
    # A clip that was found in footage or marked by raters has no row: its name says where it lies.
    files = {name: str(file) for name, file in ratable_recordings(corpus).items()}
    footage = FOUND_IN.replace_strict(files, default=None, return_dtype=pl.String)
    info = in_current_form(info, source, spans, frames["votes"])
    redactions = REDACTIONS.of(
        {"source": source, "clip_id": clip_id, **lost} for clip_id, lost in info.redactions.get(source, {}).items()
    )
    if items.select(ids.IS_CODE.any()).item():
        own = _hashed_clips(source, spans, files, hash_of)
        items, redactions = ids.decoded(items, own), ids.decoded(redactions, own)
    unlisted = items.join(spans, on="clip_id", how="anti").select(*tables.CLIP, path=footage).drop_nulls().unique()
    spans = pl.concat([spans, unlisted], how="diagonal")

    if info.sources[source].license.share == "ids":
        rules = recorded_rules(info, source, frames["votes"])
        asked = {(source, name): question for name, question in questions.items()}
        answers = screen_labels(consensus_labels(frames["votes"], frames["labels"], asked, rules), asked, rules)
        items = pl.concat(
            _with_annotations(part, spans, answers, redactions, tasks[task], source)
            for (task,), part in items.partition_by("task", as_dict=True).items()
        )
    return _with_recipes(items, spans, hash_of)


def _from_links(items: pl.DataFrame, folder: Path, hash_of: HashOf) -> pl.DataFrame:
    """The edition holds the table of links, so a folder of downloads is all that the reader needs."""
    videos = {url: links.Downloads(folder).get(url) for url in items["url"].drop_nulls().unique()}

    def by_link(values: dict[str, str]) -> pl.Expr:
        return pl.col("url").replace_strict(values, default=None, return_dtype=pl.String)

    paths = by_link({url: str(video.file) for url, video in videos.items() if video.file})
    spans = items.select(*tables.CLIP, "start", "end", *tables.FRAMING, path=paths).unique(tables.CLIP)
    losses = {
        url: "its link has not been fetched; add --fetch" if v.reason == links.UNFETCHED else f"{v.reason}: {v.detail}"
        for url, v in videos.items()
        if v.reason
    }
    return _with_recipes(items, spans, hash_of).with_columns(detail=pl.coalesce(by_link(losses), "detail"))


def _hashed_clips(source: str, spans: pl.DataFrame, footage: dict[str, str], hash_of: HashOf) -> pl.DataFrame:
    """Every clip and recording of the copy, with its file's hash. Any of them may be what a code stands for."""
    named = [*spans.select("clip_id", "path").rows(), *footage.items()]
    hashes = _hashes([path for _, path in named], hash_of)
    return tables.CLIPS.of({"source": source, "clip_id": name, "sha256": hashes.get(path)} for name, path in named)


def _hashes(paths: Iterable[str | None], hash_of: HashOf) -> dict[str, str]:
    needed, hashes = sorted(set(filter(None, paths))), {}
    with bar("hash", len(needed), "file") as progress:
        for path in needed:
            hashes[path] = hash_of(path)
            progress.update()
    return hashes


def _with_annotations(
    items: pl.DataFrame, spans: pl.DataFrame, answers: pl.DataFrame, redactions: pl.DataFrame, task: Task, source: str
) -> pl.DataFrame:
    modality = pl.col("modality")
    shipped = items.select("clip_id", has_video=modality != "voice", has_audio=modality != "face")
    outcomes = tables.OUTCOMES.conform(items.select(*tables.CLIP, withdrawn=False))
    clips = spans.join(shipped, on="clip_id").join(outcomes, on=tables.CLIP)
    entry = task.entry(source).model_copy(update={"variant": None})
    rows = redact(candidates(clips, answers, task, entry, f"your copy of {source}"), redactions)
    rows = with_prompts(rows.drop("choices").join(items.select("clip_id", "choices"), on="clip_id"), task, entry)
    origin = pl.when(pl.col("text").is_not_null()).then(pl.lit("corpus"))
    own = rows.select("clip_id", *_FROM_SPAN, *_FROM_TASK, transcript="text", transcript_origin=origin)
    own = own.with_columns(own_reply=rows["answer_clip"])
    # The votes' agreement is with their own label, not with one that the curator put in its place.
    voted = pl.when(pl.col("label_origin") != "curator").then(pl.col("agreement", "difficulty", "modalities_disagree"))
    reply = pl.when(pl.col("answer_clip").is_not_null()).then("own_reply")  # an edition may say only that there is one
    completed = items.drop(own.columns[1:], strict=False).join(own, on="clip_id", how="left")
    return completed.with_columns(voted, answer_clip=pl.coalesce(reply, "answer_clip"))


def _with_recipes(items: pl.DataFrame, spans: pl.DataFrame, hash_of: HashOf) -> pl.DataFrame:
    replies = spans.select(answer_clip="clip_id", reply=pl.struct("source", "path", "start", "end", *tables.FRAMING))
    rows = items.join(spans.select("clip_id", "path", listed=True), on="clip_id", how="left").join(
        replies, on="answer_clip", how="left"
    )
    had_media, reply_path = pl.col("duration").is_not_null(), pl.col("reply").struct.field("path")
    rows = rows.with_columns(pl.when(had_media).then("path"))
    hashes = _hashes([*rows["path"], *rows.select(reply_path).to_series()], hash_of)

    def sha256(path: pl.Expr) -> pl.Expr:
        return path.replace_strict(hashes, default=None, return_dtype=pl.String)

    lacks = pl.coalesce(
        pl.when(ids.IS_CODE).then(pl.lit("no clip of your copy has the name and the file that the curator had")),
        pl.when(pl.col("listed").is_null()).then(pl.lit("your copy has no row for this clip")),
        pl.when(had_media & pl.col("path").is_null()).then(pl.lit("your copy has no file for this clip")),
        pl.when(pl.col("answer_clip").is_not_null() & reply_path.is_null()).then(
            pl.lit("your copy has no file for its reply")
        ),
    )
    return rows.with_columns(
        sha256=sha256(pl.col("path")),
        media_sha256=sha256(pl.col("path")),
        answer_recipe=pl.when(reply_path.is_not_null()).then(
            pl.col("reply").struct.with_fields(sha256=sha256(reply_path))
        ),
        fault=pl.when(lacks.is_not_null()).then(pl.lit("missing")),
        detail=lacks,
    )
