"""Look for what would stop a build, without building."""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from curation.core.engine.processes import in_own_process, start_worker
from curation.core.errors import InputError, MachineError, counted
from curation.core.workspace.layout import Workspace
from curation.corpora.folder import VIDEO_SUFFIXES, File, Folder
from curation.corpora.proposal import propose_source
from curation.corpora.sources import read_source
from curation.measures.cues.face_model import face_model_path, fetch_face_model
from curation.measures.steps.cues import chosen_cues, cue_steps
from curation.measures.steps.plan import models_of
from curation.media.programs import INSTALL_HINT, ffmpeg_version, missing_encoders
from curation.release.versions import previous_lock
from curation.release.writer import require_replaceable
from curation.tasks.screening.decisions import read_decisions

_LEAST_FREE_GB = 2


def examine(workspace: Workspace) -> Iterator[tuple[str, bool, str]]:
    """Each subject, whether it is in order, and what was found."""
    yield (programs := _try("programs", _programs))
    yield from _undescribed_sources(workspace)
    yield (settings := _try("settings", partial(_settings, workspace)))
    if programs[1] and settings[1]:
        yield _try("pipeline", partial(_pipeline, workspace))
    if settings[1]:
        for name in workspace.sources:
            yield _try(f"source {name}", partial(_source, workspace, name))
        folders = {name: workspace.resolve(path) for name, path in workspace.settings.sources.items()}
        media = {name: Folder(folder).media for name, folder in folders.items() if folder.is_dir()}
        if any(media.values()):
            yield _try("models", partial(_models, workspace))
            yield _try("cues", partial(_cues, workspace))
            yield _try("face model", partial(_faces, workspace, media))
        yield _try("disk", partial(_disk, workspace))


def _undescribed_sources(workspace: Workspace) -> Iterator[tuple[str, bool, str]]:
    with suppress(InputError):  # the check of the settings says what is wrong with params.yaml
        for name in workspace.settings.sources:
            if not (workspace.root / "sources" / f"{name}.yaml").exists():
                yield f"source {name}", False, f"there is no sources/{name}.yaml.{_proposal(workspace, name)}"


def _proposal(workspace: Workspace, name: str) -> str:
    folder = workspace.resolve(workspace.settings.sources[name])
    text = propose_source(folder) if folder.is_dir() else None
    return f"\nThis may read it. Check it, and save it as sources/{name}.yaml:\n\n{text}" if text else ""


def _try(subject: str, check: Callable[[], str]) -> tuple[str, bool, str]:
    try:
        return subject, True, check()
    except (InputError, MachineError) as error:
        return subject, False, str(error)


def _programs() -> str:
    for program in ("ffmpeg", "ffprobe"):
        if not shutil.which(program):
            raise MachineError(f"{program} was not found. {INSTALL_HINT}")
    for program in ("git", "dvc", "mme-emotion"):
        if not shutil.which(program):
            raise MachineError(f"{program} is not on PATH. Install it, or run `source .venv/bin/activate`.")
    if missing := missing_encoders():
        raise MachineError(f"this ffmpeg cannot encode {', '.join(missing)}. {INSTALL_HINT}")
    return f"ffmpeg {ffmpeg_version()}, git and dvc"


def _settings(workspace: Workspace) -> str:
    require_replaceable(workspace.release)
    previous_lock(workspace)
    gates = len(workspace.gates.clip) + len(workspace.gates.release)
    return (
        f"{len(workspace.tasks)} of {len(workspace.manifest.tasks)} tasks have a source; {gates} gates; "
        f"{len(read_decisions(workspace.decisions_file))} decisions"
    )


def _pipeline(workspace: Workspace) -> str:
    listed = subprocess.run(["dvc", "stage", "list", "--name-only"], cwd=workspace.root, capture_output=True, text=True)
    if not listed.returncode:
        return f"{len(listed.stdout.split())} stages"
    if "dvc.lock" in listed.stderr:
        # DVC rewrites it in place after every stage, and reads it before any stage of ours could mend it.
        raise InputError(
            f"DVC cannot read {workspace.root / 'dvc.lock'}, as when a build is killed while writing it. Delete it "
            "and run `dvc repro`: finished clips are kept."
        )
    raise InputError(" ".join(listed.stderr.split()))


def _source(workspace: Workspace, name: str) -> str:
    try:
        corpus = read_source(workspace, name)
    except InputError as error:
        raise InputError(f"{error}{_proposal(workspace, name)}") from error
    footage = sum(bool(recording["uncut"]) for recording in corpus.recordings.values())
    is_meant = any(file.parts[0] == "uncut" or file.stem.lower() == "recordings" for file in corpus.folder.files)
    if not corpus.spans and not is_meant and (proposal := _proposal(workspace, name)):
        raise InputError(f"no clips are listed, so all {footage:,} media files would be cut as footage.{proposal}")
    with_media = sum(span["recording"] is not None for span in corpus.spans.values())
    found = f"{len(corpus.spans):,} rows, {with_media:,} of them with media; {len(corpus.folder.media):,} media files"
    return f"{found}; {counted(footage, 'recording')} to cut" if footage else found


def _models(workspace: Workspace) -> str:
    lines = [
        f"{model.name} {'is here' if model.is_present() else 'will be downloaded'}" for model in models_of(workspace)
    ]
    return "; ".join(lines) or "none is needed"


def _cues(workspace: Workspace) -> str:
    lines = []
    for name, step in cue_steps(workspace).items():
        step.require_libraries()
        libraries = ", ".join(f"{library} {version}" for library, version in step.identity["libraries"].items())
        lines.append(f"{name} ({libraries})" if libraries else name)
    return "; ".join(lines) or "all are off"


def _faces(workspace: Workspace, media: dict[str, list[File]]) -> str:
    files = [file for name, own in media.items() if workspace.sources[name].faces for file in own]
    has_video = any(file.suffix.lower() in VIDEO_SUFFIXES for file in files)
    if not has_video or not chosen_cues(workspace).get("visual", {}).get("faces"):
        return "not needed"
    fetch_face_model(workspace.models_folder)
    in_own_process(_start_landmarker)(workspace).result()
    return str(face_model_path(workspace.models_folder))


def _start_landmarker(workspace: Workspace) -> None:
    from curation.measures.cues.faces import landmarker

    start_worker()
    landmarker(face_model_path(workspace.models_folder))


def _disk(workspace: Workspace) -> str:
    free = shutil.disk_usage(workspace.root).free / 1e9
    if free < _LEAST_FREE_GB:
        raise MachineError(f"only {free:.1f} GB are free. A build needs room for about three copies of its clips.")
    return f"{free:,.0f} GB free"
