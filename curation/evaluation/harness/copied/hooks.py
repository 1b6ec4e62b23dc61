"""What a harness calls for the tasks in this folder. `mme-emotion export` puts this file here.

Scores come from the `mme-emotion` command: the one that the environment variable MME_EMOTION names, or else the one on
the PATH. The functions after `score` are lmms-eval's.
"""

import json
import os
import shutil
import subprocess
import tempfile
from base64 import b64encode
from collections.abc import Callable
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

Doc = dict[str, Any]
FOLDER = Path(__file__).resolve().parent


def find_command() -> str:
    if command := shutil.which(os.environ.get("MME_EMOTION", "mme-emotion")):
        return command
    raise RuntimeError("These tasks are scored by `mme-emotion`. Put it on the PATH, or its path in MME_EMOTION.")


def score(predictions: list[Doc], scoring: str, keep_in: str | None = None) -> dict[str, float]:
    """The metrics of one task. With `keep_in`, the predictions stay in that folder, for `judge` and `leaderboard`."""
    lines = "".join(json.dumps(prediction) + "\n" for prediction in predictions)
    return _score(lines, predictions[0]["task"], scoring, keep_in)


@cache  # lmms-eval asks for each metric by itself
def _score(lines: str, task: str, scoring: str, keep_in: str | None) -> dict[str, float]:
    how = json.loads(scoring)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(keep_in or scratch, "predictions").resolve()
        folder.mkdir(parents=True, exist_ok=True)
        paths = (folder / (f"{task}-{number}.jsonl" if number > 1 else f"{task}.jsonl") for number in count(1))
        path = next(path for path in paths if not path.exists())  # an earlier one may be another model's
        path.write_text(lines, encoding="utf-8")
        options = [f"--split={how['split']}", f"--task={task}", "--only-answered", "--no-bertscore", "--json"]
        command = [find_command(), "score", *options, "--", how["release"], str(path)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise RuntimeError(f"mme-emotion could not score {task}: {done.stderr.strip()}")
    figures = json.loads(done.stdout)["tasks"][task]
    return {name: float(figures[name]) for name in how["metrics"] if figures.get(name) is not None}


def doc_to_text(doc: Doc, lmms_eval_specific_kwargs: object = None) -> str:
    find_command()  # its absence should stop a run before the model has answered, not after
    return str(doc["text"])


def doc_to_visual(doc: Doc) -> list[Any]:
    """For `simple` models. They take sound as samples, and an omni model takes only the first of these."""
    media: list[Any] = [str(FOLDER / doc["video_with_sound"])] if doc["video_with_sound"] else []
    if doc["audio"]:
        import soundfile

        samples, rate = soundfile.read(FOLDER / doc["audio"], dtype="float32")
        media.append({"array": samples, "sampling_rate": rate})
    return media


def doc_to_messages(doc: Doc) -> list[Doc]:
    """For `chat` models. The sound goes in the address, since a server cannot open a path of this machine."""
    content = [{"type": "video", "url": str(FOLDER / doc["video"])}] if doc["video"] else []
    if doc["audio"]:
        sound = b64encode((FOLDER / doc["audio"]).read_bytes()).decode()
        content.append({"type": "audio", "url": f"data:audio/wav;base64,{sound}"})
    return [{"role": "user", "content": [*content, {"type": "text", "text": doc_to_text(doc)}]}]


def process_results(doc: Doc, results: list[str]) -> Doc:
    prediction = {"id": doc["id"], **json.loads(doc["record"]), "response": results[0]}
    return dict.fromkeys(json.loads(doc["scoring"])["metrics"], (prediction, doc["scoring"]))


def __getattr__(name: str) -> Callable[..., float]:
    """`aggregate_<metric>`, for whichever metrics a task has."""
    if not name.startswith("aggregate_"):
        raise AttributeError(name)

    def aggregate(results: list[tuple[Doc, str]], args: Any = None) -> float:
        figures = score([prediction for prediction, _ in results], results[0][1], getattr(args, "output_path", None))
        return figures.get(name.removeprefix("aggregate_"), float("nan"))

    return aggregate
