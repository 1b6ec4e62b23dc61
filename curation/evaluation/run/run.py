"""Ask a model each item, and write predictions that say what was asked of whom."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TypedDict

import polars as pl

from curation.core.engine.cache import Cache
from curation.core.errors import counted
from curation.core.options import with_keywords
from curation.core.plugins import PluginFiles, load_files
from curation.core.tables import Row
from curation.evaluation.options import ItemOptions, ShowingOptions, SpokenOptions
from curation.evaluation.predictions import RUN_FORMAT
from curation.evaluation.probabilities import distribution
from curation.evaluation.run.predictions_file import PredictionsFile
from curation.evaluation.run.questions import Showing, prepare
from curation.evaluation.run.spoken import Responder, chain_instruction, is_spoken, name_in_cache, own_media, with_reply
from curation.evaluation.shown import has_noise, text_digest
from curation.measures.clients.exchange import NoReplyError, Request
from curation.measures.clients.options import ModelOptions
from curation.measures.clients.session import Session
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


@with_keywords
def run_model(
    release: str | Path,
    *,
    asking: ModelOptions,
    selection: ItemOptions,
    shown: ShowingOptions,
    spoken: SpokenOptions,
    out: str | Path | None = "predictions.jsonl",
    force: bool = False,
    plugins: PluginFiles = (),
) -> RunResult:
    """Ask a model a release's items, and return what `mme-emotion run --json` prints.

    Say where the model runs with one of `endpoint`, `local` and `function`. A function gets those of `prompt`,
    `frames`, `video`, `audio` and `options` that it names. It returns text, a number, a dictionary from labels to
    probabilities, or one with `response` and its own `audio` or `video`. A callable's replies are not stored, since
    its weights may change.

    Args:
        release: A release's folder, or `org/name@version` on the Hub.
        out: Where to write the predictions. None writes no file.
        force: Replace `out` even if it holds something else.
        plugins: Files of plug-ins to load first.

    Returns:
        The `predictions`, which `score` takes as they are, with the `run`'s settings, its `usage` of tokens and
        `remarks` for whoever reads the scores. An item that got no reply has a null response, and is in `errors`.

    Raises:
        InputError: The release, an option or the key is wrong, the model cannot take an item's media, or `out` holds
            something that would be lost.
        MachineError: The model cannot be reached or loaded, or fails on item after item.
    """
    load_files(plugins)
    opened = Release.open(release)
    wanted = first_of_each_task(opened.select(selection.split, selection.tasks), selection.limit)
    kinds = {task: opened.info.tasks[task].rules for task in wanted["task"].unique()}
    file = PredictionsFile(Path(out), force) if out else None
    responder = Responder.of(spoken, asking, opened, wanted)
    session, showing = prepare(opened, wanted, asking, shown)
    items = showing.askable(wanted)
    run = {"format": RUN_FORMAT, **session.model.about, **showing.about, "release": opened.info.identity}
    if responder:
        run["reply"] = responder.about
    kept = file.earlier(run, items["id"].to_list() if asking.fresh else None) if file else {}

    asker = _Asker(session, showing, kinds, Cache(asking.cache), bool(responder))
    # An endpoint shows what it takes only when it is asked. One item for each set of media goes first, and alone.
    trial = _one_for_each_set_of_media(items, showing) if asking.endpoint else items.clear()
    first = islice(opened.with_media(trial, showing.media), len(trial))
    answered = {item["id"]: asker.predict(item) for item in first}
    rest = items.join(trial, on="id", how="anti")
    answered |= session.for_each("run", asker.predict, opened.with_media(rest, showing.media), len(rest))
    if responder:
        responder.perform_all(answered)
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


def _one_for_each_set_of_media(items: pl.DataFrame, showing: Showing) -> pl.DataFrame:
    columns = [f"has_{kind}" for kind in showing.media]
    return items.filter(pl.any_horizontal(columns)).unique(columns, keep="first") if columns else items.clear()


@dataclass(frozen=True)
class _Asker:
    session: Session
    showing: Showing
    kinds: Mapping[str, TaskKind]  # by task
    cache: Cache
    spoken: bool  # replies will be performed, so the model is asked for its emotion too

    def predict(self, item: Row) -> Row:
        showing, kind = self.showing, self.kinds[item["task"]]
        spoken = self.spoken and is_spoken(kind)
        if spoken and not showing.instruction:
            showing = replace(showing, instruction=chain_instruction(item))
        request = showing.request(item, kind)
        return {
            "id": item["id"],
            **self._outcome(item, request, spoken),
            "task": item["task"],
            "item_digest": item["digest"],
            "shown": showing.shown(item),
            "text_digest": text_digest(request.text),
            "transcript_digest": text_digest(item["transcript"]) if "transcript" in showing.channels(item) else None,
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
        if reply.unconfirmed:
            outcome["unconfirmed"] = reply.unconfirmed
        counts = {name: getattr(reply, name) for name in ("input_tokens", "output_tokens", "cut_off")}
        return outcome | own_media(reply.media or {}, self.cache) | counts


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
            "transcript" in line["shown"] and not line["transcript_digest"] for line in predictions
        ),
        "have added noise that never reached the model. To test against noise, show it the audio": sum(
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
