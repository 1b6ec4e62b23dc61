"""`merge_votes`: a task counts a question's votes under its own labels.

That is one more question of the source, which reads the first one's votes. So its labels, filter, alpha, raters and
human score all come from the merged votes, by the code that serves any question.
"""

from collections.abc import Collection, Mapping

from curation.core.digests import digest
from curation.core.errors import InputError
from curation.core.io.user_files import column_name
from curation.core.spelling import as_vote
from curation.core.workspace.manifest import SourceEntry, Task
from curation.core.workspace.mean_questions import mean_question, mean_questions
from curation.core.workspace.sources import Question


class MergedQuestion(Question):
    merges: dict[str, str]  # from a vote to the vote that it counts as


def counted_question(entry: SourceEntry, question: str) -> str:
    """The name under which the votes are counted for this entry."""
    if entry.numeric:
        return mean_question(question)
    merges = _merges(entry, question)
    return f"{column_name(question)}_merged_{digest(sorted(merges.items()))[:6]}" if merges else column_name(question)


def with_merged_questions(
    questions: Mapping[str, Question], source: str, tasks: Collection[Task]
) -> dict[str, Question]:
    """A source's questions, and those that the tasks make of them."""
    merged = {}
    for entry in (task.entry(source) for task in tasks if source in task.entries):
        for asked in entry.questions:
            name, merges = column_name(asked), _merges(entry, asked)
            if not merges:
                continue
            question = questions[name]
            if question.on_a_scale:
                raise InputError(
                    f"`merge_votes` is for categories, and the question '{asked}' of {source} is a scale. "
                    "Remove the key from the manifest: `map` alone renames the steps or bins of a scale."
                )
            merged[counted_question(entry, asked)] = MergedQuestion(
                level=question.level, label_by=question.label_by, of=question.of or name, merges=merges
            )
    return {**questions, **merged, **mean_questions(questions, source, tasks)}


def _merges(entry: SourceEntry, question: str) -> dict[str, str]:
    # A joint task's map also holds the targets of its other questions.
    labels = set(map(as_vote, entry.questions[question] or []))
    renames = {as_vote(old): as_vote(new) for old, new in entry.map.items() if new and entry.merge_votes}
    return {old: new for old, new in renames.items() if new in labels}
