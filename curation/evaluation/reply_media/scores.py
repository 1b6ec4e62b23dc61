"""All that `score` does with the media of replies. In the base install it counts the files, and says what it lacks."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import polars as pl

from curation.core.engine.cache import Cache
from curation.core.errors import ClipError, InputError, MachineError
from curation.core.io.outputs import require_empty
from curation.core.io.rating_page.page import rater_names
from curation.evaluation.options import ReplyMediaOptions
from curation.evaluation.reply_media.people import rated_by_people
from curation.evaluation.reply_media.result import FileCounts, Mean, ReplyMedia, mean_of
from curation.generation.reply_media.replies import KINDS, MISSING, OUTSIDE, Reply, find_replies
from curation.release.reader import Release, first_of_each_task
from curation.tasks.kinds.standard import Text

if TYPE_CHECKING:
    from curation.evaluation.scores import Submission

_OF_SPEECH = {"says_the_text": (0, 1), "dnsmos": (1, 5)}  # each measure, with its scale
_OF_VIDEO = {"lip_sync": (-1, 1), "cpbd": (0, 1), "ssim": (-1, 1)}


def reply_media_scores(submission: "Submission", cache: Cache, options: ReplyMediaOptions) -> ReplyMedia | None:
    """None where no prediction for a task of free text names a file."""
    names, pages, returned = rater_names(options.raters), options.rating_pages, list(options.ratings)
    measure_media, speech_model, workers = options.measure_media, options.speech_model, options.workers
    if bool(names) != bool(pages):
        raise InputError("To have people rate the replies, give both --rating-pages and --raters.")
    if pages:
        require_empty(pages, "--rating-pages")
    items, replies = _with_media(submission)
    if not replies:
        if pages or returned:
            raise InputError("No prediction for a task of free text names a file in `audio` or `video` to rate.")
        return None

    people = rated_by_people(returned, replies, items) if returned else {}
    kinds = [kind for kind in KINDS if any(reply.names(kind) for reply in replies)]
    scales = _OF_SPEECH | (_OF_VIDEO if "video" in kinds else {})
    not_computed: dict[str, str] = {} if measure_media else dict.fromkeys(scales, "it was turned off")
    tried, outcomes = False, {}
    if pages:
        _set_aside_broken(replies, cache, workers)
        _write_pages(pages, names, submission.release, replies, first_of_each_task(items, options.rating_sample))
        tried = True
    if measure_media:
        with _noting_lack(not_computed, *scales):
            if not tried:
                _set_aside_broken(replies, cache, workers)
            tried = True
            from curation.generation.reply_media.measures import measures

            with _references(submission.release, items, "answer_video") as references:
                folder = options.models_folder.absolute() if options.models_folder else None
                for measure in (m for m in measures(speech_model, folder, cache, references) if m.name in scales):
                    with _noting_lack(not_computed, measure.name):
                        outcomes[measure.name] = measure.take(replies, cache, workers)

    rows = [_row(reply, {name: own[reply.id] for name, own in outcomes.items()}) for reply in replies]
    lags = [row["lag"] for row in rows if row.get("lag") is not None]
    result: ReplyMedia = {
        "replies": len(replies),
        "files": {kind: _count_files(replies, kind, tried) for kind in kinds},
        "speech_model": speech_model if "says_the_text" in outcomes else None,
        "measures": {name: _mean(name, own, scales[name], items) for name, own in outcomes.items()},
        "lag": median(lags) if lags else None,
        "not_computed": not_computed,
        "people": people,
        "items": rows,
    }
    if pages:
        result["rating_pages"] = str(pages)
    return result


def _with_media(submission: "Submission") -> tuple[pl.DataFrame, list[Reply]]:
    """All items of the tasks in which some reply has a file, so that leaving out the bad files gains nothing."""
    in_words = [name for name, task in submission.release.info.tasks.items() if isinstance(task.rules, Text)]
    items = submission.items.filter(pl.col("task").is_in(in_words))
    replies = find_replies(submission, items)
    named = pl.Series([any(map(reply.names, KINDS)) for reply in replies], dtype=pl.Boolean)
    kept = items["task"].is_in(items.filter(named)["task"].implode())
    return items.filter(kept), [reply for reply, keep in zip(replies, kept, strict=True) if keep]


@contextmanager
def _noting_lack(not_computed: dict[str, str], *measures: str) -> Iterator[None]:
    """What this machine lacks for one measure must not cost the other scores."""
    try:
        yield
    except ModuleNotFoundError:
        not_computed.update(dict.fromkeys(measures, "it needs the `generate` extra"))
    except MachineError as error:
        lacks_library = isinstance(error.__cause__, ModuleNotFoundError)
        not_computed.update(dict.fromkeys(measures, "it needs the `generate` extra" if lacks_library else str(error)))


@contextmanager
def _references(release: Release, items: pl.DataFrame, column: str) -> Iterator[dict[str, Path]]:
    """The reference replies that the release holds, as files, by id."""
    with TemporaryDirectory() as scratch:
        files = {}
        for number, row in enumerate(release.with_media(items.drop_nulls("answer_clip"), [column])):
            if row[column]:
                files[row["id"]] = Path(scratch, str(number))
                files[row["id"]].write_bytes(row[column])
        yield files


def _set_aside_broken(replies: list[Reply], cache: Cache, workers: int) -> None:
    from curation.generation.reply_media.playback import set_aside_broken

    set_aside_broken(replies, cache, workers)


def _write_pages(folder: Path, raters: list[str], release: Release, replies: list[Reply], sample: pl.DataFrame) -> None:
    from curation.evaluation.reply_media.rating_pages import write_rating_pages

    ids = set(sample["id"])
    with _references(release, sample, "answer_audio") as references:
        write_rating_pages(folder, raters, [reply for reply in replies if reply.id in ids], sample, references)


def _count_files(replies: list[Reply], kind: str, tried: bool) -> FileCounts:
    play = sum(kind in reply.files for reply in replies)
    broken = sum(reply.faults[kind].reason not in (MISSING, OUTSIDE) for reply in replies if kind in reply.faults)
    return {
        "play": play if tried else None,
        "missing": len(replies) - play - broken,
        "broken": broken if tried else None,
    }


def _row(reply: Reply, outcomes: dict[str, Any]) -> dict[str, Any]:
    faults = reply.faults | {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, ClipError)}
    found = {key: value for name, outcome in outcomes.items() if name not in faults for key, value in outcome.items()}
    return {"id": reply.id, **found, "faults": {name: fault.detail for name, fault in faults.items()}}


def _mean(name: str, outcomes: dict[str, Any], scale: tuple[float, float], items: pl.DataFrame) -> Mean:
    faults = {id_: outcome.detail for id_, outcome in outcomes.items() if isinstance(outcome, ClipError)}
    values = {id_: outcome[name] for id_, outcome in outcomes.items() if id_ not in faults}
    if name == "says_the_text":  # what cannot be heard does not say it
        values |= dict.fromkeys(faults, 0)
        faults = {id_: "Whisper cannot write this speech" for id_, value in values.items() if value is None}
        values = {id_: value for id_, value in values.items() if value is not None}
    mean = mean_of(values, scale, items)
    mean["left_out"] = dict(Counter(faults.values()))
    return mean
