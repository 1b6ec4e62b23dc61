"""The methods section, from the settings that a release records and from its items."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from curation.core.errors import counted
from curation.core.tables import Row
from curation.core.workspace.variant import Variant
from curation.evaluation.leaderboard.standings import Column
from curation.evaluation.report.composition import composition, splits_in_order, with_classes
from curation.release.info import ReleaseInfo, TaskInfo
from curation.release.reader import Release
from curation.tasks.screening.gates import GATES

BENCHMARK_KEY = "benchmark:{}"  # no source's name has a colon
_ORIGINS = {
    "perceived": "what raters perceived",
    "acted": "what the actors were told to show",
    "model": "model-labelled",
    "simulated": "from simulated votes",
}
_GATES = {
    "too_short": "were shorter than {limit:g} s",
    "too_long": "were longer than {limit:g} s",
    "silent": "peaked under {limit:g} dBFS",
    "clipped": "had over {limit:.0%} of their samples at full scale",
    "black": "had over {limit:.0%} black frames",
    "frozen": "had over {limit:.0%} frozen frames",
    "no_face": "showed a face in under {limit:.0%} of their frames",
    "transcript_mismatch": "matched their transcript by under {limit:g}",
    "duplicate": "were copies of others",
}
_SURENESS = {
    "majority": "at least {min_share:.0%} of the votes, with no tie",
    "dawid_skene": "a probability of at least {min_probability:g} under Dawid and Skene's model",
    "share": "the ticks of {label_share:.0%} of the raters, with a mean overlap of at least {min_overlap:g}",
    "scale": "votes that lie on average within {max_spread:.0%} of the scale from their centre",
}


@dataclass(frozen=True)
class Cite:
    key: str


Paragraph = list[str | Cite]  # pieces, with their spaces


def methods(release: Release, columns: list[Column]) -> list[Paragraph]:
    info = release.info
    paragraphs: list[Sequence[str | Cite]] = [
        [*_overview(release), *_screening(release), *_tools(info)],
        *([*_task(name, task, release.items.filter(task=name))] for name, task in info.tasks.items()),
        list(_evaluation(info, columns)),
    ]
    return [list(paragraph) for paragraph in paragraphs if paragraph]


def _listed(words: list[str], last: str = "and") -> str:
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def _overview(release: Release) -> Iterator[str | Cite]:
    info, clips = (
        release.info,
        release.items.sort("duration", nulls_last=True).unique(["source", "clip_id"], keep="first"),
    )
    yield info.title or info.benchmark
    if info.citation:
        yield Cite(BENCHMARK_KEY.format(info.benchmark))
    yield (
        f" (version {info.version}, fingerprint {info.fingerprint}) has {counted(len(release.items), 'item')} in "
        f"{counted(len(info.tasks), 'task')}. They ask about {counted(len(clips), 'clip')} from "
    )
    for at, (name, source) in enumerate(info.sources.items()):
        yield ("" if at == 0 else " and " if at == len(info.sources) - 1 else ", ") + (source.title or name)
        yield Cite(name)
    yield ". "
    whole = composition(clips.with_columns(classes=pl.lit([], pl.List(pl.String)))).row(-1, named=True)
    if whole["hours"]:
        length = f"{whole['hours']:,.1f} hours" if whole["hours"] >= 1 else f"{60 * whole['hours']:.1f} minutes"
        yield f"The {'clips with media' if clips['duration'].has_nulls() else 'clips'} last {length} in all. "
    if whole["speakers"]:
        unknown = clips["speaker"].null_count()
        rest = f", and that of {counted(unknown, 'clip')} is not" if unknown else ""
        yield f"{counted(whole['speakers'], 'speaker')} {'is' if whole['speakers'] == 1 else 'are'} known{rest}. "
    if any(source.demonstration for source in info.sources.values()):
        yield "This is a demonstration with synthetic media and simulated votes. Its scores say nothing of a model. "


def _screening(release: Release) -> Iterator[str]:
    info = release.info
    if not (gated := [name for name, task in info.tasks.items() if task.select != "given"]):
        return
    scope = "" if len(gated) == len(info.tasks) else f" of {_listed(gated)}"
    has_media = release.items["duration"].count() or release.items["withheld"].count()
    gates = {name: gate for name, gate in info.settings["gates"]["clip"].items() if gate["action"] == "drop"}
    if faults := [_fault(name, gate) for name, gate in gates.items() if has_media or gate.get("where")]:
        yield f"Clips{scope} were left out if they {_listed(faults, 'or')}. "
    rules = info.settings["agreement"]
    if ways := dict.fromkeys(_way(info, panel) for panel in info.agreement):
        needs = "; or ".join(_SURENESS[way].format(**rules) for way in ways)
        yield f"A label made from votes needed {counted(rules['min_raters'], 'rater')} or more, and {needs}. "
    if excluded := len(rules["exclude_raters"]):
        yield f"The votes of {counted(excluded, 'rater')} were ignored. "
    if dropped := sum(info.dropped.values()):
        yield f"The curator dropped {counted(dropped, 'clip')}. "
    if info.decisions:
        yield f"The dataset card lists {counted(len(info.decisions), 'decision')} that the curator made by hand. "


def _fault(name: str, gate: Row) -> str:
    if gate.get("where"):
        return f"failed the rule {gate['where']}"
    if name in _GATES:
        return _GATES[name].format(**gate)
    return f"were {GATES[name].trips if name in GATES else 'past'} {gate['limit']:g} on the measure {name}"


def _way(info: ReleaseInfo, panel: Row) -> str:
    if panel["level"] in ("ordinal", "interval"):
        return "scale"
    question = info.sources[panel["source"]].questions.get(panel["question"])
    return (question and question.label_by) or ("share" if panel["level"] == "multi" else "majority")


def _tools(info: ReleaseInfo) -> Iterator[str]:
    parts = [f"the plug-in {name} {plugin.version}" for name, plugin in info.plugins.items()]
    parts += [f"{name} (revision {revision[:7]})" for name, revision in info.models.items()]
    used = f", using {_listed(parts)}" if parts else ""
    yield f"The release was built by mme-emotion {info.toolkit} with the seed {info.settings['seed']}{used}."


def _task(name: str, task: TaskInfo, rows: pl.DataFrame) -> Iterator[str]:
    items, definition = with_classes(rows, task), task.definition
    classes = items["classes"].explode().drop_nulls().n_unique()
    yield f"The task {name}{f' ({task.title})' if task.title else ''} has {counted(len(items), 'item')}"
    yield f" in {classes} classes. " if classes > 1 else ". "
    if origins := [_ORIGINS[origin] for origin in sorted(set(rows["label_origin"]) & _ORIGINS.keys())]:
        yield f"Its answers are {_listed(origins, 'or')}. "
    for part in task.agreement:
        if part["alpha"] is not None:
            yield f"Krippendorff's alpha on its {part['question']} items from {part['source']} is {part['alpha']:.2f}. "
    if task.select == "given":
        yield "The items are the sources' own, as given. "
    entries = {
        source: entry
        for source, entry in definition["from"].items()
        if isinstance(entry, dict) and source in rows["source"]
    }
    for scope, entry in {"": definition, **{f" of {source}": entry for source, entry in entries.items()}}.items():
        if entry.get("where"):
            yield f"Only clips{scope} with {entry['where']} were taken. "
        if left_out := [label for label, new in entry.get("map", {}).items() if new is None]:
            yield f"Clips{scope} with the label {_listed(left_out, 'or')} were left out. "
    if quotas := [f"{quota:,} from {source}" for source, quota in task.quotas.items() if source in rows["source"]]:
        evenly = ", as evenly over the classes as they allow" if definition.get("balance") else ""
        yield f"It takes at most {_listed(quotas)}{evenly}. "
    elif definition.get("balance"):
        yield "Its classes were balanced. "
    if guessers := definition.get("without_shortcuts"):
        yield f"Items were removed to lower the lead over chance of blind guessers ({', '.join(guessers)}). "
    if variants := sorted({Variant.stored(text).description for text in set(rows["variant"].drop_nulls())}):
        yield f"Its media are altered: {'; or '.join(variants)}. "
    yield _splits(task, items)


def _splits(task: TaskInfo, items: pl.DataFrame) -> str:
    """What is said of overlap is counted here, and not taken from the settings."""
    splits = splits_in_order(items)
    if len(splits) == 1:
        return f"All are in the {splits[0]} split."
    sizes = _listed([f"{items.filter(split=split).height:,} {split}" for split in splits])
    noun, text = ("fold", f"It is tested in {len(splits)} folds") if task.folds else ("split", f"It has {sizes} items")
    if official := [source for source in task.official_splits if source in items["source"]]:
        text += f", following the official {noun}s of {_listed(official)}"
    unit, key = (
        ("group of related clips", ["group"]) if items["speaker"].has_nulls() else ("speaker", ["source", "speaker"])
    )
    shared = items.group_by(key).agg(pl.n_unique("split")).filter(pl.col("split") > 1).height
    if shared:
        return f"{text}. For {shared:,} of {items.select(key).n_unique():,}, a {unit} is in more than one {noun}."
    return f"{text}. No {unit} is in more than one {noun}."


def _evaluation(info: ReleaseInfo, columns: list[Column]) -> Iterator[str]:
    if not columns:
        return
    tasks: dict[str, list[str]] = {}
    for column in (column for column in columns if len(column.tasks) == 1):
        tasks.setdefault(column.metric, []).append(column.title)
    yield f"Models are scored by {'; '.join(f'{metric} on {_listed(names)}' for metric, names in tasks.items())}. "
    yield "A missing or unreadable answer counts as wrong. "
    if any(info.tasks[task].rules.numeric for column in columns for task in column.tasks):
        yield "On a scale, it counts as the end that is farthest from the true answer. "
    yield (
        "The 95% intervals come from a jackknife that leaves out one "
        "speaker or dialogue at a time. Two models are compared by a permutation test that swaps their scores within "
        "these groups, with p-values adjusted by Benjamini and Hochberg's method."
    )
