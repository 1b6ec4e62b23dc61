"""Read a prediction's probabilities, and refuse what is no distribution over the item's choices."""

import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any

from curation.core.errors import InputError, some, suggest
from curation.core.io.numbers import read_number
from curation.core.io.user_files import column_name
from curation.evaluation.metrics.answers import Distribution
from curation.measures.clients.exchange import as_probabilities
from curation.tasks.kinds.base import TaskKind
from curation.tasks.kinds.mentions import whole_label

_PREFIXES = ["", "p_", "prob_", "proba_", "probability_", "probabilities_"]  # of a table's column for one label
_ROUNDING, _MOST_ROUNDING = 0.005, 0.05  # of one number that was written with two decimals, and of their sum


def label_columns(labels: Collection[str]) -> dict[str, str]:
    """The names that a column of one label's probabilities may have, each with that label."""
    uses = Counter(map(column_name, labels))
    distinct = [label for label in labels if uses[column_name(label)] == 1]  # -1 and 1 would give one name
    return {prefix + column_name(label): label for prefix in _PREFIXES for label in distinct}


def distribution(given: Any, kind: TaskKind, choices: Sequence[str] | None, where: str) -> Distribution:
    """Every choice with its probability. A choice that is not named has none."""
    if not kind.has_one_label or not choices:
        raise InputError(f"{where}: probabilities are for a task whose answer is one label. Give a `response` here.")
    shares: Distribution = {}
    for name, value in _pairs(given, where):
        number = None if isinstance(value, bool) else read_number(str(value))
        if number is None or not 0 <= number <= 1 + 1e-6:
            raise InputError(
                f"{where}: the probability of {name!a:.60} is {value!a:.40}. Give numbers from 0 to 1; logits and "
                "log-probabilities need a softmax first, and percentages a division by 100."
            )
        label = _label(name, tuple(choices))
        if label is None and number > 0:
            raise InputError(f"{where}: {name!a:.60} is not one of the item's choices. {suggest(name, choices)}")
        if label in shares:
            raise InputError(f"{where}: the label '{label}' has two probabilities. Add them up, or remove one.")
        if label is not None:
            shares[label] = number
    total = sum(shares.values())
    if abs(total - 1) > min(_ROUNDING * len(shares), _MOST_ROUNDING) + 1e-9:
        raise InputError(
            f"{where}: the probabilities add up to {total:g}, not 1. Give one for each of {some(choices)}."
        )
    return {label: shares.get(label, 0.0) / total for label in choices}


def _pairs(given: Any, where: str) -> list[tuple[str, Any]]:
    try:
        parsed = json.loads(given) if isinstance(given, str) else given  # a table's cell
    except (ValueError, RecursionError):
        parsed = None
    if not isinstance(named := as_probabilities(parsed), Mapping):
        raise InputError(
            f'{where}: write the probabilities as JSON, each with its label: {{"angry": 0.7, "sad": 0.3}}. A bare list '
            "does not say which label is which."
        )
    # A frame gives each row the labels of all rows, with null for those that it lacks.
    return [(name, value) for name, value in named.items() if value is not None]


@lru_cache(maxsize=4096)
def _label(name: str, choices: tuple[str, ...]) -> str | None:
    return name if name in choices else whole_label(name, choices)
