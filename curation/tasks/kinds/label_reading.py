"""Decide which of the labels in a model's turn are its answer."""

import re
from collections.abc import Sequence

from curation.tasks.kinds.assertions import asserted, own_view, refuses, sentences
from curation.tasks.kinds.markings import markings
from curation.tasks.kinds.mentions import mentions, plain, whole_label

_SUMMARY_NAMES = "conclusion|result|verdict|结论|結論|结果"
ANSWER_NAMES = f"answers?|predictions?|答案|{_SUMMARY_NAMES}"
_TOPIC_NAMES = "labels?|emo|emotions?|sentiment|intent|intention|category|class|情绪|情緒|情感|标签"
_CONCLUDES = re.compile(
    r"\b(?:therefore|thus|hence|overall|in (?:conclusion|summary|short)|to (?:conclude|summari[sz]e)|ultimately|"
    r"taken together|all in all|most likely|best (?:fit|label|match|describ)\w*|i (?:would |'d |will )?"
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
    if marked := _marked_answer(first, choices) or (first != text and _marked_answer(text, choices)):
        return settled(marked, choices, several) or _concluded(own_view(marked, choices), choices, several)
    return _from_prose(own_view(text, choices), choices, several)


def _marked_answer(text: str, choices: Sequence[str]) -> str | None:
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


def _from_prose(text: str, choices: Sequence[str], several: bool) -> list[str] | None:
    parts = sentences(text)
    naming = [sentence for sentence in parts if mentions(plain(sentence), choices)]
    if several and naming and all(whole_label(re.sub(r"^\s*(?:[-•]|\d+[.)])", "", s), choices) for s in naming):
        naming = [text]  # a list, one label to a line
    if naming and _CONCLUDES.search(plain(naming[-1])):
        return _unambiguous(naming[-1], choices, several)
    if several:
        return (_unambiguous(text, choices, True) if len(naming) == 1 else None) or _emphasised(text, choices, True)
    return _unambiguous(text, choices, False) or _standing_alone(parts, choices) or _emphasised(text, choices, False)


def _unambiguous(text: str, choices: Sequence[str], several: bool) -> list[str] | None:
    labels = asserted(text, choices, several)
    if len(labels) != 1 and not several:
        # "Angry. She never sounds sad, though the words are neutral." answers first and explains after.
        opening = re.split(r"\.(?!\d)|[\n(。（]|,? (?:because|since|as) ", text.strip(), maxsplit=1)
        if (
            len(opening) > 1
            and (label := whole_label(opening[0], choices))
            and not _has_second_thoughts(opening[1], choices)
        ):
            return [label]
    return labels if len(labels) == 1 or (labels and several) else None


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
    standing = asserted(text, choices, several) if bold else []
    labels = [label for label in asserted(bold, choices, True) if label in standing]
    return labels if len(labels) == 1 or (labels and several) else None
