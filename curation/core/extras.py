"""What to tell a user when a library of one of the extras is missing."""

import platform

EXTRAS = {  # any other module that is missing belongs to `build`
    **dict.fromkeys("bibtexparser decord ffmpeg flask h5py matplotlib openai pebble PIL psutil".split(), "eval"),
    **dict.fromkeys("pylatexenc soundfile waitress yt_dlp".split(), "eval"),
    **dict.fromkeys("librosa onnx piper skimage speechmos".split(), "generate"),
    "ray": "ray",
}
_NO_FACES = "To build without the face cues, set `cues.faces: false` in params.yaml."
_NO_PRAAT = "Compile it with `pip install praat-parselmouth`, or set `cues.audio: false` in params.yaml."
_NO_TORCH = (
    "To build without transcripts, set `speech.model: null` in params.yaml. Cutting footage at pauses, local models "
    "and `baseline` need another machine."
)
# What the markers in pyproject.toml leave out, by system and processor.
_NO_BUILD = {
    ("Linux", "aarch64"): {"mediapipe": _NO_FACES, "parselmouth": _NO_PRAAT, "praat-parselmouth": _NO_PRAAT},
    ("Darwin", "x86_64"): {
        "mediapipe": _NO_FACES,
        **dict.fromkeys("torch transformers whisperx pyannote bert_score bert-score".split(), _NO_TORCH),
    },
}


def advice_on_missing(module: str, least_extra: str = "eval") -> str:
    """`module` is a module's name, or its package's."""
    name, here = module.partition(".")[0], (platform.system(), platform.machine())
    if instead := _NO_BUILD.get(here, {}).get(name):
        return f"This needs {name}, which has no suitable build for {' on '.join(here)}. {instead}"
    extra = EXTRAS.get(name, "build")
    extra = least_extra if extra == "eval" else extra
    return (
        f"This command needs the `{extra}` extra (the Python package {module} is missing). "
        f"Run: pip install 'mme-emotion[{extra}]'"
    )
