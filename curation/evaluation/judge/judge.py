"""All that `mme-emotion judge` does, as a function."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from curation.core.engine.cache import Cache
from curation.core.errors import InputError
from curation.core.io.outputs import OutputFile, json_with
from curation.core.tables import Row
from curation.evaluation.judge.agents import DESCRIPTIONS, Judge
from curation.evaluation.judge.judgement import judge_responses
from curation.evaluation.judge.people import write_sheet
from curation.evaluation.scores import match_responses
from curation.measures.clients.endpoint import Endpoint
from curation.measures.clients.session import Session, forget_replies
from curation.measures.clients.settings import generation_options, require_in_range


def judge_predictions(
    release: str | Path,
    predictions: Sequence[Path],
    *,
    model: str,
    endpoint: str,
    out: Path | None = None,
    split: str = "test",
    tasks: Sequence[str] = (),
    made_on: str | Path | None = None,
    only_answered: bool = False,
    limit: int | None = None,
    rubric: str | None = None,
    alpha: float = 0.5,
    frames: int = 10,
    frame_size: int = 512,
    audio_model: str | None = None,
    audio_endpoint: str | None = None,
    audio_key_variable: str | None = None,
    authors_clues: bool = False,
    json_schema: bool = False,
    speech_model: str = "openai/whisper-small",
    ratings: Path | None = None,
    rating_sheet: Path | None = None,
    max_tokens: int = 1024,
    options: Mapping[str, Any] | None = None,
    key_variable: str = "OPENAI_API_KEY",
    concurrency: int | None = None,
    timeout: float = 300,
    retries: int = 5,
    cache: str | Path = ".cache",
    fresh: bool = False,
    force: bool = False,
) -> Row:
    """Takes the options of `mme-emotion judge`, and returns what its `--json` prints."""
    if audio_model and authors_clues:
        raise InputError("Choose one of --audio-model and --authors-clues.")
    if audio_endpoint and not audio_model:
        raise InputError("Name the model at --audio-endpoint with --audio-model.")
    if out and rating_sheet and out.resolve() == rating_sheet.resolve():
        raise InputError(f"--out and --rating-sheet both name {out}. Choose another name for one of them.")
    require_in_range(limit=limit, alpha=alpha, frames=frames, frame_size=frame_size, max_tokens=max_tokens)
    require_in_range(concurrency=concurrency, timeout=timeout, retries=retries)
    inputs = [*predictions, *map(Path, filter(None, [ratings, rubric]))]
    is_judgement = json_with("format", "judge", "items", "scores")
    result_file = OutputFile(out, "judge", force=force, earlier=is_judgement, inputs=inputs) if out else None
    sheet_file = OutputFile(rating_sheet, "judge", force=force, inputs=inputs) if rating_sheet else None
    for file in filter(None, [result_file, sheet_file]):
        file.check()
    submission = match_responses(release, predictions, split, tasks, made_on, only_answered, limit)

    store, fields = Cache(Path(cache)), generation_options(max_tokens, options)
    rater, listener = Endpoint(endpoint, model, fields, key_variable, timeout, retries, store), None
    if audio_model:
        url, key = audio_endpoint or endpoint, audio_key_variable or key_variable
        listener = Endpoint(url, audio_model, fields, key, timeout, retries, store)
    if fresh:
        for client in filter(None, [rater, listener]):
            forget_replies(client, store)
    sessions = Session(rater, store), Session(listener, store) if listener else None
    described = tuple(name for name in DESCRIPTIONS if name in submission.items and submission.items[name].count())
    result = judge_responses(
        submission,
        Judge(*sessions, alpha, frames, frame_size, authors_clues, json_schema, described),
        store,
        rubric=rubric,
        ratings=ratings,
        speech_model=speech_model,
        concurrency=concurrency or 4,
    )
    if result_file:
        result_file.write_json(result)
    if sheet_file:
        with sheet_file.replacing() as scratch:
            write_sheet(scratch, result["items"], submission.items)
    return result
