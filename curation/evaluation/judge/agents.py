"""The agents that rate one response."""

import math
from dataclasses import dataclass
from statistics import fmean

from curation.core.tables import Row
from curation.evaluation.judge.rubric import Rubric, StepPrompts, fill, quoted
from curation.evaluation.judge.verdicts import VerdictError, ask_verdict, rating_form, step_ratings_form, steps_form
from curation.evaluation.metrics.actions import paper_legality
from curation.evaluation.metrics.declaration import METRICS
from curation.evaluation.options import JudgeOptions
from curation.measures.clients.exchange import NoReplyError, Request
from curation.measures.clients.session import Session
from curation.release.conventions import authors_notes
from curation.release.info import TaskInfo
from curation.tasks.kinds.turns import without_reasoning

_LONGEST = 50_000  # characters from a response's end that the judge is sent
DESCRIPTIONS = ("sound_description", "picture_description")
_DESCRIBED = "the release's description"
# Why an item scores 0 without a rating. All of them stay in every mean.
PROBLEMS = {
    "missing": "have no response",
    "no_answer": "have a response with no answer in it",
    "unreadable": "got no verdict that could be read",
    "wrong_count": "got a verdict on the wrong number of steps",
    "no_reply": "got no reply from the judge",
}


@dataclass(frozen=True)
class Judge:
    rater: Session  # also splits a response into steps
    listener: Session | None
    options: JudgeOptions
    descriptions: tuple[str, ...] = ()  # the release's columns in which a model describes each clip

    @property
    def about(self) -> Row:
        """Two judgements compare only where this is the same."""
        heard_by = self.listener.model.about if self.listener else {}
        from_release = _DESCRIBED if "sound_description" in self.descriptions else "audio cues"
        unheard = "authors' clues" if self.options.authors_clues else from_release
        return {
            **self.rater.model.about,
            "sound": "audio model" if self.listener else unheard,
            "descriptions": list(self.descriptions),
            "audio_model": heard_by.get("model"),
            **({"audio_revision": heard_by["revision"]} if "revision" in heard_by else {}),
            **{name: getattr(self.options, name) for name in ("alpha", "frames", "frame_size", "json_schema")},
        }

    def judge(self, item: Row, task: TaskInfo, rubric: Rubric) -> Row:
        """The item's `status`, its `scores` from 0 to 1 with the main one first, and the `ratings` behind them."""
        found: Row = {"id": item["id"], "task": item["task"], "group": item["group"], "status": "rated", "ratings": {}}
        try:
            if not (item["response"] or "").strip():
                found["status"] = "missing" if item["response"] is None else "no_answer"
            elif rubric.steps:
                self._rate_steps(item, task, rubric.steps, found)
            else:
                self._rate_dimensions(item, task, rubric, found)
        except VerdictError as error:
            found |= {"status": error.status, "detail": str(error)}
        except NoReplyError as error:
            found |= {"status": "no_reply", "detail": str(error)}
        if rubric.steps:
            scores = self._step_scores(list(found["ratings"].values()), _labels_to_find(item, task))
        else:
            scores = _dimension_scores(item, task, rubric, found["ratings"])
        return found | {"words": len((item["response"] or "").split()), "scores": scores}

    def _rate_steps(self, item: Row, task: TaskInfo, prompts: StepPrompts, found: Row) -> None:
        splitting = Request(fill(prompts.split, {"response": quoted(item["response"][-_LONGEST:])}))
        found["steps"] = steps = ask_verdict(self.rater, splitting, steps_form(), self.options.json_schema)
        if not steps:
            found["status"] = "no_answer"
            return
        found["sound"], sound = self._sound(item, prompts.describe)
        most = _labels_to_find(item, task)
        fields = _evidence(item, task) | {
            "audio": quoted(sound),
            "steps": "\n".join(f"{number}. {quoted(step)}" for number, step in enumerate(steps, start=1)),
            "last_step": f"Its rating is how many of the {most} correct labels it gives."
            if most > 1
            else "Its rating is 1 if it gives that answer and no other, and otherwise 0.",
        }
        times = tuple(map(float, range(min(self.options.frames, math.ceil(item["duration"] or 0)))))
        request = Request(
            fill(prompts.rate, fields), item.get("video") if times else None, times, self.options.frame_size
        )
        ratings = ask_verdict(self.rater, request, step_ratings_form(len(steps), most), self.options.json_schema)
        found["ratings"] = {f"step {number}": rating for number, rating in enumerate(ratings, start=1)}

    def _sound(self, item: Row, prompt: str) -> tuple[str, str]:
        """Where the description of the sound comes from, and its text."""
        if self.options.authors_clues and (clue := authors_notes(item).audio_clue):
            return "authors' clues", clue
        if self.listener and item.get("audio"):
            return "audio model", without_reasoning(self.listener.ask(Request(prompt, audio=item["audio"])).text)
        if described := item.get("sound_description"):
            return _DESCRIBED, described
        return "audio cues" if item["audio_cues"] else "nothing", "; ".join(item["audio_cues"] or [])

    def _step_scores(self, ratings: list[int], most_for_last: int) -> dict[str, float]:
        *earlier, last = ratings or [0]
        recognition, reasoning = last / most_for_last, fmean(earlier or [0])
        return {
            "cot_s": self.options.alpha * recognition + (1 - self.options.alpha) * reasoning,
            "rec_s": recognition,
            "rea_s": reasoning,
        }

    def _rate_dimensions(self, item: Row, task: TaskInfo, rubric: Rubric, found: Row) -> None:
        if not (answer := task.rules.judged_text(without_reasoning(item["response"]))):
            found["status"] = "no_answer"
            return
        fields, faults = _evidence(item, task) | {"response": quoted(answer)}, []
        for name, dimension in rubric.dimensions_for(task).items():
            request = Request(fill(str(rubric.prompt), fields | {"dimension": dimension.asks}))
            try:
                found["ratings"][name] = ask_verdict(
                    self.rater, request, rating_form(*rubric.scale), self.options.json_schema
                )
            except VerdictError as error:  # it costs this dimension alone
                faults.append(f"{name}: {error}")
        if faults:
            raise VerdictError("unreadable", "; ".join(faults))


def _dimension_scores(item: Row, task: TaskInfo, rubric: Rubric, ratings: dict[str, int]) -> dict[str, float]:
    scores = {name: ratings.get(name, 0) / rubric.scale[1] for name in rubric.dimensions_for(task)}
    if rubric.legality and task.kind in METRICS["legality"].kinds and item["choices"]:
        scores["legality"] = paper_legality(item["response"] or "", item["choices"])
    return {"score": fmean(scores.values()), **scores}


def _labels_to_find(item: Row, task: TaskInfo) -> int:
    return len(item["answer"]) if task.rules.several_labels else 1


def _evidence(item: Row, task: TaskInfo) -> dict[str, str]:
    notes, reference = authors_notes(item), task.rules.write(item["answer"], item["choices"] or [])
    texts = {
        "question": item["prompt"],
        "reference": reference,
        "situation": reference if notes.answer_is_situation else notes.situation,
        "transcript": item["transcript"],
        "audio": item.get("sound_description") or "; ".join(item["audio_cues"] or []),
        "visual": "; ".join(filter(None, [item.get("picture_description"), *(item["visual_cues"] or [])])),
    }
    return {name: quoted(text) for name, text in texts.items()}
