"""Which conditions are tried, and which item lends its channels to which."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from curation.core.digests import seeded_rank
from curation.core.errors import InputError
from curation.core.tables import Row
from curation.media.conditions.declaration import CONDITIONS, Condition
from curation.tasks.kinds.base import TaskKind

USUAL = """muted blind no_words words_only swapped_voice swapped_picture false_words
    gain noise telephone reverb blur choice_order rewording""".split()


@dataclass(frozen=True)
class Trial:
    """A condition at one level."""

    condition: Condition
    level: float | None

    @property
    def key(self) -> str:
        return self.condition.name if self.level is None else f"{self.condition.name}={self.level:g}"


def trials_of(wanted: Sequence[str]) -> list[Trial]:
    """From `NAME`, which stands for all its levels, `NAME=LEVEL` and `all`."""
    names = [name.strip() for given in wanted for name in given.split(",")]
    if "all" in names or not names:
        names = [*names, *USUAL, *(CONDITIONS if names else CONDITIONS.plugin_of)]
    trials = [trial for name in names if name != "all" for trial in _at_levels(name)]
    return list({trial.key: trial for trial in trials}.values())


def _at_levels(given: str) -> list[Trial]:
    name, _, level = given.partition("=")
    condition = CONDITIONS.named(name, "--condition")
    if not level:
        return [Trial(condition, own) for own in condition.levels] or [Trial(condition, None)]
    if not condition.levels:
        raise InputError(f"--condition {given}: {name} has no level. Write only its name.")
    try:
        return [Trial(condition, float(level))]
    except ValueError as error:
        raise InputError(f"--condition {given}: write a number, as in {name}={condition.levels[0]:g}.") from error


def lenders(
    items: Sequence[Row], pool: Sequence[Row], kind: TaskKind, seed: int, may_lend: Callable[[Row, Row], bool]
) -> dict[str, Row]:
    """For each item that has one, an item with another answer: by choice of the same speaker and sentence."""
    found = {}
    for item in items:
        offered = {label for labels in kind.questions(item["choices"] or []) for label in labels}
        fitting = [
            other
            for other in pool
            if _disagree(item["answer"], other["answer"])
            and (not kind.has_labels or offered.issuperset(other["answer"]))
            and may_lend(item, other)
        ]
        if fitting:
            best = max(_likeness(item, other) for other in fitting)
            alike = [other for other in fitting if _likeness(item, other) == best]
            found[item["id"]] = alike[int(seeded_rank(seed, "lender", item["id"]) * len(alike))]
    return found


def _disagree(one: Sequence[str], other: Sequence[str]) -> bool:
    """Each has something that the other lacks."""
    return bool(set(one) - set(other)) and bool(set(other) - set(one))


def _likeness(item: Row, other: Row) -> tuple[bool, ...]:
    same_media = all(other[has] or not item[has] for has in ("has_audio", "has_video"))
    return same_media, says_the_same(item, other), _same_speaker(item, other), item["group"] == other["group"]


def _same_speaker(item: Row, other: Row) -> bool:
    return item["speaker"] is not None and all(item[name] == other[name] for name in ("source", "speaker"))


def says_the_same(item: Row, other: Row) -> bool:
    return bool(item["transcript"]) and item["transcript"] == other["transcript"] and _same_speaker(item, other)


def telling_words(pool: Sequence[Row], kind: TaskKind) -> dict[str, str | None]:
    """For each item, words that tell its answer.

    These are its own, unless the corpus has its actors say one sentence in every emotion. Then they name the answer.
    """
    answers = defaultdict(set)
    for item in pool:
        answers[item["transcript"]].add(tuple(item["answer"]))

    def words(item: Row) -> str | None:
        if item["transcript"] and len(answers[item["transcript"]]) == 1:
            return str(item["transcript"])
        return f"I feel {' and '.join(item['answer'])} right now." if kind.has_labels else None

    return {item["id"]: words(item) for item in pool}
