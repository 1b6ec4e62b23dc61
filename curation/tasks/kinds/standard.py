"""The toolkit's own kinds of task."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import median

from curation.tasks.kinds import ratings, responses
from curation.tasks.kinds.base import Answer, TaskKind, commonest, task_kind
from curation.tasks.kinds.letters import are_letters
from curation.tasks.kinds.mentions import mentions, plain
from curation.tasks.kinds.open_words import read_words

_LONGEST_CONSTANT = 24  # labels or actions


class _OfLabels(TaskKind):
    has_labels = True
    main_metric = "accuracy"

    def read(self, response: str, choices: Sequence[str]) -> Answer | None:
        return responses.read_labels(response, choices, several=self.several_labels)

    def given_away(self, text: str, answer: Sequence[str], choices: Sequence[str]) -> bool:
        if are_letters(choices):  # a list of the choices names each letter, and "a" is also the article
            return bool(re.search(rf"(?i:answer(?: is)?)\W{{1,4}}{answer[0]}(?=[.)\n]|$)", text))
        return _singles_out(text, answer, choices)

    def constants(self, answers: Sequence[Answer]) -> list[Answer]:
        return commonest(answers)[:1]


@task_kind()
class Single(_OfLabels):
    prompt = "Which {question} fits the person in this clip? Choose one of: {choices}."
    answer_line = "gives one of the choices."

    def read_reply(self, response: str, choices: Sequence[str], prompt: str) -> Answer | None:
        return responses.read_labels(response, choices, prompt)


@task_kind()
class Multi(_OfLabels):
    prompt = "Which {question} fit the person in this clip? Choose all that apply from: {choices}."
    answer_line = "gives every choice that applies, separated by commas."
    main_metric = "f1"
    several_labels = True

    def read_reply(self, response: str, choices: Sequence[str], prompt: str) -> Answer | None:
        return responses.read_labels(response, choices, prompt, several=True)

    def constants(self, answers: Sequence[Answer]) -> list[Answer]:
        return _growing_sets(answers)

    def other_baselines(self, choices: Sequence[str]) -> dict[str, Answer]:
        return {"every_label": list(choices)}


@task_kind()
class Joint(_OfLabels):
    prompt = "Give the {question} of the person in this clip, one line for each. Choose from:\n{choices}"
    answer_line = "gives one choice for each question, in the order asked, separated by commas."
    several_questions = True

    def read(self, response: str, choices: Sequence[str]) -> Answer | None:
        return responses.read_joint(response, choices)

    def write(self, answer: Sequence[str], choices: Sequence[str]) -> str:
        names = responses.choices_by_question(choices)
        return "\n".join(f"{name}: {label}" for name, label in zip(names, answer, strict=True))

    def list_choices(self, choices: Sequence[str]) -> str:
        by_question = responses.choices_by_question(choices)
        return "\n".join(f"{name}: {', '.join(labels)}" for name, labels in by_question.items())

    def questions(self, choices: Sequence[str]) -> list[list[str]]:
        return list(responses.choices_by_question(choices).values())

    def classes(self, answer: Sequence[str]) -> list[str]:
        return [" + ".join(answer)] if answer else []

    def given_away(self, text: str, answer: Sequence[str], choices: Sequence[str]) -> bool:
        pairs = zip(answer, self.questions(choices), strict=True)
        return any(_singles_out(text, [label], labels) for label, labels in pairs)


@task_kind()
class Open(TaskKind):
    prompt = "What does the person in this clip feel? Give any words for emotions that fit, separated by commas."
    answer_line = "gives the words, separated by commas."
    main_metric = "wheel_f"
    several_labels = True
    open_vocabulary = True
    exact = False  # a rater's "not heard" reads as a denial

    def read(self, response: str, choices: Sequence[str]) -> Answer | None:
        return read_words(responses.readable_part(response))

    def constants(self, answers: Sequence[Answer]) -> list[Answer]:
        return _growing_sets(answers)


@task_kind()
class Text(TaskKind):
    prompt = "Watch this clip, and give its {question} in a sentence or two."
    main_metric = "rouge_l"
    exact = False  # ROUGE-L finds no words in "?!"

    def read(self, response: str, choices: Sequence[str]) -> Answer | None:
        return responses.read_text_answer(response)

    def write(self, answer: Sequence[str], choices: Sequence[str]) -> str:
        return answer[0]

    def judged_text(self, response: str) -> str:
        return (responses.read_text_answer(response) or [""])[0]

    def given_away(self, text: str, answer: Sequence[str], choices: Sequence[str]) -> bool:
        return any(len(reference.split()) > 3 and plain(reference) in plain(text) for reference in answer)

    def constants(self, answers: Sequence[Answer]) -> list[Answer]:
        return [references[:1] for references in super().constants(answers)]


@task_kind()
class Actions(TaskKind):
    prompt = (
        "What should be done for the person in this clip? List actions in order, each as <action>, from: {choices}."
    )
    answer_line = "gives the actions in the form asked for. Use angle brackets in that line only."
    main_metric = "overlap"

    def read(self, response: str, choices: Sequence[str]) -> Answer | None:
        return responses.read_actions(response)

    def write(self, answer: Sequence[str], choices: Sequence[str]) -> str:
        return ", ".join(f"<{action}>" for action in answer or ["dialogue"])

    def constants(self, answers: Sequence[Answer]) -> list[Answer]:
        return _growing_sets(answers)


@task_kind()
class Regression(TaskKind):
    prompt = "Rate the {question} of the person in this clip, on a scale from {choices}. Answer with one number."
    answer_line = "gives one number."
    main_metric = "ccc"
    numeric = True

    def read(self, response: str, choices: Sequence[str]) -> Answer | None:
        return ratings.read_rating(response, choices)

    def list_choices(self, choices: Sequence[str]) -> str:
        return " to ".join(choices)

    def constants(self, answers: Sequence[Answer]) -> list[Answer]:
        """Every constant has a CCC of 0, and the median has the least absolute error."""
        return [[ratings.as_text(round(median(float(answer[0]) for answer in answers), 6))]]


def _singles_out(text: str, answer: Sequence[str], choices: Sequence[str]) -> bool:
    """Whether the text names the answer more often than it names every other choice."""
    named = Counter(label for _, _, label in mentions(plain(text), choices))
    others = [named[label] for label in choices if label not in answer]
    return bool(others) and max(named[label] for label in answer) > max(others)


def _growing_sets(answers: Sequence[Answer]) -> list[Answer]:
    """The most used label, the two most used, and so on; and the commonest answer."""
    different, uses = commonest(answers), Counter(label for answer in answers for label in set(answer))
    ranked = [label for label, _ in Counter(label for answer in different for label in answer).most_common()]
    ranked.sort(key=lambda label: -uses[label])
    return [ranked[:length] for length in range(1, min(len(ranked), _LONGEST_CONSTANT) + 1)] + different[:1]
