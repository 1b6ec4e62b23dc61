"""Can a guesser that never sees or hears a clip do well, in any split or fold?"""

import math
from base64 import b64decode
from collections.abc import Callable, Iterator, Mapping

import numpy as np
import polars as pl

from curation.audit.evidence import Evidence
from curation.audit.finding import Edit, Fault, Outcome, Skipped, check, noted
from curation.core.errors import some
from curation.core.terminal import percent
from curation.evaluation.headline import blind_headline
from curation.evaluation.parts import PART, PartScores

_LEAST_ITEMS = 30  # on fewer, a classifier's lead is luck
_ERRORS = 2.5  # standard errors that a lead must pass too, since every split and fold is a chance to be lucky
_MAX_LEAD = 0.1
_OLD_LIMIT = 0.6  # version 0.3.0 wrote this into every gates.yaml, so it is no curator's choice
_OF_CHOICES = {
    "position": "the commonest place among the choices gives",
    "longest": "the longest choice gives",
    "shortest": "the shortest choice gives",
    "choices": "the wording of the choices alone gives",
}


@check(
    title="A constant answer scores well",
    advice="Balance the classes, and report the constant answer beside every score.",
    limit=_OLD_LIMIT,
)
def constant_answer(evidence: Evidence, limit: float, max_lead: float | None = None) -> Outcome:
    """A curator's own `limit` on the score holds too. One who raised it has accepted that score, whatever chance is."""
    ceiling = math.inf if limit == _OLD_LIMIT else limit
    if max_lead is None:
        max_lead = math.inf if limit > _OLD_LIMIT else _MAX_LEAD
    faults = list(_above_published(evidence))
    for name, scores in evidence.scores.items():
        allowed = {part: min(ceiling, found["chance"] + max_lead) for part, found in _parts(evidence, name).items()}
        high = {part: s for part, s in _parts(evidence, name).items() if s["constant"] > allowed[part] + 1e-9}
        if not high:
            continue
        part = _worst({part: found["constant"] - found["chance"] for part, found in high.items()})
        found = high[part]
        text = (
            f"{name}: {_always(found)} scores {percent(found['constant'])} ({scores['main_metric']})"
            f"{_in(evidence, name, part)}, where chance is {percent(found['chance'])}."
        )
        text += _likewise({other: percent(s["constant"]) for other, s in high.items() if other != part})
        items = _items_in(evidence, name, high)
        room = min(allowed[part] - found["chance"] for part, found in high.items())
        edits = _without(evidence, name, "constant", room) if room > 0 else []
        faults.append(Fault(text, _answered_by_constant(items, high), touches=items["id"], edits=edits))
    return faults if evidence.scores else Skipped("no task has answers that this edition shares")


def _above_published(evidence: Evidence) -> Iterator[Fault]:
    info = evidence.release.info
    best, blind = info.best_published, blind_headline(info, evidence.scores)
    if best and blind is not None and blind >= best.score and not info.absent_tasks:
        yield Fault(
            f"Constant answers, one for each label set of a task, reach {percent(blind)} under the paper's rule. "
            f"That is above the best published model's {percent(best.score)} ({best.model}).",
            touches=evidence.items["id"],
        )
    for name, scores in evidence.scores.items():
        best, parts = info.tasks[name].scoring.best_published, _parts(evidence, name)
        found = parts.get("test") or next(iter(parts.values()))
        if best and found["constant"] >= best.score:
            yield Fault(
                f"{name}: {_always(found)} scores {percent(found['constant'])} ({scores['main_metric']}), "
                f"above the best published model's {percent(best.score)} ({best.model}).",
                touches=evidence.of_task(name)["id"],
            )


def _always(found: PartScores) -> str:
    if found["place"] is not None:
        return f"always picking choice {found['place'] + 1}"
    answers = list(dict.fromkeys(", ".join(answer) for answer in found["answers"]))
    said = f'always answering "{" / ".join(answers[:3])[:200]}{" / …" if answers[3:] else ""}"'
    return f"{said}, one for each set of choices," if answers[1:] else said


def _answered_by_constant(items: pl.DataFrame, parts: Mapping[str, PartScores]) -> pl.DataFrame:
    label = pl.col("answer").list.join(", ")
    if any(found["place"] is not None for found in parts.values()):
        place = PART.replace_strict({part: found["place"] for part, found in parts.items()})
        right = pl.col("choices").list.get(place, null_on_oob=True) == label
    else:
        offer = [PART, pl.col("choices").list.sort().list.join("\n")]
        items = items.with_columns(alike=pl.len().over(*offer, label))
        constants = {", ".join(answer) for found in parts.values() for answer in found["answers"]}
        right = label.is_in(constants) & (pl.col("alike") == pl.max("alike").over(offer))
    return noted(items.filter(right), pl.format("the constant answer is right: {}", label))


@check(
    title="The words alone predict the label",
    advice="If the task should need sound or picture, add clips whose words mislead; else report a text-only baseline.",
    limit=0.15,
)
def text_shortcut(evidence: Evidence, limit: float) -> Outcome:
    return _shortcut(evidence, {"text": "the words alone give"}, limit, "words")


@check(
    title="Source, speaker and length predict the label",
    advice="Balance the classes within each source and speaker.",
    limit=0.15,
)
def metadata_shortcut(evidence: Evidence, limit: float) -> Outcome:
    known = [name for name in ("speaker", "duration") if evidence.items[name].count()]
    using = " and ".join(known) if evidence.is_table else "source, speaker (else group) and duration"
    verb = "gives" if using in known else "give"
    return _shortcut(evidence, {"metadata": f"{using} alone {verb}"}, limit, "sources, speakers or durations")


@check(
    title="The choices alone give the answer away",
    advice="Shuffle the choices, and write the wrong ones as long and as plausible as the right one.",
    limit=0.1,
)
def choice_shortcut(evidence: Evidence, limit: float) -> Outcome:
    return _shortcut(evidence, _OF_CHOICES, limit, "choices that differ by item")


def _shortcut(evidence: Evidence, guessers: Mapping[str, str], limit: float, needed: str) -> Outcome:
    faults, tried = [], False
    for name in evidence.scores:
        for guesser, wording in guessers.items():
            judged = {
                part: found
                for part, found in _parts(evidence, name).items()
                if guesser in found["guessers"] and found["items"] >= _LEAST_ITEMS
            }
            tried = tried or bool(judged)
            leads = {part: lead for part, found in judged.items() if (lead := _lead(found, guesser, limit))}
            if not leads:
                continue
            part = _worst({part: score - base for part, (score, base, _) in leads.items()})
            score, base, comparison = leads[part]
            said = _figure(evidence, name)
            text = f"{name}: {wording} {said(score)}{_in(evidence, name, part)}{comparison.format(said(base))}"
            text += _likewise({other: said(lead[0]) for other, lead in leads.items() if other != part})
            edits = [] if guesser in _OF_CHOICES else _without(evidence, name, guesser, limit)
            touched = _items_in(evidence, name, leads)["id"]
            faults.append(Fault(text, _guessed(evidence, name, guesser, touched), touches=touched, edits=edits))
    return faults if tried else Skipped(f"no split or fold has {needed} for {_LEAST_ITEMS} labelled items")


def _lead(found: PartScores, guesser: str, limit: float) -> tuple[float, float, str] | None:
    """The guesser's score, what it beats by more than the limit, and the words for that.

    Uneven classes lift a guesser over chance with no help from what it reads. So it must beat the constant answer, or
    beat chance once the classes are weighed alike.
    """
    score, of_choices = found["guessers"][guesser], found["place"] is not None and guesser in _OF_CHOICES
    base = found["chance" if of_choices else "constant"]
    variance = base * (1 - base) if base > 1e-9 else 1  # where a constant has nothing, the score is a correlation
    error = math.sqrt(max(0, variance) / found["items"])
    if score > base + max(limit, _ERRORS * error):
        return score, base, ", where chance is {}." if of_choices else ", against {} for a constant answer."
    even = found["even"].get(guesser)
    if even and even["score"] > even["chance"] + max(limit, _ERRORS * even["error"]):
        return even["score"], even["chance"], " with all classes weighed alike, where chance is {}."
    return None


def _guessed(evidence: Evidence, task: str, guesser: str, among: pl.Series) -> pl.DataFrame:
    items = evidence.of_task(task).select("id", "source", "clip_id", "answer").drop_nulls("answer")
    bits = np.frombuffer(b64decode(evidence.scores[task].get("guessed", {}).get(guesser, "")), np.uint8)
    right = pl.Series(np.unpackbits(bits, count=len(items)).astype(bool)) if len(bits) else pl.lit(False)
    items = items.filter(right, pl.col("id").is_in(among.implode()))
    return noted(items, pl.format("guessed without the clip: {}", pl.col("answer").list.join(", ")))


def _parts(evidence: Evidence, task: str) -> dict[str, PartScores]:
    scores = evidence.scores[task]
    if "parts" in scores:
        return dict(scores["parts"])
    # A build of version 0.3.0 scored only the test split.
    reached = {name: baseline[scores["main_metric"]] for name, baseline in scores["baselines"].items()}
    chance, answers = reached.get("every_label", reached["random"]), scores["baselines"]["majority"]["answers"]
    return {
        "test": PartScores(
            items=scores["tested"],
            chance=chance,
            constant=reached["majority"],
            answers=answers,
            place=None,
            guessers=reached,
            even={},
        )
    }


def _items_in(evidence: Evidence, task: str, parts: Mapping[str, object]) -> pl.DataFrame:
    items = evidence.of_task(task).select("id", "source", "clip_id", "split", "fold", "choices", "answer")
    return items.filter(PART.is_in(list(parts))).drop_nulls("answer")


def _worst(leads: Mapping[str, float]) -> str:
    """Scores are reported on the test split, so it comes first."""
    return "test" if "test" in leads else max(leads, key=leads.__getitem__)


def _in(evidence: Evidence, task: str, part: str) -> str:
    return f" in {part}" if len(evidence.part_sizes[task]) > 1 else ""


def _figure(evidence: Evidence, task: str) -> Callable[[float], str]:
    """A correlation is no percentage."""
    if not evidence.release.info.tasks[task].rules.numeric:
        return percent
    return lambda score: f"{round(score, 3) + 0.0:.3f} ({evidence.scores[task]['main_metric']})"


def _likewise(scores: Mapping[str, str]) -> str:
    return f" Likewise in {some(f'{part} ({score})' for part, score in scores.items())}." if scores else ""


def _without(evidence: Evidence, task: str, guesser: str, most_lead: float) -> list[Edit]:
    """The constant is always named, since every other guesser could fall back on it."""
    about = evidence.release.info.tasks[task]
    if evidence.is_table or not about.has_labels:
        return []
    tighter = {"max_lead": math.floor(1000 * most_lead) / 1000} if most_lead < about.task.max_lead else {}
    return [{task: {"without_shortcuts": ["constant", guesser], **tighter}}]
