"""All that `mme-emotion baseline` does, as a function."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypedDict, get_args

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from curation.core.engine.cache import Cache
from curation.core.engine.models import find_model
from curation.core.errors import InputError, counted, some, suggest
from curation.core.io.outputs import OutputFile
from curation.core.io.table_formats import TABLE_SUFFIXES
from curation.core.plugins import PluginFiles, load_files
from curation.core.tables import Row
from curation.evaluation.intervals import Floats
from curation.evaluation.metrics.declaration import main_metric
from curation.evaluation.predictions import RUN_FORMAT
from curation.evaluation.probe.features import Features, encoded, measured
from curation.evaluation.probe.linear import Probe, group_folds
from curation.measures.cues.embedding import Layers
from curation.release.info import TaskInfo
from curation.release.reader import Release

DEFAULT_ENCODER = "openai/whisper-small"
_CLASS_AVERAGES = ("uar", "macro_f1")  # main metrics for which every class is given the same weight


class TaskFit(TypedDict):
    predicted: int
    unpredicted: int  # items with nothing to encode
    trained_on: str


class BaselineResult(TypedDict):
    model: str
    out: str | None
    tasks: dict[str, TaskFit]
    skipped: dict[str, str]  # why, by task
    predictions: list[Row]


def fit_baseline(
    release: str | Path,
    *,
    encoders: Sequence[str] = (),
    cues: Sequence[str] = (),
    layers: Layers = "mean",
    split: str = "test",
    tasks: Sequence[str] | None = None,
    out: str | Path | None = None,
    force: bool = False,
    cache: str | Path = ".cache",
    workers: int = 1,
    plugins: PluginFiles = (),
) -> BaselineResult:
    """Fit a linear probe to each task, and return what `mme-emotion baseline --json` prints.

    Args:
        release: A release's folder, or `org/name@version` on the Hub.
        encoders: Models of sound, pictures or words, each on the Hub or in a folder. With no `cues` either, Whisper.
        cues: Cues whose numbers in the release are features too, such as `audio`.
        layers: `mean` of all an encoder's layers, or its `last`.
        split: The split to predict.
        tasks: Only these.
        out: Also write the predictions here, as JSON Lines.
        force: Replace `out` even if it holds something else.
        cache: The folder that keeps each clip's vector.
        workers: Processes that encode.
        plugins: Files of plug-ins to load first.

    Raises:
        InputError: No task can be learnt, or the items lack what the features are made from.
    """
    load_files(plugins)
    encoders, cues, tasks = ([names] if isinstance(names, str) else names or [] for names in (encoders, cues, tasks))
    if layers not in get_args(Layers):
        raise InputError(f"--layers: there is no '{layers}'. {suggest(layers, get_args(Layers))}")
    if out and Path(out).suffix.lower() in TABLE_SUFFIXES:
        raise InputError(f"--out {out}: predictions are written as JSON Lines. Name the file {Path(out).stem}.jsonl.")
    output = OutputFile(Path(out), "baseline", force=force) if out else None
    if output:
        output.check()
    opened, stored = Release.open(release), Cache(Path(cache))
    usable, skipped = _usable_items(opened, split, tasks)

    models = [find_model(name, Path(), None, stored) for name in encoders or ([] if cues else [DEFAULT_ENCODER])]
    parts = [measured(opened, usable, cue) for cue in cues]
    parts += [encoded(opened, usable, model, layers, stored, workers) for model in models]
    features = {id_: np.concatenate([part[id_] for part in parts]) for id_ in set.intersection(*map(set, parts))}
    name = "probe on " + " + ".join([*(Path(model.name).name for model in models), *(f"{cue} cues" for cue in cues)])
    run = {"format": RUN_FORMAT, "model": name, "release": opened.info.identity}
    if models:
        run |= {"layers": layers, "revision": " + ".join(model.revision[:12] for model in models)}

    fits: dict[str, TaskFit] = {}
    predictions = []
    for task in usable["task"].unique(maintain_order=True):
        items = usable.filter(task=task)
        rounds, trained_on = _rounds(items.filter(pl.col("id").is_in(list(features))).sort("id"), split)
        if not rounds:
            skipped[task] = trained_on
            continue
        with threadpool_limits(1):  # so that the sums come out the same on any machine
            made = [line for pair in rounds for line in _predict(*pair, features, opened.info.tasks[task])]
        predictions += [line | {"run": run} for line in made]
        unpredicted = items.filter(split=split).height - len(made)
        fits[task] = {"predicted": len(made), "unpredicted": unpredicted, "trained_on": trained_on}
    if not fits:
        raise _nothing_to_learn(skipped)
    if output:
        output.write_text("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in predictions))
    return {
        "model": name,
        "out": str(out) if out else None,
        "tasks": fits,
        "skipped": skipped,
        "predictions": predictions,
    }


def _usable_items(release: Release, split: str, tasks: Sequence[str]) -> tuple[pl.DataFrame, dict[str, str]]:
    """The items to predict and to train on, and why any task has none."""
    names, skipped = release.select(split, tasks)["task"].unique(maintain_order=True).to_list(), {}
    items = release.items.filter(pl.col("split").is_in([split, "train"]), pl.col("task").is_in(names))
    items = items.drop_nulls("answer")
    for name in names:
        rules = release.info.tasks[name].rules
        if not (rules.has_labels or rules.numeric):
            skipped[name] = "its answers are neither labels nor numbers"
        elif name not in items["task"]:
            skipped[name] = "its answers are withheld; `mme-emotion hydrate` restores them"
    if len(skipped) == len(names):
        raise _nothing_to_learn(skipped)
    return items.filter(~pl.col("task").is_in(list(skipped))), skipped


def _nothing_to_learn(skipped: dict[str, str]) -> InputError:
    return InputError(f"No probe can be fitted. {some(f'{task}: {why}' for task, why in skipped.items())}.")


def _rounds(items: pl.DataFrame, split: str) -> tuple[list[tuple[pl.DataFrame, pl.DataFrame]], str]:
    """The items to train on and to predict in each round, and that in words; or no round, and why."""
    tested, train = items.filter(split=split), items.filter(split="train")
    if tested.is_empty():
        return [], "none of its items has what the features are made from"
    if split != "train" and len(train):
        return [(train, tested)], f"{counted(len(train), 'item')} of the train split"
    if "fold" in tested.columns and not tested["fold"].has_nulls() and tested["fold"].n_unique() > 1:
        folds = sorted(set(tested["fold"]))
        rounds = [(tested.filter(pl.col("fold") != fold), tested.filter(fold=fold)) for fold in folds]
        return rounds, f"the others of the release's {len(rounds)} folds"
    if tested["group"].n_unique() < 2:
        return [], "it has no train split, and only one speaker or dialogue"
    rounds = [(tested[rest], tested[held]) for rest, held in group_folds(tested["group"].to_numpy())]
    return rounds, f"the others of {len(rounds)} folds of whole speakers or dialogues"


def _predict(train: pl.DataFrame, tested: pl.DataFrame, features: Features, task: TaskInfo) -> Iterator[Row]:
    """Probabilities where the answer is one label, and else the answer as a model would write it."""
    probe = Probe(np.stack([features[id_] for id_ in train["id"]]), train["group"].to_numpy())
    new, answers, rules = np.stack([features[id_] for id_ in tested["id"]]), train["answer"].to_list(), task.rules
    balanced = main_metric(task) in _CLASS_AVERAGES
    if rules.numeric:
        numbers = probe.numbers(np.array([float(answer[0]) for answer in answers]), new)
    elif rules.several_labels:
        ticks = {
            label: probe.probabilities([label if label in answer else "" for answer in answers], new, balanced)[label]
            for label in sorted({label for answer in answers for label in answer})
        }
    else:
        by_question = [probe.probabilities(list(labels), new, balanced) for labels in zip(*answers, strict=True)]

    for at, (id_, digest, choices) in enumerate(tested.select("id", "digest", "choices").iter_rows()):
        line = {"id": id_, "item_digest": digest}
        if rules.numeric:
            answer = [f"{numbers[at]:.4f}"]
        elif rules.several_labels:
            chances = {label: ticks[label][at] if label in ticks else 0 for label in choices}
            answer = [label for label in choices if chances[label] >= min(0.5, max(chances.values()))]
        else:
            shares = [
                _among(labels, found, at) for labels, found in zip(rules.questions(choices), by_question, strict=True)
            ]
            if not rules.several_questions:
                yield line | {"probabilities": shares[0]}
                continue
            answer = [max(share, key=share.__getitem__) for share in shares]
        yield line | {"response": rules.write(answer, choices or [])}


def _among(labels: list[str], found: dict[str, Floats], row: int) -> dict[str, float]:
    """One item's probabilities over the labels that it offers, which may be fewer or more than were trained on."""
    shares = np.array([found[label][row] if label in found else 0 for label in labels]) + 1e-6
    return dict(zip(labels, (shares / shares.sum()).round(8).tolist(), strict=True))
