"""Add raters' answers to votes/: all of them, or after a mistake none."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import get_args

import polars as pl

from curation.agreement import vote_store
from curation.agreement.votes import MODALITIES
from curation.annotation.forms import Form, forms_of
from curation.annotation.locator import Locator
from curation.annotation.returned import Sheet, name_raters, read_files
from curation.core import tables
from curation.core.errors import InputError, suggest
from curation.core.tables import Row
from curation.corpora.corpus import Corpus
from curation.corpora.sources import read_source
from curation.tasks.candidates import SHOWN_MODALITY
from curation.workspace.layout import Workspace
from curation.workspace.sources import RaterKind

OUTCOMES = ["new", "corrected", "had already"]
_MOST_MISTAKES = 20
Tally = dict[tuple[Path, str], Counter[str]]  # by file and rater: the OUTCOMES, and "abstentions" among the first two


def import_answers(
    workspace: Workspace,
    paths: Sequence[Path],
    sources: Sequence[str] = (),
    rater: str | None = None,
    rater_from: str | None = None,
    renamed: Mapping[str, str] = {},
) -> Tally:
    forms = forms_of(workspace, sources)
    files = read_files(paths, {field.question for form in forms.values() for field in form})
    sheets = [sheet for own in files for sheet in own]
    if not sheets:
        raise InputError(f"There is no answer in {', '.join(map(str, paths))}. Were they saved after filling in?")
    with vote_store.lock(workspace):
        corpora = {source: read_source(workspace, source) for source in forms}
        stored = {source: vote_store.read_answers(workspace.votes_file(source)) for source in forms}
        frames = [*(votes for corpus in corpora.values() for votes in corpus.votes), *stored.values()]
        known = sorted({name for frame in frames for name in frame["rater"].drop_nulls().unique()})
        name_raters(files, known, rater, rater_from)
        _respell(sheets, known, renamed)
        answers = _answers(workspace, sheets, corpora, forms)
        tally: Tally = defaultdict(Counter)
        added = {
            source: list(_additions(answers[source], corpora[source], stored[source], tally)) for source in answers
        }
        for source, rows in added.items():
            if rows:
                schema = dict.fromkeys(vote_store.ANSWERS, pl.String)
                vote_store.add_answers(workspace.votes_file(source), pl.DataFrame(rows, schema=schema))
    return tally


def _respell(sheets: list[Sheet], known: list[str], renamed: Mapping[str, str]) -> None:
    """Ann and ann are one rater."""
    found = {name.lower() for sheet in sheets for name in sheet.raters}
    for old in renamed:
        if old.lower() not in found:
            raise InputError(f"--rename: these files have no rater '{old}'. {suggest(old, found)}")
    new_names, spelling = {old.lower(): new for old, new in renamed.items()}, {name.lower(): name for name in known}
    for sheet in sheets:
        for _, row in sheet.rows:
            name = new_names.get(row["rater"].lower()) or row["rater"]
            row["rater"] = spelling.setdefault(name.lower(), name)


def _answers(
    workspace: Workspace, sheets: list[Sheet], corpora: Mapping[str, Corpus], forms: Mapping[str, Form]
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

    locator, located = Locator(corpora, vote_store.read_codes(workspace.codes_file)), []
    for sheet in sheets:
        for where, row in sheet.rows:
            with noting_mistakes():
                locator.locate(row, where)
                located.append((sheet, where, row))
    locator.settle()

    answers, panels = defaultdict(list), _panels(workspace, corpora)
    for sheet, where, row in located:
        fields = {field.question: field for field in forms[row["source"]]}
        for question, text in row["answers"].items():
            with noting_mistakes():
                if question not in fields:
                    raise InputError(f"{where}: no task asks {question} of the source {row['source']}. Clear the cell.")
                modality = _one_of(row, "modality", MODALITIES, where)
                answers[row["source"]].append(
                    {
                        "clip_id": row["clip_id"],
                        "question": question,
                        "rater": row["rater"],
                        "modality": modality or panels.get((row["source"], row["clip_id"], question), "any"),
                        "rater_kind": _one_of(row, "rater_kind", get_args(RaterKind), where),
                        "value": fields[question].vote(text, where),
                        "file": sheet.path.name,
                        "file_digest": sheet.digest[:16],
                        "path": sheet.path,
                        "place": where,
                    }
                )
    if mistakes:
        raise _refusal(mistakes)
    return answers


def _one_of(row: Row, column: str, valid: Sequence[str], where: str) -> str | None:
    word = (row.get(column) or "").lower()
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


def _additions(answers: list[Row], corpus: Corpus, stored: pl.DataFrame, tally: Tally) -> Iterator[Row]:
    standing = {
        tuple(row[:-1]): row[-1]
        for frame in (*corpus.votes, stored)
        for row in frame.select(*vote_store.ANSWER, "value").iter_rows()
    }
    # A file that is imported again must not undo the corrections that came after it.
    imported = set(stored.select("file_digest", "rater", "question").iter_rows())
    firsts: dict[tuple[str, ...], Row] = {}
    for answer in answers:
        key, counts = tuple(answer[name] for name in vote_store.ANSWER), tally[answer["path"], answer["rater"]]
        if (answer["file_digest"], answer["rater"], answer["question"]) in imported:
            counts["had already"] += 1
            continue
        first = firsts.setdefault(key, answer)
        if first["value"] != answer["value"]:
            remedy = "Keep one." if first["path"] == answer["path"] else "Import the earlier file first, on its own."
            raise _refusal(
                [f"{answer['place']}: {answer['rater']} answers this clip otherwise in {first['place']}. {remedy}"]
            )
        if first is not answer or standing.get(key, "") == answer["value"]:
            counts["had already"] += 1
            continue
        counts.update(["corrected" if key in standing else "new", *["abstentions"] * (answer["value"] is None)])
        yield answer


def _refusal(mistakes: list[str]) -> InputError:
    return InputError("\n  ".join(["Nothing was imported.", *mistakes]))
