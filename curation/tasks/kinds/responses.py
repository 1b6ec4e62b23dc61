"""Read the answer out of a model's raw text. What is ambiguous is unreadable, never guessed."""

import re
from collections.abc import Sequence

from curation.tasks.kinds.label_reading import ANSWER_NAMES, labels_in, settled
from curation.tasks.kinds.letters import lettered_choices, read_lettered
from curation.tasks.kinds.markings import json_value, markings
from curation.tasks.kinds.mentions import whole_label
from curation.tasks.kinds.turns import without_reasoning

READER_VERSION = 3  # raise it with any change to what a response is read as
LONGEST = 1_000_000  # characters of a response outside its thinking; a longer one is unreadable

_BEFORE_HEADING = r"(?im)^[^\w\n]{0,8}(?:\d{1,3}\W{1,4})?"  # a line's bullet, bold or number
_LEADING_LETTER = re.compile(r"\A\(?[A-Za-z][.)] +")
_CHAIN_STEP = re.compile(_BEFORE_HEADING + r"(?:event|emotion|cause|goal)[ *]*+:.*")


def readable_part(response: str) -> str:
    text = without_reasoning(response)
    return text if len(text) <= LONGEST else ""


def read_labels(response: str, choices: Sequence[str], prompt: str = "", several: bool = False) -> list[str] | None:
    text = readable_part(response)
    if lettered := lettered_choices(choices, prompt):
        return read_lettered(text, lettered, several)
    # Without a list in the prompt a letter says nothing, but the choice's wording after it does.
    if label := whole_label(text, choices) or whole_label(_LEADING_LETTER.sub("", text), choices):
        return [label]
    return labels_in(text, choices, several)


def choices_by_question(choices: Sequence[str]) -> dict[str, list[str]]:
    """A joint item's choices are written `question: label`."""
    questions: dict[str, list[str]] = {}
    for choice in choices:
        question, _, label = choice.partition(": ")
        questions.setdefault(question, []).append(label)
    return questions


def read_joint(response: str, choices: Sequence[str]) -> list[str] | None:
    """One label for each question: marked with the question's name, or in the questions' order, or unmistakable."""
    text, questions = readable_part(response), choices_by_question(choices)
    names = {name: re.escape(name).replace("_", "[ _]") for name in questions}
    # Each marking gets a line of its own, so that one does not run on into the next.
    lined = re.sub(rf"(?i)(?<![\w'\"<])((?:{'|'.join(names.values())})(?: label)?[ *]*+[:=])", r"\n\1", text)
    body = _marked(text, ANSWER_NAMES) or text
    parts = [part for part in re.split(r"[,;/\n]| and | - ", body) if part.strip()]
    answer = []
    for position, (name, labels) in enumerate(questions.items()):
        if marked := _marked(lined, names[name]):
            found = settled(marked, labels, several=False)
        elif len(parts) == len(questions) and (label := whole_label(parts[position], labels)):
            found = [label]
        else:
            shared = {label for other, theirs in questions.items() if other != name for label in theirs}
            stated = re.search(rf"(?i)\b{names[name]} (?:label )?(?:is|seems) (\W*+\w+(?:[.,]\d+)?)", body)
            found = settled(stated[1], labels, several=False) if stated else None
            found = found or [label for label in settled(body, labels, several=False) or [] if label not in shared]
        if not found:
            return None
        answer += found
    return answer or None


def _marked(text: str, names: str) -> str | None:
    return next((marked for _, marked in markings(text, names)), None)


def action_tokens(response: str) -> list[str]:
    return re.findall(r"<([^<>/\n][^<>\n]*+)>", re.sub(r"(?i)<answer>", "", readable_part(response)))


def read_actions(response: str) -> list[str] | None:
    """The names in angle brackets, in order, legal or not. Speech is no action; with no brackets it is unreadable."""
    tokens = action_tokens(response)
    return [token for token in tokens if token.lower() != "dialogue"] if tokens else None


def read_text_answer(response: str) -> list[str] | None:
    """The reply itself, without the reasoning, tags or JSON around it."""
    text = readable_part(response)
    heading = _BEFORE_HEADING + r"(?:final |empathetic )?(?:answer|response|reply)[ *]*+:[ *]*"
    is_json = text.lstrip("`json \n").startswith("{")
    if tagged := re.findall(r"(?is)<(answer|response|reply)>((?:(?!</?\1>).)*+)", text):
        text = tagged[-1][1]
    elif is_json and (value := json_value(text, "(?:final_)?(?:answer|response|reply)")):
        text = value
    elif len(headed := re.split(heading, text)) > 1:
        text = headed[-1]
    elif "</response>" in text:  # AvaMERG's own prompt ends the reply so, and opens no tag
        text = text.partition("</response>")[0].rstrip().rpartition("\n")[2]
    elif len(_CHAIN_STEP.findall(text)) >= 3:  # a chain of empathy is no reply, though what follows it may be
        text = _CHAIN_STEP.sub("", text)
    text = re.sub(r"(?is)<emo>[^<]*+</emo>|</response>", "", text).strip()
    return [text] if text else None
