"""A task whose answer is a number takes the mean of a question's votes, or the corpus's own score.

That is one more question of the source, which reads the first one's votes. So the same votes can also be put into
bins for another task, and the filter, alpha and the human score come from the code that serves any question.
"""

from collections.abc import Iterable, Mapping

from curation.core.errors import InputError
from curation.core.io.user_files import column_name
from curation.core.registry import registry
from curation.core.workspace.manifest import Task
from curation.core.workspace.sources import Question


class MeanQuestion(Question):
    """Its answers are numbers, and carry the ends of their scale as their choices."""


def mean_question(question: str) -> str:
    return f"{column_name(question)}_averaged"


def mean_questions(questions: Mapping[str, Question], source: str, tasks: Iterable[Task]) -> dict[str, Question]:
    found: dict[str, Question] = {}
    for task in (task for task in tasks if source in task.entries and registry("task kind")[task.kind].numeric):
        for asked in task.entry(source).questions:
            name = column_name(asked)
            voted = questions[name].of or name
            readings = [questions[name], *(spec for other, spec in questions.items() if (spec.of or other) == voted)]
            if any(spec.order for spec in readings):
                raise InputError(
                    f"A `{task.kind}` task needs numbers, and the question '{asked}' of {source} has an `order` of "
                    "labels. Give it a `scale` of numbers in the source's file, or use `kind: single`."
                )
            scale = next((spec.scale for spec in readings if spec.scale), None)
            found[mean_question(asked)] = MeanQuestion(level="interval", scale=scale, of=voted)
    return found
