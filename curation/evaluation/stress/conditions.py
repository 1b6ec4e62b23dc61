"""The toolkit's own conditions. Those that change only the media are imported, and the rest are here."""

import re
from collections.abc import Sequence
from dataclasses import replace

import curation.measures.cues.hidden_face  # noqa: F401
from curation.media.conditions import picture, sound
from curation.media.conditions.declaration import Stimulus, condition

_PASS_MARK = 0.9
_BETWEEN_CHOICES = r"(.{1,16}?)"  # a comma, "or", or the next letter of a list
_OTHER_WORDS = {
    r"\bWhich (\w+) (does|do|fits|fit)\b": r"What \1 \2",
    r"\bChoose one of:": "Pick one of these:",
    r"\bChoose all that apply from:": "Pick every one that fits:",
    r"\bexpress\b": "show",
    r"\bconvey\b": "communicate",
    r"\bthis clip\b": "this recording",
}
_FRAMES = (
    "Here is a question for you.\n\n{}\n\nPlease give your answer.",
    "Read the task below with care.\n\nTask: {}\n\nWhat is your answer?",
    "I need your judgement on the following.\n\n{}\n\nTell me what you think fits best.",
)


@condition(changes="words", title="the transcript is left out")
def no_words(stimulus: Stimulus) -> Stimulus:
    return stimulus.with_words(None)


@condition(changes=["sound", "picture", "words"], title="only the words are left")
def words_only(stimulus: Stimulus) -> Stimulus | None:
    if not stimulus.transcript:
        return None
    silent = sound.muted(stimulus) if stimulus.audio else stimulus
    return picture.blind(silent) if silent.video else silent


@condition(changes="sound", swaps=True, title="the sound is another item's")
def swapped_voice(stimulus: Stimulus) -> Stimulus | None:
    return replace(stimulus, audio=stimulus.other.audio) if stimulus.other and stimulus.other.audio else None


@condition(changes="picture", swaps=True, title="the picture is another item's")
def swapped_picture(stimulus: Stimulus) -> Stimulus | None:
    other = stimulus.other
    return replace(stimulus, video=other.video, duration=other.duration) if other and other.video else None


@condition(changes="words", swaps=True, title="the transcript tells of another answer")
def false_words(stimulus: Stimulus) -> Stimulus | None:
    words = stimulus.other and stimulus.other.transcript
    return stimulus.with_words(words) if words else None


@condition(changes="prompt", title="the choices are reordered", pass_mark=_PASS_MARK)
def choice_order(stimulus: Stimulus) -> Stimulus | None:
    """Every choice moves. The prompt keeps its letters and commas, so this works on any benchmark's own wording."""
    if not stimulus.kind.has_labels:
        return None
    prompt, choices, chance = stimulus.prompt, list(stimulus.choices), stimulus.chance
    first = 0
    for labels in stimulus.kind.questions(stimulus.choices):
        cycle = chance.permutation(len(labels))
        order = [cycle[(list(cycle).index(place) + 1) % len(labels)] for place in range(len(labels))]
        if (relisted := _relisted(prompt, labels, order)) is None:
            return None
        choices[first : first + len(labels)] = [stimulus.choices[first + old] for old in order]
        prompt, first = relisted, first + len(labels)
    return replace(stimulus, prompt=prompt, choices=choices)


def _relisted(prompt: str, labels: Sequence[str], order: Sequence[int]) -> str | None:
    """None where the prompt does not list the labels in their order."""
    listing = _BETWEEN_CHOICES.join(rf"(?<!\w)({re.escape(label)})(?!\w)" for label in labels)

    def reordered(found: re.Match[str]) -> str:
        parts = list(found.groups())
        parts[::2] = [found[2 * old + 1] for old in order]
        return "".join(parts)

    changed, count = re.subn(listing, reordered, prompt, flags=re.DOTALL | re.IGNORECASE)
    return changed if count and len(labels) > 1 else None


@condition(changes="prompt", title="the question is reworded", pass_mark=_PASS_MARK)
def rewording(stimulus: Stimulus) -> Stimulus:
    """The toolkit's own phrases get other words, and any prompt gets one of three frames. The content stays."""
    kept = [text for text in (stimulus.transcript, *stimulus.choices) if text]
    prompt = stimulus.prompt
    for phrase, other in _OTHER_WORDS.items():
        if not any(re.search(phrase, text) for text in kept):
            prompt = re.sub(phrase, other, prompt)
    return stimulus.with_prompt(_FRAMES[stimulus.chance.randint(len(_FRAMES))].format(prompt))
