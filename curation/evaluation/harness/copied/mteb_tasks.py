"""The tasks in this folder, for MTEB. `mme-emotion export --format mteb` puts this file here.

Run `python mme_emotion_mteb.py MODEL`, or give `get_tasks()` to `mteb.evaluate`.
"""

import json
import sys
from pathlib import Path
from typing import Any

import datasets
import mteb
from mteb.abstasks.classification import AbsTaskClassification

FOLDER = Path(__file__).resolve().parent
_TYPES = {"video": "VideoClassification", "audio": "AudioClassification", "text": "Classification"}


def get_tasks() -> list[Any]:
    return [_task(json.loads(path.read_text())) for path in sorted(FOLDER.glob("mteb_*.json"))]


def _task(about: dict[str, Any]) -> Any:
    modalities, subsets = about["modalities"], about["subsets"]

    class Task(AbsTaskClassification):
        metadata = mteb.TaskMetadata(
            name=about["name"],
            description=about["description"],
            dataset={"path": str(FOLDER), "revision": about["name"]},
            type=_TYPES[modalities[0]],
            modalities=modalities,
            eval_langs={name: ["und-Zyyy"] for name in subsets},  # the code for any language
            main_score=about["main_score"],
            task_subtypes=["Emotion classification"],
        )
        input_column_name = modalities[0] if len(modalities) == 1 else tuple(modalities)

        def load_data(self, *_: Any, **__: Any) -> None:
            self.dataset = {
                name: datasets.DatasetDict({split: _dataset(about, ids) for split, ids in splits.items()})
                for name, splits in subsets.items()
            }
            self.data_loaded = True

    return Task()


def _dataset(about: dict[str, Any], ids: list[str]) -> Any:
    labels = sorted({item["label"] for item in about["items"].values()})
    items = [about["items"][id_] for id_ in ids]
    columns: dict[str, list[Any]] = {"label": [labels.index(item["label"]) for item in items]}
    for name in about["modalities"]:
        columns[name] = [item[name] if name == "text" else str(FOLDER / item[name]) for item in items]
    dataset = datasets.Dataset.from_dict(columns)
    for name, feature in (("video", datasets.Video), ("audio", datasets.Audio)):
        if name in columns:
            dataset = dataset.cast_column(name, feature())
    return dataset


if __name__ == "__main__":
    for result in mteb.evaluate(mteb.get_model(sys.argv[1]), get_tasks()):
        print(f"{result.task_name}: {result.get_score():.3f}")
