"""What raters are asked about a source's clips, and which answers its tasks can use."""

from collections.abc import Iterator, Sequence

from curation.agreement.fields import Field
from curation.core.errors import InputError, suggest
from curation.core.io.user_files import column_name
from curation.core.spelling import fold_label
from curation.core.workspace.layout import Workspace
from curation.core.workspace.manifest import SourceEntry, Task
from curation.core.workspace.sources import Question
from curation.tasks.kinds.base import KINDS
from curation.tasks.label_maps import label_rules

_MOST_STEPS = 21  # of a scale that is offered as a list
_USUAL_ENDS = {
    "valence": ("very negative", "very positive"),
    "sentiment": ("very negative", "very positive"),
    "arousal": ("very calm", "very agitated"),
    "activation": ("very calm", "very agitated"),
    "dominance": ("not in control", "fully in control"),
    "intensity": ("very weak", "very strong"),
}
Form = tuple[Field, ...]


def rated_entries(workspace: Workspace, source: str) -> Iterator[tuple[str, Task, SourceEntry]]:
    """The tasks whose answers votes on this source can give."""
    for name, task in workspace.tasks.items():
        kind = KINDS[task.kind]
        if (
            source in task.entries
            and task.select == "gated"
            and (kind.has_labels or kind.numeric or kind.open_vocabulary)
        ):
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
            return Field(question, tuple(map(str, steps)), scale=spec.scale, ends=_ends(question, specs))
        if spec.level == "open":
            return Field(question, multi=True, typed=True)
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


def _ends(question: str, specs: list[Question]) -> tuple[str, str]:
    """What a scale's ends mean: as the source's file says, else by its bins or its name."""
    stated = [spec.ends for spec in specs if spec.ends]
    binned = [(spec.bins.labels[0], spec.bins.labels[-1]) for spec in specs if spec.bins]
    return next(iter(stated + binned), _USUAL_ENDS.get(question, ("lowest", "highest")))
