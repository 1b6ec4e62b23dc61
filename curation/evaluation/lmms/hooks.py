"""What lmms-eval calls for the tasks in this folder. `mme-emotion export --format lmms-eval` puts this file here.

It runs in lmms-eval's environment and imports nothing of mme-emotion. Scores come from the `mme-emotion` command:
the one that the environment variable MME_EMOTION names, or else the one on the PATH.
"""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

Doc = dict[str, Any]
FOLDER = Path(__file__).resolve().parent
_COPIED = ("id", "task", "item_digest")  # from an item to its prediction


def doc_to_text(doc: Doc, lmms_eval_specific_kwargs: object = None) -> str:
    _command()  # its absence should stop a run before the model has answered, not after
    return str(doc["text"])


def doc_to_visual(doc: Doc) -> list[str]:
    return [str(FOLDER / doc[kind]) for kind in ("video", "audio") if doc[kind]]


def process_results(doc: Doc, results: list[str]) -> Doc:
    prediction = {key: doc[key] for key in _COPIED} | {"response": results[0]}
    return dict.fromkeys(doc["metrics"], prediction | {"export": json.loads(doc["export"])})


def __getattr__(name: str) -> Callable[..., float]:
    """`aggregate_<metric>`, for whichever metrics a task has."""
    if not name.startswith("aggregate_"):
        raise AttributeError(name)

    def aggregate(results: list[Doc], args: Any = None) -> float:
        return _score(results, name.removeprefix("aggregate_"), getattr(args, "output_path", None))

    return aggregate


def _score(results: list[Doc], metric: str, output: str | None) -> float:
    task, export = results[0]["task"], results[0]["export"]
    with tempfile.TemporaryDirectory() as scratch:
        # Kept with lmms-eval's own output, for `judge` and `leaderboard`.
        path = _free_place(Path(output or scratch, "predictions").resolve(), task)
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = [json.dumps({key: value for key, value in result.items() if key != "export"}) for result in results]
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        options = [f"--split={export['split']}", f"--task={task}", "--only-answered", "--no-bertscore", "--json"]
        command = [_command(), "score", *options, "--", export["release"], str(path)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise RuntimeError(f"mme-emotion could not score {task}: {done.stderr.strip()}")
    return float(json.loads(done.stdout)["tasks"][task].get(metric, "nan"))


def _free_place(folder: Path, task: str) -> Path:
    """TASK.jsonl, or TASK-2.jsonl and so on where that holds anything but an earlier run's predictions."""
    paths = (folder / (f"{task}-{number}.jsonl" if number > 1 else f"{task}.jsonl") for number in count(1))
    return next(path for path in paths if not path.exists() or _is_ours(path))


def _is_ours(path: Path) -> bool:
    try:
        return all(list(json.loads(line)) == [*_COPIED, "response"] for line in path.read_bytes().splitlines())
    except (OSError, ValueError, TypeError):
        return False


def _command() -> str:
    if command := shutil.which(os.environ.get("MME_EMOTION", "mme-emotion")):
        return command
    raise RuntimeError("These tasks are scored by `mme-emotion`. Put it on the PATH, or its path in MME_EMOTION.")
