"""Ask a model each item, and write predictions that say what was asked of whom."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, TypedDict

import polars as pl

from curation.core.engine.cache import Cache
from curation.core.errors import InputError, counted
from curation.core.plugins import PluginFiles, load_files
from curation.core.progress import bar
from curation.core.tables import Row
from curation.evaluation.predictions import RUN_FORMAT
from curation.evaluation.probabilities import distribution
from curation.evaluation.run.predictions_file import PredictionsFile
from curation.evaluation.run.questions import Showing
from curation.evaluation.run.spoken import (
    Responder,
    chain_instruction,
    is_spoken,
    name_in_cache,
    own_media,
    parse_reply,
    with_reply,
)
from curation.evaluation.shown import has_noise, text_digest
from curation.generation.avatar.person import read_cast
from curation.measures.clients.exchange import Client, NoReplyError, Request
from curation.measures.clients.function import FunctionModel
from curation.measures.clients.model import Model
from curation.measures.clients.session import Session, for_each_item, forget_replies
from curation.measures.clients.settings import generation_options, require_in_range
from curation.release.reader import Release, first_of_each_task
from curation.tasks.kinds.base import TaskKind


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
    function: str | Callable[..., Any] | None = None,
    out: str | Path | None = "predictions.jsonl",
    split: str = "test",
    tasks: Sequence[str] | None = None,
    limit: int | None = None,
    modalities: str | Sequence[str] | None = None,
    prompting: str = "direct",
    instruction: str | Path | None = None,
    frames: int = 8,
    frame_size: int = 512,
    video_file: bool = False,
    reply: str | Sequence[str] = "text",
    voice: str = "piper",
    voice_model: str | None = None,
    face: str = "drawn",
    people: str | Path | None = None,
    consent: str | None = None,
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
            that it names. It returns text, a number, a dictionary from labels to probabilities, or one with `response`
            and its own `audio` or `video`. A callable is always asked afresh, since its weights may have changed.
        out: Where to write the predictions. None writes no file.
        split: The split to ask.
        tasks: Ask only these.
        limit: Only this many items of each task, for a trial.
        modalities: Any of `video`, `audio` and `transcript`, or `none`. By default `video` and `transcript`; for a
            function, what it names.
        prompting: `direct`, or `steps` to ask for reasoning.
        instruction: A text file whose words follow each prompt, in place of `prompting`.
        frames: How many frames to show, spread over the clip.
        frame_size: A frame's longest side, in pixels.
        video_file: Send the video as a file, without its sound, in place of frames.
        reply: `speech` or `speech,video` also has each reply in free text spoken, and shown by a talking face.
        voice: `piper`, the address of an OpenAI-compatible speech server, or `FILE.py:NAME`.
        voice_model: The model's name at that server.
        face: `drawn`, `FILE.py:NAME`, or a command.
        people: A table that gives listeners a voice or a portrait.
        consent: Who agreed to the use of those.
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
    where, spoken = Model(model, endpoint, local, function), parse_reply(reply)
    require_in_range(limit=limit, frames=frames, frame_size=frame_size, max_tokens=max_tokens)
    require_in_range(concurrency=concurrency, timeout=timeout, retries=retries)
    if not frames:
        raise InputError("frames is 0. To show no picture, leave video out of the modalities.")
    opened, store = Release.open(release), Cache(Path(cache))
    wanted = first_of_each_task(opened.select(split, [tasks] if isinstance(tasks, str) else tasks or []), limit)
    kinds = {task: opened.info.tasks[task].rules for task in wanted["task"].unique()}
    file = PredictionsFile(Path(out), force) if out else None
    responder = None
    if spoken:
        from curation.generation.avatar.avatar import Avatar

        if not any(map(is_spoken, kinds.values())):
            raise InputError("--reply is for tasks whose answer is free text, and none of these is. Leave it out.")
        avatar = Avatar.of(voice, voice_model, face if "video" in spoken else "none", timeout, retries, store)
        avatar.require_fit(cast := read_cast(Path(people), consent, "in --consent") if people else {})
        responder = Responder(avatar, cast, consent)
    elif (voice, voice_model, face, people) != ("piper", None, "drawn", None):
        raise InputError("--voice, --face and --people shape a spoken reply. Add --reply speech,video.")

    client = where.client(generation_options(max_tokens, options), key_variable, timeout, retries, store)
    if isinstance(client, FunctionModel):
        video_file = video_file or ("video" in client.takes and "frames" not in client.takes)
        showing = Showing.of(_named_by(client) if modalities is None else modalities, prompting, instruction)
        _require_parameters(client, showing, video_file, wanted)
    else:
        showing = Showing.of("video,transcript" if modalities is None else modalities, prompting, instruction)
    if local and video_file:
        raise InputError("--local shows a model frames. To send the video as a file, use --endpoint or --function.")
    if (items := showing.askable(wanted)).is_empty():
        raise InputError(f"{opened.folder} withholds these items' media. Complete it with `mme-emotion hydrate`.")
    picture = _Picture(None if video_file else frames, frame_size)
    run = _run_record(client, showing, picture, opened) | ({"reply": responder.about} if responder else {})
    kept = file.earlier(run, items["id"].to_list() if fresh else None) if file else {}
    if fresh or callable(function):
        forget_replies(client, store)

    session = Session(client, store)
    asker = _Asker(session, showing, picture, kinds, store, bool(spoken))
    rows = opened.with_media(items, showing.media)
    answered = for_each_item("run", asker.predict, rows, len(items), where.at_once(concurrency))
    if responder:
        _perform(responder, items.filter(pl.col("task").is_in([t for t in kinds if is_spoken(kinds[t])])), answered)
    predictions = {id_: _best(answered[id_] | {"run": run}, kept.get(id_), session) for id_ in items["id"]}
    if file:
        file.write((kept | predictions).values())
    else:
        name_in_cache(predictions.values())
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


def _named_by(function: FunctionModel) -> list[str]:
    brings = {"frames": "video", "video": "video", "audio": "audio", "prompt": "transcript"}
    return [brings[parameter] for parameter in function.takes if parameter in brings]


def _require_parameters(function: FunctionModel, showing: Showing, video_file: bool, items: pl.DataFrame) -> None:
    """Predictions record what the model was shown, so nothing that the items have may be dropped on the way."""
    for modality, parameter in (("video", "video" if video_file else "frames"), ("audio", "audio")):
        if modality in showing.modalities and parameter not in function.takes and items[f"has_{modality}"].any():
            raise InputError(f"{function.place} has no parameter '{parameter}'. Add it, or change --modalities.")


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


@dataclass(frozen=True)
class _Asker:
    session: Session
    showing: Showing
    picture: _Picture
    kinds: Mapping[str, TaskKind]  # by task
    cache: Cache
    spoken: bool  # replies will be performed, so the model is asked for its emotion too

    def predict(self, item: Row) -> Row:
        showing, picture, kind = self.showing, self.picture, self.kinds[item["task"]]
        spoken = self.spoken and is_spoken(kind)
        if spoken and not showing.instruction:
            showing = replace(showing, instruction=chain_instruction(item))
        text = showing.text(item, kind)
        times = picture.times(item["duration"] or 0)
        return {
            "id": item["id"],
            **self._outcome(item, Request(text, item.get("video"), times, picture.size, item.get("audio")), spoken),
            "task": item["task"],
            "item_digest": item["digest"],
            "shown": showing.shown(item),
            "text_digest": text_digest(text),
            "transcript_digest": text_digest(item["transcript"]) if "transcript" in showing.modalities else None,
        }

    def _outcome(self, item: Row, request: Request, spoken: bool) -> Row:
        try:
            reply = with_reply(self.session.ask, request) if spoken else self.session.ask(request)
        except NoReplyError as error:
            return {"response": None, "error": str(error)}
        outcome: Row = {"response": reply.text}
        if reply.probabilities is not None:
            where = f"{self.session.model.place}, for the task {item['task']}"
            distribution(reply.probabilities, self.kinds[item["task"]], item["choices"], where)  # stop at a bad one
            outcome["probabilities"] = reply.probabilities
        counts = {name: getattr(reply, name) for name in ("input_tokens", "output_tokens", "cut_off")}
        return outcome | own_media(reply.media or {}, self.cache) | counts


def _perform(responder: Responder, items: pl.DataFrame, answered: Mapping[str, Row]) -> None:
    """One at a time, since the voice uses every core. A function's own media stay."""
    waiting = [
        item
        for item in items.select("id", "extra").iter_rows(named=True)
        if not answered[item["id"]].keys() & {"error", "audio", "video"}
    ]
    with bar("speak", len(waiting), "reply") as progress:
        for item in waiting:
            answered[item["id"]].update(responder.perform(item, answered[item["id"]]["response"]))
            progress.update()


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
        "got a response that names no emotion, and were performed in a neutral manner": sum(
            line.get("emotion", "") is None for line in predictions
        ),
        "could not be performed. Each prediction's `media_error` says why": sum(
            "media_error" in line for line in predictions
        ),
    }
    yield from (f"{count:,} of {counted(wanted, 'item')} {remark}." for remark, count in counts.items() if count)
