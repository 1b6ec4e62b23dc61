"""The dataset card, written from the release's own rows."""

import io
import re
from typing import Any, get_args

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined
from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from curation import tables
from curation.agreement.text import human_remark
from curation.digests import digest
from curation.release.reading import Release
from curation.workspace.manifest import LABEL_KINDS
from curation.workspace.sources import Sharing

_quoted = DoubleQuotedScalarString  # the Hub reads YAML 1.1, where a bare `no` (Norwegian) is false
ALL = "all"  # the config that holds every task
_HUB_LICENSES = re.compile(r"cc0-1\.0|cc-by(-nc)?(-sa|-nd)?-4\.0|odbl|odc-by|mit|apache-2\.0")


def render_card(release: Release) -> str:
    environment = Environment(
        loader=PackageLoader("curation.release", "."),
        undefined=StrictUndefined,
        finalize=_as_markdown,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    info, items = release.info, release.items
    body = environment.get_template("card.md.j2").render(
        info=info,
        items=len(items),
        tasks={name: _task_facts(items.filter(task=name), task.kind) for name, task in info.tasks.items()},
        human=[
            (name, part, human_remark(part["human"]))
            for name, task in info.tasks.items()
            for part in task.agreement
            if part["human"]
        ],
        source_items=dict(items["source"].value_counts().iter_rows()),
        without_media=items.filter(~pl.col("has_video") & ~pl.col("has_audio")).height,
        without_votes=items.filter(pl.col("agreement").is_null()).height,
        strictest=min((source.license.share for source in info.sources.values()), key=get_args(Sharing).index),
        split="test" if "test" in items["split"] else items["split"][0],
    )
    front, yaml = io.StringIO(), YAML()
    yaml.width = 200
    yaml.dump(_metadata(release), front)
    return f"---\n{front.getvalue()}---\n\n{body}"


def label_counts(items: pl.DataFrame) -> list[tuple[str, int]]:
    """Each label's number of items, the commonest first."""
    counts = items.select(pl.col("answer").explode().drop_nulls()).group_by("answer").len()
    return counts.sort("len", "answer", descending=[True, False]).rows()


def _task_facts(items: pl.DataFrame, kind: str) -> dict[str, Any]:
    return {
        "labels": label_counts(items) if kind in LABEL_KINDS else [],
        "sources": sorted(set(items["source"])),
        "origins": sorted(set(items["label_origin"])),
        "prompts": sorted({"the authors'" if origin == "authors" else "ours" for origin in items["prompt_origin"]}),
        "agreement": items["agreement"].mean(),
        "variants": sorted(set(items["variant"].drop_nulls())),
    }


def _metadata(release: Release) -> dict[str, Any]:
    info, items = release.info, release.items
    # `datasets` keys its cache on this YAML and not on the files: without a digest it would serve old rows.
    description = f"version {info.version}, fingerprint {info.fingerprint}, files {digest(info.files)[:16]}"

    def config(name: str) -> dict[str, Any]:
        shards = {
            split: [
                shard
                for task, about in info.tasks.items()
                if name in (ALL, task) and split in about.splits
                for shard in about.splits[split].shards
            ]
            for split in tables.SPLITS
        }
        return {
            "config_name": _quoted(name),
            **({"default": True} if name == ALL else {}),
            "description": description,
            "data_files": [{"split": split, "path": paths} for split, paths in shards.items() if paths],
        }

    licenses = sorted({source.license.name.lower() for source in info.sources.values()})
    standard = len(licenses) == 1 and _HUB_LICENSES.fullmatch(licenses[0])
    languages = {code.lower().partition("-")[0] for code in items["language"].drop_nulls().unique()}
    return {
        "pretty_name": _quoted(info.title or info.benchmark),
        **({"license": licenses[0]} if standard else {"license": "other", "license_name": "per-source"}),
        "language": [_quoted(code) for code in sorted(languages) if re.fullmatch("[a-z]{2,3}", code)],
        "task_categories": ["video-classification", "audio-classification"],
        "tags": ["emotion", "benchmark", "mme-emotion"],
        "configs": [config(name) for name in [ALL, *info.tasks]],
    }


def _as_markdown(value: object) -> str:
    """Every value in the card is one line of plain text, whatever a corpus or a curator wrote in it."""
    if isinstance(value, float):
        return f"{value:.4f}".rstrip("0").rstrip(".")
    if isinstance(value, int):
        return f"{value:,}"
    text = "unknown" if value is None else " ".join(str(value).split())
    return re.sub(r"([\\`*\[\]|#$~]|(?<!\w)_|_(?!\w))", r"\\\1", text).replace("&", "&amp;").replace("<", "&lt;")
