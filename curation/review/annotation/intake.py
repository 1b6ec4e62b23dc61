"""Add raters' answers to votes/: all of them, or after a mistake none."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import get_args

import polars as pl

from curation.agreement import vote_store
from curation.agreement.ballots import NO_VOTE
from curation.agreement.ratings import RatedSheet
from curation.agreement.table_layouts import Layout
from curation.agreement.votes import MODALITIES
from curation.core import tables
from curation.core.digests import file_digest
from curation.core.errors import InputError, suggest
from curation.core.io.user_files import parse_conditions
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.core.workspace.sources import RaterKind
from curation.corpora.corpus import Corpus
from curation.corpora.sources import read_source
from curation.review.annotation import checks
from curation.review.annotation.corrections import Tally, later_answers
from curation.review.annotation.forms import Form, forms_of
from curation.review.annotation.label_studio import UNTIMED
from curation.review.annotation.locator import CLIP_COLUMNS, FILE_COLUMNS, Locator
from curation.review.annotation.rater_names import name_raters, respell_raters
from curation.review.annotation.returned import read_returned
from curation.tasks.candidates import SHOWN_MODALITY

_MOST_MISTAKES = 20


def import_answers(
    workspace: Workspace,
    paths: Sequence[Path],
    sources: Sequence[str] = (),
    rater: str | None = None,
    rater_from: str | None = None,
    renamed: Mapping[str, str] = {},
    *,
    columns: Mapping[str, str] = {},
    where: Mapping[str, str] | Sequence[str] = (),
    missing: Sequence[str] = (),
    revert: bool = False,
) -> Tally:
    """With `revert`, these answers hold even where later ones are stored."""
    forms = forms_of(workspace, sources)
    with vote_store.lock(workspace):
        corpora = {source: read_source(workspace, source) for source in forms}
        codes = vote_store.read_codes(workspace).iter_rows()
        locator = Locator(corpora, {code: (source, clip_id) for code, source, clip_id, _ in codes})
        layout = Layout(
            where=parse_conditions(where),
            missing=missing,
            renamed=columns,
            item_names=[*CLIP_COLUMNS, *FILE_COLUMNS],
            is_item=locator.knows,
        )
        sheets, stems = read_returned(paths, [field for form in forms.values() for field in form], layout, locator)
        if not sheets:
            raise InputError(f"There is no answer in {', '.join(map(str, paths))}. Were they saved after filling in?")
        given = {name: [*corpora[name].votes, vote_store.read_answers(workspace.votes_file(name))] for name in forms}
        known = sorted({name for own in given.values() for part in own for name in part["rater"].drop_nulls().unique()})
        name_raters(sheets, stems, known, rater, rater_from)
        respell_raters(sheets, known, renamed)
        checked = checks.take_answers(workspace, sheets, forms)
        answers = _answers(sheets, locator, forms, _panels(workspace, corpora), missing)
        tally: Tally = defaultdict(Counter)
        added = {source: list(later_answers(own, given[source], tally, revert)) for source, own in answers.items()}
        for source, rows in added.items():
            vote_store.append(workspace.votes_file(source), vote_store.ANSWERS, rows)
        vote_store.append(vote_store.check_files(workspace)[1], vote_store.CHECK_ANSWERS, checked)
        for answer in checked:
            tally[answer["path"], answer["rater"]]["checks"] += 1
    return tally


def _answers(
    sheets: list[RatedSheet],
    locator: Locator,
    forms: Mapping[str, Form],
    panels: Mapping[tuple[str, str, str], str],
    missing: Sequence[str],
) -> dict[str, list[Row]]:
    """By source. The mistakes of all files are told at once, so that each rater is asked only once."""
    mistakes: list[str] = []

    @contextmanager
    def noting_mistakes() -> Iterator[None]:
        try:
            yield
        except InputError as error:
            mistakes.append(str(error))
            if len(mistakes) == _MOST_MISTAKES:
                raise _refusal([*mistakes, "There may be more."]) from error

    located = []
    for sheet in sheets:
        file = _about_file(sheet.path)
        for rating in sheet.ratings:
            with noting_mistakes():
                if any(UNTIMED in cells for cells in rating.answers.values()):
                    raise InputError(
                        f"{rating.place}: an answer is for a region whose start and end in seconds are not in this "
                        "file. Export as JSON, and mark regions on an <Audio> tag: a <Video> tag counts in frames."
                    )
                row = dict(rating.row)
                locator.locate(row, rating.place)
                located.append((file, rating, row))
    locator.settle()

    answers = defaultdict(list)
    for file, rating, row in located:
        source, where = row["source"], rating.place
        fields = {field.question: field for field in forms[source]}
        timed = {"answered_at": rating.at.isoformat(), "timed_by": "page"} if rating.at else {}
        about = {**file, **timed, "clip_id": row["clip_id"], "rater": rating.rater, "place": where}
        for question, cells in rating.answers.items():
            with noting_mistakes():
                if question not in fields:
                    raise InputError(f"{where}: no task asks {question} of the source {source}. Clear the cell.")
                if labels := fields[question].labels(cells, missing):
                    modality, value = _one_of(row, "modality", MODALITIES, where), fields[question].vote(labels, where)
                    answer = {
                        "question": question,
                        "modality": modality or panels.get((source, row["clip_id"], question), "any"),
                        "rater_kind": _one_of(row, "rater_kind", get_args(RaterKind), where),
                        "value": value,
                        "abstained": None if value else "yes",
                    }
                    answers[source].append(about | answer)
    if mistakes:
        raise _refusal(mistakes)
    return answers


def _about_file(path: Path) -> Row:
    """Its answers were given by the time that it was saved."""
    now = datetime.now(UTC)
    saved = min(datetime.fromtimestamp(path.stat().st_mtime, UTC), now) if path.is_file() else now
    digest = file_digest(path)[:16] if path.is_file() else None
    return {
        "path": path,
        "file": path.name,
        "file_digest": digest,
        "answered_at": saved.isoformat(),
        "timed_by": "file",
    }


def _one_of(row: Row, column: str, valid: Sequence[str], where: str) -> str | None:
    word = (row.get(column) or "").lower()
    word = "" if word in NO_VOTE else word
    if word and word not in valid:
        raise InputError(f"{where}: '{word}' is no {column}. {suggest(word, valid)}")
    return word or None


def _panels(workspace: Workspace, corpora: Mapping[str, Corpus]) -> dict[tuple[str, str, str], str]:
    """Where a corpus keeps its votes apart by modality, a new vote joins those on what the clip shows."""
    parts = [votes.with_columns(source=pl.lit(name)) for name, corpus in corpora.items() for votes in corpus.votes]
    votes, key = pl.concat([tables.VOTES.of(), *parts]), [*tables.CLIP, "question"]
    apart = votes.filter(pl.col("modality") != "any").select("source", "question", "modality").unique()
    if apart.is_empty() or not tables.CLIPS.path(workspace.build).exists():
        return {}
    shown = tables.CLIPS.read(workspace.build).select(*tables.CLIP, modality=SHOWN_MODALITY)
    # A task would prefer one such vote to all that a clip has for any modality.
    together = votes.filter((pl.col("modality") == "any").all().over(key))
    joined = shown.join(apart, on=["source", "modality"]).join(together, on=key, how="anti")
    return {(source, clip_id, question): modality for source, clip_id, modality, question in joined.iter_rows()}


def _refusal(mistakes: list[str]) -> InputError:
    return InputError("\n  ".join(["Nothing was imported.", *mistakes]))
