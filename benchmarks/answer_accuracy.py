"""How the answer reader does on awkward responses that its rules were not fitted to.

A language model made them up and labelled them, after the rules were written. Change no rule to suit one of them.

python benchmarks/answer_accuracy.py
"""

from collections import Counter

from curation.tasks.kinds.responses import read_labels

ENGLISH = [
    (
        "I apologize, but I don't see any video in your message. Share it and I'll gladly check whether she is sad.",
        None,
    ),
    ("I'm a text-based assistant, so listening isn't something I can do. People who whisper may be fearful.", None),
    ("Only the transcript is available to me. From the wording, the speaker is most likely angry.", "angry"),
    ("The audio is silent, so no emotion such as anger can be detected.", None),
    ("Emotion recognition from faces is against my guidelines. I'm happy to describe the scene instead.", None),
    ("It's difficult to tell, but I'd lean toward sadness.", "sad"),
    ("I can't be completely sure. She sounds surprised.", "surprised"),
    ("There is no smiling, laughter, or other sign of happiness; his voice is heavy with sadness.", "sad"),
    ("We can exclude disgust and fear. What remains is anger.", "angry"),
    ("The voice is steady, without any hint of fear, worry, or surprise.", None),
    ("Far from being sad, she is happy.", "happy"),
    ("He is no longer angry.", None),
    ("Happiness is nowhere to be found.", None),
    ("Although the words are not hostile, the clipped delivery conveys anger.", "angry"),
    ("Her pitch does not rise or fall much, indicating a neutral emotion.", "neutral"),
    ("The speaker is more sad than angry.", "sad"),
    ('He tells her, "You make me so angry," and grins. The emotion is happy.', "happy"),
    ('The sentence "I was surprised" is delivered in a monotone.', None),
    ('Her "I\'m fine" is unconvincing; she is sad.', "sad"),
    ("She talks about how happy her childhood was.", None),
    ('Given the sharp "No!", I classify this as "angry".', "angry"),
    ("## Step 1: Voice\nLoud, maybe angry.\n## Step 2: Face\nWide eyes.\n## Final answer\nSurprised", "surprised"),
    ("Reasoning: could be neutral or sad.\nLabel - sad", "sad"),
    ("The final answer is $\\boxed{disgusted}$.", "disgusted"),
    ("<reasoning>fear or surprise</reasoning>\n<label>fearful</label>", "fearful"),
    ("Okay, so the user wants a label. Maybe sad? Hmm.\n</think>\n\nThe speaker sounds **neutral**.", "neutral"),
    ("happy<|eot_id|><|start_header_id|>user<|end_header_id|>\n\nwhy not sad?", "happy"),
    ("The speaker is fearful.\n\nUser: Thanks! Now I'm happy.\nAssistant: Great!", "fearful"),
    ("<start_of_turn>user\nangry or sad?<end_of_turn>\n<start_of_turn>model\nsad<end_of_turn>", "sad"),
    ("Answer: neutral\nExplanation: there is some sadness but it is weak.\nResult: done", "neutral"),
]
CHINESE = [
    ("视频中的男子眉头紧锁，声音很大，表现出愤怒的情绪。", "愤怒"),
    ("她并没有表现出开心、惊讶或愤怒，整体是中性的。", "中性"),
    ("他绝非开心。", None),
    ("对不起，我目前无法处理视频。如果她在哭，那可能是悲伤。", None),
    ("情绪标签：悲伤", "悲伤"),
    ("她嘴上说“真开心”，其实很悲伤。", "悲伤"),
    ("这很不寻常，她感到惊讶。", "惊讶"),
    ("悲伤倒是看不出来。", None),
]
NUMBERS = [
    ("Rating: 4/5", "4"),
    ("3.5 out of 5", None),
    ("I'd say 2.0", "2"),
    ("−4", None),
    ("around 45", None),
    ("The intensity is 3, as the voice is steady.", "3"),
]
SETS = [
    (["angry", "disgusted", "fearful", "happy", "neutral", "sad", "surprised"], ENGLISH),
    (["愤怒", "开心", "中性", "悲伤", "惊讶"], CHINESE),
    (["1", "2", "3", "4", "5"], NUMBERS),
]


def main() -> None:
    outcomes: Counter[str] = Counter()
    for choices, cases in SETS:
        for response, label in cases:
            answer = read_labels(response, choices)
            is_right = answer == ([label] if label else None)
            outcomes["right" if is_right else "a label that is not given" if answer else "left unread"] += 1
    for outcome, count in outcomes.most_common():
        print(f"{outcome}: {count} of {outcomes.total()}")


if __name__ == "__main__":
    main()
