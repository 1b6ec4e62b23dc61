"""Find the labels that a piece of text names, in whatever form it words them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from curation.core.io.numbers import read_number

Mention = tuple[int, int, str]  # start, end and label

# Forms of one word, and the names that corpora give to one class. Mere neighbours (furious, upset) are not here.
_FAMILIES = """
    angry anger angered angrily, happy happiness happily joy joyful joyous, sad sadness sadly saddened,
    fear fearful afraid scared frightened, disgust disgusted, surprise surprised, neutral neutrality neutrally,
    calm calmness calmly, excited excitement, frustration frustrated, worried worry, anxiety anxious,
    contempt contemptuous, disappointment disappointed, helplessness helpless, sarcastic sarcasm, shy shyness,
    annoyance annoyed, embarrassment embarrassed, confusion confused, doubt doubtful, confidence confident,
    engagement engaged, fatigue fatigued, affection affectionate, sympathy sympathetic, peace peaceful,
    disapproval disapproving, disconnection disconnected, proud pride, grateful gratitude, guilty guilt,
    jealous jealousy, lonely loneliness, hopeful hopefulness, nostalgic nostalgia, ashamed shame,
    positive positively positivity, negative negatively negativity, strong strongly, weak weakly slightly mildly
"""
FAMILIES = [family.split() for family in _FAMILIES.split(",")]
_FORMS = {word: family for family in FAMILIES for word in family}
# The short names of IEMOCAP, CREMA-D and others. In a sentence, "dis" or "sur" is none of them.
_SHORT_NAMES = {
    word[:3]: word
    for word in "angry calm disgust excited fear frustration happy negative neutral positive surprise".split()
}
_FORMS |= {short: [short, *_FORMS[word]] for short, word in _SHORT_NAMES.items()}
_SHORT_ANSWERS = {"yes": "true", "no": "false", "true": "yes", "false": "no"}
# "a rising tone, suggesting that ..." does not name the intent `suggesting`.
_USED_AS_VERB = re.compile(r"\s++(?:that|an?|the|he|she|they|it|his|her|their|some)\b")
_PLAIN = (
    {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}  # full-width forms
    | dict.fromkeys('*`#_"“”', " ")
    | {"’": "'", "−": "-"}
)
_NOT_PLAIN = re.compile(f"[{''.join(_PLAIN)}]")
_LETTER = "a-z0-9À-ɏ"  # Chinese has no spaces, so only these letters make a word go on
_WORD_GOES_ON = re.compile(rf"(?<=[{_LETTER}])|(?<=\d[.,])\d")
_NUMBER = re.compile(
    rf"(?<![{_LETTER}])(?<![a-z]-)(?P<aside>(?:step|speaker|frame|person|clip|than) |[<>] ?)?"
    r"(?P<minus>[-–—‐‑]|minus |negative |负)?(?P<digits>(?:\+|(?<![\w.])\.)?\d++(?:[.,]\d++)*+(?:e[+-]?\d++)?)"
    rf"(?P<unit>[{_LETTER}]| ?(?:%|秒|(?:percent|seconds?|minutes?|times|words|hz|db)\b)|-point)?"
)


@lru_cache(maxsize=10_000)
def stem(word: str) -> str:
    from snowballstemmer.english_stemmer import EnglishStemmer  # its package loads every language

    return str(EnglishStemmer().stemWord(word))


def plain(text: str) -> str:
    """Lower case, without markdown or typographic marks. Each letter keeps its place."""
    return _NOT_PLAIN.sub(lambda mark: _PLAIN[mark[0]], text.replace("İ", "I").lower())


def words_of(text: str) -> list[str]:
    return re.findall(r"[+-]?\d+(?:\.\d+)?|[^\W_]+", plain(text))


@lru_cache(maxsize=512)
def _numbers(choices: tuple[str, ...]) -> dict[str, float]:
    return {label: number for label in choices if (number := read_number(label)) is not None}


@lru_cache(maxsize=512)
def _patterns(choices: tuple[str, ...]) -> list[tuple[re.Pattern[str], str]]:
    """Each begins with its own letters, which makes the search fast. `_is_mention` looks at what stands before."""
    worded = [label for label in choices if label and label not in _numbers(choices)]
    spellings = [(words_of(part), label) for label in worded for part in dict.fromkeys([label, *label.split("/")])]
    exact = {tuple(words) for words, _ in spellings}
    patterns = []
    for words, label in sorted(spellings, key=lambda spelling: -len(" ".join(spelling[0]))):
        # A form that is itself another choice (happy beside joy, afraid beside scared) belongs to that choice.
        forms = [[f for f in _FORMS.get(word, [word]) if f == word or (f,) not in exact] for word in words]
        body = r"[\W_]{0,3}".join(f"(?:{'|'.join(map(re.escape, group))})" for group in forms) or re.escape(label)
        after = rf"(?![{_LETTER}]|(?<=\d)[.,]\d)" if re.search(f"[{_LETTER}]$", "".join(words)) else ""
        patterns.append((re.compile(body + after), label))
    return patterns


@lru_cache(maxsize=512)
def _any_label(choices: tuple[str, ...]) -> re.Pattern[str]:
    """Finds the first word of any label. Most sentences have none, and are spared the rest."""
    firsts = ((words_of(part) or [part])[0] for label in choices for part in [label, *label.split("/")])
    return re.compile("|".join(sorted({re.escape(form) for word in firsts for form in word_forms(word)})))


def mentions(text: str, choices: Sequence[str]) -> list[Mention]:
    """Where each label occurs in `plain` text. "strong positive" is not also a mention of "positive"."""
    found: list[Mention] = []
    if not _numbers(tuple(choices)) and not _any_label(tuple(choices)).search(text):
        return found
    spans, taken = set(), bytearray(len(text))
    worded = (
        (*match.span(), label)
        for pattern, label in _patterns(tuple(choices))
        for match in pattern.finditer(text)
        if _is_mention(match)
    )
    for start, end, label in (*worded, *_number_mentions(text, _numbers(tuple(choices)))):
        if (start, end) in spans or not any(taken[start:end]):
            spans.add((start, end))
            taken[start:end] = b"\1" * (end - start)
            found.append((start, end, label))
    return sorted(found)


def _is_mention(match: re.Match[str]) -> bool:
    """Not the end of a longer word, nor part of an idiom."""
    text, start = match.string, match.start()
    if _WORD_GOES_ON.match(text, start) and re.match(f"[+-]?[{_LETTER}]", match[0]):
        return False
    if match[0] == "suggesting":
        return not _USED_AS_VERB.match(text, match.end())
    return match[0] != "doubt" or not text.endswith(("no ", "without ", "without a "), 0, start)


def _number_mentions(text: str, numbers: dict[str, float]) -> Iterator[Mention]:
    """A number names the label of the same value. The ends of the scale, as in "6 out of 9", name none."""
    if not numbers:
        return
    low, high = (re.escape(f"{end(numbers.values()):g}") for end in (min, max))
    scale = rf"(?:(?<![\d.-]){low} ?(?:to|-|–|到) ?|out of |(?<=\d) ?/ ?)\+?{high}(?![.,]?\d)"
    if len(numbers) > 2:
        text = re.sub(scale, lambda match: " " * len(match[0]), text)
    for match in _NUMBER.finditer(text):
        # 1,000 could be one or a thousand.
        if len(match["digits"]) < 30 and not (match["aside"] or match["unit"] or re.search(r",\d{3}$", match[0])):
            value = read_number(("-" if match["minus"] else "") + match["digits"])
            yield from ((*match.span(), label) for label, number in numbers.items() if number == value)


def whole_label(text: str, choices: Sequence[str]) -> str | None:
    """The label that `text` is, with nothing more said. Only here is any inflection safe to accept."""
    text = text.strip()
    if text in choices:
        return text
    return _whole_label(text, tuple(choices)) if len(text) < 200 + max(map(len, choices), default=0) else None


@lru_cache(maxsize=10_000)
def _whole_label(text: str, choices: tuple[str, ...]) -> str | None:
    matches = next(filter(None, _readings(text, choices)), [])
    return matches[0] if len(set(matches)) == 1 else None


def _readings(text: str, choices: tuple[str, ...]) -> Iterator[list[str]]:
    """The labels that `text` could be, from the strictest reading to the loosest."""
    bare = plain(text).lstrip(" '([$").rstrip(" ')]$.!。")
    yield [label for start, end, label in _number_mentions(bare, _numbers(choices)) if end - start == len(bare)]
    if words := words_of(text):
        yield _by_words(choices, str).get(tuple(words), [])
        yield _by_words(choices, str).get(tuple(_SHORT_ANSWERS.get(word, word) for word in words), [])
        if any(len(known) == len(words) for known in _by_words(choices, str)):
            yield _by_words(choices, stem).get(tuple(map(stem, words)), [])
        spelt_out = " ".join(words) if len(words) > 1 else _SHORT_NAMES.get(words[0], words[0])
        yield [label for pattern, label in _patterns(choices) if pattern.fullmatch(spelt_out)]


@lru_cache(maxsize=1024)
def _by_words(choices: tuple[str, ...], form: Callable[[str], str]) -> dict[tuple[str, ...], list[str]]:
    labels = defaultdict(list)
    for label in choices:
        if label not in _numbers(choices):
            labels[tuple(map(form, words_of(label)))].append(label)
    return dict(labels)


def word_forms(word: str) -> list[str]:
    return _FORMS.get(word, [word])
