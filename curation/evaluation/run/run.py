"""Ask a model each item, and write predictions that say what was asked of whom."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypedDict

import polars as pl

from curation.clients.exchange import Client, NoReplyError, Request
from curation.clients.function import FunctionModel
from curation.clients.session import Session, for_each_item, forget_replies
from curation.clients.settings import generation_options, require_in_range
from curation.core.errors import InputError, counted
from curation.core.plugins import PluginFiles, load_files
from curation.core.tables import Row
from curation.engine.cache import Cache
from curation.engine.models import find_model
from curation.evaluation.predictions import RUN_FORMAT
from curation.evaluation.run.predictions_file import PredictionsFile
from curation.evaluation.run.questions import Showing
from curation.evaluation.shown import has_noise, text_digest
from curation.release.reader import Release, first_of_each_task


class RunResult(TypedDict):
    format: int
    out: str | None
    run: Row  # the model, its settings and the release
    usage: dict[str, int]
    remarks: list[str]
    errors: dict[str, str]  # by id, for the items that got no reply
    predictions: list[Row]


def run_model(
    release: str | Path,
    *,
    model: str | None = None,
    endpoint: str | None = None,
    local: bool = False,
    function: str | Callable[..., str] | None = None,
    out: str | Path | None = "predictions.jsonl",
    split: str = "test",
    tasks: Sequence[str] | None = None,
    limit: int | None = None,
    modalities: str | Sequence[str] = "video,transcript",
    prompting: str = "direct",
    instruction: str | Path | None = None,
    frames: int = 8,
    frame_size: int = 512,
    video_file: bool = False,
    max_tokens: int = 1024,
    options: Mapping[str, Any] | None = None,
    key_variable: str = "OPENAI_API_KEY",
    concurrency: int | None = None,
    timeout: float = 300,
    retries: int = 5,
    cache: str | Path = ".cache",
    fresh: bool = False,
    force: bool = False,
    plugins: PluginFiles = (),
) -> RunResult:
    """Ask a model a release's items, and return what `mme-emotion run --json` prints.

    Say where the model runs with one of `endpoint`, `local` and `function`.

    Args:
        release: A release's folder, or `org/name@version` on the Hub.
        model: The model's name at the endpoint, or on the Hub, or its folder. For a function, the name to record.
        endpoint: An OpenAI-compatible server, such as `http://localhost:8000/v1`.
        local: Load the model here, with Transformers.
        function: A callable, or `FILE.py:NAME`. It gets those of `prompt`, `frames`, `video`, `audio` and `options`
            that it names, and returns text. A callable is always asked afresh, since its weights may have changed.
        out: Where to write the predictions. None writes no file.
        split: The split to ask.
        tasks: Ask only these.
        limit: Only this many items of each task, for a trial.
        modalities: Any of `video`, `audio` and `transcript`, or `none`.
        prompting: `direct`, or `steps` to ask for reasoning.
        instruction: A text file whose words follow each prompt, in place of `prompting`.
        frames: How many frames to show, spread over the clip.
        frame_size: A frame's longest side, in pixels.
        video_file: Send the video as a file, without its sound, in place of frames.
        max_tokens: The most tokens in one reply.
        options: Other fields of each request, such as `temperature`. None leaves a field out.
        key_variable: The environment variable that holds the endpoint's key.
        concurrency: Items at a time: by default 4 for an endpoint, and else 1.
        timeout: Seconds to wait for an endpoint's reply.
        retries: Further tries of a failed request.
        cache: The folder that keeps each reply.
        fresh: Forget this model's stored replies first.
        force: Replace `out` even if it holds something else.
        plugins: Files of plug-ins to load first.

    Returns:
        The `predictions`, which `score` takes as they are, with the `run`'s settings, its `usage` of tokens and
        `remarks` for whoever reads the scores. An item that got no reply has a null response, and is in `errors`.

    Raises:
        InputError: The release, an option or the key is wrong, or `out` holds something that would be lost.
        MachineError: The model cannot be reached or loaded, or fails on item after item.
    """
    load_files(plugins)
    if sum(map(bool, (endpoint, local, function is not None))) != 1:
        raise InputError("Say where the model runs, with one of --endpoint, --local and --function.")
    if not model and function is None:
        raise InputError("Name the model with --model.")
    require_in_range(limit=limit, frames=frames, frame_size=frame_size, max_tokens=max_tokens)
    require_in_range(concurrency=concurrency, timeout=timeout, retries=retries)
    if not frames:
        raise InputError("frames is 0. To show no picture, leave video out of the modalities.")
    opened, store, showing = Release.open(release), Cache(Path(cache)), Showing.of(modalities, prompting, instruction)
    wanted = first_of_each_task(opened.select(split, [tasks] if isinstance(tasks, str) else tasks or []), limit)
    if (items := showing.askable(wanted)).is_empty():
        raise InputError(f"{opened.folder} withholds these items' media. Complete it with `mme-emotion hydrate`.")
    file = PredictionsFile(Path(out), force) if out else None

    fields = generation_options(max_tokens, options)
    if function is not None:
        client = _function_model(function, model, fields, showing, video_file)
    elif endpoint:
        from curation.clients.endpoint import Endpoint

        client = Endpoint(endpoint, str(model), fields, key_variable, timeout, retries, store)
    else:
        client = _local_model(str(model), fields, showing, video_file, store)
    picture = _Picture(None if video_file else frames, frame_size)
    run = _run_record(client, showing, picture, opened)
    kept = file.earlier(run, items["id"].to_list() if fresh else None) if file else {}
    if fresh or callable(function):
        forget_replies(client, store)

    session = Session(client, store)
    at_once = 1 if local else concurrency or (4 if endpoint else 1)
    answered = _predict(opened, items, session, showing, picture, at_once)
    predictions = {id_: _best(answered[id_] | {"run": run}, kept.get(id_), session) for id_ in items["id"]}
    if file:
        file.write((kept | predictions).values())
    lines = list(predictions.values())
    return {
        "format": RUN_FORMAT,
        "out": str(out) if out else None,
        "run": run,
        "usage": dict(session.usage),
        "remarks": list(_remarks(lines, items, showing, len(wanted))),
        "errors": {line["id"]: line["error"] for line in lines if "error" in line},
        "predictions": lines,
    }


def _function_model(
    function: str | Callable[..., str], name: str | None, fields: Row, showing: Showing, video_file: bool
) -> Client:
    model = FunctionModel(function, name, fields)
    # Predictions record what the model was shown, so nothing may be dropped on the way.
    for modality, parameter in (("video", "video" if video_file else "frames"), ("audio", "audio")):
        if modality in showing.modalities and parameter not in model.takes:
            raise InputError(f"{model.place} has no parameter '{parameter}'. Add it, or change --modalities.")
    return model


def _local_model(name: str, fields: Row, showing: Showing, video_file: bool, cache: Cache) -> Client:
    if "audio" in showing.modalities or video_file:
        raise InputError("--local shows a model frames and text. For sound or files, use --endpoint or --function.")
    from curation.clients.local import LocalModel

    return LocalModel(find_model(name, Path(), None, cache), fields)


@dataclass(frozen=True)
class _Picture:
    frames: int | None  # None sends the video as a file
    size: int

    def times(self, duration: float) -> tuple[float, ...]:
        """The middles of equal stretches."""
        count = self.frames or 0
        return tuple(round((index + 0.5) * duration / count, 3) for index in range(count))


def _run_record(client: Client, showing: Showing, picture: _Picture, release: Release) -> Row:
    seen = {"frames": picture.frames or "file", "frame_size": picture.size} if "video" in showing.modalities else {}
    return {
        "format": RUN_FORMAT,
        **client.about,
        **asdict(showing),
        "modalities": list(showing.modalities),
        **seen,
        "release": release.info.identity,
    }


def _predict(
    release: Release, items: pl.DataFrame, session: Session, showing: Showing, picture: _Picture, concurrency: int
) -> dict[str, Row]:
    def predict(item: Row) -> Row:
        text = showing.text(item, release.info.tasks[item["task"]].rules)
        request = Request(
            text, item.get("video"), picture.times(item["duration"] or 0), picture.size, item.get("audio")
        )
        try:
            reply = asdict(session.ask(request))
            outcome = {"response": reply.pop("text"), **reply}
        except NoReplyError as error:
            outcome = {"response": None, "error": str(error)}
        return {
            "id": item["id"],
            **outcome,
            "task": item["task"],
            "item_digest": item["digest"],
            "shown": showing.shown(item),
            "text_digest": text_digest(text),
            "transcript_digest": text_digest(item["transcript"]) if "transcript" in showing.modalities else None,
        }

    return for_each_item("run", predict, release.with_media(items, showing.media), len(items), concurrency)


def _best(new: Row, old: Row | None, session: Session) -> Row:
    """A failure does not replace the same model's reply to the same text, from a run whose cache is gone."""
    if "error" not in new or not old or old.get("response") is None or session.fresh_start:
        return new
    return old if old.get("text_digest", new["text_digest"]) == new["text_digest"] else new


def _remarks(predictions: list[Row], items: pl.DataFrame, showing: Showing, wanted: int) -> Iterator[str]:
    """What someone who reads the scores should know of the run."""
    counts = {
        "are withheld in this edition, and were not asked": wanted - len(predictions),
        "have none of the chosen modalities, and were asked blind": sum(
            bool(showing.modalities) and not line["shown"] for line in predictions
        ),
        **{
            f"have no {name}": sum(bool(line["shown"]) and name not in line["shown"] for line in predictions)
            for name in showing.modalities
        },
        "quote the spoken words in their own prompt": sum(
            "transcript" in set(line["shown"]) - set(showing.modalities) for line in predictions
        ),
        "have added noise that never reached the model. To test against noise, use --modalities video,audio": sum(
            has_noise(variant) for variant in items["variant"] if "audio" not in showing.modalities
        ),
        "got a response that --max-tokens cut off": sum(line.get("cut_off", False) for line in predictions),
    }
    yield from (f"{count:,} of {counted(wanted, 'item')} {remark}." for remark, count in counts.items() if count)
