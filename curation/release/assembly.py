"""Join the stages' tables into a release's rows, and describe it."""

import re
from typing import Any

import polars as pl

from curation.core import tables
from curation.core.files import read_json
from curation.core.registry import plugins_in_use, registry
from curation.core.tables import Row
from curation.core.workspace.gates import Gates
from curation.core.workspace.layout import Workspace
from curation.corpora.generated import makers
from curation.media.clips import ClipStore, Recipe
from curation.release import raters
from curation.release.channel_needs import channel_needs, read_stress_results, stress_files
from curation.release.columns import MEDIA
from curation.release.fingerprint import item_digests
from curation.release.info import CueColumn, PluginInfo, Redaction, ReleaseInfo, TaskInfo
from curation.release.shards import media_cell
from curation.tasks.screening.withdrawal import REDACTIONS

_HAS_MEDIA = pl.col("has_video") | pl.col("has_audio")
_OF_AN_ENDPOINT = {"approve", "options"}  # a cue's settings that may name a host or an account
_STRICTNESS = {"off": 0, "warn": 1, "drop": 2, "fail": 2}
_FROM_SOUND = ["transcript_match", "transcript_doubt", "words", "word_times", "turns", "audio_cues", "audio_measures"]
_FROM_PICTURE = ["visual_cues", "visual_measures"]


def joined_items(workspace: Workspace) -> pl.DataFrame:
    """Each item with its clip's recipe and evidence."""
    items = tables.ITEMS.read(workspace.build)
    for table in (tables.TRANSCRIPTS, tables.CUES, tables.CLIPS, tables.OUTCOMES):
        part = table.read(workspace.build)
        items = items.join(part, on=tables.CLIP, how="left", suffix=f"_{table.name}", maintain_order="left")
    items = _with_cue_columns(items, workspace)
    heard, is_declared = pl.when("has_audio"), pl.col("language_clips").is_not_null()
    items = items.with_columns(
        pl.when(_HAS_MEDIA).then(pl.col("duration", "start", "end", *tables.FRAMING)),
        # Evidence about a modality that the item does not ship would mislead a judge.
        heard.then(pl.col(_FROM_SOUND)),
        pl.when("has_video").then(pl.col(_FROM_PICTURE)),
        transcript=pl.coalesce(heard.then("transcript"), "text"),
        transcript_origin=pl.coalesce(
            heard.then("transcript_origin"), pl.when(pl.col("text").is_not_null()).then(pl.lit("corpus"))
        ),
        withheld=pl.lit(None, pl.String),
        media_sha256=pl.when(_HAS_MEDIA).then("sha256"),
        language=pl.coalesce("language_clips", "language"),
        language_origin=pl.when(is_declared).then(pl.lit("declared")).otherwise("language_origin"),
        corpus=pl.coalesce("corpus", "source"),
    )
    recipe = pl.struct(tables.RECIPE)
    replies = tables.CLIPS.read(workspace.build).select("source", answer_clip="clip_id", answer_recipe=recipe)
    items = items.join(replies, on=["source", "answer_clip"], how="left", maintain_order="left")
    return items.with_columns(item_digests(items))


def _cue_columns(workspace: Workspace) -> dict[str, Row]:
    return read_json(tables.about_cue_columns(workspace.build)) if tables.cue_columns(workspace.build) else {}


def _with_cue_columns(items: pl.DataFrame, workspace: Workspace) -> pl.DataFrame:
    """A column is null where its cue read a part of the clip that the item does not ship."""
    shipped = {
        "sound": pl.col("has_audio") | ~pl.col("has_audio_clips"),
        "picture": pl.col("has_video") | ~pl.col("has_video_clips"),
    }
    joined = items.join(tables.CUE_COLUMNS.read(workspace.build), tables.CLIP, "left", maintain_order="left")
    return joined.with_columns(
        pl.when(_HAS_MEDIA, *(shipped[part] for part in about["read"] if part in shipped)).then(name)
        for name, about in _cue_columns(workspace).items()
    )


def recipes_of(row: Row) -> dict[str, Recipe]:
    """By the prefix of the columns that each fills."""
    holders = {"": row if row["media_sha256"] else None, "answer_": row["answer_recipe"]}
    return {prefix: Recipe.of(holder) for prefix, holder in holders.items() if holder}


def recipes(items: pl.DataFrame) -> list[Recipe]:
    needed = items.select(*tables.RECIPE, "variant", "media_sha256", "answer_recipe")
    needed = needed.filter(pl.col("media_sha256").is_not_null() | pl.col("answer_recipe").is_not_null())
    return [recipe for row in needed.iter_rows(named=True) for recipe in recipes_of(row).values()]


def embed_media(row: Row, store: ClipStore) -> Row:
    media: Row = dict.fromkeys(MEDIA)
    for prefix, recipe in recipes_of(row).items():
        files = store.files(recipe)
        for kind, path in (("video", files.video), ("audio", files.audio)):
            media[prefix + kind] = path and media_cell(path, prefix + row["id"])
    return media


def describe(workspace: Workspace, items: pl.DataFrame, models: dict[str, str]) -> ReleaseInfo:
    screening, task_agreement = read_json(workspace.screening_file), read_json(workspace.task_agreement_file)
    # Raters' names and records stay with the curator.
    panels = [{key: value for key, value in panel.items() if key != "raters"} for panel in screening["agreement"]]
    described = items.select(
        "task", "split", "fold", "id", "digest", "media_sha256", "transcript", "corpus", "language"
    )
    tasks = {
        name: TaskInfo.of(task, described.filter(task=name), task_agreement[name])
        for name, task in workspace.tasks.items()
        if name in items["task"]
    }
    dropped = tables.OUTCOMES.read(workspace.build).filter("withdrawn")["source"].value_counts().sort("source")
    cues = {name: CueColumn(cue=about["cue"], holds=about["holds"]) for name, about in _cue_columns(workspace).items()}
    manifest, used = workspace.manifest, set(items["source"])
    closed = [name for name in sorted(used) if workspace.sources[name].license.share == "ids"]
    info = ReleaseInfo.of(
        tasks,
        benchmark=workspace.settings.benchmark,
        version=workspace.settings.release.version,
        title=manifest.title,
        description=manifest.description,
        citation=manifest.citation,
        creator=manifest.creator,
        url=manifest.url,
        headline=manifest.headline,
        best_published=manifest.best_published,
        levels={name: task.scoring.level for name, task in manifest.tasks.items() if task.scoring.level},
        absent_tasks={name: list(task.entries) for name, task in manifest.tasks.items() if name not in tasks},
        sources={name: source for name, source in workspace.sources.items() if name in used},
        agreement=[panel for panel in panels if panel["source"] in used],
        decisions=screening["decisions"],
        settings=recorded_settings(workspace),
        models=models,
        cue_columns=cues,
        plugins=_plugins_used(workspace, {column.cue for column in cues.values()}),
        generated=makers(items.select("source", "extra").iter_rows()),
        lowered_gates=_lowered_gates(workspace.gates),
        dropped={source: count for source, count in dropped.rows() if source in used},
        redactions=_redactions(workspace, items.select(tables.CLIP).filter(pl.col("source").is_in(closed))),
        left_out_raters={source: places for source, places in screening["left_out_raters"].items() if source in closed},
    )
    stressed = read_stress_results(stress_files(workspace.root), info.fingerprint, skip_others=True)
    info.channel_needs = {task: needs.sentence for task, needs in channel_needs(stressed).items()}
    return info


def _lowered_gates(gates: Gates) -> dict[str, str]:
    """How each gate that has a milder action or another limit than its default differs from it."""
    chosen, defaults = gates.model_dump(), Gates().model_dump()
    lowered = {}
    for group, usual_gates in defaults.items():
        for name, usual in usual_gates.items():
            own = chosen[group][name]
            changed = [key for key in usual if key != "action" and own[key] != usual[key]]
            if _STRICTNESS[own["action"]] < _STRICTNESS[usual["action"]]:
                changed.insert(0, "action")
            if changed:
                lowered[name] = ", ".join(f"{key} {own[key]} in place of {usual[key]}" for key in changed)
    return lowered


def _redactions(workspace: Workspace, items: pl.DataFrame) -> dict[str, dict[str, Redaction]]:
    found: dict[str, dict[str, Redaction]] = {}
    for row in REDACTIONS.read(workspace.build).join(items, on=tables.CLIP, how="semi").sort(tables.CLIP).to_dicts():
        redaction = Redaction(lost_turns=row["lost_turns"], lost_notes=row["lost_notes"])
        found.setdefault(row["source"], {})[row["clip_id"]] = redaction
    return found


def recorded_settings(workspace: Workspace) -> dict[str, Any]:
    """The settings that shape a release. They hold no path, no address and no rater's name."""
    shaping = workspace.settings.model_dump(include={"seed", "segment", "cues", "agreement"})
    for cue, settings in workspace.settings.cues.by_name.items():
        if isinstance(settings, dict):
            public = {key: value for key, value in settings.items() if key not in _OF_AN_ENDPOINT}
            shaping["cues"][cue] = {key: value for key, value in public.items() if not _is_a_place(value, workspace)}
    for names in raters.SETTINGS:
        shaping["agreement"][names] = ["withheld"] * len(shaping["agreement"][names])
    return {**shaping, "gates": workspace.gates.model_dump()}


def _is_a_place(value: object, workspace: Workspace) -> bool:
    text = str(value)
    return bool(re.search(r"://|(^|')[/~.]", text)) or (0 < len(text) < 256 and (workspace.root / text).exists())


def _plugins_used(workspace: Workspace, cues: set[str]) -> dict[str, PluginInfo]:
    """Only what had a part in this build, or has one in scoring it."""
    kinds, gates = {task.kind for task in workspace.tasks.values()}, workspace.gates
    loaded = plugins_in_use()
    used: dict[str, set[str]] = {
        "reader": {source.reader for source in workspace.sources.values()},
        "cue": cues,
        "gate": {name for name, gate in gates.clip.items() if gate.action != "off"},
        "check": {name for name, gate in gates.release.items() if gate.action != "off"},
        "task kind": kinds,
        "metric": {name for name in registry("metric").plugin_of if kinds & set(registry("metric")[name].kinds)},
    }
    found = {}
    for plugin, adds in loaded.items():
        if needed := {noun: own for noun, names in adds.items() if (own := sorted(used[noun] & set(names)))}:
            found[plugin.name] = PluginInfo(version=plugin.version, adds=needed)
    return found
