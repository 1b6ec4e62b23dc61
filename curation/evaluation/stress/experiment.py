"""Ask one task's items as they are, and under each condition."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from curation.core.digests import digest
from curation.core.errors import ClipError, MachineError
from curation.core.extras import advice_on_missing
from curation.core.tables import Row
from curation.evaluation.scored import Response
from curation.evaluation.stress.options import StressOptions
from curation.evaluation.stress.plan import Trial, lenders, telling_words
from curation.evaluation.stress.subjects import Subject
from curation.media.conditions.declaration import Stimulus
from curation.release.reader import Release, first_of_each_task

CLEAN = "clean"
_MEDIA = {"sound": "audio", "picture": "video"}


@dataclass(frozen=True)
class Answered:
    """One item under one trial."""

    prompt: str
    choices: Sequence[str]
    response: Response  # None where the request failed


class Experiment:
    def __init__(
        self, release: Release, pool: pl.DataFrame, limit: int, subject: Subject, options: StressOptions, scratch: Path
    ) -> None:
        """`limit` of the task's items in `pool` are asked. Any of them may lend its channels."""
        self.items = items = first_of_each_task(pool, limit)
        self.subject, self._scratch = subject, scratch
        self.task = release.info.tasks[items["task"][0]]
        self._release, self._pool, self._options = release, pool, options
        self.rows = {row["id"]: row for row in items.to_dicts()}
        others = pool.to_dicts()
        self.lenders = lenders(list(self.rows.values()), others, self.task.rules, options.seed, subject.may_lend)
        self._words = telling_words(others, self.task.rules)
        self.parts = {id_: subject.parts(row) for id_, row in self.rows.items()}
        self.answers: dict[str, dict[str, Answered]] = defaultdict(dict)  # by trial, and then by item
        self.impossible: dict[str, str] = {}  # why, for each condition that this machine cannot apply

    def most_requests(self, trials: Sequence[Trial]) -> int:
        return sum(1 + len(self._fitting(trials, id_)) for id_ in self.rows)

    def _fitting(self, trials: Sequence[Trial], id_: str) -> list[Trial]:
        reaching = [trial for trial in trials if self.parts[id_] & set(trial.condition.changes)]
        return [trial for trial in reaching if id_ in self.lenders or not trial.condition.swaps]

    def run(self, trials: Sequence[Trial]) -> None:
        self._store_media()
        asked: dict[tuple[str, str], tuple[str, str, Sequence[str]]] = {}

        def requests() -> Iterator[Row]:
            for id_, row in self.rows.items():
                keys: dict[Stimulus, str] = {}  # two conditions that give the same stimulus share one request
                for name, stimulus in self._stimuli(trials, id_):
                    stimulus = replace(stimulus, choices=tuple(stimulus.choices), other=None, seed=0)
                    key = keys.setdefault(stimulus, f"{name}/{id_}")
                    asked[name, id_] = key, stimulus.prompt, stimulus.choices
                    if key == f"{name}/{id_}":
                        yield row | _as_row(stimulus) | {"key": key}

        responses = self.subject.answer(requests(), self.most_requests(trials), self.task.rules)
        for (name, id_), (key, prompt, choices) in asked.items():
            self.answers[name][id_] = Answered(prompt, choices, responses.get(key))

    def _stimuli(self, trials: Sequence[Trial], id_: str) -> Iterator[tuple[str, Stimulus]]:
        clean = self.clean(id_)
        yield CLEAN, clean
        for trial in self._fitting(trials, id_):
            if trial.condition.name not in self.impossible and (changed := self.changed(clean, trial)):
                yield trial.key, changed

    def clean(self, id_: str) -> Stimulus:
        """It holds only the channels that reach the subject."""
        row, parts, lender = self.rows[id_], self.parts[id_], self.lenders.get(id_)
        other = lender and self._stimulus(lender | {"transcript": self._words[lender["id"]]}, parts)
        return replace(self._stimulus(row, parts), other=other or None)

    def changed(self, clean: Stimulus, trial: Trial) -> Stimulus | None:
        """Each level of a condition gets the same seed, so that a curve shows the level alone."""
        seeded = replace(clean, seed=int(digest(clean.seed, trial.condition.name)[:8], 16))
        try:
            return trial.condition.apply(seeded, trial.level)
        except ClipError:
            return None
        except ModuleNotFoundError as error:
            self.impossible[trial.condition.name] = advice_on_missing(str(error.name))
        except MachineError as error:
            self.impossible[trial.condition.name] = str(error)
        return None

    def _stimulus(self, row: Row, parts: set[str]) -> Stimulus:
        files = {name: self._file(row["id"], name) for part, name in _MEDIA.items() if part in parts}
        media = {name: path.read_bytes() for name, path in files.items() if path.exists()}
        return Stimulus(
            audio=media.get("audio"),
            video=media.get("video"),
            duration=row["duration"] or 0,
            transcript=row["transcript"] if "words" in parts else None,
            prompt=row["prompt"] or "",
            choices=row["choices"] or (),
            seed=int(digest(self._options.seed, row["id"])[:8], 16),
            kind=self.task.rules,
            models_folder=self._options.models_folder,
        )

    def _store_media(self) -> None:
        """On disk, since a lender lies anywhere in the release, and all the media may not fit in memory."""
        ids = [*self.rows, *(lender["id"] for lender in self.lenders.values())]
        names = [name for part, name in _MEDIA.items() if any(part in parts for parts in self.parts.values())]
        for row in self._release.with_media(self._pool.filter(pl.col("id").is_in(ids)), names):
            for name in filter(row.get, names):
                self._file(row["id"], name).write_bytes(row[name])

    def _file(self, id_: str, name: str) -> Path:
        return self._scratch / digest(id_, name)


def _as_row(stimulus: Stimulus) -> Row:
    fields = {name: getattr(stimulus, name) for name in ("audio", "video", "duration", "transcript", "prompt")}
    present = {"has_audio": bool(stimulus.audio), "has_video": bool(stimulus.video)}
    return fields | present | {"choices": list(stimulus.choices)}
