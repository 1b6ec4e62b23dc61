"""Search an edition and its lock for what they must withhold, before either leaves the machine.

The card, the terms and the other descriptions are written from release.json and the rows alone, so those are searched.
"""

from collections.abc import Iterator
from itertools import islice

import polars as pl

from curation.core import tables
from curation.core.errors import InputError
from curation.core.terminal import printable
from curation.core.workspace.layout import Workspace
from curation.release import columns
from curation.release.info import ReleaseInfo
from curation.release.lock import Lock
from curation.release.reader import Release
from curation.tasks.screening.decisions import read_decisions

# Shorter names and lines, and bare numbers, are found everywhere by chance. Two Chinese characters are a name.
_SHORTEST_NAME, _SHORTEST_LINE = 3, 20  # bytes
_ROLES = """all annotator audience both boy child default everyone female girl human interviewer listener male man model
    narrator none other participant person rater speaker test train unknown user voice woman""".split()
# Keys that name authors and models on purpose, or hold only the toolkit's own words.
_PASSED_OVER = {"citation", "creator", "generated", "models", "bertscore", "lowered_gates"}
_IDS = ["clip_id", "answer_clip"]
_SHARED = ["group", "copy_of"]  # named after a clip or a speaker of any source
_SHOWN = 20


def require_nothing_withheld(workspace: Workspace, release: Release, edition: Release, lock: Lock) -> None:
    """Stop if `edition` or `lock` holds a speaker or a line of a source that shares only ids, or a rater's name."""
    withheld = _withheld(workspace, release)
    if withheld.is_empty():
        return
    texts = pl.concat([_descriptions(edition.info, lock), *_cells(edition, lock)]).drop_nulls("text").unique()
    found = _as_words(pl.col("text")).str.extract_many(withheld["words"].unique().implode(), overlapping=True)
    hits = texts.with_columns(words=found).explode("words").join(withheld, on="words")
    hits = hits.filter(pl.col("only").is_null() | (pl.col("only") == pl.col("kind")))
    hits = hits.select("place", "kind", "value", "source").unique().sort(pl.all())
    if len(hits):
        found_in = (
            f"{place} holds the {kind} '{value[:80]}' of {source}" for place, kind, value, source in hits.rows()
        )
        listed = "".join(f"\n  - {printable(hit)}" for hit in islice(found_in, _SHOWN))
        raise InputError(
            "Nothing is published, because the edition would reveal what it must withhold. Take each out of the file "
            "that it comes from. If one is only spelt the same, or is public anyway, list it under `may_publish` in "
            f"{workspace.manifest_file}.{listed}"
        )


def _as_words(text: pl.Expr) -> pl.Expr:
    """In small letters, with one space on each side of every word. In a script without case, each sign is a word."""
    spaced = text.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\p{Lo}", " $0 ")
    return (" " + spaced + " ").str.replace_all(r"[^\p{L}\p{M}\p{N}]+", " ")


def _withheld(workspace: Workspace, release: Release) -> pl.DataFrame:
    """Each `value` with its `kind`, its `source` and its `words`."""
    build, is_closed = workspace.build, pl.col("source").is_in(release.info.closed_sources)
    clips = tables.CLIPS.scan(build).filter(is_closed).select("source", "speaker", "text", "context")
    turns = clips.select("source", "context").explode("context").unnest("context")
    raters = tables.VOTES.scan(build).filter(pl.col("rater_kind").fill_null("human") == "human")
    withdrawn = read_decisions(workspace.decisions_file).lazy().filter(action="drop")
    parts = [
        ("speaker", clips, "speaker"),
        ("speaker", turns, "speaker"),
        ("withdrawn speaker", withdrawn, "speaker"),
        ("rater", raters, "rater"),
        ("line", clips, "text"),
        ("line", turns, "text"),
        ("line", release.items.lazy().filter(is_closed), "transcript"),
    ]
    values = pl.concat(rows.select("source", kind=pl.lit(kind), value=column).unique() for kind, rows, column in parts)
    values = values.drop_nulls("value").with_columns(words=_as_words(pl.col("value")))
    allowed = pl.DataFrame({"value": [*_ROLES, *workspace.manifest.may_publish]}).select(_as_words(pl.col("value")))
    shortest = pl.when(kind="line").then(_SHORTEST_LINE).otherwise(_SHORTEST_NAME)
    return values.filter(
        pl.col("words").str.strip_chars().str.len_bytes() >= shortest,
        pl.col("words").str.contains(r"\p{L}"),
        ~pl.col("words").is_in(allowed.to_series().implode()),
    ).collect()


def _descriptions(info: ReleaseInfo, lock: Lock) -> pl.DataFrame:
    """As in `_cells`, each `text` has its `place`, and the `only` kind of value that it must not hold, or null."""
    described = [info.model_dump(mode="json"), lock.header.model_dump()]
    for name in info.sources.keys() - info.coded_sources:
        for description in described:  # these say how to read the source's ids, which are published
            description["sources"][name] |= dict.fromkeys(["pattern", "values", "exclude"])
    texts = [pair for description in described for pair in _texts_in(description, [])]
    return pl.DataFrame(texts, ["place", "text"], orient="row").with_columns(only=pl.lit(None, pl.String))


def _texts_in(value: object, keys: list[str]) -> Iterator[tuple[str, str]]:
    place = f"the key {'.'.join(keys)}"
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, list):
        for part in value:
            yield from _texts_in(part, keys)
    elif isinstance(value, dict):
        for key in value.keys() - _PASSED_OVER:
            yield place, str(key).replace("_", "")  # `max_seconds` is not about Max
            yield from _texts_in(value[key], [*keys, str(key)])


def _cells(edition: Release, lock: Lock) -> Iterator[pl.DataFrame]:
    """An open source's own columns are its to publish, whatever words they hold, and so are public ids."""
    info, items = edition.info, edition.items

    def texts(rows: pl.DataFrame, name: str, where: str = "the edition's", only: str | None = None) -> pl.DataFrame:
        distinct = rows.select(text=name).unique()
        if rows.schema[name].is_nested():
            distinct = distinct.select(text=pl.struct("text").struct.json_encode())
        return distinct.select(place=pl.lit(f"{where} column {name}"), text="text", only=pl.lit(only, pl.String))

    closed = items.filter(pl.col("source").is_in(info.closed_sources))
    is_coded = pl.col("source").is_in(info.coded_sources)
    for name in columns.SCHEMA:
        kind = closed.schema[name]
        if name not in (*_IDS, *_SHARED) and not kind.is_numeric() and kind != pl.Boolean and closed[name].count():
            yield texts(closed, name)
    for name in _IDS:
        yield texts(items.filter(is_coded), name)
        yield texts(lock.rows.filter(is_coded), name, "the lock's")
    public = [name for name in info.sources if name not in info.coded_sources]
    for name in _SHARED:
        yield texts(items.filter(~pl.col(name).str.split("/").list.first().is_in(public)), name)
    yield texts(items, "extra", only="rater")
