"""A classification task for MTEB, which trains on an encoder's vectors. No speaker or dialogue is on both sides."""

import json
from dataclasses import replace
from shutil import copyfile

import polars as pl

from curation.core.digests import digest
from curation.core.progress import say
from curation.evaluation.harness.items import COPIED, TaskExport

COMMAND = "python {folder}/mme_emotion_mteb.py MODEL"
_MAIN_SCORES = {"uar": "recall", "macro_f1": "f1", "weighted_f1": "f1_weighted"}  # by our names; else accuracy
Round = tuple[pl.DataFrame, pl.DataFrame]  # the items to train on, and to test


def write_task(export: TaskExport) -> int:
    """Give the number of its items, which is 0 for a task that MTEB cannot take."""
    release, showing, rounds = export.release, export.showing, _rounds(export)
    items = pl.concat([export.items, *(train for train, _ in rounds.values())]).unique("id").sort("id")
    inputs = _inputs(export, items)
    if why := _why_not(export, rounds, inputs):
        say(f"{export.task} is left out: {why}.")
        return 0
    for medium in set(showing.media_in(items)) - set(inputs):
        say(f"{export.task} goes without {medium}: only some of its items have that, and MTEB needs it of all.")
    kind, rows = release.info.tasks[export.task].rules, {}
    for item in release.with_media(items, showing.media):
        request = replace(showing.request(item, kind, inputs), times=(), joined=False)
        rows[item["id"]] = {
            "label": item["answer"][0],
            "video": export.save(request.video_file(), "video"),
            "audio": export.save(request.audio, "audio"),
            "text": item["transcript"] if "transcript" in inputs else "",
        }
    task = {
        "description": f"{export.task} of {release.info.benchmark} {release.info.version}",
        "modalities": ["text" if name == "transcript" else name for name in inputs],
        "main_score": _MAIN_SCORES.get(export.gold.metric, "accuracy"),
        "subsets": {
            name: {"train": sorted(train["id"]), "test": sorted(test["id"])} for name, (train, test) in rounds.items()
        },
        "items": dict(sorted(rows.items())),
    }
    # MTEB keeps results under a task's name, and would show an earlier release's for this one.
    task["name"] = f"{export.name}_{digest(task)[:8]}"
    (export.folder / f"mteb_{export.name}.json").write_text(json.dumps(task))
    copyfile(COPIED / "mteb_tasks.py", export.folder / "mme_emotion_mteb.py")
    return len(items)


def _rounds(export: TaskExport) -> dict[str, Round]:
    """By the name of MTEB's subset: the release's train split, or its folds, or else folds of whole groups."""
    tested = export.items
    own = export.showing.askable(export.release.items.filter(task=export.task)).drop_nulls("answer")
    if tested["split"][0] != "train" and "train" in own["split"]:
        return {"default": (own.filter(split="train"), tested)}
    if export.release.info.tasks[export.task].folds:
        folds = sorted(set(tested["fold"]))
        return {f"fold-{fold}": (own.filter(pl.col("fold") != fold), tested.filter(fold=fold)) for fold in folds}
    from curation.evaluation.probe.linear import group_folds  # loads scikit-learn

    parts = group_folds(tested["group"].to_numpy()) if tested["group"].n_unique() > 1 else []
    return {f"fold-{number}": (tested[rest], tested[held]) for number, (rest, held) in enumerate(parts, start=1)}


def _inputs(export: TaskExport, items: pl.DataFrame) -> list[str]:
    """The chosen modalities that every item has."""
    showing = export.showing
    has = {"video": items["has_video"], "audio": items["has_audio"], "transcript": items["transcript"].is_not_null()}
    chosen = ["transcript"] if showing.words_without_media and not showing.media_in(items) else showing.modalities
    return [name for name in chosen if has[name].all()]


def _why_not(export: TaskExport, rounds: dict[str, Round], inputs: list[str]) -> str | None:
    kind = export.release.info.tasks[export.task].rules
    if not kind.has_labels or kind.several_labels or kind.several_questions:
        return "its answer is not one label"
    if export.gold.answers.own_choices:
        return "each item has choices of its own, so there are no classes to learn"
    if not rounds or any(train["answer"].n_unique() < 2 for train, _ in rounds.values()):
        return "it has too few speakers, dialogues or labels to train on"
    return None if inputs else "none of the chosen modalities is in all its items"
