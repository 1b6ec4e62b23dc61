"""Write down, for each stage, all that it depends on besides other stages' tables.

This is the one stage that always runs. DVC reruns another only when its stamp or its input tables change. So
a wrong setting or path stops the build before DVC deletes any output, and DVC never hashes a corpus.
"""

from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from curation.agreement.vote_store import check_files
from curation.cli.stages import ingest
from curation.core.code import code_digest
from curation.core.digests import file_digest
from curation.core.files import write_json
from curation.core.io.outputs import OutputFolder
from curation.core.workspace.layout import Workspace
from curation.core.workspace.pipeline import require_current
from curation.core.workspace.sources import sharing_media
from curation.corpora.folder import Folder
from curation.measures.steps.cues import chosen_cues
from curation.measures.steps.needs import Needs
from curation.measures.steps.plan import steps_by_stage
from curation.release.assembly import recorded_settings
from curation.release.channel_needs import stress_files
from curation.release.lock import Lock
from curation.release.publish import in_experiment
from curation.release.versions import lock_before, previous_lock, published_versions
from curation.release.writer import require_replaceable
from curation.tasks.screening.decisions import read_decisions
from curation.tasks.screening.erasure import withdrawals


def run(workspace: Workspace) -> None:
    require_current(workspace.root)
    require_replaceable(workspace.release)
    _require_ledger_unchanged(workspace)
    for name, stamp in stamps(workspace).items():
        write_json(workspace.build / "stamps" / f"{name}.json", stamp)
    remove_disabled_sources(workspace)


def _require_ledger_unchanged(workspace: Workspace) -> None:
    remedy = "Each build writes the ledger anew. Move your copy elsewhere, and run `dvc repro` again."
    OutputFolder(workspace.quality, "ledger", remedy=remedy).check(["ledger.csv"])


def remove_disabled_sources(workspace: Workspace) -> None:
    """Later stages read every source's tables, and DVC leaves those of a source that params.yaml no longer names."""
    for path in workspace.build.glob("ingest/*/*.parquet"):
        if path.stem not in workspace.sources:
            path.unlink()


def stamps(workspace: Workspace) -> dict[str, dict[str, Any]]:
    folders = {name: Folder(workspace.source_folder(name)) for name in workspace.sources}
    own = {f"ingest/{name}": ingest.stamp(workspace, name, folder) for name, folder in folders.items()}
    withdrawn = withdrawals(workspace)
    for name in folders:
        own[f"ingest/{name}"]["withdrawn"] = withdrawn.filter(source=name)["speaker"].to_list()
    own |= _settings_by_stage(workspace)
    own["segment"]["withdrawn"] = withdrawn.select("source", "speaker").rows()
    if any(folder.media for folder in folders.values()):
        by_stage = steps_by_stage(workspace)
        for stage, steps in by_stage.items():
            own[stage]["steps"] = {step.name: step.identity for step in steps}
        for step in [*by_stage["transcribe"], *by_stage["cues"]]:
            step.require_libraries()  # now, and not after hours of cutting
        own["release"]["models"] = [m.label for steps in by_stage.values() for s in steps for m in s.models.values()]
    for stage, needs in (("filter", Needs.of_gates(workspace)), ("split", Needs.of_tasks(workspace))):
        own[stage]["measured_for_rules"] = [own["transcribe"], own["cues"]] if needs else None
    # Any edit runs every stage again. That is cheap, since the cache spares the work on clips.
    code = code_digest()
    return {name: {"code": code, **stamp} for name, stamp in own.items()}


def _settings_by_stage(workspace: Workspace) -> dict[str, dict[str, Any]]:
    """What a stage reads of the curator's files. A test changes every setting in turn, to find one that is missing."""
    settings, sources = workspace.settings, workspace.sources
    questions = {name: {key: q.model_dump() for key, q in workspace.questions(name).items()} for name in sources}
    manifest = workspace.manifest.model_dump(exclude_unset=True)
    labels = {"questions": questions, "agreement": settings.agreement.model_dump()}
    gates, decisions = workspace.gates.model_dump(), read_decisions(workspace.decisions_file).rows()
    selection = {
        **labels,
        "manifest": manifest,
        "seed": settings.seed,
        "group_by": {name: source.group_by for name, source in sources.items()},
        "previous": _identity(previous_lock(workspace)),
        "duplicates": gates["clip"]["duplicate"],
        "reserve": settings.shortlist.reserve,
    }
    stress = [file_digest(path) for path in stress_files(workspace.root)]
    described = {name: source.model_dump() for name, source in sources.items()}
    needs = asdict(Needs.of_build(workspace))
    shortlist = None if settings.shortlist.reserve is None else {"decisions": decisions, **selection}
    return {
        "agree": labels,
        "segment": {
            **settings.segment.model_dump(),
            "shortlist": shortlist,
            "shared_media": sharing_media(sources),
            "sound_levels": "audio" in chosen_cues(workspace),
        },
        "filter": {**labels, "gates": gates["clip"], "decisions": decisions},
        "split": selection,
        "transcribe": {
            "needs": needs,
            "use_corpus_text": settings.speech.use_corpus_text,
            "sources": described,
        },
        "cues": {
            "needs": needs,
            "cues": chosen_cues(workspace),
            "min_speaker_clips": settings.cues.min_speaker_clips,
            "faces": [name for name, source in sources.items() if source.faces],
            "transcribes": settings.speech.model is not None,
            "gates": gates["clip"],
        },
        "release": {
            "manifest": manifest,
            "sources": described,
            "settings": recorded_settings(workspace),
            "version": settings.release.version,
            "version_before": _identity(lock_before(workspace)),
            "datasets": version("datasets"),
            "stress": stress,
        },
        "audit": {
            "gates": gates,
            "stress": stress,
            "checks": [file_digest(path) for path in check_files(workspace) if path.exists()],
            "published": [v for v in published_versions(workspace) if v != settings.release.version],
            **settings.audit.model_dump(),
        },
        "publish": {**settings.release.model_dump(), "experiment": in_experiment(), "manifest": manifest},
    }


def _identity(lock: Lock | None) -> list[str] | None:
    return [lock.header.version, lock.header.fingerprint] if lock else None
