"""Clips whose labels are known, against which raters are checked: the build's surest, or those that a table lists."""

from collections import Counter, defaultdict
from pathlib import Path

from curation.agreement.ballots import JOINER
from curation.agreement.fields import Field
from curation.core.digests import seeded_rank
from curation.core.errors import InputError, counted, some, suggest
from curation.core.io.numbers import read_number
from curation.core.io.user_files import place, read_table
from curation.core.progress import say
from curation.core.spelling import as_vote, fold_label
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.review.annotation.forms import rated_entries, voted_question
from curation.review.annotation.locator import CLIP_COLUMNS
from curation.review.annotation.need import SETTLED
from curation.tasks.label_maps import label_rules

Rules = dict[tuple[str, str], dict[str, str | None]]  # by source and question: what the tasks call each label


def known_clips(workspace: Workspace, clips: list[Row], count: int | None, table: Path | None) -> list[Row]:
    """Some of `clips`, which gain their `known` votes by question. The labels take turns, so no one answer passes."""
    if not count and not table:
        return []
    rules = _task_spellings(workspace)
    found = _listed(table, clips, rules) if table else _settled(clips, rules)
    if not found:
        raise InputError(
            "--known: no clip has a settled label yet. List some in a table, and name it with --known-from."
        )
    if count and len(found) < count:
        say(f"--known: labels are known for only {counted(len(found), 'clip')}.")
    seed, turns, ranked = workspace.settings.seed, Counter[str](), []
    found.sort(key=lambda pair: (len(pair[0]["answered"]), -_sureness(pair[0]), seeded_rank(seed, pair[0]["code"])))
    for clip, votes in found:
        first = next(iter(votes.values()))
        turns[first] += 1
        ranked.append((len(clip["answered"]), turns[first], clip, votes))
    ranked.sort(key=lambda entry: entry[:2])
    for *_, clip, votes in ranked[:count]:
        clip["known"] = votes
    return [entry[2] for entry in ranked[:count]]


def _sureness(clip: Row) -> float:
    return max((label["agreement"] or 0.0 for label in clip["sure"] or []), default=0.0)


def _task_spellings(workspace: Workspace) -> Rules:
    rules: Rules = defaultdict(dict)
    for source in workspace.sources:
        for _, _, entry in rated_entries(workspace, source):
            for question, labels in entry.questions.items():
                used = {old: new for old, new in label_rules(labels or [], entry.map).items() if new}
                rules[source, voted_question(workspace, source, question)].update(used)
    return rules


def _as_offered(labels: list[str], field: Field, spellings: dict[str, str | None]) -> str | None:
    """The vote that a rater would give for these labels. None where their page offers no such answer."""
    if field.scale:  # a bin's name says too little about the number
        number = read_number(labels[0])
        return None if number is None else f"{number:g}"
    if field.typed:
        return JOINER.join(sorted(map(as_vote, labels)))
    offered = {fold_label(choice) for choice in field.choices if choice not in field.dropped}
    named = [label if label in offered else fold_label(spellings.get(label) or "") for label in map(fold_label, labels)]
    return JOINER.join(sorted(set(map(as_vote, named)))) if offered.issuperset(named) else None


def _settled(clips: list[Row], rules: Rules) -> list[tuple[Row, dict[str, str]]]:
    found = []
    for clip in (clip for clip in clips if clip["need"] == SETTLED):
        sure = {label["question"]: label["answer"] for label in clip["sure"] or []}
        votes = {
            field.question: vote
            for field in clip["form"]
            if field.question in sure
            and (vote := _as_offered(sure[field.question], field, rules[clip["source"], field.question]))
        }
        if votes:
            found.append((clip, votes))
    return found


def _listed(path: Path, clips: list[Row], rules: Rules) -> list[tuple[Row, dict[str, str]]]:
    by_name = defaultdict(list)
    found: dict[str, tuple[Row, dict[str, str]]] = {}
    for clip in clips:
        for name in (clip["code"], clip["clip_id"], f"{clip['source']}/{clip['clip_id']}"):
            by_name[name].append(clip)
    for row in read_table(path, [], any_of=CLIP_COLUMNS).to_dicts():
        name, where = next(filter(None, map(row.get, CLIP_COLUMNS)), ""), place(path, row)
        meant = [clip for clip in by_name.get(name, []) if row.get("source") in (None, clip["source"])]
        if len(meant) != 1:
            hint = "Add a column `source`." if meant else suggest(name, (clip["clip_id"] for clip in clips))
            raise InputError(f"{where}: '{name}' is not one playable clip of the last build. {hint}")
        (clip,), votes = meant, {}
        for field in clip["form"]:
            if labels := field.labels([row.get(field.question) or ""]):
                spellings = rules[clip["source"], field.question]
                if not field.vote(labels, where) or not (vote := _as_offered(labels, field, spellings)):
                    raise InputError(f"{where}: raters are not offered {some(labels)}. Give a label of a task.")
                votes[field.question] = vote
        if not votes:
            raise InputError(f"{where}: the row needs a label under {' or '.join(f.question for f in clip['form'])}.")
        if found.setdefault(clip["code"], (clip, votes))[1] != votes:
            raise InputError(f"{where}: an earlier row gives '{name}' another label. Keep one.")
    if not found:
        raise InputError(f"{path} lists no clip. Give it a row for each clip whose label you know.")
    return list(found.values())
