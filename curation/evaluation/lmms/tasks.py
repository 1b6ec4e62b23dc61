"""Write a split as a folder for lmms-eval's `--include_path`."""

import hashlib
import json
from pathlib import Path

import polars as pl

from curation.core.files import write_text
from curation.core.tables import Row
from curation.evaluation.metrics.answers import Answers
from curation.evaluation.metrics.declaration import score_answers
from curation.evaluation.run.questions import Showing
from curation.media.stills import silent_video
from curation.release.reader import Release

HOOKS = "mme_emotion_hooks"
_TASK = """task: "{name}"
tag: "{tag}"
dataset_path: json
dataset_kwargs:
  data_files: {{{split}: "{name}.jsonl"}}
test_split: {split}
output_type: generate_until
doc_to_text: !function {hooks}.doc_to_text
doc_to_visual: !function {hooks}.doc_to_visual
doc_to_target: target
process_results: !function {hooks}.process_results
generation_kwargs: {{max_new_tokens: 1024, temperature: 0, do_sample: false, until: []}}
metadata: {{version: "{fingerprint}"}}
metric_list:
"""
_METRIC = "  - {{metric: {name}, aggregation: {function}, higher_is_better: {higher}}}\n"


def file_names(release: Release, items: pl.DataFrame) -> list[str]:
    """All that `write_tasks` writes but the media."""
    names = [f"{release.info.benchmark}_{task}" for task in items["task"].unique(maintain_order=True)]
    return [*(name + suffix for name in names for suffix in (".jsonl", ".yaml")), f"{HOOKS}.py"]


def write_tasks(release: Release, location: str, items: pl.DataFrame, showing: Showing, folder: Path) -> None:
    """Fill a new folder. The model gets the same text and media as from `run`."""
    tag, split = release.info.benchmark, items["split"][0]
    export = {"release": str(release.folder.resolve()) if Path(location).exists() else location, "split": split}
    for (task,), part in items.partition_by("task", as_dict=True).items():
        about, name = release.info.tasks[task], f"{tag}_{task}"
        declared = score_answers(Answers.of(about, part, part["answer"].to_list())).declared
        metrics = list(declared)
        docs: list[Row] = [
            _doc(item, folder, showing.text(item, about.rules)) | {"metrics": metrics, "export": json.dumps(export)}
            for item in release.with_media(part, showing.media)
        ]
        # In the order of their ids, so that lmms-eval's --limit takes the same items as ours.
        write_text(folder / f"{name}.jsonl", "".join(json.dumps(d) + "\n" for d in sorted(docs, key=lambda d: d["id"])))
        fingerprint = json.dumps(about.splits[split].fingerprint)[1:-1]
        config = _TASK.format(name=name, tag=tag, split=split, hooks=HOOKS, fingerprint=fingerprint)
        for metric in metrics:
            function = f"!function {json.dumps(f'{HOOKS}.aggregate_{metric}')}"
            higher = json.dumps(declared[metric].higher_is_better)
            config += _METRIC.format(name=json.dumps(metric), function=function, higher=higher)
        write_text(folder / f"{name}.yaml", config)
    write_text(folder / f"{HOOKS}.py", Path(__file__).with_name("hooks.py").read_text(encoding="utf-8"))


def _doc(item: Row, folder: Path, text: str) -> Row:
    doc = {"id": item["id"], "task": item["task"], "item_digest": item["digest"], "text": text}
    for kind, suffix in (("video", "mp4"), ("audio", "wav")):
        doc[kind] = ""  # not null: `datasets` takes a column's type from its first rows
        if content := item.get(kind):
            doc[kind] = f"media/{hashlib.sha256(content).hexdigest()[:24]}.{suffix}"
            (folder / "media").mkdir(exist_ok=True)
            (folder / doc[kind]).write_bytes(silent_video(content) if kind == "video" else content)
    return doc | {"target": "; ".join(item["answer"])}
