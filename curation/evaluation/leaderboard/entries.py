"""Read results, name them, and refuse those that do not compare."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from curation.core.errors import InputError, some, suggest
from curation.evaluation.results import Result
from curation.io.user_files import read_json_file
from curation.release.info import read_stored

_NEWEST_FORMAT = 1


class _Scores(BaseModel):
    """Enough of each kind of result to tell it from any other file."""

    format: int
    release: dict[str, Any]
    split: str
    coverage: dict[str, Any]
    tasks: dict[str, dict[str, Any]] = Field(min_length=1)


class _Judgement(BaseModel):
    format: int
    judge: dict[str, Any]
    tasks: dict[str, dict[str, Any]]
    items: list[dict[str, Any]]
    scores: _Scores


@dataclass(frozen=True)
class Entry:
    name: str  # empty until it is named
    file: Path
    scores: Result
    judgement: Result | None

    @property
    def run(self) -> Result:
        """The model and its settings, where the predictions recorded them."""
        run = {key: value for key, value in (self.scores.get("run") or {}).items() if key not in ("format", "release")}
        return run | run.pop("options", {})


def read_entries(arguments: Sequence[str]) -> list[Entry]:
    entries = [_read(argument) for argument in dict.fromkeys(arguments)]
    # A judgement holds its scores, so a model that comes with both files has one row.
    for judged in [entry for entry in entries if entry.judgement]:
        same = (judged.scores["responses"], judged.run)
        twins = [e for e in entries if not e.judgement and (e.scores.get("responses"), e.run) == same]
        if twins and (judged.run or len(twins) == 1):
            entries = [replace(e, name=e.name or twins[0].name) if e is judged else e for e in entries]
            entries = [entry for entry in entries if all(entry is not twin for twin in twins)]
    names = [entry.name or _name(entry, entries) for entry in entries]
    names = [f"{name} [{e.file}]" if names.count(name) > 1 else name for name, e in zip(names, entries, strict=True)]
    return [replace(entry, name=name) for entry, name in zip(entries, names, strict=True)]


def _read(argument: str) -> Entry:
    name, _, file = argument.partition("=") if "=" in argument and not Path(argument).exists() else ("", "", argument)
    path = Path(file)
    if path.suffix.lower() == ".jsonl":
        raise InputError(f"{path} holds predictions. Give the result of `score --out` or `judge --out` for them.")
    stored = read_json_file(path)
    if not isinstance(stored, dict) or "tasks" not in stored:
        raise InputError(f"{path} is no result of `score --out` or `judge --out`.")
    read_stored(path, _Judgement if "judge" in stored else _Scores, _NEWEST_FORMAT)
    return Entry(name, path, stored["scores"], stored) if "judge" in stored else Entry(name, path, stored, None)


def modalities_text(modalities: Sequence[str]) -> str:
    return " + ".join(modalities) or "prompt alone"


def _name(entry: Entry, entries: list[Entry]) -> str:
    """The model's, with the settings that tell its runs apart."""
    if not (run := entry.run):
        return entry.file.stem
    siblings = [other.run for other in entries if other.run.get("model") == run["model"]]
    differing = [key for key in run if key != "model" and any(o.get(key, run[key]) != run[key] for o in siblings)]
    words = {"modalities": modalities_text(run.get("modalities", [])), "prompting": run.get("prompting")}
    details = [words.get(key) or f"{key} {str(run[key])[:24]}" for key in differing if run[key] is not None]
    return str(run["model"]) + (f" ({', '.join(details)})" if details else "")


def comparable_tasks(entries: list[Entry], wanted: Sequence[str]) -> list[str]:
    """The tasks to rank on. Versions may differ where those tasks' items do not."""
    first = entries[0]
    for entry in entries:
        for task in (task for task in wanted if task not in entry.scores["tasks"]):
            raise InputError(f"{entry.file} has no task '{task}'. {suggest(task, entry.scores['tasks'])}")
    tasks = [task for task in first.scores["tasks"] if task in (wanted or [task])]
    for entry in entries[1:]:
        _refuse(first, entry, _score_differences(first.scores, entry.scores, wanted))
    judged = [(entry, entry.judgement) for entry in entries if entry.judgement]
    for entry, judgement in judged[1:]:
        _refuse(judged[0][0], entry, _judge_differences(judged[0][1], judgement, tasks))
    return tasks


def _refuse(one: Entry, other: Entry, differences: Iterator[str]) -> None:
    if difference := next(differences, None):
        raise InputError(f"{one.file} and {other.file} do not compare: {difference}.")


def _score_differences(one: Result, other: Result, wanted: Sequence[str]) -> Iterator[str]:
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
        ids = {frozenset(i["id"] for i in r["items"] if i["task"] == name) for r in (one, other) if "items" in r}
        if len(ids) > 1 or (ours["items"], ours["prompts"]) != (theirs["items"], theirs["prompts"]):
            yield (
                f"they cover different items of {name} ({ours['items']:,} and {theirs['items']:,}). Use the same "
                "--limit, --only-answered and --made-on for both, and hydrate a published edition"
            )


def _judge_differences(one: Result, other: Result, tasks: list[str]) -> Iterator[str]:
    for key, ours in one["judge"].items():
        if ours != (theirs := other["judge"].get(key)):
            yield f"their judges differ in {key} ({ours!a} and {theirs!a}). Judge both alike"
    for task in tasks:
        if one["tasks"].get(task, {}).get("rubric") != other["tasks"].get(task, {}).get("rubric"):
            yield f"{task} was judged with different prompts. Judge both with one rubric"
