"""Give votes their clips. A vote on `<recording>@<start_ms>-<end_ms>` defines that span, whatever would now be cut."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from curation.core.io.user_files import LINE
from curation.corpora.corpus import Corpus
from curation.corpora.folder import File

FOUND_CLIP = re.compile(r"(.+)@(\d+)-(\d+)")
FOUND_IN = pl.col("clip_id").str.extract(f"^{FOUND_CLIP.pattern}$")  # its recording; null for any other clip
_RATER = pl.col("rater").str.to_lowercase()


def span_name(recording: str, start: float, end: float | None) -> str:
    return f"{recording}@{round(1000 * start)}-{'end' if end is None else round(1000 * end)}"


def footage_of(corpus: Corpus) -> dict[str, File]:
    return {name: File(row["path"]) for name, row in corpus.recordings.items() if row["uncut"]}


def ratable_recordings(corpus: Corpus) -> dict[str, File]:
    """The footage, and every other media file: raters may mark stretches in those too."""
    footage = footage_of(corpus)
    taken = set(footage.values())
    others = corpus.folder.media_by(lambda file: None if file in taken else str(file.with_suffix("")))
    return {name: files[0] for name, files in others.items()} | footage


def add_own_votes(corpus: Corpus, votes: pl.DataFrame, path: Path) -> None:
    """The votes of a source's own table, which may name footage by its file."""
    corpus.add_votes(_with_clips(corpus, votes, path, footage_of(corpus)))


def add_imported_votes(corpus: Corpus, answers: pl.DataFrame, path: Path) -> None:
    """Each replaces what the source holds from the same rater. An abstention is a vote with no value."""
    answers = _with_clips(corpus, answers, path, ratable_recordings(corpus))
    key = [pl.col("clip_id"), pl.col("question"), pl.col("modality"), _RATER]
    corpus.votes[:] = [votes.join(answers, on=key, how="anti", maintain_order="left") for votes in corpus.votes]
    corpus.add_votes(answers, mapped=False)


def _with_clips(corpus: Corpus, votes: pl.DataFrame, path: Path, recordings: Mapping[str, File]) -> pl.DataFrame:
    aliases = defaultdict(set)
    for name, file in recordings.items():
        for alias in {file.stem, file.name, str(file)}:
            aliases[alias].add(name)
    aliases.update({name: {name} for name in recordings})
    problems = {row["clip_id"]: row for row in corpus.problems}
    renamed = {}
    strays = votes.filter(~pl.col("clip_id").is_in(list(corpus.spans))).unique("clip_id", keep="first")
    for clip_id, line in strays.sort("clip_id").select("clip_id", LINE).iter_rows():
        found = FOUND_CLIP.fullmatch(clip_id)
        start, end = (int(found[2]) / 1000, int(found[3]) / 1000) if found else (0, 0)
        if found and len(aliases[found[1]]) == 1:
            (name,) = aliases[found[1]]
            renamed[clip_id] = span_name(name, start, end)
            if renamed[clip_id] not in corpus.spans:
                corpus.add_clip(renamed[clip_id], [recordings[name]], start=start, end=end)
        elif found and (lost := problems.get(found[1])):  # such as a link whose video is gone
            corpus.add_clip(clip_id, missing=lost["detail"], reason=lost["reason"], start=start, end=end)
        elif clip_id not in problems:
            corpus.leave_out(clip_id, "votes_without_clip", f"{path.name}, line {line}: no clip has this id")
    return votes.with_columns(pl.col("clip_id").replace(renamed))
