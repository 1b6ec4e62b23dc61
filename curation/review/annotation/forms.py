"""What raters are asked about a source's clips, and which answers its tasks can use."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from curation.agreement.ballots import JOINER, PERHAPS_NO_VOTE, VoteReader
from curation.core.errors import InputError, some, suggest
from curation.core.io.numbers import read_number
from curation.core.io.rating_page.page import CANT_TELL
from curation.core.io.user_files import column_name
from curation.core.labels import fold_label
from curation.core.workspace.layout import Workspace
from curation.core.workspace.manifest import SourceEntry, Task
from curation.core.workspace.sources import Question
from curation.tasks.kinds.base import KINDS
from curation.tasks.label_maps import label_rules

_ABSTAINS = re.compile(r"can ?(no|.)?t (tell|say)|do ?n.?t know|unsure|not sure|abstain|\?+")
_MOST_STEPS = 21  # of a scale that is offered as a list


@dataclass(frozen=True)
class Field:
    question: str
    choices: tuple[str, ...]  # none where the answer is any number on the scale
    accepted: frozenset[str] = frozenset()  # in lower case: the choices, and what every task maps onto them
    multi: bool = False
    scale: tuple[float, float] | None = None
    dropped: frozenset[str] = frozenset()  # the choices that every task maps to null

    @property
    def offered(self) -> list[str]:
        return [*self.choices, *([] if CANT_TELL in self.accepted else [CANT_TELL])]

    @property
    def instruction(self) -> str:
        if self.scale:
            return "A number from {:g} to {:g}.".format(*self.scale)
        return "Pick all that fit." if self.multi else "Pick one."

    def reader(self, missing: Sequence[str] = ()) -> VoteReader:
        return VoteReader(self.multi, bool(self.scale), self.accepted, missing)

    def vote(self, labels: Sequence[str], where: str) -> str | None:
        """What its `reader` found, as the votes table spells it, or None for an abstention."""
        strays = [label for label in labels if label not in self.accepted]
        if strays and all(map(_ABSTAINS.fullmatch, labels)):
            return None
        if len(labels) > 1 and not self.multi:
            raise InputError(f"{where}: {some(labels)} are several answers for {self.question}. Keep one.")
        gap = next((label.capitalize() for label in strays if label in PERHAPS_NO_VOTE), None)
        remedy = f"If it means no answer, add --missing {gap}." if gap else None
        if self.scale:
            number = read_number(labels[0])
            if number is None or not self.scale[0] <= number <= self.scale[1]:
                raise InputError(f"{where}: '{labels[0]}' is no {self.question}. {remedy or self.instruction}")
            return f"{number + 0.0:g}"
        if strays:
            hint = "It cannot go with labels." if _ABSTAINS.fullmatch(strays[0]) else suggest(strays[0], self.offered)
            raise InputError(f"{where}: '{strays[0]}' is not a label of {self.question}. {remedy or hint}")
        return JOINER.join(labels)


Form = tuple[Field, ...]


def rated_entries(workspace: Workspace, source: str) -> Iterator[tuple[str, Task, SourceEntry]]:
    """The tasks whose answers votes on this source can give."""
    for name, task in workspace.tasks.items():
        kind = KINDS[task.kind]
        if source in task.entries and (kind.has_labels or kind.numeric) and task.select == "gated":
            yield name, task, task.entry(source)


def voted_question(workspace: Workspace, source: str, question: str) -> str:
    return workspace.questions(source)[column_name(question)].of or column_name(question)


def forms_of(
    workspace: Workspace, sources: Sequence[str], questions: Sequence[str] = (), used_only: bool = False
) -> dict[str, Form]:
    """By source. With `questions`, only those; else with `used_only`, not the scales that no task reads."""
    if unknown := set(sources) - workspace.sources.keys():
        source = min(unknown)
        raise InputError(f"--source: params.yaml does not enable '{source}'. {suggest(source, workspace.sources)}")
    forms = {source: _form(workspace, source, used_only and not questions) for source in sources or workspace.sources}
    known, wanted = {field.question for form in forms.values() for field in form}, {*map(column_name, questions)}
    if unasked := wanted - known:
        question = min(unasked)
        raise InputError(f"--question: no task takes votes on '{question}'. {suggest(question, known)}")
    if not known:
        raise InputError(
            f"{workspace.manifest_file} has no task with `labels` for raters to pick from. Add one. A regression task "
            "needs a `scale` in the source's file."
        )
    forms = {source: tuple(f for f in form if f.question in (wanted or known)) for source, form in forms.items()}
    return {source: form for source, form in forms.items() if form}


def _form(workspace: Workspace, source: str, used_only: bool) -> Form:
    specs: dict[str, list[Question]] = {}
    for name, spec in workspace.questions(source).items():
        specs.setdefault(spec.of or name, []).append(spec)
    uses: dict[str, list[tuple[list[str], SourceEntry]]] = {}
    for _, _, entry in rated_entries(workspace, source):
        for question, labels in entry.questions.items():
            uses.setdefault(voted_question(workspace, source, question), []).append((labels or [], entry))
    fields = (_field(name, own, uses.get(name, [])) for name, own in specs.items() if name in uses or not used_only)
    return tuple(field for field in fields if field)


def _field(question: str, specs: list[Question], uses: list[tuple[list[str], SourceEntry]]) -> Field | None:
    for spec in specs:
        if spec.order:
            return Field(question, tuple(spec.order), frozenset(map(fold_label, spec.order)))
        if spec.scale:
            low, high = spec.scale
            stepped = spec.level == "ordinal" and low % 1 == high % 1 == 0 and high - low < _MOST_STEPS
            steps = range(int(low), int(high) + 1) if stepped else []
            return Field(question, tuple(map(str, steps)), scale=spec.scale)
    if not uses or any(entry.numeric for _, entry in uses):  # a number needs a scale
        return None
    rules = [label_rules(labels, entry.map) for labels, entry in uses]
    # A vote that one task neither lists nor maps would stop the build.
    accepted = frozenset.intersection(*map(frozenset, rules))
    listed = [label for labels, _ in uses for label in labels]
    dropped = [label for _, entry in uses for label, target in entry.map.items() if target is None]
    spelling = {fold_label(label): label for label in [*listed, *dropped]}
    choices = [label for folded, label in spelling.items() if folded in accepted] or sorted(accepted)
    unused = frozenset(choice for choice in choices if not any(own[fold_label(choice)] for own in rules))
    return Field(question, tuple(choices), accepted, any(spec.level == "multi" for spec in specs), dropped=unused)
