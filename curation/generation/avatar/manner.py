"""How each emotion sounds and looks. These are conventions of acting, and were fitted to no data."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Manner:
    semitones: float  # above the person's own pitch
    pitch_range: float
    length: float  # above 1 is slower
    volume: float  # the peak
    smile: float  # from -1 to 1
    brows: float  # their inner ends, from -1 (lowered) to 1
    eyes: float  # above 1 is wide open


MANNERS = {
    "neutral": Manner(0, 0.7, 1.0, 0.35, 0, 0, 1),
    "happy": Manner(3.5, 1.6, 0.92, 0.6, 1, 0.2, 0.9),
    "sad": Manner(-2.5, 0.4, 1.3, 0.12, -0.9, 0.8, 0.7),
    "angry": Manner(1, 1.2, 0.82, 0.9, -0.5, -1, 0.9),
    "fearful": Manner(5.5, 0.5, 0.85, 0.22, -0.4, 1, 1.35),
    "disgusted": Manner(-2, 1.3, 1.2, 0.5, -0.8, -0.6, 0.6),
    "surprised": Manner(5, 2.0, 1.05, 0.7, 0.2, 0.5, 1.5),
}
# The 32 emotions of EmpatheticDialogues, by the manner that shows them.
_EMOTIONS = {
    "neutral": "caring faithful prepared trusting",
    "happy": "anticipating confident content excited grateful hopeful joyful proud",
    "sad": "ashamed devastated disappointed embarrassed guilty lonely nostalgic sad sentimental",
    "angry": "angry annoyed furious jealous",
    "fearful": "afraid anxious apprehensive terrified",
    "disgusted": "disgusted",
    "surprised": "impressed surprised",
}
_OTHER_WORDS = {
    "happy": "excitement glad gratitude happiness hope joy pride relief relieved",
    "sad": "disappointment embarrassment grief guilt hurt loneliness nostalgia sadness shame sorrow unhappy upset",
    "angry": "anger annoyance frustrated frustration jealousy",
    "fearful": "anxiety fear frightened nervous scared stress stressed worried worry",
    "disgusted": "contempt disgust",
    "surprised": "amazed shock shocked surprise",
}
EMOTIONS = sorted(word for words in _EMOTIONS.values() for word in words.split())
_MANNER_OF = {
    word: name for name in MANNERS for word in f"{name} {_EMOTIONS[name]} {_OTHER_WORDS.get(name, '')}".split()
}


def manner_named_in(text: str) -> str | None:
    """The manner of the first emotion that the text names and does not deny."""
    words = re.findall(r"[a-z]+", re.sub(r"(?:\bnot?|n.t) [^,.;]*?(?=[,.;]|\bbut\b|$)", "", text.lower()))
    return next((_MANNER_OF[word] for word in words if word in _MANNER_OF), None)
