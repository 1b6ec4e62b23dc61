"""Can a guesser that never sees or hears a clip do well: in any split or fold, or on any one corpus?"""

import math
from base64 import b64decode
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from curation.audit.evidence import Evidence
from curation.audit.finding import Edit, Fault, Outcome, Skipped, check, noted
from curation.audit.luck import is_luck, is_lucky_deviation
from curation.core import tables
from curation.core.errors import counted, some
from curation.core.terminal import percent
from curation.evaluation.headline import blind_headline
from curation.evaluation.parts import PART, PartScores
from curation.release.channel_needs import channel_needs

LEAST_ITEMS = 30  # on fewer, a guesser that finds nothing proves nothing
NEARLY_PERFECT = 0.9  # of the way from chance to a perfect score
_OF_CHOICES = {
    "position": "the commonest place among the choices gives",
    "longest": "the longest choice gives",
    "shortest": "the shortest choice gives",
    "choices": "the wording of the choices alone gives",
}


@dataclass(frozen=True)
class _Scope:
    """Some of a task's items: a split, a fold or a corpus."""

    task: str
    name: str
    scores: PartScores
    is_corpus: bool = False

    def items(self, evidence: Evidence) -> pl.DataFrame:
        items = evidence.of_task(self.task).select(
            "id", "source", "corpus", "clip_id", "split", "fold", "choices", "answer"
        )
        return items.filter((pl.col("corpus") if self.is_corpus else PART) == self.name).drop_nulls("answer")

    def place(self, evidence: Evidence) -> str:
        if self.is_corpus:
            return f" on {self.name}" if len(evidence.scores[self.task]["corpora"]) > 1 else " over all its items"
        return f" in {self.name}" if len(evidence.part_sizes[self.task]) > 1 else ""


@dataclass(frozen=True)
class _Lead:
    scope: _Scope
    score: float
    base: float  # what it beats
    is_luck: bool
    comparison: str = ", where chance is {}."

    @property
    def level(self) -> float:
        """How much of the way to a perfect score it goes."""
        return (self.score - self.base) / (1 - self.base) if self.scope.scores["distinct"] >= LEAST_ITEMS else 0


def _scopes(evidence: Evidence, task: str) -> list[_Scope]:
    scores = evidence.scores[task]
    parts = [_Scope(task, name, own) for name, own in scores["parts"].items()]
    return parts + [_Scope(task, name, own, is_corpus=True) for name, own in scores["corpora"].items()]


def _tries(evidence: Evidence) -> int:
    """Every scope of every task is another chance to be lucky."""
    return sum(len(_scopes(evidence, task)) for task in evidence.scores)


def _to_report(evidence: Evidence, leads: Sequence[_Lead]) -> list[list[_Lead]]:
    """The real leads in a task's parts as one finding, with the test split first; and each corpus's as its own."""
    real = [lead for lead in leads if not lead.is_luck]
    parts = [lead for lead in real if not lead.scope.is_corpus]
    parts.sort(key=lambda lead: (lead.scope.name != "test", lead.base - lead.score))
    corpora = [[lead] for lead in real if lead.scope.is_corpus]
    if not parts:
        return corpora
    return [parts, *corpora] if len(evidence.scores[parts[0].scope.task]["corpora"]) > 1 else [parts]


def _in_doubt(task: str, leads: Sequence[_Lead]) -> list[Skipped]:
    """A lead that could be luck is no finding, and no pass either."""
    if any(not lead.is_luck for lead in leads) or not any(not lead.scope.is_corpus for lead in leads):
        return []
    return [Skipped("too few items to tell a lead from luck", task)]


@check(
    title="A constant answer scores well",
    advice="Balance the classes, and report the constant answer beside every score.",
    limit=1,
    max_lead=0.1,
    fail_at=NEARLY_PERFECT,
)
def constant_answer(evidence: Evidence, limit: float, max_lead: float = 0.1) -> Outcome:
    """`limit` is on the score itself, and `max_lead` on its lead over chance."""
    found: list[Fault | Skipped] = list(_above_published(evidence))
    for task, scores in evidence.scores.items():
        leads = []
        for scope in _scopes(evidence, task):
            score, chance = scope.scores["constant"], scope.scores["chance"]
            if score > min(limit, chance + max_lead) + 1e-9:
                # The constant is the best of several answers, about as many as a guess has to choose from.
                tries = _tries(evidence) * math.ceil(1 / max(chance, 0.01) - 1e-9)
                lucky = score <= limit and is_luck(score, max(chance, 1e-9), scope.scores["distinct"], tries)
                leads.append(_Lead(scope, score, min(chance, 1 - 1e-9), lucky))
        if len(scores["corpora"]) == 1:  # a sum of the parts, whose constants may differ
            leads = [lead for lead in leads if not lead.scope.is_corpus]
        for worst, *others in _to_report(evidence, leads):
            text = (
                f"{task}: {_always(worst.scope.scores)} scores {percent(worst.score)} ({scores['main_metric']})"
                f"{worst.scope.place(evidence)}{worst.comparison.format(percent(worst.base))}"
                f"{_likewise(others, percent)}"
            )
            own = [(lead.scope.items(evidence), lead.scope.scores) for lead in (worst, *others)]
            room = min(min(limit - lead.base, max_lead) for lead in (worst, *others))
            guesser = "metadata" if worst.scope.is_corpus else "constant"
            clips = pl.concat(_answered_by_constant(items, scores) for items, scores in own)
            edits = _without(evidence, task, guesser, room) if room > 0 else []
            touched = pl.concat(items["id"] for items, _ in own)
            found.append(Fault(text, clips, touches=touched, edits=edits, level=_level(evidence, worst)))
        found += _in_doubt(task, leads)
        if not leads and scores["items"] < LEAST_ITEMS:
            found.append(Skipped(f"under {LEAST_ITEMS} items", task))
    return found if evidence.scores else Skipped("no task has answers that this edition shares")


def _level(evidence: Evidence, lead: _Lead) -> float:
    """Only a whole split or fold can fail. The authors' own items, and a made-up demonstration, only warn."""
    info = evidence.release.info
    is_given = not evidence.is_table and info.tasks[lead.scope.task].select == "given"
    is_made_up = all(source.demonstration for source in info.sources.values())
    is_one_of_several = lead.scope.is_corpus and len(evidence.scores[lead.scope.task]["corpora"]) > 1
    return 0 if is_given or is_made_up or is_one_of_several else lead.level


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
        best, parts = info.tasks[name].scoring.best_published, scores["parts"]
        found = parts.get("test") or next(iter(parts.values()), None)
        if best and found and found["constant"] >= best.score:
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


def _answered_by_constant(items: pl.DataFrame, found: PartScores) -> pl.DataFrame:
    label = pl.col("answer").list.join(", ")
    if found["place"] is not None:
        right = pl.col("choices").list.get(found["place"], null_on_oob=True) == label
    else:
        items = items.with_columns(alike=pl.len().over(tables.OFFER, label))
        constants = {", ".join(answer) for answer in found["answers"]}
        right = label.is_in(constants) & (pl.col("alike") == pl.max("alike").over(tables.OFFER))
    return noted(items.filter(right), pl.format("the constant answer is right: {}", label))


@check(
    title="The words alone predict the label",
    advice="If the task should need sound or picture, add clips whose words mislead; else report a text-only baseline.",
    limit=0.15,
    fail_at=NEARLY_PERFECT,
)
def text_shortcut(evidence: Evidence, limit: float) -> Outcome:
    found = _shortcut(evidence, {"text": "the words alone give"}, limit, "no words that differ")
    for task, scores in evidence.scores.items():
        if "text" in scores["baselines"] and (lacking := scores["without_words"]):
            why = f"{lacking:,} of {counted(scores['items'], 'item')} have no words"
            found.append(Skipped(why, task, is_minor=2 * lacking < scores["items"]))
    return found


@check(
    title="Source, speaker and length predict the label",
    advice="Balance the classes within each source and speaker.",
    limit=0.15,
    fail_at=NEARLY_PERFECT,
)
def metadata_shortcut(evidence: Evidence, limit: float) -> Outcome:
    known = [name for name in ("speaker", "duration") if evidence.items[name].count()]
    using = " and ".join(known) if evidence.is_table else "source, speaker (else group) and duration"
    wording = f"{using} alone {'gives' if using in known else 'give'}"
    return _shortcut(evidence, {"metadata": wording}, limit, "no sources, speakers or durations that differ")


@check(
    title="The choices alone give the answer away",
    advice="Shuffle the choices, and write the wrong ones as long and as plausible as the right one.",
    limit=0.1,
    fail_at=NEARLY_PERFECT,
)
def choice_shortcut(evidence: Evidence, limit: float) -> Outcome:
    return _shortcut(evidence, _OF_CHOICES, limit, "no choices that differ by item")


@check(
    title="Words alone answer a task that has media",
    advice="Add clips whose words mislead or say nothing, or call the task one of reading.",
)
def words_suffice(evidence: Evidence, _: float) -> Outcome:
    known = {task: needs for task, needs in channel_needs(evidence.stress).items() if needs.best is not None}
    found: list[Fault | Skipped] = []
    for task in evidence.release.info.tasks:
        if task not in known:
            found.append(Skipped("no result of `stress` has a model that beats a blind guess", task))
        elif known[task].words_suffice:
            found.append(Fault(f"{task}: {known[task].sentence}", touches=evidence.of_task(task)["id"]))
    return found if evidence.stress else Skipped("run `mme-emotion stress` with --out stress/NAME.json")


def _shortcut(evidence: Evidence, guessers: Mapping[str, str], limit: float, lack: str) -> list[Fault | Skipped]:
    found: list[Fault | Skipped] = []
    tries = 2 * len(guessers) * _tries(evidence)
    for task in evidence.scores:
        tried = [scope for scope in _scopes(evidence, task) if guessers.keys() & scope.scores["guessers"].keys()]
        judged = [scope for scope in tried if scope.scores["distinct"] >= LEAST_ITEMS]
        if not judged:
            found.append(Skipped(f"under {LEAST_ITEMS} items" if tried else lack, task))
        elif small := [scope.name for scope in tried if scope.is_corpus and scope not in judged]:
            found.append(
                Skipped(f"{some(small)} not judged alone, with under {LEAST_ITEMS} items", task, is_minor=True)
            )
        for guesser, wording in guessers.items():
            leads = [lead for scope in judged if (lead := _lead(scope, guesser, limit, tries))]
            found += [_fault(evidence, guesser, wording, own, limit) for own in _to_report(evidence, leads)]
            found += _in_doubt(task, leads)
    return found if evidence.scores else [Skipped("no task has answers that this edition shares")]


def _lead(scope: _Scope, guesser: str, limit: float, tries: int) -> _Lead | None:
    """What the guesser beats by more than the limit.

    Uneven classes lift a guesser over chance with no help from what it reads. So it must beat the constant answer, or
    beat chance once the classes are weighed alike.
    """
    found, leads = scope.scores, []
    if guesser not in found["guessers"]:
        return None
    score, items = found["guessers"][guesser], found["distinct"]
    against_chance = guesser == "position" or (found["place"] is not None and guesser != "metadata")
    if score > (base := found["chance" if against_chance else "constant"]) + limit:
        # Where a constant has nothing, the score is a correlation.
        lucky = is_luck(score, base, items, tries) if base > 1e-9 else is_lucky_deviation(score * items**0.5, tries)
        comparison = ", where chance is {}." if against_chance else ", against {} for a constant answer."
        leads.append(_Lead(scope, score, base, lucky, comparison))
    if (even := found["even"].get(guesser)) and even["score"] > even["chance"] + limit:
        lucky = is_lucky_deviation((even["score"] - even["chance"]) / even["error"], tries)
        comparison = " with all classes weighed alike, where chance is {}."
        leads.append(_Lead(scope, even["score"], even["chance"], lucky, comparison))
    return min(leads, key=lambda lead: lead.is_luck, default=None)


def _fault(evidence: Evidence, guesser: str, wording: str, leads: list[_Lead], limit: float) -> Fault:
    (worst, *others), task = leads, leads[0].scope.task
    said, level = _figure(evidence, task), _level(evidence, worst)
    if guesser == "text" and worst.scope.scores["place"] is not None:
        wording = "the choice that shares most words with the question gives"
    text = f"{task}: {wording} {said(worst.score)}{worst.scope.place(evidence)}"
    text += worst.comparison.format(said(worst.base)) + _likewise(others, said)
    if guesser == "metadata" and _holds_speakers_apart(evidence, worst.scope):
        level = 0
        text += (
            " The split holds speakers apart, so no model can look a speaker up. But a score then rests on a few "
            "voices, and a model can still tell the label by what its speakers share, such as their sex or room."
        )
    touched = pl.concat(lead.scope.items(evidence)["id"] for lead in leads)
    edits = [] if guesser in _OF_CHOICES else _without(evidence, task, guesser, limit)
    return Fault(text, _guessed(evidence, task, guesser, touched), touches=touched, edits=edits, level=level)


def _holds_speakers_apart(evidence: Evidence, scope: _Scope) -> bool:
    items = evidence.of_task(scope.task).select("source", "corpus", "speaker", PART)
    items = items.filter(corpus=scope.name) if scope.is_corpus else items
    parts_of_each = items.group_by("source", "speaker").agg(pl.n_unique("part"))["part"]
    return len(evidence.part_sizes[scope.task]) > 1 and not items["speaker"].has_nulls() and parts_of_each.max() == 1


def _guessed(evidence: Evidence, task: str, guesser: str, among: pl.Series) -> pl.DataFrame:
    items = evidence.of_task(task).select("id", "source", "clip_id", "answer").drop_nulls("answer")
    bits = np.frombuffer(b64decode(evidence.scores[task]["guessed"][guesser]), np.uint8)
    right = pl.Series(np.unpackbits(bits, count=len(items)).astype(bool))
    items = items.filter(right, pl.col("id").is_in(among.implode()))
    return noted(items, pl.format("guessed without the clip: {}", pl.col("answer").list.join(", ")))


def _figure(evidence: Evidence, task: str) -> Callable[[float], str]:
    """A correlation is no percentage."""
    if not evidence.release.info.tasks[task].rules.numeric:
        return percent
    return lambda score: f"{round(score, 3) + 0.0:.3f} ({evidence.scores[task]['main_metric']})"


def _likewise(leads: Sequence[_Lead], said: Callable[[float], str]) -> str:
    return f" Likewise in {some(f'{lead.scope.name} ({said(lead.score)})' for lead in leads)}." if leads else ""


def _without(evidence: Evidence, task: str, guesser: str, most_lead: float) -> list[Edit]:
    """The constant is always named, since every other guesser could fall back on it."""
    about = evidence.release.info.tasks[task]
    if evidence.is_table or not about.has_labels:
        return []
    tighter = {"max_lead": math.floor(1000 * most_lead) / 1000} if most_lead < about.task.max_lead else {}
    return [{task: {"without_shortcuts": ["constant", guesser], **tighter}}]
