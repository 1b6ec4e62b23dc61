"""A task for inspect-ai, whose items lie beside it. `mme-emotion export --format inspect` puts this file here."""

import json
import runpy
from pathlib import Path
from typing import Any

from inspect_ai import Epochs, Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ContentAudio, ContentImage, ContentText, ContentVideo, GenerateConfig
from inspect_ai.scorer import SampleScore, Score, metric, scorer

FILE = Path(__file__).resolve()
hooks = runpy.run_path(str(FILE.with_name("mme_emotion_hooks.py")))


@task
def emotion() -> Task:
    hooks["find_command"]()  # its absence should stop a run before the model has answered, not after
    items = [json.loads(line) for line in FILE.with_suffix(".jsonl").read_text().splitlines()]
    return Task(
        name=FILE.stem.removeprefix("inspect_"),
        dataset=list(map(_sample, items)),
        scorer=response(),
        metrics=[mme_emotion(items[0]["scoring"])],
        epochs=Epochs(1, []),  # responses are text, of which there is no mean
        config=GenerateConfig(temperature=0, max_tokens=1024),
    )


def _sample(item: dict[str, Any]) -> Sample:
    content = [ContentImage(image=str(FILE.parent / frame)) for frame in item["frames"]]
    if item["video"]:
        content.append(ContentVideo(video=str(FILE.parent / item["video"]), format="mp4"))
    if item["audio"]:
        content.append(ContentAudio(audio=str(FILE.parent / item["audio"]), format="wav"))
    message = ChatMessageUser(content=[*content, ContentText(text=item["text"])] if content else item["text"])
    return Sample(id=item["id"], input=[message], target=item["target"], metadata=json.loads(item["record"]))


@scorer(metrics=[])
def response() -> Any:
    """It only keeps each response. They are read and scored together, since UAR and F1 are no means over items."""

    async def keep(state: Any, target: Any) -> Score:
        return Score(value=state.output.completion, answer=state.output.completion)

    return keep


@metric
def mme_emotion(scoring: str) -> Any:
    def figures(scores: list[SampleScore]) -> Any:
        predictions = [{"id": own.sample_id, **own.sample_metadata, "response": own.score.answer} for own in scores]
        return hooks["score"](predictions, scoring)

    return figures
