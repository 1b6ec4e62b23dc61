"""Text dialogues become AvaMERG's: with profiles, a topic and a chain of empathy, and each line spoken."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from curation.core.errors import ClipError, counted
from curation.core.progress import bar
from curation.generation.author import ANY_CASE, Author, Form, Words
from curation.generation.avatar.avatar import Avatar
from curation.generation.avatar.manner import EMOTIONS, manner_named_in
from curation.generation.avatar.person import Age, Cast, Gender, Person, Timbre
from curation.generation.dialogue_table import Dialogue
from curation.generation.draft import Draft

PROMPTS = {
    "profiles": """Here is a conversation between a speaker and a listener.

{lines}

Imagine the two people, so that actors can play them. Reply with one JSON object that has these keys:
topic: what they talk about, in a few words
speaker_age, listener_age: child, young, middle-aged or elderly
speaker_gender, listener_gender: female or male
speaker_timbre, listener_timbre: the pitch of the voice, which is low, mid or high""",
    "chain": """Here is a conversation between a speaker and a listener.{notes}

{lines}

Explain the listener's last reply. Reply with one JSON object that has these keys:
event_scenario: what has happened to the speaker, in one short sentence
speaker_emotion: what the speaker feels, which is one of {emotions}
emotion_cause: why the speaker feels it, in one short sentence
goal_to_response: what the listener's reply is meant to do for the speaker, in one short sentence""",
}
_ROLES = ("speaker", "listener")
_FILES = {"train": "train.json", "validation": "valid.json", "test": "test.json"}


class Profiles(Form):
    topic: Words
    speaker_age: Annotated[Age, ANY_CASE]
    speaker_gender: Annotated[Gender, ANY_CASE]
    speaker_timbre: Annotated[Timbre, ANY_CASE]
    listener_age: Annotated[Age, ANY_CASE]
    listener_gender: Annotated[Gender, ANY_CASE]
    listener_timbre: Annotated[Timbre, ANY_CASE]

    def of(self, role: str) -> dict[str, str]:
        return {trait: getattr(self, f"{role}_{trait}") for trait in ("age", "gender", "timbre")}


class Chain(Form):
    event_scenario: Words
    speaker_emotion: Annotated[Literal[*EMOTIONS], ANY_CASE]  # type: ignore[valid-type]
    emotion_cause: Words
    goal_to_response: Words


@dataclass(frozen=True)
class _Notes:
    profiles: Profiles
    chains: list[Chain]  # of the first turns
    fault: ClipError | None  # of the turn after those


@dataclass(frozen=True)
class Dialogues:
    dialogues: Sequence[Dialogue]
    cast: Cast
    avatar: Avatar

    @property
    def requests(self) -> int:
        return sum(1 + turns for turns in map(_turns, self.dialogues) if turns)

    @property
    def summary(self) -> str:
        return counted(len(self.dialogues), "dialogue")

    def made_by(self, model: str) -> dict[str, str]:
        media = {part: about["model"] for part, about in self.avatar.about.items()}
        return {"profiles, topics, emotions and chains of empathy": model, **media}

    def make(self, author: Author) -> Draft:
        draft, people = Draft(), dict[str, Person]()
        written = author.for_each("write", lambda dialogue: _write_notes(author, dialogue), self.dialogues)
        with bar("speak", len(self.dialogues), "dialogue") as progress:
            for dialogue, notes in zip(self.dialogues, written, strict=True):
                if isinstance(notes, ClipError):
                    _leave_out(draft, dialogue, 0, notes)
                else:
                    for role, line in zip(_ROLES, dialogue.lines, strict=False):  # a person keeps their first profile
                        people.setdefault(line.person, Person.of(line.person, notes.profiles.of(role), self.cast))
                    self._perform(draft, dialogue, notes, [people[line.person] for line in dialogue.lines[:2]])
                progress.update()
        return draft

    def _perform(self, draft: Draft, dialogue: Dialogue, notes: _Notes, pair: list[Person]) -> None:
        """A dialogue ends before its first turn that fails, since the later ones rest on it."""
        turns, fault = list[dict[str, Any]](), notes.fault
        record = self.avatar.video if self.avatar.face else self.avatar.audio
        for number, chain in enumerate(notes.chains):
            emotion = manner_named_in(chain.speaker_emotion) or "neutral"
            try:
                files = [record(dialogue.lines[2 * number + at].text, pair[at], emotion) for at in (0, 1)]
            except ClipError as error:
                fault = error
                break
            for at, file in enumerate(files):
                draft.media[f"media/dia{dialogue.number}utt{2 * number + at}_{at}{file.suffix}"] = file
            turns.append(_turn(dialogue, number, chain))
        _leave_out(draft, dialogue, 2 * len(turns), fault or ClipError("unanswered", "nobody replies to this line"))
        if turns:
            profiles = {f"{role}_profile": person.profile for role, person in zip(_ROLES, pair, strict=True)}
            entry = {"conversation_id": dialogue.number, "name": dialogue.name, **profiles}
            draft.add(_FILES[dialogue.split], {**entry, "topic": notes.profiles.topic, "turns": turns})


def _turns(dialogue: Dialogue) -> int:
    return len(dialogue.lines) // 2 if len({line.person for line in dialogue.lines}) == 2 else 0


def _write_notes(author: Author, dialogue: Dialogue) -> _Notes:
    if not _turns(dialogue):
        raise ClipError("not_two_people", "a dialogue needs one speaker and one listener")
    lines = [f"{_ROLES[index % 2].capitalize()}: {line.text}" for index, line in enumerate(dialogue.lines)]
    profiles, chains = author.fill(Profiles, PROMPTS["profiles"].format(lines="\n".join(lines))), []
    known = {"The speaker's situation": dialogue.situation, "The speaker was asked to feel": dialogue.emotion}
    notes = "".join(f"\n{title}: {value}" for title, value in known.items() if value)
    try:
        for number in range(_turns(dialogue)):
            so_far = "\n".join(lines[: 2 * number + 2])
            prompt = PROMPTS["chain"].format(notes=notes, lines=so_far, emotions=", ".join(EMOTIONS))
            chains.append(author.fill(Chain, prompt))
    except ClipError as error:
        return _Notes(profiles, chains, error)
    return _Notes(profiles, chains, None)


def _turn(dialogue: Dialogue, number: int, chain: Chain) -> dict[str, Any]:
    *history, reply = dialogue.lines[: 2 * number + 2]
    return {
        "turn_id": str(number),
        "context": dialogue.situation or history[0].text,
        "dialogue_history": [
            {"index": index, "role": _ROLES[index % 2], "utterance": line.text} for index, line in enumerate(history)
        ],
        "response": reply.text,
        "chain_of_empathy": chain.model_dump(),
    }


def _leave_out(draft: Draft, dialogue: Dialogue, start: int, error: ClipError) -> None:
    named = ClipError(error.reason, f"dialogue {dialogue.name}, from line {start + 1}: {error.detail}")
    for index in range(start, len(dialogue.lines)):
        draft.leave_out(dialogue.clip_id(index), named)
