"""Read any words for emotions out of a list or out of free text."""

import re
from functools import lru_cache

from curation.tasks.kinds.assertions import asserted, own_view, refuses, sentences
from curation.tasks.kinds.label_reading import marked_answer
from curation.tasks.kinds.mentions import FAMILIES, plain, stem, word_forms, words_of

_LONGEST_ENTRY = 3  # words
_SAYS_MORE = re.compile(r"\b(?:i|he|she|it|they|the|is|are|was|feels?|seems?|sounds?|looks?|or|but|sorry)\b")
_DENIED_OR_EMPTY = re.compile(r"(?:not?|without)\b|(?:none|unknown|n/a|null|nothing)$")
# Free text gives only these, and the families of forms. A list may give any word.
_VOCABULARY = [
    *(family[0] for family in FAMILIES if family[0] not in ("strong", "weak", "engagement")),
    *"""admiring aggressive aggrieved agitated alarmed amazed amused anguished apathetic apologetic appreciative
    apprehensive arrogant astonished awkward bewildered bitter blaming bored caring cautious cheerful comfortable
    compassionate complaining concerned contented critical curious defensive defiant dejected delighted depressed
    despairing desperate determined devastated discouraged disdainful disheartened dismayed dismissive displeased
    dissatisfied distressed eager ecstatic elated empathetic enraged enthusiastic envious exasperated exhausted
    expectant friendly furious gloomy grieving heartbroken hesitant hopeless horrified hostile humiliated humorous hurt
    impatient indifferent indignant insecure intimidated irritated melancholic miserable mocking nervous offended
    optimistic outraged overwhelmed panicked perplexed pessimistic playful pleased powerless puzzled regretful relaxed
    relieved reluctant remorseful resentful resigned restless satisfied scornful serious shocked skeptical sorrowful
    startled stressed suspicious tense terrified thankful thrilled tired troubled uncertain uncomfortable uneasy unhappy
    upset vulnerable weary""".split(),
]
_NOUNS = {"relief": "relieved", "grief": "grieving", "curiosity": "curious", "satisfaction": "satisfied"}


@lru_cache(maxsize=10_000)
def word_family(word: str) -> str:
    """One name for the forms of a word or phrase, such as happy and happiness."""
    return " ".join(stem(word_forms(_NOUNS.get(part, part))[0]) for part in words_of(word))


def words_in(text: str) -> list[str]:
    """The entries of a list, however it is written: in brackets, with commas, or one to a line."""
    separator = "," if text.startswith("[") else r"[,;\n、]| and "
    entries = re.split(separator, re.sub(r"(?m)^\s*(?:[-•]|\d+[.)])", "", plain(text)))
    return list(dict.fromkeys(filter(None, (" ".join(entry.strip(" []()'.。!\r\n").split()) for entry in entries))))


def read_words(text: str) -> list[str] | None:
    passage = marked_answer(text, []) or text
    entries = words_in(passage)
    is_list = all(len(entry.split()) <= _LONGEST_ENTRY and not _SAYS_MORE.search(entry) for entry in entries)
    if (is_list and not refuses(passage)) or re.fullmatch(r"\[[^\[\]]*\]", passage):
        return [entry for entry in entries if not _DENIED_OR_EMPTY.match(entry)] or None
    known, found = {word_family(word): word for word in _VOCABULARY}, []
    for sentence in sentences(own_view(passage, _VOCABULARY)):
        named = {word: known[word_family(word)] for word in words_of(sentence) if word_family(word) in known}
        found += [named[word] for word in asserted(sentence, list(named), several=True)]
    return list(dict.fromkeys(found)) or None
