"""Take what a model says in its own turn out of the marks of its chat template."""

import re

from curation.core.characters import whole_characters

_THOUGHT = "(?:seed:|mm:)?think|thinking|thought|reasoning"
# How a thinking block opens and closes.
_THINKING = [
    (rf"<(?:{_THOUGHT})>", rf"</(?:{_THOUGHT})>"),  # Qwen, DeepSeek, GLM, Seed, MiniMax, EXAONE and many more
    ("◁think▷", "◁/think▷"),  # Kimi-VL
    (r"<\|open\|> ?think ?<\|sep\|>", r"<\|close\|> ?think ?<\|sep\|>"),  # Kimi K3
    (r"\[think\]", r"\[/think\]"),  # Mistral
    (r"<\|channel\|>analysis", r"<\|channel\|>final[^\n]{0,30}?<\|message\|>"),  # gpt-oss
    (r"\A(?-i:analysis(?=[A-Z]))", "assistantfinal"),  # gpt-oss, decoded without its special tokens
    (r"<\|channel>", r"<channel\|>"),  # Gemma 4
    (r"<\|start_thinking\|>", r"<\|end_thinking\|>"),  # Command
    (r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),  # Apertus
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),  # OpenThinker
]
# Plain words that open a thought for one model are a mere preamble for another, so only their close counts.
_ANSWER_FOLLOWS = [r"here(?: is|'s) my response:", r"\[begin final response\]"]  # Granite; Apriel
_MAY_BEGIN = r"(?=[<◁\[]|an|as|here)"  # spares the search from trying each mark at each letter
_OPENS = re.compile(f"{_MAY_BEGIN}(?:{'|'.join(opens for opens, _ in _THINKING)})", re.IGNORECASE)
_CLOSES = re.compile(f"{_MAY_BEGIN}(?:{'|'.join([end for _, end in _THINKING] + _ANSWER_FOLLOWS)})", re.IGNORECASE)


def _turn_of(roles: str) -> str:
    """A role's name in a template's tokens, alone on a line as those decode, or as in a transcript."""
    return (
        rf"(?:<\|(?:im_start|start|start_header_id|start_of_role)\|>|<start_of_turn>|<\|turn>)(?:{roles})"
        rf"|(?i:<[|｜](?:{roles})[|｜]>)|^(?:{roles})\r?$"
    )


_USER = re.compile(
    _turn_of("system|user") + r"|\[INST\]|^(?:#{1,4} )?(?:Human|User|HUMAN|USER|用户)[:：]|(?<!\s)Human:| USER:", re.M
)
_ASSISTANT = re.compile(
    _turn_of("assistant|model") + r"|\[/INST\]|^(?:#{1,4} )?(?:Assistant|助手)[:：]| Assistant:|\bASSISTANT:", re.M
)
_TURN_END = re.compile(
    r"<\|(?:im_end|endoftext|end_of_text|eot_id|eot|end|return|END_OF_TURN_TOKEN|assistant_end)\|>|</s>|<eos>|"
    r"<end_of_turn>|<turn\|>|<｜end▁of▁sentence｜>|<seed:eos>|\[END FINAL RESPONSE\]"
)
_LONGEST_OPENING = 300  # letters of special tokens that can stand before the first role
_OTHER_TOKENS = re.compile(r"<\|(?:open|close)\|> ?\w{1,20} ?<\|sep\|>|<[|｜][\w▁]{1,40}[|｜]>|\A(?:<s>|<bos>)")


# A response with none of these, in lower case, has none of the marks above.
_SIGNS = ("<", "◁", "[", "user", "human:", "assistant", "system\n", "model\n", "\r", "用户", "助手", "my response:")
# SenseVoice writes tags for the language, the emotion and the kind of sound before each stretch of its transcript.
_EMOTION_TAG = re.compile(r"<\|(HAPPY|SAD|ANGRY|NEUTRAL|FEARFUL|DISGUSTED|SURPRISED|OTHER|EMO_UNKNOWN)\|>")


def without_reasoning(response: str) -> str:
    """The model's own turn, after its thinking. A block that never closes was cut off before its answer."""
    text = whole_characters(response).strip()
    if not _has_marks(text) or not _has_marks(text := _after_first_thought(_after_prompt(text)).strip()):
        return text
    if greeting := _ASSISTANT.match(text):
        text = text[greeting.end() :]
    if invented := _USER.search(text, 1):
        text = text[: invented.start()]
    text = _OPENS.split(_CLOSES.split(_TURN_END.split(text, maxsplit=1)[0])[-1], maxsplit=1)[0]
    text = text.replace("<|begin_of_box|>", "<answer>").replace("<|end_of_box|>", "</answer>")  # GLM-V
    if emotions := dict.fromkeys(_EMOTION_TAG.findall(text)):
        text = f"<emo>{' or '.join(emotions)}</emo>{text}"
    return _OTHER_TOKENS.sub("", text).strip()


def _has_marks(text: str) -> bool:
    lower = text.lower() + "\n"
    return lower.startswith("analysis") or any(sign in lower for sign in _SIGNS)


def _after_prompt(text: str) -> str:
    """A script that decodes the whole sequence puts the prompt first."""
    opening = _USER.search(text[:_LONGEST_OPENING])
    if not opening or _OTHER_TOKENS.sub("", text[: opening.start()]).strip() or not (own := _ASSISTANT.search(text)):
        return text
    # With several exchanges, the first may be an example in the prompt, or the last may be invented.
    return "" if _has_exchange(_after_first_thought(text[own.end() :])) else text[own.end() :]


def _after_first_thought(text: str) -> str:
    """A thought may speak of the user's turn, and an invented turn may hold a thought. Many templates open it."""
    if not (close := _CLOSES.search(text)):
        return text
    before = _OPENS.split(text[: close.start()], maxsplit=1)
    if _has_exchange(before[0]):
        return text
    after = text[close.end() :]
    answers_first = len(before) > 1 and not _OTHER_TOKENS.sub("", after).strip()
    return before[0] if answers_first else after


def _has_exchange(text: str) -> bool:
    user = _USER.search(text) if _has_marks(text) else None
    return bool(user and _ASSISTANT.search(text, user.end()))
