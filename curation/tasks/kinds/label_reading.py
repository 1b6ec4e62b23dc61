"""Decide which of the labels in a model's turn are its answer."""

import re
from collections.abc import Iterator, Sequence

from curation.tasks.kinds.assertions import asserted, own_view, refuses, sentences
from curation.tasks.kinds.markings import markings
from curation.tasks.kinds.mentions import mentions, plain, whole_label

_SUMMARY_NAMES = "conclusion|result|verdict|结论|結論|结果"
ANSWER_NAMES = f"answers?|predictions?|答案|{_SUMMARY_NAMES}"
_TOPIC_NAMES = "labels?|openset|emo|emotions?|sentiment|intent|intention|category|class|情绪|情緒|情感|标签"
_OPENING_TAG = re.compile(r"[\[<](\w+)[\]>] *+(?!or\b|and\b)\w")  # before a transcript, as in "[sad] happy birthday"
_CONCLUDES = re.compile(
    r"\b(?:therefore|thus|hence|overall|in (?:conclusion|summary|short)|to (?:conclude|summari[sz]e)|ultimately|"
    r"taken together|all in all|most (?:likely|effective|appropriate|suitable)|"
    r"(?:best|correct) (?:fit|label|match|describ|choice|option|answer|action|response)\w*|i (?:would |'d |will )?"
    r"(?:choose|pick|select|say|conclude|go with)|(?:answer|label) is)\b|^\W*+so\b"
    r"|综上|因此|所以|总之|最可能|答案[是为]"
)


def labels_in(text: str, choices: Sequence[str], several: bool) -> list[str] | None:
    """The label, or with `several` the labels, that `text` gives. None where it is unreadable."""
    # A model that has answered may go on to set itself the next question.
    first = re.split(r"\n(?:Question|Q|问题)[:：]", text, maxsplit=1)[0]
    if label := whole_label(first, choices):
        return [label]
    # A model that marks its answer is held to it, even where the marked text is no label.
    if marked := marked_answer(first, choices) or (first != text and marked_answer(text, choices)):
        return settled(marked, choices, several) or _concluded(own_view(marked, choices), choices, several)
    if (tag := _OPENING_TAG.match(text)) and (label := whole_label(tag[1], choices)):
        return [label]
    return _from_prose(own_view(text, choices), choices, several)


def marked_answer(text: str, choices: Sequence[str]) -> str | None:
    found = [*markings(text, ANSWER_NAMES), *markings(text, _TOPIC_NAMES)]
    for name, marked in found:
        # "Conclusion: the raised voice settles it" only comments on the answer that another marking gives.
        comments = re.search(_SUMMARY_NAMES, name) and len(marked) > 12 and not mentions(plain(marked), choices)
        if not comments or refuses(marked):
            is_object = marked.startswith("{")
            return next((inner for _, inner in markings(marked, _TOPIC_NAMES)), marked) if is_object else marked
    return found[0][1] if found else None


def settled(text: str, choices: Sequence[str], several: bool) -> list[str] | None:
    """The labels of a passage that is known to hold the answer."""
    return _unambiguous(own_view(text, choices), choices, several)


def _concluded(text: str, choices: Sequence[str], several: bool) -> list[str] | None:
    last = next((part for part in reversed(sentences(text)) if mentions(plain(part), choices)), "")
    return _unambiguous(last, choices, several) if _CONCLUDES.search(plain(last)) else None


def last_conclusion(text: str, choices: Sequence[str]) -> str:
    """The last sentence that concludes with a label, also where that stands on the next line."""
    parts = reversed(sentences(re.sub(r":[ *]*+\n\s*+", ": ", text)))
    return next((part for part in parts if mentions(plain(part), choices) and _CONCLUDES.search(plain(part))), "")


def _from_prose(text: str, choices: Sequence[str], several: bool) -> list[str] | None:
    parts = sentences(text)
    last = next((part for part in reversed(parts) if mentions(plain(part), choices)), None)
    if last is None:
        return None if several else _opening(text, choices) or _standing_alone(parts, choices)
    if several:
        return _set_from_prose(text, [part for part in parts if mentions(plain(part), choices)], choices)
    if _CONCLUDES.search(plain(last)):
        return _unambiguous(last, choices, several=False)
    only = _only_label(parts, choices) or _opening(text, choices)
    return only or _standing_alone(parts, choices) or _emphasised(text, choices, several=False)


def _set_from_prose(text: str, naming: list[str], choices: Sequence[str]) -> list[str] | None:
    if all(whole_label(re.sub(r"^\s*(?:[-•]|\d+[.)])", "", sentence), choices) for sentence in naming):
        naming = [text]  # a list, one label to a line
    if _CONCLUDES.search(plain(naming[-1])):
        return _unambiguous(naming[-1], choices, several=True)
    return (_unambiguous(text, choices, True) if len(naming) == 1 else None) or _emphasised(text, choices, True)


def _only_label(parts: list[str], choices: Sequence[str]) -> list[str] | None:
    """Long reasoning names many labels, so the search ends at the second."""
    labels: set[str] = set()
    for label in _asserted_in(parts, choices, several=False):
        labels.add(label)
        if len(labels) > 1:
            return None
    return list(labels) or None


def _asserted_in(parts: list[str], choices: Sequence[str], several: bool) -> Iterator[str]:
    return (label for part in parts if mentions(plain(part), choices) for label in asserted(part, choices, several))


def _unambiguous(text: str, choices: Sequence[str], several: bool) -> list[str] | None:
    labels = asserted(text, choices, several)
    if several:
        return labels or None
    return labels if len(labels) == 1 else _opening(text, choices)


def _opening(text: str, choices: Sequence[str]) -> list[str] | None:
    """The label of a text that answers first and explains after: `Angry. The words are neutral, though.`"""
    opening = re.split(r"\.(?!\d)|[\n(。（]|,? (?:because|since|as) ", text.strip(), maxsplit=1)
    label = whole_label(opening[0], choices) if len(opening) > 1 else None
    return [label] if label and not _has_second_thoughts(opening[1], choices) else None


def _has_second_thoughts(rest: str, choices: Sequence[str]) -> bool:
    doubts = re.search(r"^\W*+(?:(?:or|maybe|perhaps|possibly)\b|或|也可能)|\b(?:actually|wait)\b", plain(rest))
    return bool(doubts) or any(whole_label(part, choices) for part in re.split(r"\.(?!\d)|[\n。]", rest))


def _standing_alone(parts: list[str], choices: Sequence[str]) -> list[str] | None:
    """The one bare label, where it ends the text; or "Yes, ..." where the choices are true and false."""
    if opening := parts and re.match(r"\W*+(yes|no)[,.]", parts[0].lower()):
        return [label] if (label := whole_label(opening[1], choices)) else None
    if not parts or not (last := whole_label(parts[-1], choices)):
        return None
    return [last] if all(whole_label(sentence, choices) in (None, last) for sentence in parts) else None


def _emphasised(text: str, choices: Sequence[str], several: bool) -> list[str] | None:
    bold = ", ".join(re.findall(r"\*\*([^*\n:]{1,60})\*\*(?!:)", text))
    parts = sentences(text)[::-1] if bold else []
    labels = [label for label in asserted(bold, choices, True) if label in _asserted_in(parts, choices, several)]
    return labels if len(labels) == 1 or (labels and several) else None
