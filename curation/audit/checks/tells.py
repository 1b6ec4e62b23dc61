"""Does any text that comes with an item tell its answer?"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from statistics import fmean

import polars as pl

from curation.audit.checks.guessers import NEARLY_PERFECT
from curation.audit.evidence import Evidence
from curation.audit.finding import NO_BUILD, Edit, Fault, Outcome, Skipped, check, noted
from curation.audit.luck import is_luck
from curation.core import tables
from curation.core.errors import counted
from curation.core.tables import Row
from curation.evaluation.classifiers import without_choices, words_in, words_of
from curation.evaluation.parts import has_own_choices
from curation.tasks.kinds.base import TaskKind
from curation.tasks.kinds.mentions import mentions, plain, word_forms

_SYMBOL = r"(?i)^(?:[a-z]|\d|yes|no|true|false)$"  # a label that stands for a choice, and is no word about the clip


def _telling(items: pl.DataFrame, column: str, kind: TaskKind, tries: int) -> pl.DataFrame:
    """The items whose text in `column` gives their answer away, with that text as a `note`."""
    asked = items.select(column, "choices", "answer").drop_nulls(column)
    # A prompt that all items share gives nothing away, though its wording may favour one label.
    texts = asked[column].n_unique()
    if column == "prompt" and texts <= asked["choices"].n_unique() and texts < asked["answer"].n_unique():
        asked = asked.clear()
    if kind.has_labels and not kind.several_questions:
        tells = _name_their_answers(asked, has_own_choices(items, kind), tries)
    else:
        tells = [kind.given_away(text, answer, choices or []) for text, choices, answer in asked.iter_rows()]
    telling = asked.filter(pl.Series(tells, dtype=pl.Boolean)).unique([column, "answer"])
    return items.join(telling, on=[column, "answer"], how="semi").select("id", *tables.CLIP, "answer", note=column)


def _name_their_answers(asked: pl.DataFrame, own_choices: bool, tries: int) -> list[bool]:
    """A text may name a choice by chance. Texts tell only if the choices that they name are right more often."""
    rows, named = asked.rows(), cache(_quoted_choice if own_choices else _named_label)
    picks = [named(text, tuple(choices or ())) for text, choices, _ in rows]
    tells = [pick in answer for pick, (_, _, answer) in zip(picks, rows, strict=True)]
    uses = Counter(label for _, _, answer in rows for label in answer)
    chances = [
        len(answer) / len(choices) if own_choices else uses[pick] / len(rows)
        for pick, (_, choices, answer) in zip(picks, rows, strict=True)
        if pick
    ]
    if not chances or is_luck(sum(tells) / len(chances), fmean(chances), len(chances), tries):
        return [False] * len(rows)
    return tells


def _named_label(text: str, choices: tuple[str, ...]) -> str | None:
    return _foremost(Counter(label for _, _, label in mentions(plain(text), choices)))


def _quoted_choice(text: str, choices: tuple[str, ...]) -> str | None:
    said = f" {' '.join(words_in(without_choices(text, choices)))} "
    return _foremost(Counter({choice: said.count(f" {' '.join(words_in(choice))} ") for choice in choices}))


def _foremost(counts: Counter[str]) -> str | None:
    """What is named more often than all else."""
    (first, most), (_, runner_up), *_ = [*counts.most_common(2), ("", 0), ("", 0)]
    return first if most > runner_up else None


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
    fail_at=NEARLY_PERFECT,
)
def answer_in_prompt(evidence: Evidence, limit: float) -> Outcome:
    """A model that gets the transcript reads the answer there, and one that gets the sound hears it."""
    found: list[Fault | Skipped] = []
    tasks = evidence.release.info.tasks
    for name, task in tasks.items():
        items = evidence.of_task(name).drop_nulls("answer")
        lacking = int((words_of(items) == "").sum())
        items = items.select("id", *tables.CLIP, "corpus", "prompt", "transcript", "choices", "answer")
        if items.is_empty() or items["answer"].explode().str.contains(_SYMBOL).all() or task.rules.numeric:
            found.append(Skipped("no answers in words", name))
            continue
        prompts = _telling(items, "prompt", task.rules, 2 * len(tasks))
        spoken = _telling(items.join(prompts, on=tables.CLIP, how="anti"), "transcript", task.rules, 2 * len(tasks))
        share = (len(prompts) + len(spoken)) / len(items)
        # A question about a story is answered from the story, so there only nearly all are too many.
        is_read = has_own_choices(items, task.rules)
        is_given = task.select == "given" and not evidence.is_table
        minor, level = share <= limit or is_given or is_read, share if is_read and not is_given else 0
        transcripts = "texts" if evidence.is_table else "transcripts"
        for wrong, what, column in ((prompts, "prompts", "text"), (spoken, transcripts, "transcript")):
            if len(wrong):
                text = f"{name}: {len(wrong):,} of {len(items):,} {what} name their own answer."
                edits = _without_label_words(name, items, wrong, column) if task.has_labels and not is_read else []
                found.append(Fault(text, noted(wrong, pl.col("note")), minor, wrong["id"], edits, level))
        if lacking:
            why = f"{lacking:,} of {counted(len(items), 'item')} have no words"
            found.append(Skipped(why, name, is_minor=2 * lacking < len(items)))
    return found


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


@check(
    title="A model's transcripts could not be trusted",
    advice="Check the source's `language`, give its own text, or turn its transcription off.",
    limit=0.05,
    harms="certainty",
)
def doubtful_transcripts(evidence: Evidence, limit: float) -> Outcome:
    """Such a transcript is left out, so its item has no words."""
    if not evidence.build:
        return NO_BUILD
    clips = tables.TRANSCRIPTS.read(
        evidence.build.folder, columns=[*tables.CLIP, "transcript_origin", "transcript_doubt"]
    )
    clips = clips.join(tables.clips_in(evidence.items), on=tables.CLIP, how="semi")
    origin = pl.col("transcript_origin")
    heard = clips.filter((origin == "model") | (origin.is_null() & pl.col("transcript_doubt").is_not_null()))
    faults = []
    for (source,), own in heard.sort(tables.CLIP).partition_by("source", as_dict=True).items():
        if len(doubted := own.drop_nulls("transcript_doubt")) > limit * len(own):
            reasons = (
                doubted["transcript_doubt"].value_counts().sort("count", "transcript_doubt", descending=[True, False])
            )
            listed = ", ".join(f"{count:,} {reason}" for reason, count in reasons.rows())
            text = f"{source}: {len(doubted):,} of {len(own):,} transcripts were left out ({listed})."
            if reasons["transcript_doubt"][0] == "other_language":
                text += " The language that is heard is not the source's."
            faults.append(Fault(text, noted(doubted, pl.col("transcript_doubt"))))
    return faults if len(heard) else Skipped("no model wrote a transcript")
