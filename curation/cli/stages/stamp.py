"""Write down, for each stage, all that it depends on besides other stages' tables.

This is the one stage that always runs. DVC reruns another only when its stamp or its input tables change. So
a wrong setting or path stops the build before DVC deletes any output, and DVC never hashes a corpus.
"""

from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from curation.agreement.check_store import check_files
from curation.cli.stages import ingest
from curation.core.code import code_digest
from curation.core.digests import file_digest
from curation.core.errors import InputError
from curation.core.files import write_json
from curation.core.workspace.layout import Workspace
from curation.core.workspace.sources import sharing_media
from curation.corpora.folder import Folder
from curation.measures.steps.cues import chosen_cues
from curation.measures.steps.demand import Demand
from curation.measures.steps.plan import steps_by_stage
from curation.release.assembly import recorded_settings
from curation.release.lock import Lock
from curation.release.publish import in_experiment
from curation.release.versions import lock_before, previous_lock, published_versions
from curation.release.writer import require_replaceable
from curation.tasks.screening.decisions import read_decisions


def run(workspace: Workspace) -> None:
    require_replaceable(workspace.release)
    _require_shortlist_stage(workspace)
    for name, stamp in stamps(workspace).items():
        write_json(workspace.build / "stamps" / f"{name}.json", stamp)


def stamps(workspace: Workspace) -> dict[str, dict[str, Any]]:
    folders = {name: Folder(workspace.source_folder(name)) for name in workspace.sources}
    own = {f"ingest/{name}": ingest.stamp(workspace, name, folder) for name, folder in folders.items()}
    own |= _settings_by_stage(workspace)
    if any(folder.media for folder in folders.values()):
        by_stage = steps_by_stage(workspace)
        for stage, steps in by_stage.items():
            own[stage]["steps"] = {step.name: step.identity for step in steps}
        own["split"]["steps"] = {stage: own[stage]["steps"] for stage in ("transcribe", "cues")}
        own["release"]["models"] = [m.label for steps in by_stage.values() for s in steps for m in s.models.values()]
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
    transcription = {"use_corpus_text": settings.speech.use_corpus_text}
    cues = {
        "cues": chosen_cues(workspace),
        "min_speaker_clips": settings.cues.min_speaker_clips,
        "faces": [name for name, source in sources.items() if source.faces],
        "transcribes": settings.speech.model is not None,
    }
    demand = asdict(Demand.of(workspace))
    return {
        "gather": {"sources": list(sources)},
        "agree": labels,
        "shortlist": {} if settings.shortlist.reserve is None else {"decisions": decisions, **selection},
        "segment": settings.segment.model_dump(),
        "transcribe": {**transcription, "demand": demand},
        "cues": {**cues, "demand": demand},
        "match": {"shared_media": sharing_media(sources)},
        "filter": {**labels, "gates": gates["clip"], "decisions": decisions},
        "split": {
            **selection,
            **transcription,
            **cues,
            "demand": demand,
            "gates": gates["clip"],
            "decisions": decisions,
        },
        "release": {
            "manifest": manifest,
            "sources": {name: source.model_dump() for name, source in sources.items()},
            "settings": recorded_settings(workspace),
            "version": settings.release.version,
            "version_before": _identity(lock_before(workspace)),
            "datasets": version("datasets"),
        },
        "check": {},
        "audit": {
            "gates": gates,
            "checks": [file_digest(path) for path in check_files(workspace) if path.exists()],
            "published": [v for v in published_versions(workspace) if v != settings.release.version],
            **settings.audit.model_dump(),
        },
        "publish": {**settings.release.model_dump(), "experiment": in_experiment()},
    }


def _require_shortlist_stage(workspace: Workspace) -> None:
    pipeline = workspace.root / "dvc.yaml"
    if workspace.settings.shortlist.reserve is not None and b"stage shortlist" not in pipeline.read_bytes():
        raise InputError(
            f"params.yaml sets shortlist.reserve, but {pipeline} has no stage `shortlist`. "
            "Replace it with the dvc.yaml that `mme-emotion init` writes in a new folder."
        )


def _identity(lock: Lock | None) -> list[str] | None:
    return [lock.header.version, lock.header.fingerprint] if lock else None
