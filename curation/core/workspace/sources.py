"""sources/<name>.yaml: how a corpus is read, and on what terms it may be used."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from curation.core.io.user_files import column_name
from curation.core.io.yaml_files import Label, Section
from curation.core.spelling import as_vote

Origin = Literal["perceived", "given", "simulated", "model", "acted"]  # in order of preference
GroupBy = Literal["speaker", "dialogue", "recording"]
Sharing = Literal["ids", "annotations", "media"]  # from least to most
RaterKind = Literal["human", "simulated", "model"]
Level = Literal["nominal", "ordinal", "interval", "multi", "open"]
Method = Literal["majority", "dawid_skene", "mean", "median", "share", "repeated", "union"]
_METHODS = {"nominal": ["majority", "dawid_skene"], "multi": ["share"], "open": ["repeated", "union"]}
Texts = Annotated[list[Label], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]

_PUBLISHED_CORPORA = """avamerg ch-sims ch-sims-v2 cmu-mosei cmu-mosi crema-d dfew emobench-m empathyagent iemocap mafw
    mc-eiu meld mer2023 mer2024 mintrec mme-emotion mustard mustard-pp ravdess smile ur-funny""".split()
_READ_BY = {
    "pattern": ["pattern"],
    "table": ["table"],
    "join": ["table"],
    "dataset": ["dataset"],
    "columns": ["table", "dataset", "audformat"],
}
_STORED_IF_SET = {*_READ_BY, "values", "exclude", "transcribe", "public_ids", "ends"}


class _Stored(Section):
    """A section that a release keeps. The release stays the same while it does without the keys that 0.4.0 lacks."""

    @model_serializer(mode="wrap")
    def _without_unset_keys(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        unset = _STORED_IF_SET - self.model_fields_set
        return {key: value for key, value in dump(self).items() if key not in unset}


class License(Section):
    name: str = "unknown"
    """The licence's name, such as `cc-by-4.0`."""
    share: Sharing = "ids"
    """What a published edition may hold: `ids`, `annotations` or `media`. For `links`, the default is `annotations`."""
    url: str | None = None
    """Where the licence is."""
    terms: str | None = None
    """Further terms, for the card."""

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value


class Bins(Section):
    edges: list[float] = Field(min_length=1)
    """The borders between the bins, from low to high."""
    labels: list[Label]
    """The bins' names: one more than the edges."""

    @model_validator(mode="after")
    def _fit(self) -> Self:
        if len(self.labels) != len(self.edges) + 1 or self.edges != sorted(self.edges):
            raise ValueError("list the edges from low to high, and one label more than there are edges")
        return self


class Question(_Stored):
    level: Level = "nominal"
    """The kind of vote. A question that a `multi` task asks needs no entry."""
    label_by: Method | None = None
    """How votes become a label. The default follows from `level`."""
    order: list[Label] | None = Field(default=None, min_length=2)
    """An ordinal question's labels, from low to high."""
    scale: tuple[float, float] | None = None
    """The lowest and the highest number that a rater can give."""
    ends: tuple[Label, Label] | None = None
    """What the lowest and the highest number of the `scale` mean, for raters."""
    bins: Bins | None = None
    """Turns numbers into labels."""
    of: Annotated[str, AfterValidator(column_name)] | None = None
    """Another question, whose votes this one reads. So one scale can be binned in several ways."""

    @model_validator(mode="after")
    def _fit(self) -> Self:
        methods = _METHODS.get(self.level, ["mean", "median"])
        if self.label_by and self.label_by not in methods:
            raise ValueError(f"a {self.level} question is labelled by {' or '.join(methods)}")
        if (self.scale or self.bins) and (self.level in _METHODS or self.order):
            raise ValueError("`scale` and `bins` are for numbers on an ordinal or interval level")
        if self.order and self.level != "ordinal":
            raise ValueError("an `order` is for the ordinal level")
        if self.order and len(set(map(as_vote, self.order))) < len(self.order):
            raise ValueError("the `order` names a label twice")
        if self.scale and self.scale[0] >= self.scale[1]:
            raise ValueError("write the `scale` as [lowest, highest]")
        return self

    @property
    def on_a_scale(self) -> bool:
        return self.level in ("ordinal", "interval")

    @property
    def is_set(self) -> bool:
        """Whether a vote is several labels: ticked ones, or words that the rater typed."""
        return self.level in ("multi", "open")


class Source(_Stored):
    reader: str
    """How the folder is read: `pattern`, `table`, `folders`, `dataset`, `audformat`, `links`, a corpus, a plug-in."""
    title: str | None = None
    """For the card."""
    description: str | None = None
    """For the card."""
    labelled_by: str | None = None
    """Who made the labels, for the card."""
    url: str | None = None
    """For the card."""
    citation: str | None = None
    """For the card and the report."""
    license: License = License()
    """The licence's name, or a mapping of the keys below."""
    language: str | None = None
    """Of the clips that do not state theirs. By default Whisper detects it from the source's clips together."""
    transcribe: bool = True
    """`false` never runs the speech models on this source. The corpus's own text is kept."""
    public_ids: bool = False
    """`true` says that the corpus's own clip ids are public, even where they spell a speaker or a label."""
    group_by: GroupBy | None = None
    """What stays in one split or fold. By default the `dialogue`, else the `speaker`, else the `recording`."""
    questions: dict[str, Question] = Field(default_factory=dict)
    """How each question's votes become a label. By default the majority decides."""
    faces: bool = True
    """`false` never runs the face model on this source."""
    shared_media: bool = False
    """`true` says that several items use one video by design, so they are no duplicates."""
    demonstration: bool = False
    """`true` makes the card and the audit say that the data are made up."""
    consent: str | None = None
    """For `generate`: who agreed to the use of their portrait or voice. The card shows it."""
    raters: RaterKind = "human"
    """The kind of rater, where the votes do not say."""
    origin: Origin = "given"
    """Where a general reader's final labels come from. Write `perceived` if raters made them."""
    uncut: list[str] = Field(default=["uncut/*"])
    """For `table`: patterns of the files that are footage to cut."""
    folders: list[Label] | None = Field(default=None, min_length=1)
    """For `folders`: what the folders above each file name, outermost first. By default the split and the emotion."""
    pattern: Texts = Field(default_factory=list)
    """For `pattern`: a regular expression on a file's path, or several, best first. Its named parts are the columns."""
    table: Texts = Field(default_factory=list)
    """For `table`: the name of the table of clips, or of several. By default `clips`."""
    join: Texts = Field(default_factory=list)
    """For `table`: further tables, which add columns to the clips with the same id."""
    dataset: str | None = None
    """For `dataset`: what `fetch` downloads from the Hub, as `org/name[/folder][@revision]`."""
    columns: dict[Label, Label] = Field(default_factory=dict)
    """For `table`, `dataset` and `audformat`: each of our columns or questions, with its name in the corpus."""
    values: dict[Label, dict[Label, Label | None]] = Field(default_factory=dict)
    """For each column or question: the corpus's values, with what they stand for. `null` makes one a blank."""
    exclude: Texts = Field(default_factory=list)
    """Files and folders that are no part of the corpus, written as in `.gitignore`."""

    @model_validator(mode="after")
    def _layout_fits(self) -> Self:
        for key, readers in _READ_BY.items():
            if getattr(self, key) and self.reader not in readers:
                raise ValueError(f"`{key}` is for `reader: {readers[0]}`, and not for '{self.reader}'")
        if self.reader == "pattern" and not self.pattern:
            raise ValueError(r"write the `pattern`, such as '(?P<speaker>\w+)/(?P<emotion>[a-z]+)_.*'")
        for pattern in self.pattern:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"the `pattern` is no regular expression: {error}") from error
        return self

    @model_validator(mode="before")
    @classmethod
    def _links_share_annotations(cls, value: Any) -> Any:
        """Unless it says otherwise: the links and labels are the curator's to give, and the videos are not."""
        if not isinstance(value, dict) or value.get("reader") != "links":
            return value
        terms = value.get("license") or {}
        terms = {"name": terms} if isinstance(terms, str) else terms
        return {**value, "license": {"share": "annotations", **terms}} if isinstance(terms, dict) else value

    @model_validator(mode="after")
    def _published_corpora_have_public_ids(self) -> Self:
        """For the files and releases of 0.4.0, which lack the key."""
        if "public_ids" not in self.model_fields_set and self.reader in _PUBLISHED_CORPORA:
            self.__dict__["public_ids"] = True
        return self

    @model_validator(mode="after")
    def _scales_stated(self) -> Self:
        for name, question in self.questions.items():
            # Taken from the votes, a scale's width would let one new vote change other clips' verdicts.
            if question.level not in _METHODS and not (question.order or question.scale):
                raise ValueError(f"the question '{name}' needs its `scale`, such as [-3, 3], or its `order`")
        return self


def sharing_media(sources: Mapping[str, Source]) -> list[str]:
    return [name for name, source in sources.items() if source.shared_media]
