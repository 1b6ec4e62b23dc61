"""Can a task be answered without the skill that it claims to test?"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator

import polars as pl

from curation.audit.evidence import Evidence
from curation.audit.finding import Fault, Outcome, Skipped, check, noted
from curation.core import tables
from curation.core.tables import Row
from curation.core.terminal import percent
from curation.evaluation.headline import blind_headline
from curation.kinds.base import TaskKind
from curation.kinds.mentions import mentions, plain

_NO_LABELS = Skipped("no task has labels that this edition shares")
_LEAST_ITEMS = 30  # on fewer, a classifier's lead is luck


@check(
    title="A constant answer scores well",
    advice="Balance the classes, and report the constant answer beside every score.",
    limit=0.6,
)
def constant_answer(evidence: Evidence, limit: float) -> Outcome:
    info, faults = evidence.release.info, []
    best, blind = info.best_published, blind_headline(info, evidence.scores)
    if best and blind is not None and blind >= best.score and not info.absent_tasks:
        faults.append(
            Fault(
                f"Constant answers, one for each label set of a task, reach {percent(blind)} under the paper's rule. "
                f"That is above the best published model's {percent(best.score)} ({best.model})."
            )
        )
    for name, scores in evidence.scores.items():
        metric, best = scores["main_metric"], info.tasks[name].scoring.best_published
        constant = scores["baselines"]["majority"]
        answers = " / ".join(", ".join(answer) for answer in constant["answers"][:3])[:200]
        said = f'{name}: always answering "{answers}" scores {percent(constant[metric])} ({metric})'
        if best and constant[metric] >= best.score:
            faults.append(Fault(f"{said}, above the best published model's {percent(best.score)} ({best.model})."))
        elif constant[metric] > limit:
            faults.append(Fault(f"{said}."))
    return faults if evidence.scores else _NO_LABELS


def _classifier(baseline: str, using: str, evidence: Evidence, limit: float) -> Outcome:
    faults, tried = [], False
    for name, scores in evidence.scores.items():
        baselines, metric = scores["baselines"], scores["main_metric"]
        if baseline in baselines and scores["tested"] >= _LEAST_ITEMS:
            tried = True
            reached, constant = baselines[baseline][metric], baselines["majority"][metric]
            if reached > constant + limit:
                faults.append(
                    Fault(
                        f"{name}: {using} alone give {percent(reached)}, against {percent(constant)} for a "
                        "constant answer."
                    )
                )
    return faults if tried else Skipped(f"no task has {using} for {_LEAST_ITEMS} labelled items")


def _telling(items: pl.DataFrame, column: str, kind: TaskKind) -> pl.DataFrame:
    """The items whose text in `column` gives their answer away, with that text as a `note`."""
    asked = items.select(column, "choices", "answer").drop_nulls(column).unique()
    texts = asked[column].n_unique()
    # A prompt that all items share gives nothing away, though its wording may favour one label.
    if column == "prompt" and texts <= asked["choices"].n_unique() and texts < asked["answer"].n_unique():
        asked = asked.clear()
    tells = [kind.given_away(text, answer, choices or []) for text, choices, answer in asked.iter_rows()]
    telling = asked.filter(pl.Series(tells, dtype=pl.Boolean))
    return items.join(telling, on=[column, "answer"], how="semi").select(*tables.CLIP, note=column)


@check(
    title="Prompts or transcripts give the answer away",
    advice="Reword the prompt, or drop the clips whose line names the label.",
    action="fail",
    limit=0.2,
)
def answer_in_prompt(evidence: Evidence, limit: float) -> Outcome:
    """By default, `run` shows the transcript with the prompt."""
    faults = []
    for name, task in evidence.release.info.tasks.items():
        items = evidence.of_task(name).select(*tables.CLIP, "prompt", "transcript", "choices", "answer")
        items = items.drop_nulls("answer")
        if items.is_empty():
            continue
        prompts = _telling(items, "prompt", task.rules)
        spoken = _telling(items.join(prompts, on=tables.CLIP, how="anti"), "transcript", task.rules)
        minor = (len(prompts) + len(spoken)) / len(items) <= limit or task.select == "given"
        for wrong, what in ((prompts, "prompts"), (spoken, "transcripts, which `run` shows by default,")):
            if len(wrong):
                text = f"{name}: {len(wrong):,} of {len(items):,} {what} name their own answer."
                faults.append(Fault(text, noted(wrong, pl.col("note")), minor=minor))
    return faults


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
        with_notes = items.select(*tables.CLIP, "answer", *texts).filter(pl.any_horizontal(pl.col(texts).is_not_null()))
        for row in with_notes.iter_rows(named=True):
            for field, text in _notes(row, described):
                present[field] += 1
                if mentions(plain(text), row["answer"]):
                    naming[field].append({"source": row["source"], "clip_id": row["clip_id"], "note": text[:600]})
    faults = [
        Fault(
            f"`{field}` names the label in {len(rows):,} of {present[field]:,} items "
            f"({len(rows) / present[field]:.0%}).",
            noted(pl.DataFrame(rows), pl.col("note")),
        )
        for field, rows in naming.items()
        if len(rows) / present[field] > limit
    ]
    return faults if present else Skipped("no labelled item ships a clue or cue")


@check(
    title="The words alone predict the label",
    advice="If the task should need sound or picture, add clips whose words mislead; else report a text-only baseline.",
    limit=0.15,
)
def text_shortcut(evidence: Evidence, limit: float) -> Outcome:
    return _classifier("text", "the words", evidence, limit)


@check(
    title="Source, speaker and length predict the label",
    advice="Balance the classes within each source and speaker.",
    limit=0.15,
)
def metadata_shortcut(evidence: Evidence, limit: float) -> Outcome:
    return _classifier("metadata", "source, speaker (else group) and duration", evidence, limit)
