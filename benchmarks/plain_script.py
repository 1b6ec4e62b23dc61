"""The baseline: the script that a researcher would write for the same clips, transcripts and cues.

It loads each model once, and takes one clip at a time through ffmpeg, WhisperX, Praat and the face model, at the
libraries' defaults. It has the pipeline's models, and all cores. It finds no duplicates and writes no audit.

python benchmarks/plain_script.py CLIPS.json FACE_MODEL OUT_FOLDER
"""

import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from curation.core.engine.cache import Cache
from curation.core.engine.models import find_model
from curation.core.engine.quiet import quiet_libraries
from curation.core.workspace.settings import CueSettings, SpeechSettings

seconds: dict[str, float] = defaultdict(float)


@contextmanager
def timed(step: str) -> Iterator[None]:
    started = time.monotonic()
    yield
    seconds[step] += time.monotonic() - started


def face_share(video: Path, landmarker: Any) -> float:
    import decord
    import mediapipe

    reader = decord.VideoReader(str(video))
    every = round(reader.get_avg_fps() / CueSettings().frames_per_second)
    images = (mediapipe.Image(mediapipe.ImageFormat.SRGB, reader[n].asnumpy()) for n in range(0, len(reader), every))
    found = [bool(landmarker.detect(image).face_landmarks) for image in images]
    return sum(found) / len(found)


def main(clips: list[dict[str, Any]], face_model: Path, out: Path) -> None:
    quiet_libraries()
    out.mkdir(parents=True, exist_ok=True)
    with timed("load"):
        import whisperx
        import whisperx.alignment
        from nltk.tokenize import PunktSentenceTokenizer

        from curation.measures.cues.audio import measure_audio
        from curation.measures.cues.faces import landmarker
        from curation.measures.speech.whisper import prepare_whisper

        whisperx.alignment.nltk_load = lambda _: PunktSentenceTokenizer()  # it would need the network
        names = SpeechSettings()
        whisper, wav2vec2 = (
            find_model(name, out, None, Cache(out)) for name in (str(names.model), names.aligners["en"])
        )
        recogniser = whisperx.load_model(str(prepare_whisper(whisper)), "cpu", language="en", threads=os.cpu_count())
        aligner = whisperx.load_align_model("en", "cpu", model_name=str(wav2vec2.fetch()))
        faces = landmarker(face_model)

    for number, clip in enumerate(clips):
        wav, mp4 = out / f"{number}.wav", out / f"{number}.mp4"
        with timed("ffmpeg"):
            outputs = ["-ac", "1", "-ar", "16000", str(wav), *["-ac", "1", str(mp4)] * clip["has_video"]]
            subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", clip["file"], *outputs], check=True)
            samples = whisperx.load_audio(str(wav))
        with timed("recognise"):
            segments = recogniser.transcribe(samples)["segments"]
            clip["heard"] = " ".join(segment["text"].strip() for segment in segments)
        with timed("align"):
            clip["words"] = whisperx.align(segments, *aligner, samples, "cpu")["word_segments"]
        with timed("praat"):
            clip["audio_cues"] = measure_audio(samples)
        if clip["has_video"]:
            with timed("faces"):
                clip["face_share"] = face_share(mp4, faces)
    (out / "result.json").write_text(json.dumps({"seconds": seconds, "clips": clips}))


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2]), Path(sys.argv[3]))
