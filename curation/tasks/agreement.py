"""How far raters agree on one task, and how well a person does on it."""

from typing import TypedDict

import polars as pl

from curation.agreement import thresholds
from curation.agreement.alpha import alpha_of
from curation.agreement.ballots import JOINER
from curation.agreement.human import human_score
from curation.agreement.panels import counted_votes
from curation.agreement.units import Votes, in_panel, panels
from curation.core import tables
from curation.core.io.user_files import column_name
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.core.workspace.manifest import SourceEntry, Task
from curation.core.workspace.merged_questions import counted_question
from curation.tasks.exclusions import CANDIDATE, USABLE
from curation.tasks.kinds.base import KINDS
from curation.tasks.label_maps import label_rules
from curation.tasks.recount import OUTVOTED

# Clips that the task would take but for their votes or a quota. The released ones alone would be a pool that the
# held-out vote had helped to choose.
_ELIGIBLE = CANDIDATE | pl.col("reason").is_in([*thresholds.REASONS, OUTVOTED, "label_dropped"])
TASK_COLUMNS = ["source", "clip_id", "modality", "label_origin", "answer", "reason"]  # what is read of a task's rows


class Certainty(TypedDict):
    agreement: float  # the mean over clips
    human: float | None


def task_agreement(
    workspace: Workspace, task: Task, rows: pl.DataFrame, votes: Votes, trials: pl.DataFrame
) -> list[Row]:
    """For each source and question with votes: alpha over the task's items, and the human score."""
    results = []
    for source in task.entries:
        entry, mine = task.entry(source), rows.filter(source=source)
        for asked in entry.questions:
            name = counted_question(entry, asked)
            question = workspace.questions(source)[name]
            counted = [
                in_panel(
                    counted_votes(part, question, workspace.settings.agreement, source), panel, "modality", "origin"
                )
                for panel, _, part in panels(votes, {(source, name): question})
            ]
            if not counted or (cast := _on_items(pl.concat(counted), mine.filter(USABLE))).is_empty():
                continue
            own = _trials_on(mine.filter(_ELIGIBLE), trials.filter(source=source), entry, asked)
            classes = mine.filter(USABLE)["answer"].list.join(JOINER).value_counts()
            balance = dict(classes.iter_rows()) if _evens_classes(task) else None
            human, origin = human_score(own, balance, KINDS[task.kind]), cast["origin"][0]
            rated = mine.filter(USABLE, label_origin=origin).join(cast, on="clip_id", how="semi")
            results.append(
                {
                    "source": source,
                    "question": column_name(asked),
                    "origin": origin,
                    **alpha_of(cast, question.level),
                    "human": human and human | {"items": len(rated), "task_items": len(rows.filter(USABLE))},
                }
            )
    return results


def certainty(clips: pl.DataFrame, items: pl.DataFrame, task: Task, trials: pl.DataFrame) -> Certainty | None:
    """How sure the raters are of these clips. Each class counts as it does among the `items`, so that two compare."""
    label = pl.col("answer").list.join(JOINER)
    classes = dict(items.select(label).to_series().value_counts().iter_rows()) if _evens_classes(task) else None
    weight = label.replace_strict(classes, default=0) / pl.len().over(label) if classes else pl.lit(1.0)
    voted = clips.drop_nulls("agreement").select("agreement", weight=weight)
    if not voted["weight"].sum():
        return None
    entries = {source: task.entry(source) for source in task.entries}
    own = [
        _trials_on(clips.filter(source=source), trials.filter(source=source), entry, asked)
        for source, entry in entries.items()
        for asked in entry.questions
    ]
    human = human_score(pl.concat(own), classes)
    mean = voted["agreement"].dot(voted["weight"]) / voted["weight"].sum()  # type: ignore[operator]
    return Certainty(agreement=round(float(mean), 4), human=human["score"] if human else None)


def _evens_classes(task: Task) -> bool:
    kind = KINDS[task.kind]
    return not kind.several_questions and (not kind.several_labels if task.without_shortcuts else task.balance)


def _trials_on(clips: pl.DataFrame, trials: pl.DataFrame, entry: SourceEntry, asked: str) -> pl.DataFrame:
    """A source's trials of held-out votes on these clips, in the task's own labels."""
    spelling = label_rules(entry.questions[asked] or [], entry.map)
    respelt = pl.element().str.to_lowercase().replace({old: new for old, new in spelling.items() if new})
    dropped = [old for old, new in spelling.items() if new is None]
    own = _on_items(trials.filter(question=counted_question(entry, asked)), clips).with_columns(
        pl.col("answer", "given")
        .list.eval(respelt)
        .list.unique()
        .list.set_difference(dropped)
        .list.eval(tables.IN_ORDER)
    )
    return own.filter(pl.col("answer").list.len() > 0)


def _on_items(rows: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """The rows about these clips from the raters, and on the modality, that their items' labels come from."""
    joined = rows.join(items.select("clip_id", shipped="modality", origin="label_origin"), on=["clip_id", "origin"])
    exact = pl.col("modality") == pl.col("shipped")
    return joined.filter(exact | ((pl.col("modality") == "any") & ~exact.any().over("clip_id")))
