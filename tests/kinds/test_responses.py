"""Answers as models write them."""

import csv
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from curation.tasks.kinds.base import KINDS
from curation.tasks.kinds.responses import LONGEST, choices_by_question, read_labels
from helpers import real
from made_up_answers import ANSWERS, CHINESE, SCALE, SIGNED

EMOTIONS = ["angry", "disgusted", "fearful", "happy", "neutral", "sad", "surprised"]
GRADED = [
    "very strong negative",
    "strong negative",
    "negative",
    "weak negative",
    "neutral",
    "positive",
    "strong positive",
]
INTENTS = ["neutral", "questioning", "suggesting", "agreeing", "wishing"]
JOINT = [
    "emotion: happy",
    "emotion: sad",
    "emotion: neutral",
    "intent: agreeing",
    "intent: questioning",
    "intent: neutral",
]


def read_answer(response, kind, choices):
    return KINDS[kind].read(response, choices or [])


@pytest.mark.parametrize(
    "response",
    [
        "angry",
        " ANGRY.\n",
        "**Anger**",
        "{'emotion': 'angry'}",
        '```json\n{"reasoning": "not sad, nor happy or calm; neutral words", "label": "Angry"}\n```',
        '{"emotion": "angry", "confidence": 0.9',
        '{"answer": {"emotion": "angry"}, "note": "a little sad"}',
        '{"analysis": {"emotion": "sad at first"}, "answer": "angry"}',
        "<think>Sad? Maybe happy.</think><answer>angry</answer>",
        "<think>It could be sad.</think>\nShe is angry.",
        "Perhaps sad, so \\boxed{\\text{angry}}",
        "The pitch suggests fear or surprise.\n\n**Final Answer:** angry",
        "Emotion: sad at first.\nAnswer: angry",
        "### Conclusion\nAngry",
        "Her smile might seem happy. The words are neutral. Therefore, the speaker is angry.",
        "She could be sad or fearful. The most likely emotion is anger.",
        "not sad but angry",
        "Not sad, angry.",
        "The speaker isn't happy or neutral; he sounds angry.",
        "Angry rather than disgusted",
        "Sadness is unlikely. It is anger.",
        "There is no doubt that he is angry.",
        "I'm not sure, but probably angry.",
        "Angry. The words are neutral, and there is some sadness too.",
        "Among angry, disgusted, fearful, happy, neutral, sad and surprised, I pick angry.",
        "The words are neutral while the voice is **angry**.",
        "He is not only loud but angry",
        "Answer: angry (not sad)",
        "Step 1: the face is neutral.\nStep 2: the voice is loud.\nangry",
        "情绪是angry。",
    ],
)
def test_these_all_say_angry(response):
    assert read_answer(response, "single", EMOTIONS) == ["angry"]


@pytest.mark.parametrize(
    "response",
    [
        "",
        "angry or sad",
        "angry, sad",
        "Angry.\nSad.",
        "Angry. Or maybe sad.",
        "He is not angry.",
        "unhappy",
        "furious",
        "I'm sorry, I can't determine whether the speaker is angry.",
        "I'm afraid I cannot help with that.",
        "Sadly, I cannot view videos.",
        "I'd be happy to help, but I cannot see the video.",
        "The voice is sad. The face is happy.",
        "It seems sad.\nAnswer: unknown",
        '{"emotion": ["angry", "sad"]}',
        "<think>She is angry, so",
        "Choose one of: angry, disgusted, fearful, happy, neutral, sad, surprised.",
        "Is she angry?",
    ],
)
def test_these_are_unreadable(response):
    assert read_answer(response, "single", EMOTIONS) is None


@pytest.mark.parametrize(
    ("response", "choices", "expected"),
    [
        ("It is very strongly negative.", GRADED, "very strong negative"),
        ("strong_negative", GRADED, "strong negative"),
        ("The sentiment is negative.", GRADED, "negative"),
        ("Slightly negative", GRADED, "weak negative"),
        ("A rising tone, suggesting that she is questioning him.", INTENTS, "questioning"),
        ("Suggestion", INTENTS, "suggesting"),
        ("She is happy", ["joy", "sadness"], "joy"),
        ("She is happy", ["joy", "happy"], "happy"),
        ("Yes.", ["true", "false"], "true"),
        ("No, that line is sincere.", ["true", "false"], "false"),
        ("confusion", ["Doubt/Confusion", "Peace"], "Doubt/Confusion"),
        ("-1", ["-1", "0", "1"], "-1"),
        ("The rating is -1.", ["-1", "0", "1"], "-1"),
        ("她很开心", ["开心", "难过"], "开心"),
    ],
)
def test_other_label_sets(response, choices, expected):
    assert read_answer(response, "single", choices) == [expected]


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ("angry;sad", ["angry", "sad"]),
        ('["anger", "sadness"]', ["angry", "sad"]),
        ("She is angry and sad, but not fearful.", ["angry", "sad"]),
        ("The face is neutral.\nAnswer:\n- angry\n- sad", ["angry", "sad"]),
        ("1. Angry\n2. Sad", ["angry", "sad"]),
        (", ".join(EMOTIONS), EMOTIONS),
        ("angry or sad", None),
        ("The voice is sad. The face is happy.", None),
    ],
)
def test_sets(response, expected):
    assert read_answer(response, "multi", EMOTIONS) == expected


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ("{'emotion label': 'happy', 'intent label': 'neutral'}", ["happy", "neutral"]),
        ("Intent: agreeing, Emotion: neutral", ["neutral", "agreeing"]),
        ("neutral, questioning", ["neutral", "questioning"]),
        ("She sounds sad while agreeing.", ["sad", "agreeing"]),
        ("The emotion is neutral and the intent is agreeing.", ["neutral", "agreeing"]),
        ("neutral", None),
        ("Emotion: sad", None),
    ],
)
def test_joint_answers(response, expected):
    assert read_answer(response, "joint", JOINT) == expected


@pytest.mark.parametrize(
    "response",
    [
        "That is hard.",
        "<think>Be kind.</think>That is hard.",
        '{"response": "That is hard."}',
        "Event: a loss\n<emo>sad</emo>\nGoal: comfort\nThat is hard.</response>",
        "Cause: a loss\n**Reply:** That is hard.",
    ],
)
def test_a_reply_is_taken_out_of_its_wrapping(response):
    assert read_answer(response, "text", None) == ["That is hard."]


def test_actions():
    assert read_answer('<think>hm</think><sit_bed>, <open_fridge>, <dialogue>:"Rest."', "actions", None) == [
        "sit_bed",
        "open_fridge",
    ]
    assert (read_answer('<dialogue>:"Rest."', "actions", None), read_answer("Sit down.", "actions", None)) == ([], None)


@pytest.mark.parametrize(("choices", "response", "label"), ANSWERS, ids=range(len(ANSWERS)))
def test_a_label_is_given_only_where_the_model_gives_it(choices, response, label):
    assert read_answer(response, "single", choices) == ([label] if label else None)


def test_the_lines_of_a_real_script_give_no_label_when_quoted():
    with real("meld/dev_sent_emo.csv").open(encoding="utf-8") as file:
        lines = [row["Utterance"] for row in csv.DictReader(file)]
    assert [
        line for line in lines if read_answer(f"He says “{line}” with a sad face.", "single", EMOTIONS) != ["sad"]
    ] == []


@pytest.mark.parametrize("length", [6_000, 60_000])
def test_long_reasoning_hides_no_answer(length):
    reasoning = "It may be sad. " * (length // 15)
    for response in (
        json.dumps({"reasoning": reasoning, "emotion": "angry"}),
        json.dumps({"emotion": "angry", "reasoning": reasoning}),
        f"Answer: angry\n{reasoning}",
    ):
        assert read_answer(response, "single", EMOTIONS) == ["angry"]
    for response in (json.dumps({"reply": reasoning}), f"<answer>{reasoning}</answer>"):
        assert read_answer(response, "text", None)[0].strip() == reasoning.strip()


def test_the_limit_is_on_what_stands_outside_the_thinking():
    assert read_answer(f"<think>{'x' * LONGEST}</think>sad", "single", EMOTIONS) == ["sad"]
    assert read_answer("x" * LONGEST + "\nAnswer: sad", "single", EMOTIONS) is None


@pytest.mark.parametrize(
    "piece", ["sad ", "not sad, ", "{", "[", '{"a": ', "<answer>", "Answer: ", "**", "\n", "sad. "]
)
def test_a_model_that_loops_gives_its_last_answer_or_none(piece):
    assert read_answer(piece * 3000 + "\nFinal answer: angry", "single", EMOTIONS) in (["angry"], None)


def test_answers_marked_side_by_side_are_one_answer():
    for response in ("\\boxed{sad} and \\boxed{angry}", '[{"emotion": "sad"}, {"emotion": "angry"}]'):
        assert read_answer(response, "multi", EMOTIONS) == ["sad", "angry"]
        assert read_answer(response, "single", EMOTIONS) is None


PIECES = [
    *"""sad angry 生气 不 not no or , . ? " ' “ ” { } [ ] : \\ \\u \\ud83d \ud83d § İ - − 1 2 .5 e9 ** #""".split(),
    *"""<answer> </answer> <think> </think> <|im_end|> User: Assistant: \\boxed{ Answer: "answer": "reply":""".split(),
    *["emotion:", "intent:", "<sit>", " ", "\n", "I cannot tell"],
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map("".join)
LABEL_SETS = st.sampled_from([EMOTIONS, GRADED, CHINESE, SCALE, SIGNED, ["not sarcastic", "sarcastic"], ["C++", "(a"]])
seeded = settings(max_examples=200, derandomize=True, deadline=None, database=None)


@seeded
@given(TEXTS, LABEL_SETS | st.lists(st.text(max_size=4), max_size=3))
def test_any_text_gives_choices_or_nothing(text, choices):
    for kind in ("single", "multi"):
        assert set(read_answer(text, kind, choices) or []) <= set(choices)
    if answer := read_answer(text, "joint", JOINT):
        assert all(label in among for label, among in zip(answer, choices_by_question(JOINT).values(), strict=True))
    for kind in ("text", "actions"):
        assert "\ud83d" not in "".join(read_answer(text, kind, None) or [])
    read_answer(text, "joint", choices)


@seeded
@given(st.data(), LABEL_SETS, st.text(st.characters(exclude_characters="<◁[:", codec="utf-8"), max_size=30))
def test_an_answer_is_read_back_whatever_was_thought(data, choices, thought):
    answer = data.draw(st.lists(st.sampled_from(choices), min_size=1, max_size=3, unique=True))
    for kind, labels in (("single", answer[:1]), ("multi", answer)):
        assert read_answer(f"<think>{thought}</think>{KINDS[kind].write(labels, choices)}", kind, choices) == labels


@pytest.mark.parametrize(
    "response",
    [
        "It is neutral. The line doesn't convey any strong emotions such as anger, sadness,",
        "It is neutral. The line doesn't convey any strong emotions such as anger, sadness",
        "It is neutral. It is not an expression of anger, sadness, joy,",
        "The speaker expresses a neutral emotion. The exact emotion can't be determined from one line.",
    ],
)
def test_an_answer_stands_before_a_denial_that_was_cut_off_or_a_reservation(response):
    assert read_labels(response, ["angry", "happy", "neutral", "sad"]) == ["neutral"]
