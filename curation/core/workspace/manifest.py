"""manifests/<benchmark>.yaml: the tasks, and what each draws from which source."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, PrivateAttr, model_validator

from curation.core.errors import suggest
from curation.core.io.yaml_files import Label, Name, Section
from curation.core.registry import registry
from curation.core.workspace.sources import GroupBy, Origin
from curation.core.workspace.splits import ALL_TEST, Split, SplitsOrOfficial, check_folds
from curation.core.workspace.variant import Variant
from curation.core.workspace.where import Rule

TextMetric = Literal["bleu_4", "bertscore", "dist_1", "dist_2"]  # beside ROUGE-L, which every text task has
Shortcut = Literal["constant", "metadata", "text"]
PLACEHOLDER = re.compile(r"\{([A-Za-z_][\w.]*)\}")  # other braces, such as a JSON example's, stay as they are
PROMPT_FIELDS = ["choices", "text", "context", "profile"]


def _registered(kind: str) -> str:
    if kind.lower() not in registry("task kind"):
        raise ValueError(registry("task kind").unknown(kind))
    return kind.lower()


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value or []


def _share(lead: float) -> float:
    if lead >= 1:
        raise ValueError(f"write a share: {lead / 100:g} for {lead:g} points")
    return lead


def _distinct(labels: list[str]) -> list[str]:
    folded = [label.casefold() for label in labels]
    if repeated := [label for label in labels if folded.count(label.casefold()) > 1]:
        raise ValueError(f"the label '{repeated[0]}' is listed twice")
    if len(labels) < 2:
        raise ValueError("list at least two labels")
    return labels


Labels = Annotated[list[Label], AfterValidator(_distinct)]


class BertScore(Section):
    model: str = "FacebookAI/roberta-large"
    """The encoder for BERTScore."""
    layer: PositiveInt = 17
    """The encoder's layer that is compared."""


class Published(Section):
    """The best score in the benchmark's paper, which the audit compares blind answers with."""

    model: str
    """The best model in the paper."""
    score: float = Field(ge=0, le=1)
    """That model's score, from 0 to 1."""


class Scoring(Section):
    """How a task is scored, beyond what its kind implies."""

    main_metric: str | None = None
    """The metric that ranks models. By default it is that of the task's `kind`."""
    level: str | None = None
    """The task's level, for `headline: levels`."""
    text_metrics: list[TextMetric] = Field(default=["bleu_4", "bertscore"])
    """The metrics of a `text` task, beside ROUGE-L."""
    bertscore: BertScore = BertScore()
    best_published: Published | None = None
    """The paper's best score on the main metric. The audit compares constant answers with it."""
    coarse: dict[Label, list[Label]] = Field(default_factory=dict)
    """Wider classes, each with its labels. They give `coarse_accuracy`."""


class SourceEntry(Section):
    """What one task takes from one source. What is not set here comes from the task."""

    items: Annotated[
        PositiveInt | None, BeforeValidator(lambda value: None if str(value).lower() == "all" else value)
    ] = None
    """The quota, or `all`."""
    question: str | list[str] | None = None
    """Replaces the task's `question`."""
    origin: Origin | None = None
    """Which of the source's labels to use. By default, the first of these values that it has."""
    map: dict[Label, Label | None] = Field(default_factory=dict)
    """Renames labels after the votes are counted. `null` drops the clip. Every label must be the task's, or mapped."""
    merge_votes: bool = False
    """`true` applies `map` to each vote, before the votes are counted."""
    labels: Labels | dict[str, Labels] | None = None
    """Replaces the task's `labels`."""
    splits: SplitsOrOfficial = None
    """Replaces the task's `splits`."""
    within: list[Split] | None = None
    """Takes only clips from these official splits."""
    corpus: str | None = None
    """Takes only this part of a source that has several."""
    where: Rule | None = None
    """A rule that must hold as well as the task's `where`."""
    group_by: GroupBy | None = None
    """Replaces `group_by` of the source's file."""
    variant: Variant | None = None
    """Replaces the task's `variant`."""
    prompt: str | None = None
    """Replaces the task's `prompt`."""

    _numeric: bool = PrivateAttr(default=False)  # its task's answer is a number

    @property
    def numeric(self) -> bool:
        return self._numeric

    @model_validator(mode="before")
    @classmethod
    def _quota_alone(cls, value: Any) -> Any:
        return {"items": value} if isinstance(value, str | int) else value

    @property
    def roles(self) -> frozenset[str]:
        """Which of train and test the source is for."""
        if self.splits is None:
            sides: set[str] = {*(self.within or ["train", "test"])}
        else:
            sides = {"train", "test"} if self.splits.folds else {*self.splits.shares, *self.splits.speakers}
        return frozenset(sides - {"validation"})

    @property
    def questions(self) -> dict[str, list[str] | None]:
        """Each question asked, with its labels. Only a joint task asks several."""
        names = self.question if isinstance(self.question, list) else [str(self.question)]
        return {name: self.labels.get(name) if isinstance(self.labels, dict) else self.labels for name in names}


class Task(Section):
    title: str | None = None
    """For the card."""
    question: str | list[str]
    """The source's question. A `joint` task lists several."""
    kind: Annotated[str, AfterValidator(_registered)] = "single"
    """`single`, `multi`, `joint`, `regression`, `open`, `text`, `actions`, or a plug-in's kind."""
    labels: Labels | dict[str, Labels] | None = None
    """The choices. For `joint`, a list under each question. For `actions`, the legal actions."""
    prompt: str | None = None
    """May hold `{choices}`, `{text}`, `{context}` and `{profile}`. `{text}` is the corpus's own text, so a clip without
    one is left out. The default is a plain question."""
    authors_prompt: bool = True
    """`true` uses the prompts in a benchmark's download, where it has any, in place of `prompt`."""
    entries: dict[Name, SourceEntry] = Field(alias="from", min_length=1)
    """The sources that the task takes clips from, each with its entry."""
    merge_votes: bool = False
    """The default of `merge_votes` for each source."""
    where: Rule | None = None
    """A condition in SQL that a clip must meet, such as `duration < 8`."""
    balance: bool = False
    """`true` makes the classes equal in size, as far as the clips allow."""
    without_shortcuts: Annotated[list[Shortcut], BeforeValidator(_listed)] = Field(default_factory=list)
    """Selects the items so that these blind guessers stay near chance."""
    max_lead: Annotated[float, Field(ge=0), AfterValidator(_share)] = 0.03
    """How far those guessers may lead chance, as a share."""
    drop_extra: Annotated[list[str], BeforeValidator(_listed)] = Field(default_factory=list)
    """Keys to remove from the column `extra`."""
    splits: SplitsOrOfficial = ALL_TEST
    """Shares, named speakers, folds, or `official`. By default all items are for testing."""
    stratify: bool = False
    """`true` gives every split or fold its share of the items and of each class."""
    own_protocol: bool | None = None
    """`true` sets the task apart from the others' splits. By default a task across corpora or languages is."""
    select: Literal["gated", "given"] = "gated"
    """`gated` applies your thresholds and gates. `given` takes the source's items as they are, and only warns."""
    media: Literal["required", "optional"] = "required"
    """With `required`, an item needs its media. `optional` keeps items whose media are missing or broken."""
    variant: Variant | None = None
    """Changes the clips' media, to make a harder task."""
    scoring: Scoring = Scoring()

    def entry(self, source: str) -> SourceEntry:
        """A source's entry, completed from the task."""
        entry = self.entries[source]
        inherited = {"question", "labels", "merge_votes", "splits", "variant", "prompt"} - entry.model_fields_set
        completed = entry.model_copy(update={name: getattr(self, name) for name in inherited})
        completed._numeric = registry("task kind")[self.kind].numeric
        return completed

    @property
    def fold_by(self) -> str | None:
        """`corpus` or `language`, where the task has a fold for each."""
        splits = self.entry(min(self.entries)).splits
        return splits.fold_by if splits else None

    @property
    def stands_apart(self) -> bool:
        """Whether its splits answer a question of their own, so that they cannot agree with other tasks'."""
        if self.own_protocol is not None:
            return self.own_protocol
        roles = {self.entry(source).roles for source in self.entries}
        return bool(self.fold_by) or len(roles) > 1

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (main := self.scoring.main_metric) and main != registry("task kind")[self.kind].main_metric:
            served = [name for name, metric in registry("metric").items() if self.kind in metric.kinds]
            if main not in served:
                raise ValueError(f"a `{self.kind}` task has no metric '{main}'. {suggest(main, served)}")
        if self.without_shortcuts and not registry("task kind")[self.kind].has_labels:
            raise ValueError(f"`without_shortcuts` needs labels to guess, and a `{self.kind}` task has none")
        if "max_lead" in self.model_fields_set and not self.without_shortcuts:
            raise ValueError("`max_lead` needs guessers to hold to it. Add `without_shortcuts: [constant]`")
        check_folds([self.entry(source).splits for source in self.entries])
        for source in self.entries:
            entry = self.entry(source)
            self._check_questions(entry)
            self._check_map(source, entry)
            for field in PLACEHOLDER.findall(entry.prompt or ""):
                if field not in PROMPT_FIELDS:
                    raise ValueError(f"the prompt has the unknown field {{{field}}}. {suggest(field, PROMPT_FIELDS)}")
        return self

    def _check_questions(self, entry: SourceEntry) -> None:
        kind = registry("task kind")[self.kind]
        joint = kind.several_questions
        if joint != (len(entry.questions) > 1):
            raise ValueError("a `joint` task lists its questions, as in [emotion, intent]; any other has just one")
        if entry.labels and (isinstance(entry.labels, dict) != joint or not all(entry.questions.values())):
            raise ValueError("`labels` is a list; for a `joint` task, a list under the name of each question")
        if kind.numeric and (entry.labels or entry.map or self.balance):
            raise ValueError(
                "the answer is a number. Remove `labels`, `map` and `balance`. The source's file has the `scale`"
            )
        if kind.open_vocabulary and (entry.labels or entry.map or self.balance):
            raise ValueError("the answer is any words that fit. Remove `labels`, `map` and `balance`")
        if not entry.labels and kind.has_labels and self.select == "gated":
            raise ValueError("list the task's `labels`")

    def _check_map(self, source: str, entry: SourceEntry) -> None:
        if self.select == "given" and (entry.items or entry.map or self.balance):
            raise ValueError("`select: given` takes the items as they are. Remove `items`, `map` and `balance`")
        if self.entries[source].merge_votes and not any(entry.map.values()):
            raise ValueError(f"`merge_votes` counts votes as `map` names them. Give {source} a map: {{excited: happy}}")
        labels = [label for listed in entry.questions.values() for label in listed or []]
        for target in filter(None, entry.map.values()):
            if target.lower() not in map(str.lower, labels):
                hint = suggest(target, labels)
                raise ValueError(f"the map for {source} leads to '{target}', which is not in `labels`. {hint}")


class Manifest(Section):
    title: str | None = None
    """For the card."""
    description: str | None = None
    """For the card."""
    citation: str | None = None
    """For the card."""
    creator: str | None = None
    """For the card."""
    url: str | None = None
    """For the card."""
    headline: Literal["rec_s", "levels"] | None = None
    """The paper's overall score. `rec_s` pools the items (MME-Emotion). `levels` averages levels (EmoBench-M)."""
    best_published: Published | None = None
    """The paper's best overall score. The audit compares constant answers with it."""
    may_publish: Annotated[list[Label], BeforeValidator(_listed)] = Field(default_factory=list)
    """Names and lines that an edition may hold, although a withheld speaker, rater or text is spelt the same."""
    tasks: dict[Name, Task] = Field(min_length=1)
    """Each task, under its name."""

    @model_validator(mode="after")
    def _usable(self) -> Self:
        names = [name.lower() for name in self.tasks]
        if {"all", "default"} & set(names):
            raise ValueError("no task can be called 'all' or 'default': those name the config that holds every task")
        if len(set(names)) < len(names):
            raise ValueError("two tasks' names differ only in letter case. Rename one")
        if self.headline == "levels" and not all(task.scoring.level for task in self.tasks.values()):
            raise ValueError("`headline: levels` needs a `scoring.level` in every task")
        return self
