"""Answers to lettered choices, a speech model's tags, the corpora's short names, and open vocabularies."""

import csv

import pytest

from curation.tasks.kinds.base import KINDS
from helpers import real

LETTERS = ["A", "B", "C", "D"]
WORDED = ["Keep it secret", "Tell a teacher, but not his parents", "A long walk", '"I am not angry"']
PROMPT = "Speaker A: hello.\nWhat should she do?\n" + "\n".join(
    f"({a}) {b}" for a, b in zip(LETTERS, WORDED, strict=True)
)
EMOTIONS = ["angry", "happy", "neutral", "sad"]


@pytest.mark.parametrize(
    ("response", "letter"),
    [
        ("b", "B"),
        ("**C**", "C"),
        ("(d)", "D"),
        ("A.", "A"),
        ("Answer: a", "A"),
        ('{"answer": "c"}', "C"),
        ("I pick D, as a hug helps.", "D"),
        ("A is right, since a friend would listen.", "A"),
        ("The answer is A because it is a kind act.", "A"),
        ("Option c fits a child best.", "C"),
        ("(b) She goes to the school. (a) would be a mistake, and so would (c).", "B"),
        ("C. Some fresh air\n\nB is too drastic.", "C"),
        ("(a) Too passive.\n(b) Too drastic.\n(c) Calming.\nTherefore, the answer is (c).", "C"),
        ("(a) Too passive.\n(b) Too drastic.\n\nSo the most effective step is:\n\n(c) Fresh air. It beats (a).", "C"),
        ("Speaker A sounds upset, so B.", "B"),
        ("\\boxed{A \\le D}\nFinal answer: B", "B"),
        ("答案：B", "B"),
        ("It is not A. It is D.", "D"),
        ("A man is shouting in a car.", None),
        ("Answer: A sad story", None),
        ("This is a difficult one, e.g. for a machine.", None),
        ("(a) Too passive.\n(b) Too drastic.", None),
        ("B or C", None),
        ("E", None),
    ],
)
def test_a_letter_is_told_from_the_article(response, letter):
    expected = letter and [letter]
    assert KINDS["single"].read(response, LETTERS) == expected
    assert KINDS["single"].read_reply(response, WORDED, PROMPT) == (letter and [WORDED[LETTERS.index(letter)]])


@pytest.mark.parametrize(
    ("response", "place"),
    [
        ("(b) Tell a teacher, but not his parents", 1),
        ("tell a teacher but not his parents.", 1),
        ("A long walk", 2),
        ("I would say: A long walk, as it calms.", 2),
        ('(d) "I am not angry"\nIt is honest, and better than (a) Keep it secret.', 3),
        ("(a) A long walk", None),
    ],
)
def test_a_letter_is_read_together_with_its_wording(response, place):
    for choices in (LETTERS, WORDED):
        assert KINDS["single"].read_reply(response, choices, PROMPT) == (None if place is None else [choices[place]])


def test_a_letter_means_what_the_prompt_says_and_nothing_without_it():
    single = KINDS["single"]
    assert single.read_reply("B", EMOTIONS, "Pick one: A. sad B. neutral C. happy D. angry. Be brief.") == ["neutral"]
    assert single.read_reply("B", EMOTIONS, "Pick one of: angry, happy, neutral, sad.") is None
    assert single.read("(c) Keep it secret", WORDED) == [WORDED[0]]
    assert KINDS["multi"].read_reply("A, C and D", WORDED, PROMPT) == [WORDED[0], *WORDED[2:]]
    assert [single.given_away(text, ["A"], LETTERS) for text in (PROMPT + " a a", "The answer is A.")] == [False, True]


@pytest.mark.parametrize(
    ("response", "choices", "label"),
    [
        ("<|zh|><|ANGRY|><|Speech|><|withitn|>I am happy.", EMOTIONS, "angry"),
        ("<|en|><|EMO_UNKNOWN|><|BGM|><|woitn|>so sad", EMOTIONS, None),
        ("<|en|><|SAD|><|Speech|>no <|en|><|HAPPY|><|Speech|>yes", EMOTIONS, None),
        ("[neutral] what a happy day", EMOTIONS, "neutral"),
        ("HAP", ["joy", "sadness"], "joy"),
        ("Answer: neu", EMOTIONS, "neutral"),
        ("She is happy.", ["ang", "hap"], "hap"),
        ("Sie ist nicht traurig, sondern wütend.", ["traurig", "wütend"], "wütend"),
        ("O üzgün değil.", ["üzgün", "mutlu"], None),
        ("Le chat est sur la table.", ["surprised", "sad"], None),
    ],
)
def test_tags_and_short_names(response, choices, label):
    assert KINDS["single"].read(response, choices) == (label and [label])


def test_gpt_4s_published_answers_are_read_as_its_authors_read_them():
    from ast import literal_eval

    with real("tables/emobench-2024/EA-gpt-4-en.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        choices = literal_eval(row["Choices"])
        prompt = "\n".join(f"({letter}) {choice}" for letter, choice in zip("ABCDEFG", choices, strict=False))
        assert KINDS["single"].read_reply(row["Res 1"], choices, prompt) == [choices[int(row["Pred 1"])]]


@pytest.mark.parametrize(
    ("response", "words"),
    [
        ("['Let down', 'self-deprecating']", ["let down", "self-deprecating"]),
        ("Angry, bitter and on edge.", ["angry", "bitter", "on edge"]),
        ("1. tense\n2. not happy", ["tense"]),
        ("She frowns, and may be sad.\nAnswer: wistful, tired", ["wistful", "tired"]),
        ('He says "I am thrilled". He shows anger and relief, but no fear.', ["angry", "relieved"]),
        ("I cannot hear the audio. Shouting often means anger.", None),
        ("I cannot tell", None),
        ("[]", None),
    ],
)
def test_any_words_are_read_from_a_list_or_from_free_text(response, words):
    assert KINDS["open"].read(response, []) == words
