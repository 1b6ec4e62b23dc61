"""Read the answer to a question whose choices have letters: a letter, a choice's own text, or both."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from curation.tasks.kinds.label_reading import labels_in, last_conclusion, marked_answer
from curation.tasks.kinds.mentions import mentions, plain, whole_label, words_of

Lettered = dict[str, tuple[str, str]]  # by capital letter: the choice that it stands for, and that choice's wording

_LISTED = re.compile(r"(?:^|(?<=\s))(?:\(([A-Za-z])\)|([A-Za-z])[.):]) +", re.MULTILINE)
_LETTER = re.compile(r"([(\[])?(?<![A-Za-z0-9À-ɏ'’\\/-])([A-Za-z])(?![A-Za-z0-9À-ɏ]|['’.-][A-Za-z])([)\]])?")
_CALLED_A_CHOICE = re.compile(r"(?i)(?:option|choice|letter|选项?)\W{0,3}$")
_CALLED_A_NAME = re.compile(r"(?i)\b(?:speaker|person|character|friend|plan|vitamin|grade|mrs?\.|ms\.|dr\.) $")
_OPENS = re.compile(r"(?:^|[.!?:：>{\n])[\s*_\"'#•-]*$")
_ENDS = re.compile(r"[ *_\"']*(?:$|[.,;:<}\n。])")
# What follows the letter A at the start of a sentence, and never the article.
_AFTER_THE_LETTER = re.compile(r" (?:is|or|and|because|since|as|seems|would|fits|was|best)\b")
_BEFORE_WORDING = re.compile(r"[.:]?[ *\"'“-]{0,6}")
_GOES_ON = re.compile(r"[ *]*(?:[a-z,]|\Z)")
_NEARBY = 20  # letters before a letter that can tell what it is


def lettered_choices(choices: Sequence[str], prompt: str) -> Lettered:
    """Empty unless the choices are letters, or the prompt gives each of them one."""
    listed = _listed_in(prompt)
    if are_letters(choices):
        return {choice.upper(): (choice, listed.get(choice.upper(), "")) for choice in choices}
    if len(listed) < max(len(choices), 2):
        return {}
    # The last choice runs on to the end of its line, where an instruction may follow it.
    longest_first = sorted(choices, key=len, reverse=True)
    found = {
        letter: next((choice for choice in longest_first if _begins_with(text, choice)), None)
        for letter, text in listed.items()
    }
    named = {letter: (choice, choice) for letter, choice in found.items() if choice}
    return named if {choice for choice, _ in named.values()} == set(choices) else {}


def are_letters(choices: Sequence[str]) -> bool:
    return len(choices) > 1 and all(len(choice) == 1 and choice.upper() in ascii_uppercase for choice in choices)


def _begins_with(text: str, choice: str) -> bool:
    first_line = choice.strip().partition("\n")[0]
    words = words_of(first_line)
    return words_of(text)[: len(words)] == words if words else text.startswith(first_line)


def _listed_in(prompt: str) -> dict[str, str]:
    """The last run of A, B, C and so on in a prompt, each with the text after it."""
    run: list[re.Match[str]] = []
    for mark in _LISTED.finditer(prompt):
        place = ascii_uppercase.index((mark[1] or mark[2]).upper())
        starts_line = not prompt[prompt.rfind("\n", 0, mark.start()) + 1 : mark.start()].strip()
        if place == len(run):
            run.append(mark)
        elif place == 0 and (starts_line or mark[1]):
            run = [mark]
    ends = [*(mark.start() for mark in run[1:]), len(prompt)]
    texts = (prompt[mark.end() : end].partition("\n")[0].strip() for mark, end in zip(run, ends, strict=False))
    return dict(zip(ascii_uppercase, texts, strict=False)) if len(run) > 1 else {}


def read_lettered(text: str, lettered: Lettered, several: bool) -> list[str] | None:
    """Each letter and each wording becomes one word for its choice, and the rules for labels then decide."""
    if exact := [choice for choice, wording in lettered.values() if text in (choice, wording)]:
        return exact[:1]
    words = {choice: f"choice{letter.lower()}x" for letter, (choice, _) in lettered.items()}
    by_wording = {wording: words[choice] for choice, wording in lettered.values() if wording}
    if wording := whole_label(text, list(by_wording)):
        text = by_wording[wording]
    else:
        text = _with_words(text, {letter: words[choice] for letter, (choice, _) in lettered.items()}, by_wording)
    choices = {word: choice for choice, word in words.items()}
    # Reasoning weighs every choice, often again after its conclusion.
    found = labels_in(text, list(choices), several)
    if not found and not marked_answer(text, list(choices)):
        found = labels_in(last_conclusion(text, list(choices)), list(choices), several)
    return found and [choices[word] for word in found]


def _with_words(text: str, by_letter: dict[str, str], by_wording: dict[str, str]) -> str:
    wordings = {start: (end, by_wording[name]) for start, end, name in mentions(plain(text), list(by_wording))}
    letters = {found.start(): found for found in _LETTER.finditer(text) if found[2].upper() in by_letter}
    pieces, done = [], 0
    for start in sorted({*wordings, *letters}):
        if start < done:
            continue
        if start in wordings:
            end, word = wordings[start]
        elif _is_a_choice(letter := letters[start]):
            end, word = letter.end(), by_letter[letter[2].upper()]
            follows = gap.end() if (gap := _BEFORE_WORDING.match(text, end)) else end
            is_headed = _OPENS.search(text[max(start - _NEARBY, 0) : start]) is not None
            if follows in wordings:  # a letter with another choice's wording says two things
                end, worded = wordings[follows]
                word = word if worded == word else f"{word} or {worded}"
                word = "".join(re.findall('["“]', text[letter.end() : follows])) + word  # its partner stays
            if is_headed and not _GOES_ON.match(text, end):
                word += "."  # so that it stands apart from an explanation
        else:
            continue
        pieces += [text[done:start], word]
        done = end
    return "".join([*pieces, text[done:]])


def _is_a_choice(found: re.Match[str]) -> bool:
    """Not the article, the pronoun, an initial or a name such as Speaker B."""
    text, letter = found.string, found[2]
    before = text[max(found.start() - _NEARBY, 0) : found.start()]
    opens, ends = bool(_OPENS.search(before)), bool(_ENDS.match(text, found.end()))
    if found[3] and (found[1] or opens):
        return not (found[1] and before[-1:].isalpha() and before[-1:].isascii())  # as in friend(s)
    if _CALLED_A_CHOICE.search(before):
        return letter.isupper() or ends or letter not in "ai"
    if letter.islower() or letter == "I":
        return ends and (opens or before.endswith((" is ", ", ", " and ", " or ")))
    if _CALLED_A_NAME.search(before):
        return False
    is_article = letter == "A" and opens and re.match(r" +[^\W\d]", text[found.end() : found.end() + 5])
    return not is_article or bool(_AFTER_THE_LETTER.match(text, found.end()))
