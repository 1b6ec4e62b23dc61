"""The methods section, from the settings that a release records and from its items."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from curation.core.errors import counted
from curation.core.tables import Row
from curation.core.workspace.variant import Variant
from curation.evaluation.leaderboard.standings import Column
from curation.evaluation.report.composition import composition, splits_in_order, with_classes
from curation.evaluation.results import rated_by
from curation.release.channel_needs import channel_needs
from curation.release.info import ReleaseInfo, TaskInfo
from curation.release.reader import Release
from curation.tasks.screening.gates import GATES

BENCHMARK_KEY = "benchmark:{}"  # no source's name has a colon
_ORIGINS = {
    "perceived": "what raters perceived",
    "acted": "what the actors were told to show",
    "given": "labels that came with the clips, without votes",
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


def methods(release: Release, columns: list[Column], stressed: Sequence[Mapping[str, Any]] = ()) -> list[Paragraph]:
    """`stressed` are results of `stress`."""
    info, needs = release.info, channel_needs(stressed)
    paragraphs: list[Sequence[str | Cite]] = [[*_overview(release), *_screening(release), _tools(info)]]
    for name, task in info.tasks.items():
        paragraphs.append([*_task(name, task, release.items.filter(task=name))])
        if name in needs:
            paragraphs[-1] = [*paragraphs[-1], f" {needs[name].sentence}"]
    paragraphs.append(list(_evaluation(info, columns)))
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
        f"{counted(len(info.tasks), 'task')}. "
    )
    if info.imported:
        return
    yield f"They ask about {counted(len(clips), 'clip')} from "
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
    # A corpus may have votes while its items take another label, such as what the actor was told to show.
    used = [panel for panel in info.agreement if len(release.items.filter(rated_by(panel)))]
    if ways := dict.fromkeys(_way(info, panel) for panel in used):
        needs = "; or ".join(_SURENESS[way].format(**rules) for way in ways)
        yield f"A label made from votes needed {counted(rules['min_raters'], 'rater')} or more, and {needs}. "
    if used and (excluded := len(rules["exclude_raters"])):
        yield f"The votes of {counted(excluded, 'rater')} were ignored. "
    if dropped := sum(info.dropped.values()):
        yield f"The curator dropped {counted(dropped, 'clip')}. "
    if info.decisions:
        yield f"The dataset card lists {counted(len(info.decisions), 'decision')} that the curator made by hand. "


def _fault(name: str, gate: Row) -> str:
    if gate.get("where"):
        return f"failed {_rule(gate['where'])}"
    if name in _GATES:
        return _GATES[name].format(**gate)
    return f"were {GATES[name].trips if name in GATES else 'past'} {gate['limit']:g} on the measure {name}"


def _rule(where: str) -> str:
    """A rule on speakers quotes their names, which a paper must not hold."""
    return "a rule on the speaker" if "speaker" in where.lower() else f"the rule {where}"


def _way(info: ReleaseInfo, panel: Row) -> str:
    if panel["level"] in ("ordinal", "interval"):
        return "scale"
    question = info.sources[panel["source"]].questions.get(panel["question"])
    return (question and question.label_by) or ("share" if panel["level"] == "multi" else "majority")


def _tools(info: ReleaseInfo) -> str:
    if info.imported:
        return f"The items were imported from their table by mme-emotion {info.toolkit}."
    parts = [f"the plug-in {name} {plugin.version}" for name, plugin in info.plugins.items()]
    parts += [f"{name} (revision {revision[:7]})" for name, revision in info.models.items()]
    used = f", using {_listed(parts)}" if parts else ""
    return f"The release was built by mme-emotion {info.toolkit} with the seed {info.settings['seed']}{used}."


def _task(name: str, task: TaskInfo, rows: pl.DataFrame) -> Iterator[str]:
    items, definition = with_classes(rows, task), task.definition
    classes = items["classes"].explode().drop_nulls().n_unique()
    yield f"The task {name}{f' ({task.title})' if task.title else ''} has {counted(len(items), 'item')}"
    yield f" in {classes} classes. " if classes > 1 else ". "
    if origins := [_ORIGINS[origin] for origin in sorted(set(rows["label_origin"]) & _ORIGINS.keys())]:
        yield f"Its answers are {_listed(origins, 'or')}. "
    for part in task.agreement:
        if part["alpha"] is not None and len(rows.filter(rated_by(part))):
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
            yield f"Only clips{scope} that meet {_rule(entry['where'])} were taken. "
        if left_out := [label for label, new in entry.get("map", {}).items() if new is None]:
            yield f"Clips{scope} with the label {_listed(left_out, 'or')} were left out. "
        yield from _merged(scope, entry.get("map", {}))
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


def _merged(scope: str, label_map: dict[str, str | None]) -> Iterator[str]:
    olds = defaultdict(list)
    for old, new in label_map.items():
        if new is not None and new != old:
            olds[new].append(old)
    if olds:
        yield f"Labels{scope} were mapped: {'; '.join(f'{_listed(names)} to {new}' for new, names in olds.items())}. "


def _splits(task: TaskInfo, items: pl.DataFrame) -> str:
    splits = splits_in_order(items)
    if len(splits) == 1:
        return f"All are in the {splits[0]} split."
    sizes = _listed([f"{items.filter(split=split).height:,} {split}" for split in splits])
    noun, text = ("fold", f"It is tested in {len(splits)} folds") if task.folds else ("split", f"It has {sizes} items")
    train, test = (sorted(set(items.filter(split=split)["corpus"])) for split in ("train", "test"))
    if task.fold_by:
        text += f", each of which holds out one {task.fold_by} ({_listed(list(task.fold_names.values()))})"
        text += " and trains on the others"
    elif train and test and set(train).isdisjoint(test):
        text += f": it trains on {_listed(train)}, and tests on {_listed(test)}"
    elif official := [source for source in task.official_splits if source in items["source"]]:
        text += f", following the official {noun}s of {_listed(official)}"
    return f"{text}. {_overlap(items, noun)}"


def _overlap(items: pl.DataFrame, noun: str) -> str:
    """Counted on the speakers that are known. Of the other items nothing is claimed."""
    known, unknown = items.drop_nulls("speaker"), items["speaker"].null_count()
    if known.is_empty():
        return f"The speakers are not known, so one may be in more than one {noun}."
    speakers = known.group_by("source", "speaker").agg(pl.n_unique("split"))
    if shared := speakers.filter(pl.col("split") > 1).height:
        found = f"For {shared:,} of {len(speakers):,}, a speaker is in more than one {noun}."
    else:
        found = f"No {'known ' if unknown else ''}speaker is in more than one {noun}."
    return found + (f" The speaker of {counted(unknown, 'item')} is not known, and may be." if unknown else "")


def _evaluation(info: ReleaseInfo, columns: list[Column]) -> Iterator[str]:
    if not columns:
        return
    tasks: dict[str, list[str]] = {}
    for column in (column for column in columns if len(column.tasks) == 1):
        tasks.setdefault(column.metric, []).append(column.title)
    yield f"Models are scored by {'; '.join(f'{metric} on {_listed(names)}' for metric, names in tasks.items())}. "
    if any(column.missed for column in columns):
        yield "A run that missed what a task is about is not ranked with runs that had it. "
    yield "A missing or unreadable answer counts as wrong. "
    if any(info.tasks[task].rules.numeric for column in columns for task in column.tasks):
        yield "On a scale, it counts as the end that is farthest from the true answer. "
    yield (
        "The 95% intervals come from a jackknife that leaves out one "
        "speaker or dialogue at a time. Two models are compared by a permutation test that swaps their scores within "
        "these groups, with p-values adjusted by Benjamini and Hochberg's method."
    )
