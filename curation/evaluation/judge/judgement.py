"""Judge every response, and sum the verdicts up by task and by rubric."""

from collections import Counter
from statistics import fmean

import polars as pl

from curation.core.engine.cache import Cache
from curation.core.errors import InputError
from curation.core.tables import Row
from curation.evaluation.headline import by_levels
from curation.evaluation.intervals import Groups
from curation.evaluation.judge.agents import PROBLEMS, Judge
from curation.evaluation.judge.people import compare_with_people, read_ratings
from curation.evaluation.judge.rubric import choose_rubrics
from curation.evaluation.judge.spoken import check_speech, spoken_replies
from curation.evaluation.score_result import ScoreResult
from curation.evaluation.scores import Submission, score_responses
from curation.release.conventions import authors_notes

FORMAT = 1


def judge_responses(submission: Submission, judge: Judge, cache: Cache) -> Row:
    """What `mme-emotion judge --json` prints. Every input is checked before the first request is paid for."""
    release, tasks = submission.release, submission.release.info.tasks
    options = judge.options
    rubrics = choose_rubrics({name: tasks[name] for name in submission.tasks}, options.rubric)
    items = submission.items.filter(pl.col("task").is_in(list(rubrics)))
    if options.authors_clues and not any(authors_notes(item).audio_clue for item in items.iter_rows(named=True)):
        raise InputError(f"{release.folder} holds no audio clues of its authors. Leave out --authors-clues.")
    people = read_ratings(options.ratings, release, rubrics) if options.ratings else None
    spoken, scores = spoken_replies(submission), score_responses(submission, bertscore=False)

    in_steps = [name for name, chosen in rubrics.items() if chosen.steps]
    media = [kind for kind, wanted in (("video", options.frames), ("audio", judge.listener)) if wanted and in_steps]
    by_id = judge.rater.for_each(
        "judge",
        lambda item: judge.judge(item, tasks[item["task"]], rubrics[item["task"]]),
        release.with_media(items, media),
        len(items),
    )
    judged = [by_id[id_] for id_ in items["id"]]
    results = {
        name: {"rubric": chosen.about, **_summary([item for item in judged if item["task"] == name])}
        for name, chosen in rubrics.items()
    }
    stepwise = [item for item in judged if item["task"] in in_steps]
    sessions = {"judge": judge.rater, "audio_model": judge.listener}
    return {
        "format": FORMAT,
        "judge": judge.about,
        "overall": _summary(stepwise) if stepwise else None,
        "levels": _levels(release.info.levels, scores, results) if release.info.headline == "levels" else None,
        "tasks": results,
        "not_judged": [name for name in submission.tasks if name not in rubrics],
        "problems": {status: [item["id"] for item in judged if item["status"] == status] for status in PROBLEMS},
        "sound": dict(Counter(item["sound"] for item in judged if "sound" in item)),
        "against_rules": _against_rules([i for i in stepwise if not tasks[i["task"]].rules.several_labels], scores),
        "people": None if people is None else compare_with_people(people, judged),
        "speech": check_speech(spoken, options.speech_model, cache) if spoken else None,
        "usage": {name: dict(session.usage) for name, session in sessions.items() if session},
        "items": judged,
        "scores": scores,
    }


def _summary(items: list[Row]) -> Row:
    scores = pl.DataFrame([item["scores"] for item in items])
    groups = Groups(pl.Series([item["group"] for item in items]))
    split = [len(item["steps"]) for item in items if "steps" in item]
    return {
        "items": len(items),
        "unrated": sum(item["status"] != "rated" for item in items),
        "scores": scores.mean().row(0, named=True),
        "intervals": groups.mean_intervals(scores),
        "why_no_intervals": groups.why_no_intervals,
        "steps": fmean(split) if split else None,
        "words": fmean(item["words"] for item in items),
    }


def _levels(levels: dict[str, str], scores: ScoreResult, judged: Row) -> Row:
    """EmoBench-M's overall score, in which a free-text scenario counts by its ratings."""
    rated = {name: task["scores"].get("score") for name, task in judged.items()}
    means, mean = by_levels({n: task.get("accuracy", rated.get(n)) for n, task in scores["tasks"].items()}, levels)
    return {"levels": means, "value": mean}


def _against_rules(items: list[Row], scores: ScoreResult) -> Row:
    """A check on the judge that needs no people: whether it finds the same answers right as `score` does."""
    by_rule = {item["id"]: item["scores"].get("accuracy") for item in scores["items"] if item["answer"] is not None}
    pairs = [(by_rule[i["id"]], i["scores"]["rec_s"]) for i in items if i["status"] == "rated" and i["id"] in by_rule]
    # Apart, because a judge that fails everything agrees well on a weak model.
    return {
        name: {"items": sum(rule == value for rule, _ in pairs), "agreed": pairs.count((value, value))}
        for name, value in (("right", 1), ("wrong", 0))
        if pairs
    }
