"""Whether a figure could be luck. A sound benchmark must seldom trip a gate, however small it is."""

import math

# Each gate may raise a false alarm on one benchmark in twenty. Guessers that learn across folds vary a little more
# than independent trials do, so the tests aim lower.
FALSE_ALARMS = 0.025


def is_luck(score: float, usual: float, items: int, tries: int = 1) -> bool:
    """Whether the best of `tries` guessers could reach `score`, if each is right with the probability `usual`."""
    from scipy.special import betainc  # slow to import

    right = score * items
    if right <= usual * items:
        return True
    return float(betainc(right, items - right + 1, usual)) * tries > FALSE_ALARMS


def is_lucky_deviation(standard_errors: float, tries: int = 1) -> bool:
    return math.erfc(standard_errors / math.sqrt(2)) / 2 * tries > FALSE_ALARMS


def is_bad_luck(count: int, usual: float, items: int, tries: int = 1) -> bool:
    """Whether the rarest of `tries` classes could have so few items, if each has the share `usual`."""
    return is_luck(1 - count / items, 1 - usual, items, tries)
