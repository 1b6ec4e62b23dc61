"""Does any text that comes with an item tell its answer?"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

import polars as pl

from curation.audit.evidence import Evidence
from curation.audit.finding import Edit, Fault, Outcome, Skipped, check, noted
from curation.core import tables
from curation.core.tables import Row
from curation.tasks.kinds.base import TaskKind
from curation.tasks.kinds.mentions import mentions, plain, word_forms

_SYMBOL = r"(?i)^(?:[a-z]|\d|yes|no|true|false)$"  # a label that stands for a choice, and is no word about the clip


def _telling(items: pl.DataFrame, column: str, kind: TaskKind) -> pl.DataFrame:
    """The items whose text in `column` gives their answer away, with that text as a `note`."""
    asked = items.select(column, "choices", "answer").drop_nulls(column).unique()
    texts = asked[column].n_unique()
    # A prompt that all items share gives nothing away, though its wording may favour one label.
    if column == "prompt" and texts <= asked["choices"].n_unique() and texts < asked["answer"].n_unique():
        asked = asked.clear()
    tells = [kind.given_away(text, answer, choices or []) for text, choices, answer in asked.iter_rows()]
    telling = asked.filter(pl.Series(tells, dtype=pl.Boolean))
    return items.join(telling, on=[column, "answer"], how="semi").select("id", *tables.CLIP, "answer", note=column)


def _without_label_words(task: str, items: pl.DataFrame, telling: pl.DataFrame, column: str) -> list[Edit]:
    """The rule leaves out every clip that says a label's word, so that saying one tells nothing either way."""
    said = {
        text[start:end]
        for note, answer in telling.select("note", "answer").unique().iter_rows()
        for text in [plain(note)]
        for start, end, _ in mentions(text, answer)
    }
    labels = items["answer"].explode().drop_nulls().unique().str.to_lowercase()
    words = {form for word in (*said, *labels) for form in word_forms(word) if re.fullmatch(r"\w+(?: \w+)*", form)}
    if not said or not words:
        return []
    edge = r"\b" if all(word.isascii() for word in words) else ""  # Chinese has no spaces
    rule = f"not regexp_like(coalesce({column}, ''), '(?i){edge}({'|'.join(sorted(words))}){edge}')"
    return [{task: {"where": rule}}]


@check(
    title="Prompts or transcripts give the answer away",
    advice="Reword the prompt, or drop the clips whose line names the label.",
    action="fail",
    limit=0.2,
)
def answer_in_prompt(evidence: Evidence, limit: float) -> Outcome:
    """By default, `run` shows the transcript with the prompt."""
    faults, tried = [], False
    for name, task in evidence.release.info.tasks.items():
        items = evidence.of_task(name).select("id", *tables.CLIP, "prompt", "transcript", "choices", "answer")
        items = items.drop_nulls("answer")
        if items.is_empty() or items["answer"].explode().str.contains(_SYMBOL).all():
            continue
        tried = True
        prompts = _telling(items, "prompt", task.rules)
        spoken = _telling(items.join(prompts, on=tables.CLIP, how="anti"), "transcript", task.rules)
        minor = (len(prompts) + len(spoken)) / len(items) <= limit or task.select == "given"
        transcripts = "texts" if evidence.is_table else "transcripts, which `run` shows by default,"
        for wrong, what, column in ((prompts, "prompts", "text"), (spoken, transcripts, "transcript")):
            if len(wrong):
                text = f"{name}: {len(wrong):,} of {len(items):,} {what} name their own answer."
                edits = _without_label_words(name, items, wrong, column) if task.has_labels else []
                faults.append(Fault(text, noted(wrong, pl.col("note")), minor, wrong["id"], edits))
    if tried and (evidence.items["prompt"].count() or evidence.items["transcript"].count()):
        return faults
    return Skipped("no item has both a text and an answer in words")


def _notes(row: Row, described: list[str]) -> Iterator[tuple[str, str]]:
    """The free text that ships with an item, which a judge may be shown."""
    yield from (
        (f"extra.{key}", text)
        for key, text in json.loads(row["extra"] or "{}").items()
        if isinstance(text, str) and " " in text
    )
    yield from ((column, "; ".join(row[column])) for column in ("audio_cues", "visual_cues") if row[column])
    yield from ((column, row[column]) for column in described if row[column])


@check(
    title="Clues or cues name the label",
    advice="Never show it to the tested model. A judge that reads it is no independent witness.",
    limit=0.2,
)
def answer_in_evidence(evidence: Evidence, limit: float) -> Outcome:
    present: Counter[str] = Counter()
    naming = defaultdict(list)
    described = [name for name, column in evidence.release.info.cue_columns.items() if column.holds == "text"]
    for items in evidence.labelled.values():
        texts = ["extra", "audio_cues", "visual_cues", *described]
        with_notes = items.select("id", "task", *tables.CLIP, "answer", *texts)
        with_notes = with_notes.filter(pl.any_horizontal(pl.col(texts).is_not_null()))
        for row in with_notes.iter_rows(named=True):
            for field, text in _notes(row, described):
                present[field] += 1
                if mentions(plain(text), row["answer"]):
                    naming[field].append({key: row[key] for key in ("id", "task", *tables.CLIP)} | {"note": text[:600]})
    faults = [
        Fault(
            f"`{field}` names the label in {len(rows):,} of {present[field]:,} items "
            f"({len(rows) / present[field]:.0%}).",
            noted(pl.DataFrame(rows), pl.col("note")),
            touches=pl.Series([row["id"] for row in rows]),
            edits=[{row["task"]: {"drop_extra": [field.removeprefix("extra.")]} for row in rows}]
            if field.startswith("extra.")
            else [],
        )
        for field, rows in naming.items()
        if len(rows) / present[field] > limit
    ]
    return faults if present else Skipped("no labelled item ships a clue or cue")
