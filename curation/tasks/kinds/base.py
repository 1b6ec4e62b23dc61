"""What a kind of task declares. No other code tests a kind's name."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import product
from typing import ClassVar, TypeVar

from curation.core.errors import InputError
from curation.core.registry import Registry, audible, registry

Answer = list[str]  # as in a release's `answer` column
_CANDIDATES = 25


class TaskKind:
    """How a task is asked, and how its answers are read and written. Subclass it, and set what differs."""

    prompt: ClassVar[str]  # the default; it may hold {question} and a manifest's fields, such as {choices}
    answer_line: ClassVar[str] = "gives what was asked for."  # ends 'write a last line that begins with "Answer:" and'
    main_metric: ClassVar[str]
    has_labels: ClassVar[bool] = False  # an answer is made of the task's labels, which votes and maps can give
    several_labels: ClassVar[bool] = False  # an answer, and so a vote, is a set of them
    several_questions: ClassVar[bool] = False  # an answer has one label for each question
    open_vocabulary: ClassVar[bool] = False  # an answer is a set of any words, and there are no choices
    numeric: ClassVar[bool] = False  # an answer is one number, and the choices are the two ends of its scale
    exact: ClassVar[bool] = True  # the gold answer, written and read again, scores 1

    @property
    def has_one_label(self) -> bool:
        return self.has_labels and not self.several_labels and not self.several_questions

    def read(self, response: str, choices: Sequence[str]) -> Answer | None:
        """The answer in a model's raw text. None where it gives none, or is ambiguous."""
        raise NotImplementedError

    def read_reply(self, response: str, choices: Sequence[str], prompt: str) -> Answer | None:
        """As `read`, for a kind that also needs the item's prompt, which may give the choices letters."""
        return self.read(response, choices)

    def write(self, answer: Sequence[str], choices: Sequence[str]) -> str:
        """An answer as a model would write it: the inverse of `read`."""
        return ", ".join(answer)

    def list_choices(self, choices: Sequence[str]) -> str:
        """What stands for {choices} in a prompt."""
        return ", ".join(choices)

    def questions(self, choices: Sequence[str]) -> list[list[str]]:
        """The labels on offer for each of an item's questions."""
        return [list(choices)]

    def classes(self, answer: Sequence[str]) -> list[str]:
        """The classes that an answer counts as, in F1 and in a confusion matrix."""
        return list(answer)

    def judged_text(self, response: str) -> str:
        """What a judge rates of a model's turn."""
        return response

    def given_away(self, text: str, answer: Sequence[str], choices: Sequence[str]) -> bool:
        """Whether a text that a model is shown tells it the answer."""
        return False

    def guesses(self, choices: Sequence[str]) -> list[Answer]:
        """For a kind with labels: the answers of a blind guess, each as likely as any other."""
        return [list(labels) for labels in product(*self.questions(choices))]

    def constants(self, answers: Sequence[Answer]) -> list[Answer]:
        """The answers among which the best constant one is looked for."""
        return commonest(answers)[:_CANDIDATES]

    def other_baselines(self, choices: Sequence[str]) -> dict[str, Answer]:
        """Further blind answers to an item, by their names."""
        return {}


def commonest(answers: Sequence[Answer]) -> list[Answer]:
    """Each different answer, the most frequent first."""
    counts = Counter(map(tuple, answers))
    return [list(answer) for answer in sorted(counts, key=lambda answer: (-counts[answer], answer))]


Kind = TypeVar("Kind", bound=type[TaskKind])


KINDS: Registry[TaskKind] = registry("task kind")


def task_kind(*, name: str | None = None) -> Callable[[Kind], Kind]:
    """Register a subclass of `TaskKind`. A manifest's task names it under `kind`.

    Args:
        name: By default the class's name in small letters.
    """

    def register(declared: Kind) -> Kind:
        called = (name or declared.__name__).lower()
        if not issubclass(declared, TaskKind) or declared.read is TaskKind.read:
            raise InputError(f"The task kind {called} must subclass curation.TaskKind, and have a method `read`.")
        if lacking := [field for field in ("prompt", "main_metric") if not hasattr(declared, field)]:
            raise InputError(f"The task kind {called} must set `{lacking[0]}`.")
        kind = declared()
        vars(kind).update({method: audible(getattr(kind, method)) for method in ("read", "write")})
        KINDS.add(called, kind, declared.__module__)
        return declared

    return register
