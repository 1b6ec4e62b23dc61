"""A probe that is fitted to a release's tasks, and answers each item without having learnt from it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import get_args

import numpy as np
import polars as pl

from curation.core.engine.cache import Cache
from curation.core.engine.models import find_model
from curation.core.errors import InputError, counted, some, suggest
from curation.core.tables import Row
from curation.evaluation.intervals import Floats
from curation.evaluation.metrics.declaration import main_metric
from curation.evaluation.parts import has_own_choices
from curation.evaluation.probe.features import COLUMNS, Features, of_cue, of_encoder, rows_with_media
from curation.evaluation.probe.linear import LinearProbe, group_folds
from curation.evaluation.scored import Response
from curation.measures.cues.embedding import Layers
from curation.release.info import TaskInfo
from curation.release.reader import Release

DEFAULT_ENCODER = "openai/whisper-small"
_CLASS_AVERAGES = ("uar", "macro_f1")  # main metrics for which every class is given the same weight
Round = tuple[pl.DataFrame, pl.DataFrame]  # the items to train on, and those to predict


class TaskProbe:
    """One task's items that have features, and a linear probe for each round of training."""

    def __init__(self, task: TaskInfo, items: pl.DataFrame, vectors: dict[str, Floats], split: str) -> None:
        self.task, self.vectors = task, vectors
        self.items = items.filter(pl.col("id").is_in(list(vectors))).sort("id")
        self.tested = self.items.filter(split=split)
        self._train = self.items.filter(split="train") if split != "train" else self.items.clear()
        rounds, self.trained_on = self._rounds()
        self._probes = [self._fit(train) for train, _ in rounds]
        self._learnt = [set(train["id"]) for train, _ in rounds]
        self.round_of = {id_: number for number, (_, tested) in enumerate(rounds) for id_ in tested["id"]}

    def _rounds(self) -> tuple[list[Round], str]:
        """And what they train on, in words; or no round, and why."""
        tested = self.tested
        if tested.is_empty():
            return [], "none of its items has what the features are made from"
        if len(self._train):
            return [(self._train, tested)], f"{counted(len(self._train), 'item')} of the train split"
        if not tested["fold"].has_nulls() and tested["fold"].n_unique() > 1:
            folds = sorted(set(tested["fold"]))
            rounds = [(tested.filter(pl.col("fold") != fold), tested.filter(fold=fold)) for fold in folds]
            by = f", each of one {self.task.fold_by}" if self.task.fold_by else ""
            return rounds, f"the others of the release's {len(rounds)} folds{by}"
        if not (rounds := _group_rounds(tested)):
            return [], "it has no train split, and only one speaker or dialogue"
        return rounds, f"the others of {len(rounds)} folds of whole speakers or dialogues"

    def _matrix(self, items: pl.DataFrame) -> Floats:
        return np.stack([self.vectors[id_] for id_ in items["id"]])

    def _fit(self, train: pl.DataFrame) -> LinearProbe:
        """What is rare in the other folds is common in the held-out one, so folds teach no shares and no mean."""
        in_folds = self._train.is_empty()
        balanced = in_folds or main_metric(self.task) in _CLASS_AVERAGES
        probe = LinearProbe(self.task.rules, train, self._matrix(train), balanced)
        if in_folds and self.task.rules.numeric:
            probe.centre(self._matrix(self.tested), fmean(float(answer[0]) for answer in self.tested["answer"]))
        return probe

    def predict(self, rows: Sequence[Row], vectors: Sequence[Floats]) -> list[Response]:
        """Each row by the round that held its id out. None for an id that no round did."""
        by_round = defaultdict(list)
        for at, row in enumerate(rows):
            if row["id"] in self.round_of:
                by_round[self.round_of[row["id"]]].append(at)
        found: dict[int, Response] = {}
        for number, own in by_round.items():
            features, choices = np.stack([vectors[at] for at in own]), [rows[at]["choices"] for at in own]
            found |= zip(own, self._probes[number].predict(features, choices), strict=True)
        return [found.get(at) for at in range(len(rows))]

    def unseen(self, id_: str, other: str) -> bool:
        return id_ in self.round_of and other not in self._learnt[self.round_of[id_]]

    def trained_on_each(self, column: str) -> dict[str, dict[str, Response]]:
        """For each tested id, the response of a probe that learnt from each corpus or language alone."""
        found: dict[str, dict[str, Response]] = defaultdict(dict)
        for name in sorted(self.items[column].drop_nulls().unique()):
            is_own = pl.col(column).eq_missing(name)
            own, others, train = self.tested.filter(is_own), self.tested.filter(~is_own), self._train.filter(is_own)
            apart = own.filter(~pl.col("group").is_in(others["group"].implode()))
            rounds = [(train, self.tested)] if len(train) else [(apart, others), *_group_rounds(own)]
            for learnt, tested in (pair for pair in rounds if all(map(len, pair))):
                responses = self._fit(learnt).predict(self._matrix(tested), tested["choices"].to_list())
                for id_, response in zip(tested["id"], responses, strict=True):
                    found[id_][name] = response
        return found


def _group_rounds(items: pl.DataFrame) -> list[Round]:
    return [(items[rest], items[held]) for rest, held in group_folds(items["group"].to_numpy())]


@dataclass
class FittedProbe:
    release: Release
    features: list[Features]
    settings: Row  # for the record of a run
    cache: Cache
    workers: int
    tasks: dict[str, TaskProbe]
    skipped: dict[str, str]  # why, by task
    _widths: dict[str, list[int]]  # by task: the length of each of the features' vectors

    @classmethod
    def fit(
        cls,
        release: Release,
        *,
        encoders: Sequence[str] = (),
        cues: Sequence[str] = (),
        layers: Layers = "mean",
        split: str = "test",
        tasks: Sequence[str] = (),
        cache: Cache,
        workers: int = 1,
        stored_cues: bool = False,
    ) -> "FittedProbe":
        """With `stored_cues`, a task whose clips are unchanged takes its cues' numbers from the release.

        That loads no library, but such a probe cannot `predict` changed rows.
        """
        if layers not in get_args(Layers):
            raise InputError(f"--layers: there is no '{layers}'. {suggest(layers, get_args(Layers))}")
        usable, skipped = _usable_items(release, split, tasks)
        models = [find_model(name, Path(), None, cache) for name in encoders or ([] if cues else [DEFAULT_ENCODER])]
        features = [*(of_encoder(model, layers) for model in models), *(of_cue(release, cue, cache) for cue in cues)]
        settings = {"layers": layers, "revision": " + ".join(model.revision[:12] for model in models)} if models else {}
        probe = cls(release, features, settings, cache, workers, {}, skipped, {})
        parts = [probe._of_release(part, usable, stored_cues) for part in features]
        for name in usable["task"].unique(maintain_order=True):
            items = usable.filter(task=name)
            known = [id_ for id_ in items["id"] if all(id_ in part for part in parts)]
            vectors = {id_: np.concatenate([part[id_] for part in parts]) for id_ in known}
            fitted = TaskProbe(release.info.tasks[name], items, vectors, split)
            if fitted.round_of:
                probe.tasks[name], probe._widths[name] = fitted, [len(part[known[0]]) for part in parts]
            else:
                skipped[name] = fitted.trained_on
        if not probe.tasks:
            raise _nothing_to_learn(skipped)
        return probe

    def _of_release(self, part: Features, items: pl.DataFrame, stored_cues: bool) -> dict[str, Floats]:
        """A release's cues describe the clean clip, so a task with a variant is measured again from its own media."""
        is_stored = pl.col("variant").is_null().all().over("task") & bool(stored_cues and part.stored_in)
        stored, others = items.filter(is_stored), items.filter(~is_stored)
        vectors = part.stored(stored) if len(stored) else []
        vectors += self._measured(part, rows_with_media(self.release, others, part.needs))
        ids = [*stored["id"], *others["id"]]
        if found := {id_: vector for id_, vector in zip(ids, vectors, strict=True) if vector is not None}:
            return found
        if part.stored_in:
            raise InputError(
                f"The {part.name} measured none of these items. Build the release with them, or name others."
            )
        raise InputError(
            f"{part.name} encodes a clip's {part.needs[0]}, and none of these items has one. Name another --encoder, "
            "or complete a published edition with `mme-emotion hydrate`."
        )

    def _measured(self, part: Features, rows: Sequence[Row]) -> list[Floats | None]:
        allowed = {name for name, source in self.release.info.sources.items() if source.faces}
        return part.measured([row | {"faces": row.get("source") in allowed} for row in rows], self.cache, self.workers)

    @property
    def name(self) -> str:
        return "probe on " + " + ".join(part.name for part in self.features)

    @property
    def modalities(self) -> list[str]:
        """The columns that it reads, as a prediction's `shown` names them."""
        read = {COLUMNS[need] for part in self.features for need in part.needs}
        return [name for name in ("video", "audio", "transcript") if name in read]

    @property
    def channels(self) -> list[str]:
        names = {"audio": "sound", "video": "picture", "transcript": "words"}
        return [channel for column, channel in names.items() if column in self.modalities]

    def unseen(self, id_: str, other: str) -> bool:
        """Whether the probe that answers the item `id_` did not learn from the item `other`."""
        return any(task.unseen(id_, other) for task in self.tasks.values())

    def predict(self, rows: Sequence[Row]) -> list[Response]:
        """For items whose `audio`, `video` (bytes or a path) or `transcript` may be changed.

        What a row lacks is taken to be as on the average training item, so with nothing the probe answers blind.
        """
        parts = [self._measured(part, rows) for part in self.features]
        found: dict[int, Response] = {}
        for name, task in self.tasks.items():
            own = [at for at, row in enumerate(rows) if row["task"] == name]
            vectors = [_joined([part[at] for part in parts], self._widths[name]) for at in own]
            found |= zip(own, task.predict([rows[at] for at in own], vectors), strict=True)
        return [found.get(at) for at in range(len(rows))]


def _joined(vectors: list[Floats | None], widths: list[int]) -> Floats:
    pairs = zip(vectors, widths, strict=True)
    return np.concatenate([own if own is not None and len(own) == n else np.full(n, np.nan) for own, n in pairs])


def _usable_items(release: Release, split: str, tasks: Sequence[str]) -> tuple[pl.DataFrame, dict[str, str]]:
    """The items to predict and to train on, and why any task has none."""
    names, skipped = release.select(split, tasks)["task"].unique(maintain_order=True).to_list(), {}
    items = release.items.filter(pl.col("split").is_in([split, "train"]), pl.col("task").is_in(names))
    items = items.drop_nulls("answer")
    for name in names:
        rules = release.info.tasks[name].rules
        if not (rules.has_labels or rules.numeric):
            skipped[name] = "its answers are neither fixed labels nor numbers"
        elif name not in items["task"]:
            skipped[name] = "its answers are withheld; `mme-emotion hydrate` restores them"
        elif has_own_choices(items.filter(task=name), rules):
            skipped[name] = "each item has choices of its own, so there are no classes to learn"
    if len(skipped) == len(names):
        raise _nothing_to_learn(skipped)
    return items.filter(~pl.col("task").is_in(list(skipped))), skipped


def _nothing_to_learn(skipped: dict[str, str]) -> InputError:
    return InputError(f"No probe can be fitted. {some(f'{task}: {why}' for task, why in skipped.items())}.")
