"""Find the labels that a piece of text asserts, in whatever form it words them."""

import re
from collections.abc import Sequence
from functools import lru_cache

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
_FORMS = {word: family.split() for family in _FAMILIES.split(",") for word in family.split()}
_SHORT_ANSWERS = {"yes": "true", "no": "false", "true": "yes", "false": "no"}
_CLAUSE_END = re.compile(r"[.,;:!?\n()—–]|\s-\s|\b(?:but|however|yet|though|although|so|and|because|just)\b")
_NEGATION = re.compile(
    r"\b(?:not(?! only)|no(?! doubt)|non|never|neither|nor|cannot|unable|without(?! (?:a )?doubt)|hardly|than|"
    r"instead of|lacks?|absence|rul(?:es?|ed|ing) out|far from|unlike|whether|impossible|if)\b|n't\b"
)
_DENIAL_AFTER = re.compile(
    r"\s*(?:\?(?!\s*yes\b)|:\s*(?:no|none|unlikely)\s*(?:$|[.,;\n])|(?:is|are|seems?|can be|does|would) ?"
    r"(?:not\b|n't|unlikely|absent|ruled out|wrong|incorrect))"
)
# "a rising tone, suggesting that ..." does not name the intent `suggesting`.
_USED_AS_VERB = re.compile(r"\s+(?:that|an?|the|he|she|they|it|his|her|their|some)\b")
# A model's own manners: "I'm afraid I cannot", "sadly, ...", "I'd be happy to help".
_COURTESY = re.compile(
    r"\bi(?:'m| am|'d be| would be) (?:afraid|happy|sad|not confident|confident)\b|\b(?:sadly|happily),"
)


@lru_cache(maxsize=10_000)
def _stem(word: str) -> str:
    from nltk.stem.snowball import EnglishStemmer  # takes seconds to load, and most stages stem nothing

    return str(EnglishStemmer().stem(word))


def plain(text: str) -> str:
    """Lower case, without markdown or typographic marks."""
    return re.sub(r"[*`#_\"“”]", " ", text.lower().replace("’", "'"))


def _words(text: str) -> list[str]:
    return re.findall(r"[+-]?\d+(?:\.\d+)?|[^\W_]+", plain(text))


@lru_cache(maxsize=512)
def _patterns(choices: tuple[str, ...]) -> list[tuple[re.Pattern[str], str]]:
    spellings = [(_words(part), label) for label in choices for part in dict.fromkeys([label, *label.split("/")])]
    exact = {tuple(words) for words, _ in spellings}
    patterns = []
    for words, label in sorted(spellings, key=lambda spelling: -len(" ".join(spelling[0]))):
        # A form that is itself another choice (happy beside joy, afraid beside scared) belongs to that choice.
        forms = [[f for f in _FORMS.get(word, [word]) if f == word or (f,) not in exact] for word in words]
        body = r"[\W_]{0,3}".join(f"(?:{'|'.join(map(re.escape, group))})" for group in forms) or re.escape(label)
        patterns.append((re.compile(rf"(?<![a-z0-9À-ɏ]){body}(?![a-z0-9À-ɏ])"), label))
    return patterns


def mentions(text: str, choices: Sequence[str]) -> list[tuple[int, int, str]]:
    """Where each label occurs in `plain` text. "strong positive" is not also a mention of "positive"."""
    found: list[tuple[int, int, str]] = []
    owners: dict[int, tuple[int, int]] = {}
    for pattern, label in _patterns(tuple(choices)):
        for match in pattern.finditer(text):
            span = match.span()
            as_verb = match[0] == "suggesting" and _USED_AS_VERB.match(text, span[1])
            idiom = match[0] == "doubt" and text.endswith(("no ", "without ", "without a "), 0, span[0])
            if not as_verb and not idiom and all(owners.get(index, span) == span for index in range(*span)):
                owners.update(dict.fromkeys(range(*span), span))
                found.append((*span, label))
    return sorted(found)


def asserted(text: str, choices: Sequence[str], several: bool) -> list[str]:
    """The labels that `text` puts forward, in order: not those that it denies, nor an echo of the choices."""
    if label := whole_label(text, choices):
        return [label]
    text = _COURTESY.sub(",", plain(text))
    found = mentions(text, choices)
    labels = []
    for listed in _lists(text, found):
        if not several and len(choices) > 2 and {label for _, _, label in listed} == set(choices):
            continue
        joints = text[listed[0][1] : listed[-1][0]]
        alternatives = re.search(r"\b(?:or|nor)\b", joints)
        for start, end, label in listed:
            # "not happy, sad or calm" denies all three; "not sad, angry" only the first.
            before = text[
                max(0, (listed[0][0] if alternatives else start) - 80) : listed[0][0] if alternatives else start
            ]
            if not _NEGATION.search(_CLAUSE_END.split(before)[-1]) and not _DENIAL_AFTER.match(text, end):
                if alternatives and several:
                    return []
                labels.append(label)
    return list(dict.fromkeys(labels))


def whole_label(text: str, choices: Sequence[str]) -> str | None:
    """The label that `text` is, with nothing more said. Only here is any inflection safe to accept."""
    if text.strip() in choices:
        return text.strip()
    words = _words(text) if len(text) < 200 else []
    readings = [
        [label for label in choices if _words(label) == words],
        [label for label in choices if _words(label) == [_SHORT_ANSWERS.get(word, word) for word in words]],
        [label for label in choices if [*map(_stem, _words(label))] == [*map(_stem, words)]],
        [label for pattern, label in _patterns(tuple(choices)) if pattern.fullmatch(" ".join(words))],
    ]
    matches = next(filter(None, readings), []) if words else []
    return matches[0] if len(set(matches)) == 1 else None


def _lists(text: str, found: list[tuple[int, int, str]]) -> list[list[tuple[int, int, str]]]:
    """Mentions grouped where only commas and conjunctions part them."""
    groups: list[list[tuple[int, int, str]]] = []
    for mention in found:
        if groups and re.fullmatch(
            r"(?:[\s,/']|\b(?:and|or|nor|maybe|perhaps)\b)*", text[groups[-1][-1][1] : mention[0]]
        ):
            groups[-1].append(mention)
        else:
            groups.append([mention])
    return groups
