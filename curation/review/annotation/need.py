"""Which clips need votes: those that a task lacks only a sure label to use."""

from collections.abc import Collection
from typing import get_args

import polars as pl

from curation.agreement.consensus import consensus_labels
from curation.agreement.thresholds import REASONS
from curation.core import tables
from curation.core.io.user_files import column_name
from curation.core.workspace.layout import Workspace
from curation.core.workspace.manifest import SourceEntry, Task
from curation.core.workspace.sources import Origin
from curation.corpora.consent import NO_CONSENT
from curation.corpora.corpus import Corpus
from curation.review.annotation.forms import rated_entries, voted_question
from curation.tasks.candidates import SHOWN_MODALITY, candidates
from curation.tasks.exclusions import USABLE, rule_out
from curation.tasks.screening.decided_labels import CURATOR, screen_labels
from curation.tasks.screening.outcomes import decisions_on

NEEDS = ["no votes yet", "too few votes", "split votes", "settled"]  # the most pressing first
SETTLED = NEEDS.index("settled")
PLAYABLE = USABLE & pl.col("duration").is_not_null()  # of clips with their outcomes
_NEED_OF = dict.fromkeys(REASONS, 2) | {"no_label": 0, "no_votes": 0, "too_few_raters": 1}


def unanswered(answers: pl.DataFrame, entry: SourceEntry) -> list[str]:
    """The task's questions on which no clip has a vote or a label, of the origin that it wants."""
    known = set((answers.filter(origin=entry.origin) if entry.origin else answers)["question"])
    return [name for name in map(column_name, entry.questions) if name not in known]


def as_task_sees(
    clips: pl.DataFrame, answers: pl.DataFrame, task: Task, entry: SourceEntry, where: str
) -> pl.DataFrame:
    """One source's clips as a task sees them, even where it has no votes at all."""
    if not unanswered(answers, entry):
        return candidates(clips, answers, task, entry, where)
    return rule_out(clips, pl.lit(True), "agree", "no_label", "no votes yet").with_columns(raters=pl.lit(0, pl.Int64))


def clips_by_need(workspace: Workspace, corpus: Corpus, questions: Collection[str]) -> pl.DataFrame:
    """The last build's playable clips, with their `raters` and their `need`, an index into NEEDS.

    `sure` lists the labels that a clip has beyond doubt, as the source spells them.

    Votes, decisions and consent are read afresh, so that no build is needed between an import and the next export.
    """
    source, build = corpus.name, workspace.build
    frames = {table.name: frame for table, frame in corpus.annotations()}
    clips = tables.CLIPS.read(build).filter(source=source).join(tables.OUTCOMES.read(build), on=tables.CLIP)
    rules = workspace.settings.agreement
    consensus = consensus_labels(frames["votes"], frames["labels"], workspace.all_questions, rules)
    decided = decisions_on(workspace, clips, consensus)
    answers = screen_labels(consensus, workspace.all_questions, rules, decided)
    clips = clips.filter(PLAYABLE, pl.col("path").is_in(frames["recordings"]["path"].implode()))
    for gone in (decided.filter(action="drop"), frames["problems"].filter(reason=NO_CONSENT)):
        clips = clips.join(gone, on=tables.CLIP, how="anti")

    needs = [pl.DataFrame(schema={"clip_id": pl.String, "need": pl.Int64, "raters": pl.Int64})]
    for name, task, entry in rated_entries(workspace, source):
        if {voted_question(workspace, source, question) for question in entry.questions} & set(questions):
            drawn = clips.filter(pl.col("split").is_in(entry.within)) if entry.within else clips
            drawn = drawn.filter(corpus=entry.corpus) if entry.corpus else drawn
            rows = as_task_sees(drawn, answers, task, entry, f"{workspace.manifest_file}, tasks.{name}.from.{source}")
            need = pl.col("reason").replace_strict(_NEED_OF, default=SETTLED, return_dtype=pl.Int64)
            needs.append(rows.select("clip_id", need=need, raters=pl.col("raters").fill_null(0)))
    pressing = pl.concat(needs).sort("need", "raters").unique("clip_id", keep="first")
    clips = clips.join(pressing, on="clip_id").join(_sure_labels(clips, answers), on="clip_id", how="left")
    if workspace.clip_gates["duplicate"].action != "drop":
        return clips
    # A task keeps one of several copies, so only the one that is furthest along is worth more votes.
    furthest = clips.sort("need", "raters", "duration", "clip_id", descending=[True, True, True, False])
    return furthest.filter(pl.col("copy_of").is_null() | pl.col("copy_of").is_first_distinct())


def _sure_labels(clips: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """Of each question, the label on what the clip shows that a task would prefer, if it passes the thresholds."""
    origins, modality = [CURATOR, *get_args(Origin)], pl.col("modality")
    return (
        answers.join(clips.select("clip_id", shown=SHOWN_MODALITY), on="clip_id")
        .filter((modality == pl.col("shown")) | (modality == "any"))
        .sort(pl.col("origin").replace_strict(origins, range(len(origins))), modality == "any")
        .unique(["clip_id", "question"], keep="first")
        .filter(pl.col("reason").is_null(), pl.col("answer").list.len() > 0)
        .with_columns(agreement=pl.when(origin=CURATOR).then(1.0).otherwise("agreement"))
        .group_by("clip_id")
        .agg(sure=pl.struct("question", "answer", "agreement"))
    )
