"""Get MediaPipe's Face Landmarker, and check that it is the file we expect."""

from pathlib import Path

from platformdirs import user_cache_path

from curation.core.digests import file_digest
from curation.core.errors import InputError, MachineError
from curation.core.progress import say

NAME = "face_landmarker.task"
URL = f"https://storage.googleapis.com/mediapipe-models/face_landmarker/face_landmarker/float16/1/{NAME}"
SHA256 = "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff"


def face_model_path(models_folder: Path | None) -> Path:
    """Where the model is, or will be once it is fetched."""
    if models_folder and (models_folder / NAME).is_file():
        return models_folder / NAME
    return user_cache_path("mme-emotion") / NAME


def fetch_face_model(models_folder: Path | None, url: str = URL) -> None:
    path = face_model_path(models_folder)
    if path.parent == models_folder:
        if file_digest(path) != SHA256:
            raise InputError(f"{path} is not the expected model (SHA-256 {SHA256}). Download it again from {URL}.")
        return
    import pooch

    if not path.is_file():
        say("Downloading MediaPipe's face model (3.8 MB); this happens once.")
    try:
        pooch.retrieve(url, known_hash=SHA256, fname=NAME, path=path.parent)
    except (OSError, ValueError) as error:
        raise MachineError(
            f"The face model could not be had ({type(error).__name__}). Either let this machine reach {url}, or put "
            f"{NAME} in a folder and name that as `models.folder` in params.yaml. To build without face cues, set "
            "`cues.faces: false`."
        ) from error
