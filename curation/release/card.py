"""The dataset card, written from the release's own rows."""

import io
import re
from typing import Any, get_args

import polars as pl
from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from curation.agreement.text import human_remark
from curation.core import tables
from curation.core.digests import digest
from curation.core.errors import counted
from curation.core.markdown import escape_markdown
from curation.core.pages import text_templates
from curation.core.terminal import printable
from curation.core.workspace.sources import Sharing
from curation.core.workspace.variant import Variant
from curation.release.info import ReleaseInfo, TaskInfo
from curation.release.licences import known_licence, licence_url
from curation.release.reader import Release

_quoted = DoubleQuotedScalarString  # the Hub reads YAML 1.1, where a bare `no` (Norwegian) is false
ALL = "all"  # the config that holds every task which does not stand apart
_SIZES = ["n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M"]


class _Markdown(str):
    """Text that is ready to stand in the card."""


def _render(template: str, **values: Any) -> str:
    return (
        text_templates(finalize=_as_markdown)
        .get_template(f"release/{template}")
        .render(counted=counted, code_block=_code_block, known_licence=known_licence, licence_url=licence_url, **values)
    )


def render_terms(release: Release) -> str:
    info, items = release.info, release.items
    return _render(
        "LICENSE.md.j2",
        info=info,
        with_media=set(items.filter(pl.col("has_video") | pl.col("has_audio"))["source"]),
        variants={name: _variants(items.filter(source=name)) for name in info.sources},
    )


def render_eval_file(info: ReleaseInfo) -> str:
    """eval.yaml, by which the Hub knows a dataset as a benchmark and gathers models' results on it."""
    tested = [name for name, task in info.tasks.items() if "test" in task.splits]
    return _as_yaml(
        {
            "name": _quoted(info.title or info.benchmark),
            "description": _quoted(info.description or f"The emotion benchmark {info.benchmark}."),
            "evaluation_framework": "inspect-ai",
            "tasks": [{"id": _quoted(name), "config": _quoted(name), "split": "test"} for name in tested],
        }
    )


def render_card(release: Release) -> str:
    info, items = release.info, release.items
    default_splits = {split for task in next(iter(tasks_by_config(info).values())) for split in info.tasks[task].splits}
    body = _render(
        "card.md.j2",
        withheld=dict(items["withheld"].drop_nulls().value_counts().rows()),
        incomplete=sorted(set(items.drop_nulls("withheld")["source"])),
        linked=set(items.drop_nulls(["withheld", "url"])["source"]),
        people={name: sorted(items[name].fill_null("unknown").value_counts().rows()) for name in ("sex", "language")},
        ages=items["age"].drop_nulls().cast(int).to_list(),
        info=info,
        items=len(items),
        tasks={name: _task_facts(items.filter(task=name), task.has_labels) for name, task in info.tasks.items()},
        folded={name: _fold_facts(items.filter(task=name), task) for name, task in info.tasks.items() if task.folds},
        human=[
            (name, part, human_remark(part["human"]))
            for name, task in info.tasks.items()
            for part in task.agreement
            if part["human"]
        ],
        source_items=dict(items["source"].value_counts().iter_rows()),
        languages={name: _languages(items.filter(source=name)) for name in info.sources},
        without_media=items["duration"].null_count(),
        without_votes=items.filter(pl.col("agreement").is_null(), pl.col("answer").is_not_null()).height,
        strictest=min((source.license.share for source in info.sources.values()), key=get_args(Sharing).index),
        split="test" if "test" in default_splits else min(default_splits),
        media=_media_in(items),
    )
    return f"---\n{_as_yaml(_metadata(release))}---\n\n{body}"


def _as_yaml(value: dict[str, Any]) -> str:
    text, yaml = io.StringIO(), YAML()
    yaml.width = 200
    yaml.dump(value, text)
    return text.getvalue()


def tasks_by_config(info: ReleaseInfo) -> dict[str, list[str]]:
    """The default config comes first."""
    pooled = {ALL: info.pooled_tasks} if info.pooled_tasks else {}
    return pooled | {name: [name] for name in info.tasks}


def label_counts(items: pl.DataFrame) -> list[tuple[str, int]]:
    """Each label's number of items, the commonest first."""
    counts = items.select(pl.col("answer").explode().drop_nulls()).group_by("answer").len()
    return counts.sort("len", "answer", descending=[True, False]).rows()


def _task_facts(items: pl.DataFrame, has_labels: bool) -> dict[str, Any]:
    return {
        "labels": label_counts(items) if has_labels else [],
        "sources": sorted(set(items["source"])),
        "origins": sorted(set(items["label_origin"])),
        "prompts": sorted({"the authors'" if origin == "authors" else "ours" for origin in items["prompt_origin"]}),
        "agreement": items["agreement"].mean(),
        "variants": _variants(items),
    }


def _media_in(items: pl.DataFrame) -> list[str]:
    """Which of video and audio the items have, also where an edition withholds them."""
    shipped = set(items.drop_nulls("duration")["modality"])
    return [medium for medium, lacking in {"video": "voice", "audio": "face"}.items() if shipped - {lacking}]


def _languages(items: pl.DataFrame) -> list[str]:
    """Each with whether it was declared or detected, where the release records that."""
    known = items.select("language", "language_origin").drop_nulls("language").unique().sort(pl.all())
    return [f"{language} ({origin})" if origin else language for language, origin in known.rows()]


def _variants(items: pl.DataFrame) -> list[str]:
    return sorted({Variant.stored(variant).description for variant in items["variant"].drop_nulls().unique()})


def _fold_facts(items: pl.DataFrame, task: TaskInfo) -> dict[str, Any]:
    def span(counts: pl.Series) -> str:
        return " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))

    folds = items.group_by("fold").agg(pl.len(), pl.n_unique("group"))
    makers = {"the corpus" if source in task.official_splits else "this release" for source in items["source"].unique()}
    labelled = task.has_labels and not items["answer"].has_nulls()
    return {
        "count": len(folds),
        "names": ", ".join(f"{number} is {name}" for number, name in task.fold_names.items()),
        "maker": " and ".join(sorted(makers)),
        "sizes": span(folds["len"]),
        "groups": span(folds["group"]),
        "gap": f"{100 * _largest_gap(items):.1f} points" if labelled else "-",
    }


def _largest_gap(items: pl.DataFrame) -> float:
    whole = dict(label_counts(items))
    return max(
        abs(own.get(label, 0) / len(fold) - count / len(items))
        for fold in items.select("fold", "answer").partition_by("fold")
        for own in [dict(label_counts(fold))]
        for label, count in whole.items()
    )


def _metadata(release: Release) -> dict[str, Any]:
    info, items = release.info, release.items
    # `datasets` keys its cache on this YAML and not on the files: without a digest it would serve old rows.
    description = f"version {info.version}, fingerprint {info.fingerprint}, files {digest(info.files)[:16]}"

    configs = tasks_by_config(info)

    def config(name: str, tasks: list[str]) -> dict[str, Any]:
        shards = {
            split: [
                shard
                for task in tasks
                if split in info.tasks[task].splits
                for shard in info.tasks[task].splits[split].shards
            ]
            for split in tables.SPLITS
        }
        return {
            "config_name": _quoted(name),
            **({"default": True} if name == next(iter(configs)) else {}),
            "description": description,
            "data_files": [{"split": split, "path": paths} for split, paths in shards.items() if paths],
        }

    known = [known_licence(source.license) for source in info.sources.values()]
    licence, *others = {own.hub_name if own else None for own in known}
    media = _media_in(items)
    languages = {code.lower().partition("-")[0] for code in items["language"].drop_nulls().unique()}
    return {
        "pretty_name": _quoted(info.title or info.benchmark),
        **(
            {"license": licence}
            if licence and not others
            else {"license": "other", "license_name": "per-source", "license_link": "LICENSE.md"}
        ),
        "language": [_quoted(code) for code in sorted(languages) if re.fullmatch("[a-z]{2,3}", code)],
        "task_categories": [f"{medium}-classification" for medium in media] or ["other"],
        "size_categories": [_SIZES[min(max(len(str(len(items))) - 3, 0), len(_SIZES) - 1)]],
        "tags": ["emotion", "benchmark", "mme-emotion", *media],
        "configs": [config(name, tasks) for name, tasks in configs.items()],
    }


def _code_block(text: str) -> _Markdown:
    """With a fence that the text cannot close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    language = "bibtex" if text.lstrip().startswith("@") else "text"
    return _Markdown("\n".join([fence + language, *map(printable, text.strip().splitlines()), fence]))


def _as_markdown(value: object) -> str:
    """Every value in the card is one line of plain text, whatever a corpus or a curator wrote in it."""
    if isinstance(value, _Markdown):
        return value
    if isinstance(value, float):
        return f"{value:.4f}".rstrip("0").rstrip(".")
    if isinstance(value, int):
        return f"{value:,}"
    return "unknown" if value is None else escape_markdown(str(value))
