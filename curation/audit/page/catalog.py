"""Every clip, with its place in each task. The audit's page and the app both draw their cards from this."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import polars as pl

from curation.core import tables
from curation.core.errors import InputError
from curation.core.io.user_files import column_name
from curation.core.tables import CLIP, Flag, Text
from curation.core.workspace.layout import questions_of
from curation.core.workspace.manifest import Task
from curation.core.workspace.sources import Source
from curation.core.workspace.where import columns_in
from curation.corpora.consent import NO_CONSENT
from curation.release.info import ReleaseInfo
from curation.tasks.candidates import candidates
from curation.tasks.exclusions import USABLE
from curation.tasks.rules import apply_rule
from curation.tasks.screening.clip_rows import clip_rows
from curation.tasks.screening.decided_labels import CURATOR
from curation.tasks.screening.outcomes import DROPPED
from curation.tasks.shortlist import presume_sound

_LABEL = [
    "choices",
    "answer",
    "label_origin",
    "votes",
    "agreement",
    "raters",
    "difficulty",
    "modality",
    "modalities_disagree",
]
# The votes give no label. The row still holds one of the leading answers, which must not be shown or counted.
_UNDECIDED = pl.col("objection").is_not_null() | pl.col("reason").is_in(["opposed_votes", "outvoted"]).fill_null(False)
_CLIPS = tables.Table(
    "audit",
    "clips",
    CLIP,
    {
        **tables.CLIPS.columns,
        **tables.TRANSCRIPTS.columns,
        **tables.CUES.columns,
        **tables.OUTCOMES.columns,
        "is_clip": Flag,  # and no stray file
        "hidden": Flag,  # it is withdrawn, and has no words, measures or media here
        "quotes_hidden": Flag,  # it is hidden, or a turn of its context is
    },
    open_ended=True,
)
# What a hidden clip keeps, so that it can be found and its decision taken back.
_NEVER_HIDDEN = [*CLIP, *"speaker dialogue context is_clip stage reason copy_of kept withdrawn hidden".split()]
_USES = tables.Table(
    "audit",
    "uses",
    [*CLIP, "task"],
    {
        **{name: tables.ITEMS.columns[name] for name in [*CLIP, "task", "id", "split", "variant", *_LABEL]},
        "prompt": Text,
        "prompt_origin": Text,
        "fold": tables.Count,
        "reason": Text,  # why the task left the clip out; with the detail, null for an item
        "detail": Text,
        "usable_if_kept": Flag,
        "usable_if_relabelled": Flag,
    },
)


@dataclass(frozen=True)
class Catalog:
    clips: pl.DataFrame  # a row for each entry, with all that was measured on it
    uses: pl.DataFrame  # a row for each clip and task; one with no task for a clip that none could use
    labels: pl.DataFrame  # every label of the clips, whether a task uses it or not
    copies: pl.DataFrame
    quoted: pl.DataFrame  # the clips that are turns in some item's context
    tasks: Mapping[str, Task]
    sources: Mapping[str, Source]

    @classmethod
    def of_build(
        cls, build: Path, tasks: Mapping[str, Task], sources: Mapping[str, Source], only: pl.DataFrame | None = None
    ) -> "Catalog":
        def wanted(rows: pl.LazyFrame) -> pl.DataFrame:
            return (rows if only is None else rows.join(only.lazy(), on=CLIP, how="semi")).collect()

        outcomes, all_items = tables.OUTCOMES.scan(build), tables.ITEMS.scan(build)
        measured = wanted(tables.measured_clips(build)).with_columns(is_clip=True)
        clips = wanted(outcomes).join(measured, on=CLIP, how="left", maintain_order="left")
        clips = _CLIPS.conform(clips).with_columns(pl.col("is_clip").fill_null(False))
        labels = tables.FILTERED_LABELS.read(build)
        items, ledger = wanted(all_items), wanted(tables.LEDGER.scan(build))
        prospects = pl.concat([_USES.of(), *_prospects(clips.filter("is_clip"), labels, tasks, clip_rows(build))])
        replies = wanted(all_items.select("source", "task", clip_id="answer_clip").drop_nulls().unique())
        turns = all_items.select("source", clip_id=pl.col("context").list.eval(pl.element().struct.field("clip_id")))
        return cls(
            clips,
            _uses(items, replies, ledger, prospects, list(tasks)),
            wanted(labels.lazy()),
            outcomes.select(*CLIP, "copy_of").drop_nulls().collect(),
            wanted(turns.explode("clip_id").unique()),
            tasks,
            sources,
        )

    @classmethod
    def of_items(cls, items: pl.DataFrame, info: ReleaseInfo) -> "Catalog":
        """For a release without its build, which knows only of the clips that are in it."""
        own = [name for name in items.columns if name in _CLIPS.columns or name in info.cue_columns]
        plain_first = items.sort(pl.col("variant").is_not_null(), maintain_order=True) if "variant" in items else items
        clips = _CLIPS.conform(plain_first.select(own).unique(CLIP, keep="first").sort(CLIP))
        uses = _USES.conform(items.with_columns(usable_if_relabelled=not info.imported))  # a table takes no decisions
        copies = clips.select(*CLIP, "copy_of").drop_nulls()
        tasks = {name: task.task for name, task in info.tasks.items()}
        clips = clips.with_columns(is_clip=True)
        return cls(clips, uses, tables.FILTERED_LABELS.of(), copies, copies.clear(), tasks, info.sources)

    @classmethod
    def empty(cls, tasks: Mapping[str, Task], sources: Mapping[str, Source]) -> "Catalog":
        copies = _CLIPS.of().select(*CLIP, "copy_of")
        return cls(_CLIPS.of(), _USES.of(), tables.FILTERED_LABELS.of(), copies, copies, tasks, sources)

    @property
    def without_consent(self) -> pl.DataFrame:
        """The clips in which the build found a person who has withdrawn or never agreed."""
        return self.clips.filter(pl.col("withdrawn_speaker") | (pl.col("reason") == NO_CONSENT)).select(CLIP)

    def without_words_of(self, hidden: pl.DataFrame, speakers: Sequence[tuple[str, str]] = ()) -> "Catalog":
        """Without the words, measures and media of the `hidden` clips, or any turn of these sources' `speakers`."""
        if hidden.is_empty() and not speakers:
            return self
        clips = self.clips.with_columns(hidden=tables.among(hidden), quotes_hidden=tables.among(hidden))
        for source in {*hidden["source"], *(source for source, _ in speakers)}:
            turn, own = pl.element().struct, pl.col("source") == source
            names = [name.lower() for of, name in speakers if of == source]
            by_name = turn.field("speaker").str.to_lowercase().is_in(names)
            theirs = (turn.field("clip_id").is_in(hidden.filter(own)["clip_id"].to_list()) | by_name).fill_null(False)
            silenced = turn.with_fields(text=pl.when(~theirs).then(turn.field("text")))
            clips = clips.with_columns(
                context=pl.when(own).then(pl.col("context").list.eval(silenced)).otherwise("context"),
                quotes_hidden=pl.col("quotes_hidden") | (own & pl.col("context").list.eval(theirs).list.any()),
            )
        clips = clips.with_columns(
            pl.when(~pl.col("hidden")).then(pl.exclude(*_NEVER_HIDDEN, "quotes_hidden")).name.keep()
        )
        replies = self.labels.select("source", "answer", clip_id="answer_clip").join(hidden, on=CLIP)
        is_reply = pl.col("answer").list.join(";").is_in(replies["answer"].list.join(";").to_list())
        uses = self.uses.with_columns(
            answer=pl.when(~is_reply).then("answer"),
            prompt=pl.when(~tables.among(clips.filter("quotes_hidden"))).then("prompt"),
            detail=pl.when(~tables.among(hidden) | (pl.col("reason") == DROPPED)).then("detail"),
        )
        return replace(self, clips=clips, uses=uses, labels=self.labels.filter(~is_reply.fill_null(False)))

    @cached_property
    def questions(self) -> pl.DataFrame:
        """Each `source` with each `question` that it has labels for, or that a task asks of it."""
        asked = [
            (source, column_name(question))
            for task in self.tasks.values()
            for source in task.entries
            for question in task.entry(source).questions
        ]
        labelled = self.labels.select("source", "question")
        return pl.concat([labelled, pl.DataFrame(asked, labelled.schema, orient="row")]).unique()

    @cached_property
    def multi_label(self) -> set[tuple[str, str]]:
        """Each source with each of its questions that takes several labels."""
        return {
            (name, question)
            for name, source in self.sources.items()
            for question, about in questions_of(name, source, list(self.tasks.values())).items()
            if about.level == "multi"
        }


def _prospects(
    clips: pl.DataFrame, labels: pl.DataFrame, tasks: Mapping[str, Task], measured: pl.LazyFrame
) -> Iterator[pl.DataFrame]:
    """What each task would make of each clip after a decision, by the build's own code."""
    gated = pl.col("stage") == "filter"
    lifted = clips.select(name for name in clips.columns if name not in ("words", "context")).with_columns(
        pl.when(~gated).then(pl.col("stage", "reason", "detail")), withdrawn=False
    )
    lifted = presume_sound(lifted)
    undecided = pl.col("tie") | (pl.col("answer").list.len() == 0)
    labels = labels.with_columns(pl.when(undecided).then(pl.col("reason", "detail")))
    for name, task in tasks.items():
        for source in task.entries:
            entry, own, answers = task.entry(source), lifted.filter(source=source), labels.filter(source=source)
            if own.is_empty():
                continue
            rules = [rule for rule in (task.where, entry.where) if rule]
            try:
                kept = _under(rules, candidates(own, answers, task, entry, name), measured)
            except InputError:  # the task waits for votes, or was changed since the build
                continue
            relabelled = [answers.filter(pl.col("origin") != CURATOR)]
            known = (kept if entry.numeric else answers)["answer"].drop_nulls()  # a number must lie on the task's scale
            for question, offered in entry.questions.items():
                taken = next((label for label in offered or [] if entry.map.get(label, label)), None)
                answer = pl.lit([taken], tables.Texts) if taken else pl.lit(known.head(1)).first()
                new = {"question": pl.lit(column_name(question)), "modality": pl.lit("any"), "origin": pl.lit(CURATOR)}
                relabelled.append(tables.FILTERED_LABELS.conform(own.select(*CLIP, answer=answer, **new)))
            # Any label stood in for the new one, so a rule about labels cannot be judged.
            rules = [rule for rule in rules if not {"label", "answer"} & {*columns_in(rule)}]
            usable = _under(rules, candidates(own, pl.concat(relabelled), task, entry, name), measured)
            usable = usable.filter(USABLE).select("clip_id")
            yield _USES.conform(
                kept.with_columns(answer=pl.when(~_UNDECIDED).then("answer")).select(
                    *CLIP,
                    *_LABEL,
                    task=pl.lit(name),
                    usable_if_kept=USABLE,
                    usable_if_relabelled=pl.col("clip_id").is_in(usable["clip_id"].implode()),
                )
            )


def _under(rules: list[str], rows: pl.DataFrame, measured: pl.LazyFrame) -> pl.DataFrame:
    for rule in rules:
        rows = apply_rule(rows, rule, measured, "where")
    return rows


def _uses(
    items: pl.DataFrame, replies: pl.DataFrame, ledger: pl.DataFrame, prospects: pl.DataFrame, order: list[str]
) -> pl.DataFrame:
    reasons = ledger.select(*CLIP, "task", "reason", "detail")
    of_one_task, of_all = reasons.drop_nulls("task"), reasons.filter(pl.col("task").is_null())
    known = prospects.drop("reason", "detail")
    in_each_task = known.join(of_all.drop("task"), on=CLIP)
    parts = [
        items.join(prospects.select(*_USES.key, "usable_if_relabelled"), on=_USES.key, how="left"),
        replies.with_columns(split=pl.lit("reply")).join(items, on=_USES.key, how="anti"),
        of_one_task.join(known, on=_USES.key, how="left"),
        in_each_task,
        of_all.join(in_each_task, on=CLIP, how="anti"),
    ]
    place = pl.col("task").replace_strict(order, range(len(order)), default=None, return_dtype=pl.Int64)
    return pl.concat(map(_USES.conform, parts)).sort(*CLIP, place, "task")
