"""Write down, for each stage, all that it depends on besides other stages' tables.

This is the one stage that always runs. DVC reruns another only when its stamp or its input tables change. So
a wrong setting or path stops the build before DVC deletes any output, and DVC never hashes a corpus.
"""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from curation.core.digests import digest, file_digest
from curation.core.errors import InputError
from curation.core.files import write_json
from curation.media.programs import ffmpeg_version
from curation.release.assembly import recorded_settings
from curation.release.lock import Lock
from curation.release.versions import lock_before, previous_lock, published_versions
from curation.release.writer import require_replaceable
from curation.screening import signatures
from curation.screening.decisions import read_decisions
from curation.stages import cues, ingest, segment
from curation.stages.shared import transcriber
from curation.version import __version__
from curation.workspace.layout import Workspace
from curation.workspace.sources import sharing_media

_PACKAGE = Path(__file__).parents[1]


def run(workspace: Workspace) -> None:
    require_replaceable(workspace.release)
    _require_shortlist_stage(workspace)
    ffmpeg_version()  # its absence should stop the build here, not an hour in
    for name, stamp in stamps(workspace).items():
        write_json(workspace.build / "stamps" / f"{name}.json", stamp)


def stamps(workspace: Workspace) -> dict[str, dict[str, Any]]:
    settings, sources = workspace.settings, workspace.sources
    described = {name: source.model_dump() for name, source in sources.items()}
    questions = {name: {key: q.model_dump() for key, q in workspace.questions(name).items()} for name in sources}
    manifest = workspace.manifest.model_dump(exclude_unset=True)
    agreement, gates = settings.agreement.model_dump(), workspace.gates.model_dump()
    decisions = read_decisions(workspace.decisions_file).rows()
    selection = {
        "manifest": manifest,
        "seed": settings.seed,
        "group_by": {name: source.group_by for name, source in sources.items()},
        "previous": _identity(previous_lock(workspace)),
        "duplicates": gates["clip"]["duplicate"],
        "questions": questions,
        "agreement": agreement,
    }
    reserve = settings.shortlist.reserve
    # Stages that only reshape tables are cheap, so any change to the code runs them again.
    cheap: dict[str, dict[str, Any]] = {
        **{f"ingest/{name}": ingest.stamp(workspace, name) for name in sources},
        "gather": {"sources": list(sources)},
        "agree": {"questions": questions, "agreement": agreement},
        "filter": {"questions": questions, "agreement": agreement, "gates": gates["clip"], "decisions": decisions},
        "shortlist": {} if reserve is None else {"reserve": reserve, "decisions": decisions, **selection},
        "split": selection,
        "release": {
            "manifest": manifest,
            "sources": described,
            "settings": recorded_settings(workspace),
            "version": settings.release.version,
            "version_before": _identity(lock_before(workspace)),
            "datasets": version("datasets"),
        },
        "check": {},
        "audit": {
            "gates": gates,
            "published": [v for v in published_versions(workspace) if v != settings.release.version],
            **settings.audit.model_dump(),
        },
        "publish": settings.release.model_dump(),
    }
    speech = transcriber(workspace)
    per_clip = {
        "match": {"signatures": signatures.VERSION, "shared_media": sharing_media(sources)},
        "segment": segment.stamp(workspace),
        "transcribe": {**speech.identity, "use_corpus_text": settings.speech.use_corpus_text},
        "cues": {
            **cues.identities(workspace),
            **settings.cues.model_dump(),
            "faces": cues.sources_with_faces(workspace),
        },
    }
    cheap["release"]["models"] = speech.revisions
    code = digest(
        [file_digest(path) for path in sorted(_PACKAGE.rglob("*")) if path.suffix in (".py", ".j2", ".js", ".css")]
    )
    return {
        **{name: {"code": code, **stamp} for name, stamp in cheap.items()},
        **{name: {"toolkit": __version__, **stamp} for name, stamp in per_clip.items()},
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
