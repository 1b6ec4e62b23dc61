"""A task for lmms-eval's `--include_path`."""

import json
from dataclasses import replace

from curation.core.tables import Row
from curation.evaluation.harness.items import HOOKS, TaskExport
from curation.measures.clients.exchange import Request

COMMAND = "lmms-eval --include_path {folder} --tasks {benchmark} --model MODEL --output_path results"
_TASK = """task: "{name}"
tag: "{tag}"
dataset_path: json
dataset_kwargs:
  data_files: {{{split}: "{name}.jsonl"}}
test_split: {split}
output_type: generate_until
doc_to_text: !function {hooks}.doc_to_text
doc_to_visual: !function {hooks}.doc_to_visual
doc_to_messages: !function {hooks}.doc_to_messages
doc_to_target: target
process_results: !function {hooks}.process_results
generation_kwargs: {{max_new_tokens: 1024, temperature: 0, do_sample: false, until: []}}
metadata: {{version: {fingerprint}}}
metric_list:
"""
_METRIC = "  - {{metric: {name}, aggregation: {function}, higher_is_better: {higher}}}\n"


def write_task(export: TaskExport) -> int:
    export.write_items(f"{export.name}.jsonl", _media)
    names = {"name": export.name, "tag": export.release.info.benchmark, "split": export.items["split"][0]}
    config = _TASK.format(**names, hooks=HOOKS, fingerprint=json.dumps(export.fingerprint))
    for metric, higher_is_better in export.metrics.items():
        function = f"!function {json.dumps(f'{HOOKS}.aggregate_{metric}')}"
        config += _METRIC.format(name=json.dumps(metric), function=function, higher=json.dumps(higher_is_better))
    (export.folder / f"{export.name}.yaml").write_text(config, encoding="utf-8")
    return len(export.items)


def _media(export: TaskExport, request: Request) -> Row:
    """Whole files, since lmms-eval chooses the frames."""
    return {
        "video": export.save(replace(request, times=(), joined=False).video_file(), "video"),
        "video_with_sound": export.save(replace(request, times=(), joined=True).video_file(), "video"),
        "audio": export.save(request.audio, "audio"),
    }
