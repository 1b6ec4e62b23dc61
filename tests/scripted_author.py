"""Replies that fit each prompt of `generate` and of `run --reply`."""

import hashlib
import json

PROFILES = {"topic": "Daily life", "speaker_age": "Young", "speaker_gender": "male", "speaker_timbre": "low"}
PROFILES |= {"listener_age": "middle-aged", "listener_gender": "female", "listener_timbre": "mid"}
CHAIN = {"event_scenario": "It happened.", "speaker_emotion": "proud", "emotion_cause": "Hard work."}
CHAIN |= {"goal_to_response": "Share the joy."}
SPOKEN_REPLY = "Event: a test\nEmotion: Not sad, but proud\nCause: work\nGoal: praise\nReply: Well done to you."


def author(asked):
    text = asked.text
    own = hashlib.sha256(text.encode()).hexdigest()  # words that no other reply has
    if "Reply: the words" in text:
        return SPOKEN_REPLY
    replies = {
        "speaker_age": PROFILES,
        "event_scenario": CHAIN,
        "Invent an event": {"situation": own, "line": "Oh no."},
        "only these actions": {"plan": own, "actions": ["bring_tea", "sit_nearby"], "words": f'Say "{own[::-1]}"'},
        "more empathy": {"explanation": "It is warmer.", "better": "Second"},
    }
    return next((f"```json\n{json.dumps(reply)}\n```" for key, reply in replies.items() if key in text), "proud")
