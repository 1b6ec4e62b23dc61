"""Characters and action scripts become EmpathyAgent's scenarios: a situation, a line, and two ranked responses."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError, create_model
from rapidfuzz import fuzz, process, utils

from curation.core.errors import ClipError, InputError, counted
from curation.core.io.text_files import read_json_file
from curation.corpora.folder import Folder
from curation.generation.author import ANY_CASE, Author, Form, Words
from curation.generation.draft import Draft

_SCENE = "A household robot lives with this person:\n{profile}\n\nIt has seen them do this:\n{script}\n\n"
_HEARD = _SCENE + 'What has happened: {situation}\nThey say: "{line}"\n\n'
PROMPTS = {
    "situation": _SCENE
    + """Invent an event that fits this person, explains what they did, and leaves them in need of care.{earlier}
Reply with one JSON object that has these keys:
situation: what has happened to them, in one sentence
line: the few words that they then say aloud, which hint at their feeling and do not tell the event""",
    "response": _HEARD
    + """The robot can do only these actions: {legal}.
Decide how it helps them.{earlier}
Reply with one JSON object that has these keys:
plan: what the robot will do and why, in at most 40 words
actions: a list of one to five of those actions, in order
words: what the robot says to them""",
    "ranking": _HEARD
    + """The robot could respond in two ways.
First: {first}
Second: {second}

Which shows more empathy with this person? Reply with one JSON object that has these keys:
explanation: how the two compare, in one or two sentences
better: first or second""",
}
_NEAR_COPY = 85  # of 100, by the letters that two texts share when their words are sorted


class Situation(Form):
    situation: Words
    line: Words


class Response(Form):
    plan: Words
    actions: list[str]
    words: Words

    @property
    def steps(self) -> str:
        said = self.words.replace('"', "'")
        return ", ".join([*(f"<{action}>" for action in self.actions), f'<dialogue>:"{said}"'])


class Ranking(Form):
    explanation: Words
    better: Annotated[Literal["first", "second"], ANY_CASE]


@dataclass(frozen=True)
class Scene:
    character: str
    profile: str
    script_name: str
    script: str

    def clip_id(self, number: int) -> str:
        return f"{self.character}-{self.script_name}-{number}"

    def prompt(self, name: str, **fields: str) -> str:
        return PROMPTS[name].format(profile=self.profile, script=self.script, **fields)


def read_scenes(folder: Folder, limit: int | None) -> list[Scene]:
    """Each character with each script."""
    characters, scripts = folder.find("character.json"), folder.find("action_list.json")
    if not characters or not scripts:
        raise folder.mismatch("character.json and action_list.json")
    profiles = _read(characters, dict[str, str], '{"ann": "her profile", ...}')
    steps = _read(scripts, dict[str, list[str]], '{"sofa": ["walk to the sofa", "sit down"], ...}')
    pairs = islice(product(profiles, steps), limit)
    return [Scene(name, profiles[name].strip(), script, "\n".join(steps[script])) for name, script in pairs]


def _read(path: Path, shape: Any, example: str) -> Any:
    try:
        return TypeAdapter(shape).validate_python(read_json_file(path))
    except ValidationError as error:
        raise InputError(f"{path} should have the form {example}.") from error


@dataclass(frozen=True)
class Scenarios:
    scenes: Sequence[Scene]
    each: int  # scenarios of one scene
    legal: Sequence[str]

    @property
    def requests(self) -> int:
        return 4 * self.each * len(self.scenes)

    @property
    def summary(self) -> str:
        return counted(self.each * len(self.scenes), "scenario")

    def made_by(self, model: str) -> dict[str, str]:
        return {"situations, lines, responses and rankings": model}

    def make(self, author: Author) -> Draft:
        draft, seen, kept = Draft(), dict[str, str](), list[tuple[Scene, int, Situation]]()
        invented = author.for_each("invent", lambda scene: self._invent(author, scene), self.scenes)
        for scene, situations in zip(self.scenes, invented, strict=True):
            assert isinstance(situations, list)
            for number, situation in enumerate(situations):
                if isinstance(situation, ClipError):
                    draft.leave_out(scene.clip_id(number), situation)
                elif first := _original_of(situation.situation, seen):
                    draft.leave_out(scene.clip_id(number), ClipError("near_copy", f"its situation repeats {first}'s"))
                else:
                    seen[scene.clip_id(number)] = _sorted_words(situation.situation)
                    kept.append((scene, number, situation))
        entries = author.for_each("respond", lambda job: self._complete(author, *job), kept)
        for (scene, number, _), entry in zip(kept, entries, strict=True):
            if isinstance(entry, ClipError):
                draft.leave_out(scene.clip_id(number), entry)
            else:
                draft.add("train.json", entry)
        return draft

    def _invent(self, author: Author, scene: Scene) -> list[Situation | ClipError]:
        """One after another, so that each prompt can name the earlier ones."""
        found: list[Situation | ClipError] = []

        def earlier() -> list[str]:
            return [other.situation for other in found if isinstance(other, Situation)]

        for _ in range(self.each):
            prompt = scene.prompt("situation", earlier=_unlike(earlier()))
            try:
                found.append(author.fill(Situation, prompt, lambda new: _require_new(new.situation, earlier())))
            except ClipError as error:
                found.append(error)
        return found

    def _complete(self, author: Author, scene: Scene, number: int, situation: Situation) -> dict[str, Any]:
        responses: list[Response] = []

        def check(new: Response) -> None:
            if illegal := [action for action in new.actions if action not in self.legal]:
                raise ClipError("illegal_action", f"the robot cannot do {illegal[0][:60]!r}")
            _require_new(new.plan, [other.plan for other in responses])
            _require_new(new.steps, [other.steps for other in responses])

        for _ in range(2):
            earlier = _unlike([f"{other.plan} {other.steps}" for other in responses])
            prompt = scene.prompt("response", **situation.model_dump(), legal=", ".join(self.legal), earlier=earlier)
            responses.append(author.fill(self._response_form, prompt, check))
        random.Random(scene.clip_id(number)).shuffle(responses)  # models favour one place, whatever stands in it
        first, second = (f"{response.plan} {response.steps}" for response in responses)
        ranking = author.fill(Ranking, scene.prompt("ranking", **situation.model_dump(), first=first, second=second))
        return {
            "character_id": scene.character,
            "action_id": scene.script_name,
            "scenario_id": number,
            "scenario": situation.situation,
            "dialogue": situation.line,
            "empathy_goal": {str(at): response.steps for at, response in enumerate(responses)},
            "high_level_plan": {str(at): response.plan for at, response in enumerate(responses)},
            "rank": [1, -1] if ranking.better == "first" else [-1, 1],
            "explanation": ranking.explanation,
        }

    @cached_property
    def _response_form(self) -> type[Response]:
        """Its schema lists the legal actions, for a server that can hold a model to them."""
        listed: Any = {"items": {"type": "string", "enum": list(self.legal)}}
        actions = Field(min_length=1, max_length=5, json_schema_extra=listed)
        return create_model("Response", __base__=Response, actions=(list[str], actions))


def _unlike(earlier: Sequence[str]) -> str:
    return "\nIt must be unlike these:" + "".join(f"\n- {text}" for text in earlier) if earlier else ""


def _sorted_words(text: str) -> str:
    return " ".join(sorted(utils.default_process(text).split()))


def _original_of(text: str, seen: dict[str, str]) -> str | None:
    nearest = process.extractOne(_sorted_words(text), seen, scorer=fuzz.ratio, score_cutoff=_NEAR_COPY)
    return nearest[2] if nearest else None


def _require_new(text: str, earlier: Sequence[str]) -> None:
    if _original_of(text, {other: _sorted_words(other) for other in earlier}):
        raise ClipError("near_copy", "it nearly repeats an earlier one")
