"""From an experiment's answers to what the model relies on, and what shakes it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from curation.core.errors import InputError
from curation.evaluation.intervals import LEVEL, Groups
from curation.evaluation.parts import has_own_choices
from curation.evaluation.scored import Scored, changes
from curation.evaluation.stress import gaps
from curation.evaluation.stress.experiment import CLEAN, Experiment
from curation.evaluation.stress.following import follows, likeness_of, matches
from curation.evaluation.stress.plan import Trial, says_the_same
from curation.evaluation.stress.result import ConditionResult, Conflict, Outcome, TaskResult, Verdict
from curation.evaluation.stress.text import summary
from curation.media.conditions.declaration import CHANNELS, CONDITIONS, Condition
from curation.release.channel_needs import REMOVALS
from curation.tasks.kinds.base import Answer

_TURNS, _TURNS_OF_TEXTS = 500, 20  # with more items, only every so many turns are scored


class Analysis:
    """An item whose clean request failed is in no figure. One that failed under a trial is left out of that trial."""

    def __init__(self, experiment: Experiment, trials: Sequence[Trial]) -> None:
        self.experiment, self._kind = experiment, experiment.task.rules
        self._likeness = likeness_of(self._kind)
        self._ids = [id_ for id_, clean in experiment.answers[CLEAN].items() if clean.response is not None]
        if not self._ids:
            raise InputError(f"No item of {experiment.items['task'][0]} got a reply. Try the model with `run` first.")
        self._by_place = has_own_choices(experiment.items, self._kind)
        self._wanted = {trial.condition.name for trial in trials}
        self.trials = [t for t in trials if self._ids_of(t.key) and t.condition.name not in experiment.impossible]
        self._scored = {key: self._score(key, self._ids_of(key)) for key in [CLEAN, *(t.key for t in self.trials)]}
        self.given = {key: dict(zip(self._ids_of(key), self._scored[key].given, strict=True)) for key in self._scored}
        self.comparisons = self._comparisons()

    def _ids_of(self, key: str) -> list[str]:
        answers = self.experiment.answers[key]
        return [id_ for id_ in self._ids if id_ in answers and answers[id_].response is not None]

    def _items(self, ids: list[str]) -> pl.DataFrame:
        return self.experiment.items.filter(pl.col("id").is_in(ids))

    def _score(self, key: str, ids: list[str]) -> Scored:
        answers = [self.experiment.answers[key][id_] for id_ in ids]
        as_asked = self._items(ids).with_columns(
            prompt=pl.Series([answer.prompt for answer in answers], dtype=pl.String),
            choices=pl.Series([list(answer.choices) for answer in answers], dtype=pl.List(pl.String)),
        )
        return Scored.of(self.experiment.task, as_asked, [answer.response for answer in answers])

    def flipped(self, key: str) -> list[str]:
        """The items whose answer is not the clean one."""
        return [id_ for id_, answer in self.given[key].items() if not self._same(answer, self.given[CLEAN][id_])]

    def _same(self, one: Answer | None, other: Answer | None) -> bool:
        if self._kind.numeric and one and other:  # within a twentieth of the scale
            low, high = map(float, self.experiment.items["choices"][0])
            return abs(float(one[0]) - float(other[0])) <= (high - low) / 20
        return sorted(one or []) == sorted(other or []) if self._kind.several_labels else one == other

    def result(self, gap_tests: int) -> TaskResult:
        clean, parts = self._scored[CLEAN], set().union(*self.experiment.parts.values())
        channels = [channel for channel in CHANNELS if channel in parts]
        conditions, conflicts, beats_guess = self._conditions(), self._conflicts(), self._beats_guess()
        found_gaps = gaps.gaps(self.comparisons, gap_tests)
        better = 1 if clean.about["higher_is_better"] else -1
        fallen = {name for name, outcome in conditions.items() if outcome["real"] and outcome["change"] * better < 0}
        followed = {conflict["channel"] for conflict in conflicts.values() if conflict["real"]}
        # With no other channel, what a model knows comes from the words of the prompt.
        used = [name for name in channels if name in followed or REMOVALS[name] in fallen] if channels else ["words"]
        result = TaskResult(
            items=len(self._ids),
            metric=clean.metric,
            higher_is_better=better == 1,
            is_share=better == 1 and clean.about["bounds"] == [0, 1],
            score=clean.value,
            interval=clean.interval,
            chance=self._chance(),
            beats_guess=beats_guess,
            has_media=bool(self.experiment.items.select(pl.col("has_audio") | pl.col("has_video")).to_series().any()),
            channels=list(channels),
            relies_on=list(used) if beats_guess else [],
            follows={conflict["channel"]: conflict["follows"] for conflict in reversed(conflicts.values())},
            conflicts=conflicts,
            conditions=conditions,
            gaps=found_gaps,
            not_tried={name: self._why_not(CONDITIONS[name], parts) for name in CONDITIONS if name not in conditions}
            | {name: gaps.TOO_FEW for name in gaps.ATTRIBUTES if name not in found_gaps},
            summary=[],
        )
        result["summary"] = summary(result)
        return result

    def _why_not(self, condition: Condition, parts: set[str]) -> str:
        if not parts & set(condition.changes):
            return f"the model is given no {' or '.join(condition.changes)}"
        if condition.name == "words_only" and "words" not in parts:
            return "the model is given no words"
        if condition.name not in self._wanted:
            return "not asked for: use --condition"
        if condition.swaps and not self.experiment.lenders:
            return "no item has another answer that is among these items' choices"
        if any(key.partition("=")[0] == condition.name and asked for key, asked in self.experiment.answers.items()):
            return "no request got a reply"
        return self.experiment.impossible.get(condition.name, "it applies to none of these items")

    def _comparable(self, answers: Sequence[Answer | None]) -> list[Answer | None]:
        """Where each item has choices of its own, an answer means the same on another item only by its place."""
        choices = self._items(self._ids)["choices"].to_list()
        if not self._by_place:
            return list(answers)
        pairs = zip(answers, choices, strict=True)
        return [answer and [str(own.index(label)) for label in answer if label in own] for answer, own in pairs]

    def _beats_guess(self) -> bool:
        items = self._items(self._ids)
        gold = [answer or [] for answer in self._comparable(items["answer"].to_list())]
        return matches(self._comparable(self._scored[CLEAN].given), gold, items["group"], self._likeness).p < LEVEL

    def _chance(self) -> float | None:
        """The task's metric, when each answer is given to each item in turn. None for a metric of probabilities."""
        clean = self._scored[CLEAN]
        metric, answers, scores = clean.scores.declared[clean.metric], self._comparable(clean.given), []
        turns = _TURNS if self._kind.has_labels or self._kind.numeric else _TURNS_OF_TEXTS
        step = math.ceil(len(answers) / turns)
        for shift in range(step - 1, len(answers), step):
            moved = answers[shift:] + answers[:shift]
            if self._by_place:
                pairs = zip(moved, clean.answers.choices, strict=True)
                moved = [places and [own[int(at)] for at in places if int(at) < len(own)] for places, own in pairs]
            scores.append(metric.measures(replace(clean.answers, given=moved, probabilities=None)).get(clean.metric))
        values = [measure.value for measure in scores if measure]
        return float(np.nanmean(values)) if values else None

    def _conditions(self) -> dict[str, ConditionResult]:
        outcomes = self._outcomes()
        found = {}
        for condition in {trial.condition.name: trial.condition for trial in self.trials}.values():
            levels = [outcomes[trial.key] for trial in self.trials if trial.condition is condition]
            mark = condition.pass_mark if levels[0]["level"] == condition.level(None) else None
            found[condition.name] = ConditionResult(
                **levels[0],
                changes=list(condition.changes),
                pass_mark=mark,
                verdict=_verdict(levels[0], mark),
                levels=levels,
            )
        return found

    def _outcomes(self) -> dict[str, Outcome]:
        """Trials on the same items are tested together, so that their number is allowed for."""
        by_items = defaultdict(list)
        for trial in self.trials:
            by_items[tuple(self.given[trial.key])].append(trial)
        outcomes = {}
        for ids, trials in by_items.items():
            tested = changes(self._score(CLEAN, list(ids)), {trial.key: self._scored[trial.key] for trial in trials})
            groups = Groups(self._items(list(ids))["group"])
            for trial in trials:
                change, stayed = tested[trial.key], ~np.isin(ids, self.flipped(trial.key))
                outcomes[trial.key] = Outcome(
                    title=trial.condition.describe(trial.level),
                    level=trial.level,
                    items=len(ids),
                    score=self._scored[trial.key].value,
                    change=change.change,
                    interval=change.interval,
                    real=change.is_real,
                    unchanged=float(stayed.mean()),
                    unchanged_interval=groups.mean_interval(stayed.astype(float)),
                    failed=sum(answer.response is None for answer in self.experiment.answers[trial.key].values()),
                )
        return outcomes

    def _conflicts(self) -> dict[str, Conflict]:
        swaps = [trial for trial in self.trials if trial.condition.swaps]
        found = {}
        for trial in swaps:
            given = self.given[trial.key]
            pairs = [(self.experiment.rows[id_], self.experiment.lenders[id_]) for id_ in given]
            own, lent = ([pair[side]["answer"] for pair in pairs] for side in (0, 1))
            following = follows(list(given.values()), lent, own, self._likeness)
            found[trial.key] = Conflict(
                channel=trial.condition.changes[0],
                items=len(given),
                follows=following.share,
                stays=follows(list(given.values()), own, lent, self._likeness).share,
                chance=following.chance,
                real=following.p < LEVEL / len(swaps),
                same_words=float(np.mean([says_the_same(*pair) for pair in pairs])),
            )
        return found

    def _comparisons(self) -> list[gaps.Comparison]:
        items = self._items(self._ids)
        pairs = list(zip(self._scored[CLEAN].given, items["answer"].to_list(), strict=True))
        scores = np.array([self._likeness(given, gold) if given else 0 for given, gold in pairs])
        balanced = self._kind.has_labels and not self._by_place
        return gaps.comparisons(items, scores, [gold[0] if balanced and gold else "" for _, gold in pairs])


def _verdict(outcome: Outcome, pass_mark: float | None) -> Verdict | None:
    """It fails only where the whole interval lies under the mark."""
    if pass_mark is None:
        return None
    if outcome["unchanged"] >= pass_mark:
        return "pass"
    interval = outcome["unchanged_interval"]
    return "fail" if interval and interval[1] < pass_mark else "unclear"
