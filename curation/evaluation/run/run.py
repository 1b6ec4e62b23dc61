"""Ask a model each item, and write predictions that say what was asked of whom."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import polars as pl

from curation.core.errors import InputError, counted
from curation.core.files import write_text
from curation.core.tables import Row
from curation.evaluation.clients.exchange import NoReplyError, Request
from curation.evaluation.clients.session import Session, for_each_item
from curation.evaluation.predictions import RUN_FORMAT, read_records
from curation.evaluation.run.questions import Showing
from curation.io.user_files import TABLE_SUFFIXES
from curation.release.reader import Release


@dataclass(frozen=True)
class Frames:
    count: int | None  # None sends the video as a file
    size: int

    def times(self, duration: float) -> tuple[float, ...]:
        """The middles of equal stretches."""
        count = self.count or 0
        return tuple(round((index + 0.5) * duration / count, 3) for index in range(count))


def run_model(
    release: Release,
    items: pl.DataFrame,
    session: Session,
    showing: Showing,
    frames: Frames,
    out: Path,
    concurrency: int,
) -> list[Row]:
    """The predictions, which are also written to `out`."""
    picture = {"frames": frames.count or "file", "frame_size": frames.size} if "video" in showing.modalities else {}
    run = {
        "format": RUN_FORMAT,
        **session.model.about,
        **asdict(showing),
        "modalities": list(showing.modalities),
        **picture,
        "release": release.info.identity,
    }
    if (askable := showing.askable(items)).is_empty():
        raise InputError(f"{release.folder} withholds these items' media. Complete it with `mme-emotion hydrate`.")
    kept = _earlier_predictions(out, run)

    def predict(item: Row) -> Row:
        request = Request(
            showing.text(item, release.info.tasks[item["task"]].kind),
            item.get("video"),
            frames.times(item["duration"] or 0),
            frames.size,
            item.get("audio"),
        )
        try:
            reply = asdict(session.ask(request))
            outcome = {"response": reply.pop("text"), **reply}
        except NoReplyError as error:
            if kept.get(item["id"], {}).get("response") is not None:  # from a run whose cache is gone
                return kept[item["id"]]
            outcome = {"response": None, "error": str(error)}
        about = {"task": item["task"], "item_digest": item["digest"], "shown": showing.shown(item), "run": run}
        return {"id": item["id"], **outcome, **about}

    rows = release.with_media(askable, showing.media)
    answered = for_each_item("run", predict, rows, len(askable), concurrency)
    predictions = {id_: answered[id_] for id_ in askable["id"]}
    write_text(out, "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in (kept | predictions).values()))
    return list(predictions.values())


def _earlier_predictions(out: Path, run: Row) -> dict[str, Row]:
    """The same run may add tasks and items to its file. No other may replace it."""
    if out.suffix.lower() in TABLE_SUFFIXES:
        raise InputError(f"--out {out}: predictions are written as JSON Lines. Name the file {out.stem}.jsonl.")
    out.parent.mkdir(parents=True, exist_ok=True)
    records = [record for _, record in read_records(out)] if out.exists() else []
    if any(not isinstance(record, dict) or record.get("run") != run for record in records):
        raise InputError(f"{out} holds another model's, release's or setting's predictions. Choose another --out.")
    return {record["id"]: record for record in records}


def remarks(predictions: list[Row], showing: Showing, wanted: int) -> Iterator[str]:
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
        "got a response that --max-tokens cut off": sum(line.get("cut_off", False) for line in predictions),
    }
    yield from (f"{count:,} of {counted(wanted, 'item')} {remark}." for remark, count in counts.items() if count)
