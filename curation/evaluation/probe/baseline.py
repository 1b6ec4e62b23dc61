"""All that `mme-emotion baseline` does, as a function."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NotRequired, TypedDict

import polars as pl

from curation.core.engine.cache import Cache
from curation.core.errors import InputError
from curation.core.io.outputs import OutputFile
from curation.core.io.table_formats import TABLE_SUFFIXES
from curation.core.plugins import PluginFiles, load_files
from curation.core.tables import Row
from curation.evaluation.breakdowns import matrix_column, train_by_test
from curation.evaluation.predictions import RUN_FORMAT
from curation.evaluation.probe.fitted import FittedProbe, TaskProbe
from curation.measures.cues.embedding import Layers
from curation.release.info import TaskInfo
from curation.release.reader import Release


class TaskFit(TypedDict):
    predicted: int
    unpredicted: int  # items with nothing to encode
    without_words: NotRequired[int]  # for a probe that reads the words
    trained_on: str
    matrix: NotRequired[Row]  # as in a result of `score`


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
    matrix: bool = False,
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
        matrix: Also train on each corpus alone and test on each; or on each language, where a task's folds are those.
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
    if out and Path(out).suffix.lower() in TABLE_SUFFIXES:
        raise InputError(f"--out {out}: predictions are written as JSON Lines. Name the file {Path(out).stem}.jsonl.")
    output = OutputFile(Path(out), "baseline", force=force) if out else None
    if output:
        output.check()
    opened = Release.open(release)
    several = [name for name, task in opened.info.tasks.items() if _has_parts(opened.items.filter(task=name), task)]
    if matrix and not set(several) & set(tasks or several):
        raise InputError("--matrix needs a task with two corpora or more, or with `splits: {folds: language}`.")
    probe = FittedProbe.fit(
        opened,
        encoders=encoders,
        cues=cues,
        layers=layers,
        split=split,
        tasks=tasks,
        cache=Cache(Path(cache)),
        workers=workers,
        stored_cues=True,
    )
    run = {"format": RUN_FORMAT, "model": probe.name, "release": opened.info.identity, **probe.settings}

    fits: dict[str, TaskFit] = {}
    predictions = []
    for name, fitted in probe.tasks.items():
        items = opened.items.filter(task=name, split=split).drop_nulls("answer")
        lines = _lines(fitted, matrix and name in several)
        predictions += [line | {"shown": probe.modalities, "run": run} for line in lines]
        fits[name] = {"predicted": len(lines), "unpredicted": len(items) - len(lines), "trained_on": fitted.trained_on}
        if "transcript" in probe.modalities:
            fits[name]["without_words"] = int((items["transcript"].fill_null("") == "").sum())
        if found := train_by_test(fitted.task, items, {line["id"]: line for line in lines}):
            fits[name]["matrix"] = found["matrix"]
    if output:
        output.write_text("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in predictions))
    return {
        "model": probe.name,
        "out": str(out) if out else None,
        "tasks": fits,
        "skipped": probe.skipped,
        "predictions": predictions,
    }


def _has_parts(items: pl.DataFrame, task: TaskInfo) -> bool:
    return items[matrix_column(task)].drop_nulls().n_unique() > 1


def _lines(fitted: TaskProbe, matrix: bool) -> list[Row]:
    rows = fitted.tested.select("id", "digest", "choices").to_dicts()
    responses = fitted.predict(rows, [fitted.vectors[row["id"]] for row in rows])
    others = fitted.trained_on_each(matrix_column(fitted.task)) if matrix else {}
    return [
        {"id": row["id"], "item_digest": row["digest"]}
        | {"response" if isinstance(response, str) else "probabilities": response}
        | ({"trained_on": others[row["id"]]} if row["id"] in others else {})
        for row, response in zip(rows, responses, strict=True)
    ]
