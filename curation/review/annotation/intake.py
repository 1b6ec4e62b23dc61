"""Add raters' answers to votes/: all of them, or after a mistake none."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import get_args

import polars as pl

from curation.agreement import vote_store
from curation.agreement.ballots import NO_VOTE
from curation.agreement.check_store import add_answers
from curation.agreement.votes import MODALITIES
from curation.core import tables
from curation.core.digests import file_digest
from curation.core.errors import InputError, counted, some, suggest
from curation.core.io.user_files import parse_conditions
from curation.core.progress import say
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.core.workspace.sources import RaterKind
from curation.corpora.corpus import Corpus
from curation.corpora.sources import read_source
from curation.review.annotation import checks
from curation.review.annotation.forms import Form, forms_of
from curation.review.annotation.label_studio import UNTIMED
from curation.review.annotation.locator import Locator
from curation.review.annotation.rater_names import name_raters
from curation.review.annotation.returned import Columns, read_files
from curation.review.annotation.returned_files import files_in
from curation.review.annotation.sheets import Sheet
from curation.review.annotation.web_pages import is_saved_page, read_pages
from curation.tasks.candidates import SHOWN_MODALITY

OUTCOMES = ["new", "corrected", "had already"]
_MOST_MISTAKES = 20
Key = tuple[str, str, str, str]  # `vote_store.ANSWER`, with the rater in lower case
# By file and rater: the OUTCOMES, "abstentions" among the first two, and new answers to "checks", which are no votes.
Tally = dict[tuple[Path, str], Counter[str]]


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
    """With `revert`, an answer that was corrected since holds again."""
    forms, said = forms_of(workspace, sources), Columns(columns, parse_conditions(where), missing)
    with vote_store.lock(workspace):
        corpora = {source: read_source(workspace, source) for source in forms}
        locator = Locator(corpora, vote_store.read_codes(workspace.codes_file))
        found = files_in(paths)
        saved = dict.fromkeys(filter(is_saved_page, found))
        others = [path for path in found if path not in saved]
        files = [*read_pages(saved), *read_files(others, forms.values(), said, locator)]
        sheets = [sheet for own in files for sheet in own]
        if not sheets:
            raise InputError(f"There is no answer in {', '.join(map(str, paths))}. Were they saved after filling in?")
        stored = {source: vote_store.read_answers(workspace.votes_file(source)) for source in forms}
        frames = [*(votes for corpus in corpora.values() for votes in corpus.votes), *stored.values()]
        known = sorted({name for frame in frames for name in frame["rater"].drop_nulls().unique()})
        name_raters(files, known, rater, rater_from)
        _respell(sheets, known, renamed)
        checked = checks.take_answers(workspace, sheets, forms)
        answers = _answers(sheets, locator, forms, _panels(workspace, corpora), missing)
        tally: Tally = defaultdict(Counter)
        added = {
            source: list(_additions(answers[source], corpora[source], stored[source], tally, revert))
            for source in answers
        }
        for source, rows in added.items():
            if rows:
                schema = dict.fromkeys(vote_store.ANSWERS, pl.String)
                vote_store.add_answers(workspace.votes_file(source), pl.DataFrame(rows, schema=schema))
        for answer in add_answers(workspace, checked):
            tally[answer["path"], answer["rater"]]["checks"] += 1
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
    sheets: list[Sheet],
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
        for where, row in sheet.rows:
            with noting_mistakes():
                if any(UNTIMED in cells for cells in row["answers"].values()):
                    raise InputError(
                        f"{where}: an answer is for a region whose start and end in seconds are not in this file. "
                        "Export as JSON, and mark regions on an <Audio> tag: a <Video> tag counts in frames."
                    )
                locator.locate(row, where)
                located.append((sheet, where, row))
    locator.settle()

    answers = defaultdict(list)
    readers = {field: field.reader(missing) for form in forms.values() for field in form}
    digests = {sheet.path: file_digest(sheet.path)[:16] if sheet.path.is_file() else None for sheet in sheets}
    for sheet, where, row in located:
        fields = {field.question: field for field in forms[row["source"]]}
        for question, cells in row["answers"].items():
            with noting_mistakes():
                if question not in fields:
                    raise InputError(f"{where}: no task asks {question} of the source {row['source']}. Clear the cell.")
                labels = sorted({label for cell in cells for label in readers[fields[question]].labels(cell)})
                if not labels:
                    continue
                modality = _one_of(row, "modality", MODALITIES, where)
                answers[row["source"]].append(
                    {
                        "clip_id": row["clip_id"],
                        "question": question,
                        "rater": row["rater"],
                        "modality": modality or panels.get((row["source"], row["clip_id"], question), "any"),
                        "rater_kind": _one_of(row, "rater_kind", get_args(RaterKind), where),
                        "value": fields[question].vote(labels, where),
                        "file": sheet.path.name,
                        "file_digest": digests[sheet.path],
                        "path": sheet.path,
                        "place": where,
                    }
                )
    if mistakes:
        raise _refusal(mistakes)
    return answers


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


class _History:
    """All that each rater has answered, in the source's own votes and then in each import."""

    def __init__(self, corpus: Corpus, stored: pl.DataFrame) -> None:
        self._values: dict[Key, list[str | None]] = defaultdict(list)
        for frame in (*corpus.votes, stored):
            for *key, value in frame.select(*vote_store.ANSWER, "value").iter_rows():
                self._values[_key(*key)].append(value)
        self._last_row: dict[Key, int] = {}
        self._first_row: dict[tuple[str | None, str, str], int] = {}  # of each file's answers by a rater to a question
        for number, (*key, digest) in enumerate(stored.select(*vote_store.ANSWER, "file_digest").iter_rows()):
            self._last_row[_key(*key)] = number
            if digest:
                self._first_row.setdefault((digest, key[3].lower(), key[1]), number)

    def of(self, key: Key) -> list[str | None]:
        return self._values.get(key, [])

    def settled_since(self, key: Key, digest: str | None) -> bool:
        """Whether this very file was imported before, and the answer that now holds is no older than that."""
        imported = self._first_row.get((digest, key[3], key[1]))
        return imported is not None and self._last_row.get(key, -1) >= imported


def _key(clip_id: str, question: str, modality: str, rater: str | None) -> Key:
    return clip_id, question, modality, (rater or "").lower()


def _additions(answers: list[Row], corpus: Corpus, stored: pl.DataFrame, tally: Tally, revert: bool) -> Iterator[Row]:
    """A copy of an old file, even one that was saved anew, must not undo the corrections that came after it."""
    history, outdated = _History(corpus, stored), defaultdict(list)
    in_file: dict[tuple[Key, Path], Row] = {}
    added: dict[Key, Row] = {}
    for answer in answers:
        key = _key(*(answer[name] for name in vote_store.ANSWER))
        value, earlier, counts = answer["value"], history.of(key), tally[answer["path"], answer["rater"]]
        _require_same(answer, in_file.setdefault((key, answer["path"]), answer), "Keep one.")
        if earlier[-1:] == [value] or (not revert and history.settled_since(key, answer["file_digest"])):
            counts["had already"] += 1
        elif value in earlier and not revert:
            counts["had already"] += 1
            outdated[answer["path"]].append(answer["clip_id"])
        elif added.setdefault(key, answer) is not answer:
            _require_same(answer, added[key], "Import the earlier file first, on its own.")
            counts["had already"] += 1
        else:
            counts["corrected" if earlier else "new"] += 1
            counts["abstentions"] += value is None
            yield answer
    for path, clips in outdated.items():
        say(
            f"{path} repeats {counted(len(clips), 'answer')} from before a correction ({some(clips)}), and the "
            "correction holds. If the rater has changed their mind again, import this file alone with --revert."
        )


def _require_same(answer: Row, first: Row, remedy: str) -> None:
    if first["value"] != answer["value"]:
        raise _refusal(
            [f"{answer['place']}: {answer['rater']} answers this clip otherwise in {first['place']}. {remedy}"]
        )


def _refusal(mistakes: list[str]) -> InputError:
    return InputError("\n  ".join(["Nothing was imported.", *mistakes]))
