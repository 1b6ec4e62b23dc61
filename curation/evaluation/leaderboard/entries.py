"""Read results, name them, and refuse those that do not compare."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any, cast

from curation.core.errors import InputError, some, suggest
from curation.core.tables import Row
from curation.evaluation.shown import Shown, given_text
from curation.evaluation.stored_results import read_result

GivenResult = str | Path | Mapping[str, Any]
Results = Sequence[GivenResult] | Mapping[str, GivenResult]


@dataclass(frozen=True)
class Entry:
    name: str  # empty until it is named
    origin: str  # for messages: its file, or its place among the results given
    file: Path | None
    scores: Row
    judgement: Row | None

    @property
    def run(self) -> Row:
        """The model and its settings, where the predictions recorded them."""
        run = {key: value for key, value in (self.scores["run"] or {}).items() if key not in ("format", "release")}
        return run | run.pop("options", {})

    def shown(self, task: str) -> Shown:
        return cast(Shown, self.scores["tasks"][task]["shown"])

    def given(self, tasks: Sequence[str]) -> str:
        return given_text([self.shown(task) for task in tasks])

    def has_labels(self, task: str) -> bool:
        return bool(self.scores["tasks"][task]["has_labels"])

    @property
    def reader(self) -> str:
        """What read the answers out of the responses."""
        reader = self.scores["reader"]
        return f"rules version {reader['version']}" + (f" and the model {reader['model']}" if reader["model"] else "")


def read_entries(results: Results) -> list[Entry]:
    if isinstance(results, str | Path) or (isinstance(results, Mapping) and isinstance(results.get("format"), int)):
        results = [results]
    named = results.items() if isinstance(results, Mapping) else map(_split_name, results)
    read = [_read(name, given, number) for number, (name, given) in enumerate(named, start=1)]
    if not (entries := list({(entry.name, entry.origin): entry for entry in read}.values())):
        raise InputError("There is no result to rank. Give at least one.")
    # A judgement holds its scores, so a model that comes with both files has one row.
    for judged in [entry for entry in entries if entry.judgement]:
        same = (judged.scores["responses"], judged.run)
        twins = [e for e in entries if not e.judgement and (e.scores["responses"], e.run) == same]
        if twins and (judged.run or len(twins) == 1):
            entries = [replace(e, name=e.name or twins[0].name) if e is judged else e for e in entries]
            entries = [entry for entry in entries if all(entry is not twin for twin in twins)]
    names = [entry.name or _name(entry, entries) for entry in entries]
    names = [f"{name} [{e.origin}]" if names.count(name) > 1 else name for name, e in zip(names, entries, strict=True)]
    return [replace(entry, name=name) for entry, name in zip(entries, names, strict=True)]


def _split_name(given: GivenResult) -> tuple[str, GivenResult]:
    if isinstance(given, str) and "=" in given and not Path(given).exists():
        name, _, file = given.partition("=")
        return name, file
    return "", given


def _read(name: str, given: GivenResult, number: int) -> Entry:
    file = Path(given) if isinstance(given, str | Path) else None
    origin = str(file or name or f"result {number}")
    return Entry(name, origin, file, *read_result(file or cast(Row, given), origin))


def modalities_text(modalities: Sequence[str]) -> str:
    return " + ".join(modalities) or "prompt alone"


def _name(entry: Entry, entries: list[Entry]) -> str:
    """The model's, with the settings that tell its runs apart."""
    if not (run := entry.run):
        return entry.file.stem if entry.file else entry.origin
    siblings = [other.run for other in entries if other.run.get("model") == run["model"]]
    differing = [key for key in run if key != "model" and any(o.get(key, run[key]) != run[key] for o in siblings)]
    words = {"modalities": modalities_text(run.get("modalities", [])), "prompting": run.get("prompting")}
    details = [words.get(key) or f"{key} {str(run[key])[:24]}" for key in differing if run[key] is not None]
    return str(run["model"]) + (f" ({', '.join(details)})" if details else "")


def comparable_tasks(entries: list[Entry], wanted: Sequence[str]) -> list[str]:
    """The tasks to rank on. Versions may differ where those tasks' items do not."""
    first = entries[0]
    for entry in entries:
        if task := next((task for task in wanted if task not in entry.scores["tasks"]), None):
            raise InputError(f"{entry.origin} has no task '{task}'. {suggest(task, entry.scores['tasks'])}")
    tasks = [task for task in first.scores["tasks"] if task in (wanted or [task])]
    for entry in entries[1:]:
        _refuse(first, entry, _score_differences(first.scores, entry.scores, wanted))
    # Each pair, since a result that does not say agrees with any other.
    for one, other in combinations(entries, 2):
        _refuse(one, other, _shown_differences(one, other, tasks))
        if one.judgement and other.judgement:
            _refuse(one, other, _judge_differences(one.judgement, other.judgement, tasks))
    return tasks


def _refuse(one: Entry, other: Entry, differences: Iterator[str]) -> None:
    if difference := next(differences, None):
        raise InputError(f"{one.origin} and {other.origin} do not compare: {difference}.")


def _score_differences(one: Row, other: Row, wanted: Sequence[str]) -> Iterator[str]:
    for what, ours, theirs in (
        ("benchmarks", one["release"]["benchmark"], other["release"]["benchmark"]),
        ("splits", one["split"], other["split"]),
    ):
        if ours != theirs:
            yield f"they score the {what} {ours} and {theirs}"
    if not wanted and (unshared := set(one["tasks"]) ^ set(other["tasks"])):
        yield f"only one of them scores {some(sorted(unshared))}. Name the tasks that all share with --task"
    for name in wanted or one["tasks"]:
        ours, theirs = one["tasks"][name], other["tasks"][name]
        if ours["fingerprint"] != theirs["fingerprint"]:
            versions = " and ".join(result["release"]["version"] for result in (one, other))
            yield f"the items of {name} differ between their releases ({versions}). Score both on one release"
        if (ours["wheels"] or {}).get("digest") != (theirs["wheels"] or {}).get("digest"):
            yield f"{name} was scored by different emotion wheels. Score both with the same --wheels"
        ids = {frozenset(i["id"] for i in r["items"] if i["task"] == name) for r in (one, other) if r["items"]}
        if len(ids) > 1 or (ours["items"], ours["prompts"]) != (theirs["items"], theirs["prompts"]):
            yield (
                f"they cover different items of {name} ({ours['items']:,} and {theirs['items']:,}). Use the same "
                "--limit, --only-answered and --made-on for both, and hydrate a published edition"
            )


def _shown_differences(one: Entry, other: Entry, tasks: list[str]) -> Iterator[str]:
    """Transcripts are in no fingerprint. A run that was shown none is an ablation, and compares with any."""
    for task in tasks:
        ours, theirs = (entry.shown(task)["transcripts"] for entry in (one, other))
        if ours and theirs and ours != theirs:
            yield f"their transcripts of {task} differ. Run and score both models on one copy of the release"


def _judge_differences(one: Row, other: Row, tasks: list[str]) -> Iterator[str]:
    for key, ours in one["judge"].items():
        if ours != (theirs := other["judge"].get(key, ours)):
            yield f"their judges differ in {key} ({ours!a} and {theirs!a}). Judge both alike"
    for task in tasks:
        if one["tasks"].get(task, {}).get("rubric") != other["tasks"].get(task, {}).get("rubric"):
            yield f"{task} was judged with different prompts. Judge both with one rubric"
