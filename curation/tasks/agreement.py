"""How far raters agree on one task, and how well a person does on it."""

import polars as pl

from curation.agreement import thresholds
from curation.agreement.alpha import alpha_of
from curation.agreement.ballots import JOINER
from curation.agreement.human import human_score
from curation.agreement.panels import counted_votes
from curation.agreement.units import Votes, in_panel, panels
from curation.core.registry import KINDS
from curation.core.tables import Row
from curation.io.user_files import column_name
from curation.tasks.exclusions import USABLE
from curation.tasks.label_maps import label_rules
from curation.tasks.recount import OUTVOTED
from curation.workspace.layout import Workspace
from curation.workspace.manifest import Task
from curation.workspace.merged_questions import counted_question

# Clips that the task would take but for their votes or a quota. The released ones alone would be a pool that the
# held-out vote had helped to choose.
_ELIGIBLE = USABLE | pl.col("reason").is_in(
    [*thresholds.REASONS, OUTVOTED, "over_quota", "class_balance", "label_dropped"]
)
STANDING = ["source", "clip_id", "modality", "label_origin", "answer", "reason"]  # what is read of a task's rows


def task_agreement(
    workspace: Workspace, task: Task, rows: pl.DataFrame, votes: Votes, trials: pl.DataFrame
) -> list[Row]:
    """For each source and question with votes: alpha over the task's items, and the human score."""
    results = []
    for source in task.entries:
        entry, mine = task.entry(source), rows.filter(source=source)
        for asked, labels in entry.questions.items():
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
            spelling = label_rules(labels or [], entry.map)
            respelt = pl.element().str.to_lowercase().replace({old: new for old, new in spelling.items() if new})
            dropped = [old for old, new in spelling.items() if new is None]
            own = _on_items(trials.filter(source=source, question=name), mine.filter(_ELIGIBLE))
            own = own.with_columns(
                pl.col("answer", "given").list.eval(respelt).list.unique().list.set_difference(dropped).list.sort()
            )
            classes = mine.filter(USABLE)["answer"].list.join(JOINER).value_counts()
            balance = dict(classes.iter_rows()) if task.balance and not KINDS[task.kind].several_questions else None
            results.append(
                {
                    "source": source,
                    "question": column_name(asked),
                    "origin": cast["origin"][0],
                    **alpha_of(cast, question.level),
                    "human": human_score(own.filter(pl.col("answer").list.len() > 0), balance),
                }
            )
    return results


def _on_items(rows: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """The rows about these clips from the raters, and on the modality, that their items' labels come from."""
    joined = rows.join(items.select("clip_id", shipped="modality", origin="label_origin"), on=["clip_id", "origin"])
    exact = pl.col("modality") == pl.col("shipped")
    return joined.filter(exact | ((pl.col("modality") == "any") & ~exact.any().over("clip_id")))
