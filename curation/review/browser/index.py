"""Filter, sort and count the clips. A clip has a row for each task, and one of them must meet all the filters."""

import re
from collections.abc import Mapping
from typing import Literal, TypedDict

import polars as pl
from pydantic import BaseModel

from curation.audit.page.catalog import Catalog
from curation.audit.page.options import Clip
from curation.audit.page.reasons import in_words
from curation.core.errors import InputError, counted, suggest
from curation.core.tables import CLIP, CLIPS, NOT_MEASURED, OUTCOMES, QUALIFIED, Row
from curation.core.workspace.where import columns_in, meets
from curation.review.browser.results import Result
from curation.tasks.kinds.base import KINDS

PAGE = 100
NO_ANSWER = "(no answer)"
# The element that plays a clip. One that is not on the shortlist is cut when it is asked for.
PLAYER = pl.coalesce(
    pl.when(pl.col("has_video") | ((pl.col("stage") == "shortlist") & pl.col("path").is_not_null())).then(
        pl.lit("video")
    ),
    pl.when("has_audio").then(pl.lit("audio")),
)
_PLAYABLE = "audio or video"
_OF_A_MODEL = {"score": "score", "model_answer": "label"}  # columns of `where`, and theirs in a result
_MOST_VALUES = 300  # of one facet
_MOST_CLASSES = 40  # of a confusion matrix
_FACETS = ["status", "media", "task", "split", "fold", "label", "source", "speaker", "reason"]
_BULKY = ["words", "turns", "context", "unmeasured", "warnings", "audio_cues", "visual_cues"]
# So that utt2 comes before utt10.
_NATURAL = pl.col("clip_id").str.replace_all(r"\d+", "00000000${0}").str.replace_all(r"0*(\d{9})", "${1}")
_ORDER = ["duration", "agreement", "transcript_match", "speaker", "label", "text"]  # before the other measures


class View(BaseModel):
    """What the page's address holds."""

    q: str = ""
    where: str = ""
    status: Literal["", "released", "left out"] = ""
    media: str = ""
    task: str = ""
    split: str = ""
    fold: str = ""
    label: str = ""
    source: str = ""
    speaker: str = ""
    reason: str = ""
    finding: str = ""
    decision: Literal["", "any", "unbuilt", "keep", "drop", "relabel"] = ""
    least: float | None = None  # agreement
    most: float | None = None
    model: str = ""
    answers: Literal["", "wrong", "right", "unreadable"] = ""
    versus: str = ""  # another model, whose answer differs
    given: str = ""  # the model's answer
    gold: str = ""  # with `given`, a cell of the confusion matrix
    sort: str = ""
    descending: bool = False

    @property
    def rule(self) -> str:
        """The `where` rule, without that word before it."""
        return re.sub(r"(?i)^where\s", "", self.where.strip())


class Listing(TypedDict):
    total: int
    first: int
    place: int | None  # of the clip that was asked for
    clips: list[Row]
    facets: dict[str, list[tuple[str, int]]]  # each under all the other filters
    unlisted: dict[str, int]  # how many more values a facet has
    reasons: dict[str, str]
    confusion: list[tuple[str, str, int]] | None
    remark: str | None


class Index:
    def __init__(self, catalog: Catalog, results: Mapping[str, Result]) -> None:
        measures = pl.col("audio_measures", "visual_measures").struct.unnest()
        self._clips = catalog.clips.drop(_BULKY).with_columns(measures).drop("audio_measures", "visual_measures")
        prompts = (
            catalog.uses.filter(prompt_origin="authors").group_by(CLIP).agg(pl.col("prompt").unique().str.join(" "))
        )
        self._clips = self._clips.join(prompts, on=CLIP, how="left", maintain_order="left")
        self._clips = self._clips.with_columns(
            text=pl.coalesce("text", "transcript"),
            transcript=pl.coalesce("transcript", "text"),
            corpus=pl.coalesce("corpus", "source"),
        ).rechunk()
        media = pl.when(PLAYER.is_null()).then(pl.lit("none")).otherwise(PLAYER)
        numbered = catalog.clips.select(*CLIP, "speaker", "duration", media=media).with_row_index("clip")
        released = pl.col("reason").is_null()
        rows = catalog.uses.drop("prompt", "choices", "votes").join(numbered, on=CLIP, maintain_order="left")
        # Released clips come first, and then those that can at least be watched.
        self._rows = (
            rows.with_columns(
                status=pl.when(released.any().over("clip")).then(pl.lit("released")).otherwise(pl.lit("left out")),
                released=released,
                label=pl.col("answer").list.join(";"),
            )
            .sort(
                pl.col("status") != "released",
                pl.col("duration").is_null(),
                "source",
                _NATURAL,
                "clip",
                ~released,
                maintain_order=True,
            )
            .rechunk()
        )
        words = pl.concat_str(QUALIFIED, "speaker", "text", "heard", "prompt", separator=" ", ignore_nulls=True)
        put_off = pl.col("unmeasured").list.eval(pl.element().struct.field("detail") == NOT_MEASURED).list.any()
        self._put_off = catalog.clips.select(put_off).to_series()
        self._words = self._clips.select(_folded(words)).to_series()
        # Where each item has choices of its own, an answer is no class that could be counted.
        own_choices = (pl.col("label").n_unique() > _MOST_CLASSES) & (2 * pl.col("label").n_unique() > pl.len())
        unclassed = self._rows.group_by("task").agg(own=own_choices).filter("own")["task"]
        self._with_labels = [
            name for name, task in catalog.tasks.items() if KINDS[task.kind].has_labels and name not in unclassed
        ]
        self._joint = [name for name, task in catalog.tasks.items() if KINDS[task.kind].several_questions]
        self._results = {
            name: self._rows.select("id", "task", "answer")
            .join(result.rows, "id", "left", maintain_order="left")
            .with_columns(label=pl.col("read").list.join(";"))
            for name, result in results.items()
        }

    @property
    def measures(self) -> list[str]:
        """What the clips can be sorted by."""
        known = [name for name, kind in self._clips.schema.items() if kind.is_numeric() and self._clips[name].count()]
        of_models = ["score"] if self._results else []
        return list(dict.fromkeys([*_ORDER, *of_models, *sorted(known)]))

    @property
    def columns(self) -> list[str]:
        return sorted({*self._clips.columns, *self._rows.columns, *(_OF_A_MODEL if self._results else ())})

    def unknown_in(self, view: View) -> dict[str, str]:
        """The parts of a view that name what is not here, as an old bookmark may, each with a sentence."""
        valid = {"model": list(self._results), "versus": list(self._results), "sort": self.columns}
        nouns = {"model": "open result", "versus": "open result", "sort": "measure"}
        return {
            name: f"There is no {nouns[name]} '{value}'. {suggest(value, known)}"
            for name, known in valid.items()
            if (value := getattr(view, name)) and value not in known
        }

    def number_of(self, clip: Clip) -> int:
        found = ((self._clips["source"] == clip[0]) & (self._clips["clip_id"] == clip[1])).arg_true()
        if found.is_empty():
            raise InputError(f"There is no clip {clip[0]}/{clip[1]}.")
        return int(found[0])

    def measured(self, clip: Clip) -> dict[str, float]:
        row = self._clips.row(self.number_of(clip), named=True)
        return {name: value for name, value in row.items() if isinstance(value, float) and value - value == 0}

    def matching(self, view: View, decisions: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
        chosen = self._rows.select(CLIP).filter(self._all(self._tests(view, decisions, found)))
        return chosen.unique(maintain_order=True)

    def listing(
        self, view: View, decisions: pl.DataFrame, found: pl.DataFrame, first: int = 0, around: Clip | None = None
    ) -> Listing:
        """`found` are the clips of the finding. The page starts at `first`, or is the one that holds `around`."""
        tests = self._tests(view, decisions, found)
        rows = self._rows.select("clip", *CLIP, "id", "task", "label", "reason", "status").with_row_index()
        if view.sort:
            rows = rows.with_columns(value=self._column(view.sort, view))
        rows = rows.filter(self._all(tests))
        if view.sort:
            rows = rows.sort("value", descending=view.descending, nulls_last=True, maintain_order=True)
        if asked := view.q.strip().lower():
            exact = pl.any_horizontal(name.str.to_lowercase() == asked for name in (pl.col("clip_id", "id"), QUALIFIED))
            rows = rows.sort(~exact.fill_null(False), maintain_order=True)
        rows = rows.filter(pl.col("clip").is_first_distinct())
        places = ((rows["source"] == around[0]) & (rows["clip_id"] == around[1])).arg_true() if around else pl.Series()
        place = int(places[0]) if len(places) else None
        first = (min(first, max(len(rows) - 1, 0)) if place is None else place) // PAGE * PAGE
        page = rows.slice(first, PAGE)
        shown = self._clips[page["clip"]].select(pl.coalesce("text", "prompt").str.head(160), "duration")
        page = page.hstack(shown)
        if view.model:
            page = page.hstack(self._result(view.model).select("read", "wrong", "unread")[page["index"]])
        marks = decisions.group_by(CLIP).agg(decided=pl.col("action").filter(~pl.col("removed")), built=pl.all("built"))
        facets = {name: self._facet(name, view, tests) for name in [*_FACETS, *(["given"] if view.model else [])]}
        return {
            "total": len(rows),
            "first": first,
            "place": place,
            "clips": page.join(marks, on=CLIP, how="left", maintain_order="left").fill_nan(None).to_dicts(),
            "facets": {name: _listed(name, counts) for name, counts in facets.items()},
            "unlisted": {name: max(len(counts) - _MOST_VALUES, 0) for name, counts in facets.items()},
            "reasons": {reason: in_words(reason) for reason in self._rows["reason"].drop_nulls().unique()},
            "confusion": self._confusion(view, tests) if view.model else None,
            "remark": self._remark(view, tests),
        }

    def _remark(self, view: View, tests: dict[str, pl.Series]) -> str | None:
        """A rule about a measure would silently miss the clips that were never measured."""
        named = {view.sort, *(columns_in(view.rule) if "where" in tests else [])}
        clips = self._rows["clip"].filter(self._all(tests, "where"))
        for name in sorted((named & {*self._clips.columns}) - {*CLIPS.columns, *OUTCOMES.columns}):
            if count := clips.filter((self._put_off & self._clips[name].is_null()).gather(clips)).n_unique():
                return f"{name} is unknown for {counted(count, 'clip')}, because {NOT_MEASURED}."
        return None

    def _tests(self, view: View, decisions: pl.DataFrame, found: pl.DataFrame) -> dict[str, pl.Series]:
        """For each filter that is set, whether each row meets it."""
        rows, agreement = self._rows, self._rows["agreement"]
        tests = {name: rows[name].cast(pl.String) == value for name in _FACETS if (value := getattr(view, name))}
        if view.status:
            tests["status"] = self._is_of_status(view)
        if view.media == _PLAYABLE:
            tests["media"] = rows["media"] != "none"
        if view.label:
            tests["label"] = rows["answer"].list.contains(view.label)
        if words := pl.select(_folded(pl.lit(view.q))).item().split():
            holds = pl.select(pl.all_horizontal(self._words.str.contains(word, literal=True) for word in words))
            tests["q"] = holds.to_series().gather(rows["clip"]) | rows["id"].is_in(words)
        if view.least is not None:
            tests["least"] = agreement >= view.least
        if view.most is not None:
            tests["most"] = agreement <= view.most
        if view.rule:
            tests["where"] = self._meets(view)
        if view.finding:
            tests["finding"] = self._is_among(found)
        if view.decision:
            wanted = {"any": ~pl.col("removed"), "unbuilt": ~pl.col("built")}
            chosen = wanted.get(view.decision, (pl.col("action") == view.decision) & ~pl.col("removed"))
            tests["decision"] = self._is_among(decisions.filter(chosen))
        return tests | (self._model_tests(view) if view.model else {})

    def _is_of_status(self, view: View) -> pl.Series:
        if view.task or view.reason:  # one task may leave out what another takes
            return self._rows["released"] == (view.status == "released")
        return self._rows["released"] if view.status == "released" else self._rows["status"] == view.status

    def _model_tests(self, view: View) -> dict[str, pl.Series]:
        own = self._result(view.model)
        tests = {"model": own["score"].is_not_null()}
        if view.answers:
            by_name = {"wrong": own["wrong"], "right": ~own["wrong"], "unreadable": own["unread"]}
            tests["answers"] = by_name[view.answers]
        if view.versus:
            other = self._result(view.versus)
            both_read = own["gold"].is_not_null() & other["gold"].is_not_null()  # 0.3.0 stored only scores
            differ = (own["read"].ne_missing(other["read"]) & both_read) | (own["score"] != other["score"])
            tests["versus"] = differ & other["score"].is_not_null()
        for side, label in (("gold", view.gold), ("given", view.given)):
            if label:
                tests[side] = self._classes(own)[side].list.contains(label)
        return tests

    def _meets(self, view: View) -> pl.Series:
        try:
            named = columns_in(view.rule)
        except ValueError as error:
            raise InputError(f"where: {error}.") from error
        return meets(pl.DataFrame([self._column(name, view) for name in named]), view.rule, "where")

    def _column(self, name: str, view: View) -> pl.Series:
        """For each row. Only the columns that are asked for are copied."""
        if name in _OF_A_MODEL and self._results:
            return self._result(view.model or next(iter(self._results)))[_OF_A_MODEL[name]].alias(name)
        if name in self._rows.columns:
            return self._rows[name]
        if name not in self._clips.columns:
            raise InputError(f"There is no column '{name}'. {suggest(name, self.columns)} A text needs single quotes.")
        return self._clips[name].gather(self._rows["clip"])

    def _result(self, name: str) -> pl.DataFrame:
        if name not in self._results:
            raise InputError(f"No result is called '{name}'. {suggest(name, self._results)}")
        return self._results[name]

    def _is_among(self, clips: pl.DataFrame) -> pl.Series:
        marked = clips.select(CLIP).unique().with_columns(among=True)
        return self._rows.select(CLIP).join(marked, on=CLIP, how="left", maintain_order="left")["among"]

    def _all(self, tests: dict[str, pl.Series], *but: str) -> pl.Series:
        met = pl.repeat(True, len(self._rows), eager=True)
        for name, test in tests.items():
            met = met if name in but else met & test.fill_null(False)
        return met

    def _facet(self, name: str, view: View, tests: dict[str, pl.Series]) -> pl.DataFrame:
        """The number of clips with each value."""
        if name == "given":
            values = self._classes(self._result(view.model))["given"]
        else:
            values = self._rows["answer" if name == "label" else name]
        rows = self._rows.select("clip", "task", "released", value=values).filter(self._all(tests, name))
        if name in ("label", "given"):
            rows = rows.filter(pl.col("task").is_in(self._with_labels)).explode("value")
        if name == "status" and tests.keys() & {"task", "reason"}:
            rows = rows.with_columns(value=pl.when("released").then(pl.lit("released")).otherwise(pl.lit("left out")))
        if name == "media":
            rows = pl.concat([rows, rows.filter(pl.col("value") != "none").with_columns(value=pl.lit(_PLAYABLE))])
        return rows.drop_nulls("value").group_by("value").agg(pl.col("clip").n_unique())

    def _classes(self, result: pl.DataFrame) -> pl.DataFrame:
        def classes(answer: pl.Expr) -> pl.Expr:
            return (
                pl.when(pl.col("task").is_in(self._joint))
                .then(pl.concat_list(answer.list.join(" + ")))
                .otherwise(answer)
            )

        given = pl.when(pl.col("read").list.len() > 0).then(classes(pl.col("read"))).otherwise(pl.lit([NO_ANSWER]))
        return result.select(
            gold=pl.when(pl.col("task").is_in(self._with_labels)).then(classes(pl.col("gold"))), given=given
        )

    def _confusion(self, view: View, tests: dict[str, pl.Series]) -> list[tuple[str, str, int]] | None:
        """Counts of items, as `score` counts them: in a set, each gold label meets each given one."""
        result = self._result(view.model).filter(self._all(tests, "gold", "given"))
        if result["task"].n_unique() > 1:  # their labels may mean different things
            return None
        cells = self._classes(result).explode("gold").explode("given").drop_nulls().group_by("gold", "given").len()
        return cells.rows() if 0 < cells["gold"].n_unique() <= _MOST_CLASSES else None


def _listed(facet: str, counts: pl.DataFrame) -> list[tuple[str, int]]:
    commonest = counts.sort("clip", "value", descending=[True, False]).head(_MOST_VALUES)
    ordered = commonest if facet in ("label", "reason") else commonest.sort("value")
    return ordered.with_columns(pl.col("value").cast(pl.String)).rows()


def _folded(text: pl.Expr) -> pl.Expr:
    return text.str.normalize("NFKC").str.to_lowercase().str.replace_all("’", "'")
