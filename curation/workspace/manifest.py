"""manifests/<benchmark>.yaml: the tasks, and what each draws from which source."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt, PrivateAttr, model_validator

from curation.core.errors import suggest
from curation.core.registry import KINDS, METRICS
from curation.io.yaml_files import Label, Name, Section
from curation.workspace.sources import GroupBy, Origin
from curation.workspace.splits import ALL_TEST, Split, SplitsOrOfficial, check_folds
from curation.workspace.where import Rule

TextMetric = Literal["bleu_4", "bertscore", "dist_1", "dist_2"]  # beside ROUGE-L, which every text task has
Shortcut = Literal["constant", "metadata", "text"]
LABEL_KINDS = ("single", "multi", "joint")
PLACEHOLDER = re.compile(r"\{([A-Za-z_][\w.]*)\}")  # other braces, such as a JSON example's, stay as they are
PROMPT_FIELDS = ["choices", "text", "context", "profile"]


def _registered(kind: str) -> str:
    if kind.lower() not in KINDS:
        raise ValueError(KINDS.unknown(kind))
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


class Variant(Section):
    """A change to a clip's media that makes a harder task of it."""

    noise_snr_db: float | None = None
    blur: PositiveFloat | None = None  # the Gaussian's sigma, in percent of the frame's height
    drop: Literal["audio", "video"] | None = None
    seed: int = 0


class BertScore(Section):
    model: str = "FacebookAI/roberta-large"
    layer: PositiveInt = 17


class Published(Section):
    """The best score in the benchmark's paper, which the audit compares blind answers with."""

    model: str
    score: float = Field(ge=0, le=1)


class Scoring(Section):
    """How a task is scored, beyond what its kind implies."""

    main_metric: str | None = None  # by default its kind's
    level: str | None = None  # for a benchmark that averages its tasks by level
    text_metrics: list[TextMetric] = Field(default=["bleu_4", "bertscore"])
    bertscore: BertScore = BertScore()
    best_published: Published | None = None  # on the task's main metric
    coarse: dict[Label, list[Label]] = Field(default_factory=dict)  # wider classes, each with its labels


class SourceEntry(Section):
    """What one task takes from one source. What is not set here comes from the task."""

    items: Annotated[
        PositiveInt | None, BeforeValidator(lambda value: None if str(value).lower() == "all" else value)
    ] = None
    question: str | list[str] | None = None
    origin: Origin | None = None
    map: dict[Label, Label | None] = Field(default_factory=dict)
    merge_votes: bool = False  # apply the map to each vote before the votes are counted
    labels: Labels | dict[str, Labels] | None = None
    splits: SplitsOrOfficial = None
    within: list[Split] | None = None  # only clips from these official splits
    corpus: str | None = None  # only this part of a source that has several
    where: Rule | None = None  # holds beside the task's rule, not in its place
    group_by: GroupBy | None = None
    variant: Variant | None = None
    prompt: str | None = None

    _numeric: bool = PrivateAttr(default=False)  # its task's answer is a number

    @property
    def numeric(self) -> bool:
        return self._numeric

    @model_validator(mode="before")
    @classmethod
    def _quota_alone(cls, value: Any) -> Any:
        return {"items": value} if isinstance(value, str | int) else value

    @property
    def questions(self) -> dict[str, list[str] | None]:
        """Each question asked, with its labels. Only a joint task asks several."""
        names = self.question if isinstance(self.question, list) else [str(self.question)]
        return {name: self.labels.get(name) if isinstance(self.labels, dict) else self.labels for name in names}


class Task(Section):
    title: str | None = None
    question: str | list[str]
    kind: Annotated[str, AfterValidator(_registered)] = "single"
    labels: Labels | dict[str, Labels] | None = None
    prompt: str | None = None
    authors_prompt: bool = True  # where a benchmark's download holds prompts, they come before `prompt`
    entries: dict[Name, SourceEntry] = Field(alias="from")
    merge_votes: bool = False
    where: Rule | None = None
    balance: bool = False
    without_shortcuts: Annotated[list[Shortcut], BeforeValidator(_listed)] = Field(default_factory=list)
    max_lead: Annotated[float, Field(ge=0), AfterValidator(_share)] = 0.03
    drop_extra: Annotated[list[str], BeforeValidator(_listed)] = Field(default_factory=list)  # keys of `extra`
    splits: SplitsOrOfficial = ALL_TEST
    stratify: bool = False
    select: Literal["gated", "given"] = "gated"
    media: Literal["required", "optional"] = "required"
    variant: Variant | None = None
    scoring: Scoring = Scoring()

    def entry(self, source: str) -> SourceEntry:
        """A source's entry, completed from the task."""
        entry = self.entries[source]
        inherited = {"question", "labels", "merge_votes", "splits", "variant", "prompt"} - entry.model_fields_set
        completed = entry.model_copy(update={name: getattr(self, name) for name in inherited})
        completed._numeric = KINDS[self.kind].numeric
        return completed

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (main := self.scoring.main_metric) and main != KINDS[self.kind].main_metric:
            served = [name for name, metric in METRICS.items() if self.kind in metric.kinds]
            if main not in served:
                raise ValueError(f"a `{self.kind}` task has no metric '{main}'. {suggest(main, served)}")
        if self.without_shortcuts and not KINDS[self.kind].has_labels:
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
        kind = KINDS[self.kind]
        joint = kind.several_questions
        if joint != (len(entry.questions) > 1):
            raise ValueError("a `joint` task lists its questions, as in [emotion, intent]; any other has just one")
        if entry.labels and (isinstance(entry.labels, dict) != joint or not all(entry.questions.values())):
            raise ValueError("`labels` is a list; for a `joint` task, a list under the name of each question")
        if kind.numeric and (entry.labels or entry.map or self.balance):
            raise ValueError(
                "the answer is a number. Remove `labels`, `map` and `balance`. The source's file has the `scale`"
            )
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
    description: str | None = None
    citation: str | None = None
    creator: str | None = None
    url: str | None = None
    # The paper's own overall score: pooled over items (MME-Emotion), or the mean of levels (EmoBench-M).
    headline: Literal["rec_s", "levels"] | None = None
    best_published: Published | None = None  # on that overall score
    tasks: dict[Name, Task] = Field(min_length=1)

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
