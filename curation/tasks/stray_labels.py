"""A quick look for labels that a task does not know, so that a misspelling need not wait for the clips."""

import polars as pl

from curation.agreement.ballots import split_labels
from curation.agreement.ticks import TICKS
from curation.core import tables
from curation.core.io.user_files import column_name
from curation.core.spelling import fold_label
from curation.core.workspace.layout import Workspace
from curation.core.workspace.merged_questions import counted_question
from curation.tasks.kinds.base import KINDS
from curation.tasks.label_maps import label_rules
from curation.tasks.screening.decisions import read_decisions


def may_have_stray_labels(workspace: Workspace) -> bool:
    """It also sees labels that no item would use, so only drawing the tasks' pools settles the matter."""
    used = _labels_in_use(workspace)
    for task in workspace.tasks.values():
        if task.select == "given" or not KINDS[task.kind].has_labels:
            continue
        for source in task.entries:
            entry = task.entry(source)
            for question, labels in ({} if entry.numeric else entry.questions).items():
                names = [column_name(question), counted_question(entry, question)]
                found = used.filter(pl.col("question").is_in(names), source=source)["label"]
                if {*map(fold_label, found)} - label_rules(labels or [], entry.map).keys():
                    return True
    return False


def _labels_in_use(workspace: Workspace) -> pl.DataFrame:
    """By source and question: those of answers, of losing votes and of the curator's decisions."""
    answers, key = tables.CONSENSUS.scan(workspace.build), ["source", "question"]
    voted = pl.col("votes").list.eval(pl.element().struct.field("label"))
    given = pl.concat(answers.select(*key, label=column).explode("label") for column in (pl.col("answer"), voted))
    given = given.drop_nulls().unique().with_columns(pl.col("label").str.split(TICKS)).explode("label")
    decided = [
        (row["source"], column_name(row["question"]), label)
        for row in read_decisions(workspace.decisions_file).filter(action="relabel").to_dicts()
        for label in split_labels(row["label"])
    ]
    return pl.concat([given.collect(), pl.DataFrame(decided, given.collect_schema(), orient="row")])
