"""Read the answer out of a model's raw text. What is ambiguous is unreadable, never guessed."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import json_repair

from curation.kinds.mentions import asserted, mentions, plain, whole_label

LONGEST = 50_000  # characters; past this, a response's end is what counts
_ANSWER_NAMES = "answers?|predictions?|conclusion|result|verdict"
_TOPIC_NAMES = "labels?|emo|emotions?|sentiment|intent|intention|category|class"
_CONCLUDES = re.compile(
    r"\b(?:therefore|thus|hence|overall|in (?:conclusion|summary|short)|to (?:conclude|summari[sz]e)|ultimately|"
    r"taken together|all in all|most likely|best (?:fit|label|match|describ)\w*|i (?:would |'d |will )?"
    r"(?:choose|pick|select|say|conclude|go with))\b|^\W*so\b"
)


def without_reasoning(response: str) -> str:
    """What follows a thinking block. A block that never closes was cut off before its answer."""
    after = re.split(r"(?i)</(?:think|thinking|reasoning)>", response)[-1]
    return re.split(r"(?i)<(?:think|thinking|reasoning)>", after)[0][-LONGEST:].strip()


def read_labels(response: str, choices: Sequence[str], several: bool = False) -> list[str] | None:
    """The label, or with `several` the labels, that `response` gives. None where it is unreadable."""
    text = without_reasoning(response)
    if label := whole_label(text, choices):
        return [label]
    # A model that marks its answer is held to it, even where the marked text is no label.
    for marked in (*_marked(text, _ANSWER_NAMES), *_marked(text, _TOPIC_NAMES)):
        if marked:
            return _settle(marked, choices, several)
    sentences = [part for part in re.split(r"(?<=[.!?。])\s+|\n+", text) if part.strip()]
    naming = [sentence for sentence in sentences if mentions(plain(sentence), choices)]
    if several and naming and all(whole_label(re.sub(r"^\s*(?:[-•]|\d+[.)])", "", s), choices) for s in naming):
        naming = [text]  # a list, one label to a line
    concluding = [
        s for s in naming[-1:] if _CONCLUDES.search(plain(s)) or re.search(r"\b(?:answer|label) is\b", plain(s))
    ]
    bold = ", ".join(re.findall(r"\*\*([^*\n:]{1,60})\*\*(?!:)", text))
    if concluding:
        return _settle(concluding[0], choices, several)
    everything = _settle(text, choices, several) if not several or len(naming) == 1 else None
    return (
        everything
        or (None if several else _standing_alone(sentences, choices))
        or _emphasised(bold, text, choices, several)
    )


def _settle(text: str, choices: Sequence[str], several: bool) -> list[str] | None:
    labels = asserted(text, choices, several)
    if len(labels) != 1 and not several:
        # "Angry. She never sounds sad, though the words are neutral." answers first and explains after.
        opening = re.split(r"[.\n(]|,? (?:because|since|as) ", text.strip(), maxsplit=1)
        if (
            len(opening) > 1
            and (label := whole_label(opening[0], choices))
            and not _has_second_thoughts(opening[1], choices)
        ):
            return [label]
    return labels if len(labels) == 1 or (labels and several) else None


def _has_second_thoughts(rest: str, choices: Sequence[str]) -> bool:
    bare = any(whole_label(part, choices) for part in re.split(r"[.\n]", rest))
    return bare or bool(
        re.match(r"\W*(?:or|maybe|perhaps|possibly)\b", plain(rest)) or re.search(r"\b(?:actually|wait)\b", plain(rest))
    )


def _standing_alone(sentences: list[str], choices: Sequence[str]) -> list[str] | None:
    """The one bare label, where it ends the text; or "Yes, ..." where the choices are true and false."""
    if opening := sentences and re.match(r"\W*(yes|no)[,.]", sentences[0].lower()):
        return [label] if (label := whole_label(opening[1], choices)) else None
    bare = [whole_label(sentence, choices) for sentence in sentences]
    return [bare[-1]] if bare and bare[-1] and len(set(filter(None, bare))) == 1 else None


def _emphasised(bold: str, text: str, choices: Sequence[str], several: bool) -> list[str] | None:
    standing = asserted(text, choices, several)
    labels = [label for label in asserted(bold, choices, True) if label in standing]
    return labels if len(labels) == 1 or (labels and several) else None


def _marked(text: str, names: str) -> Iterator[str | None]:
    """What the text marks with one of `names`: as a tag, a JSON key or a heading. The last marking counts."""
    tagged = re.findall(rf"(?is)<((?:final_?)?(?:{names}))>(.{{0,2000}}?)(?:</\1>|$)", text)
    yield tagged[-1][1] if tagged else None
    if names == _ANSWER_NAMES:
        yield next(reversed(re.findall(r"\\boxed\{(?:\\text\w*\{)?([^{}]*)", text)), None)
    key = rf"(?:(?:final|predicted|overall|primary|dominant|main|the|my)[ _])*(?:{names})(?:[ _](?:labels?|answer))?"
    yield _json_value(text, key)
    headed = re.findall(
        rf"(?im)(?:^|[.!?,;>])[^\w\n]{{0,8}}(?:step \d+\W{{1,4}}|\d+\W{{1,4}})?{key}[ *_]*(?:is[ *]*)?[:：=][ *_]*\s*"
        r"((?:^\s*[-*•] .*\n?)+|.*)",
        text,
    )
    yield headed[-1] if headed else None


def _json_value(text: str, key: str) -> str | None:
    """The value under `key` in the last object that has it, however loosely the JSON is written."""
    for block in reversed(re.findall(r"\{(?:[^{}]|\{[^{}]{0,2000}\}){1,5000}(?:\}|$)", text)):
        parsed: Any = json_repair.loads(block)
        levels = (
            [parsed, *(value for value in parsed.values() if isinstance(value, dict))]
            if isinstance(parsed, dict)
            else []
        )
        for level in levels:
            if values := [value for name, value in level.items() if re.fullmatch(key, name.lower())]:
                flat = [part for value in values for part in (value if isinstance(value, list) else [value])]
                return ", ".join(map(str, flat)) or "none"
    return None


def choices_by_question(choices: Sequence[str]) -> dict[str, list[str]]:
    """A joint item's choices are written `question: label`."""
    questions: dict[str, list[str]] = {}
    for choice in choices:
        question, _, label = choice.partition(": ")
        questions.setdefault(question, []).append(label)
    return questions


def read_joint(response: str, choices: Sequence[str]) -> list[str] | None:
    """One label for each question: marked with the question's name, or in the questions' order, or unmistakable."""
    text, questions = without_reasoning(response), choices_by_question(choices)
    names = "|".join(name.replace("_", "[ _]") for name in questions)
    # Each marking gets a line of its own, so that one does not run on into the next.
    lined = re.sub(rf"(?i)(?<![\w'\"<])((?:{names})(?: label)?[ *]*[:=])", r"\n\1", text)
    body = next(filter(None, _marked(text, _ANSWER_NAMES)), text)
    parts = [part for part in re.split(r"[,;/\n]| and | - ", body) if part.strip()]
    answer = []
    for position, (name, labels) in enumerate(questions.items()):
        if marked := next(filter(None, _marked(lined, name.replace("_", "[ _]"))), None):
            found = _settle(marked, labels, several=False)
        elif len(parts) == len(questions) and (label := whole_label(parts[position], labels)):
            found = [label]
        else:
            shared = {label for other, theirs in questions.items() if other != name for label in theirs}
            stated = re.search(rf"(?i)\b{name} (?:label )?(?:is|seems) (\W*\w+)", body)
            found = _settle(stated[1], labels, several=False) if stated else None
            found = found or [label for label in _settle(body, labels, several=False) or [] if label not in shared]
        if not found:
            return None
        answer += found
    return answer


def action_tokens(response: str) -> list[str]:
    return re.findall(r"<([^<>/\n][^<>\n]*)>", re.sub(r"(?i)<answer>", "", without_reasoning(response)))


def read_actions(response: str) -> list[str] | None:
    """The names in angle brackets, in order. Speech is no action; a response with no brackets is unreadable."""
    tokens = action_tokens(response)
    return [token for token in tokens if token.lower() != "dialogue"] if tokens else None


def read_text_answer(response: str) -> list[str] | None:
    """The reply itself, without the reasoning, tags or JSON around it."""
    text = without_reasoning(response)
    # AvaMERG's own prompt ends the reply with </response>, and opens no tag.
    if tagged := re.findall(r"(?is)<(answer|response|reply)>(.*?)(?:</\1>|$)", text):
        text = tagged[-1][1]
    elif text.lstrip("`json \n").startswith("{") and (
        value := _json_value(text, "(?:final_)?(?:answer|response|reply)")
    ):
        text = value
    elif (
        len(
            headed := re.split(
                r"(?im)^[^\w\n]{0,8}(?:\d+\W{1,4})?(?:final |empathetic )?(?:answer|response|reply)[ *]*:[ *]*", text
            )
        )
        > 1
    ):
        text = headed[-1]
    elif "</response>" in text:
        text = text.partition("</response>")[0].rstrip().rpartition("\n")[2]
    text = re.sub(r"(?is)<emo>.*?</emo>|</response>", "", text).strip()
    return [text] if text else None


def read_answer(response: str, kind: str, choices: Sequence[str] | None) -> list[str] | None:
    """The answer in a model's raw text, in the form of the release's `answer` column; None where it is unreadable."""
    if kind == "text":
        return read_text_answer(response)
    if kind == "actions":
        return read_actions(response)
    if kind == "joint":
        return read_joint(response, choices or [])
    return read_labels(response, choices or [], several=kind == "multi")


def as_response(answer: Sequence[str], kind: str, choices: Sequence[str] | None) -> str:
    """An answer as a model would write it: the inverse of `read_answer`."""
    if kind == "joint":
        return "\n".join(
            f"{name}: {label}" for name, label in zip(choices_by_question(choices or []), answer, strict=True)
        )
    if kind == "actions":
        return ", ".join(f"<{action}>" for action in answer or ["dialogue"])
    return answer[0] if kind == "text" else ", ".join(answer)
