"""Spoil replies, and see whether each measure falls. Or shift the sound of real faces, and see whether lip sync does.

python benchmarks/reply_measures.py replies predictions.jsonl
python benchmarks/reply_measures.py faces CLIP.mp4...
"""

import argparse
import json
import tempfile
from pathlib import Path

import ffmpeg
import numpy as np

from curation.core.digests import file_digest
from curation.core.engine.cache import Cache
from curation.core.errors import ClipError
from curation.generation.reply_media.lip_sync import mouth_openings, synchrony
from curation.generation.reply_media.measures import measures
from curation.generation.reply_media.playback import read_speech
from curation.generation.reply_media.replies import Reply
from curation.measures.cues.face_model import face_model_path, fetch_face_model
from curation.media.conditions.declaration import Stimulus
from curation.media.conditions.sound import noise
from curation.media.sound import SPEECH_RATE, as_wav, write_wav
from curation.tasks.kinds.responses import read_text_answer

SHIFT = round(0.3 * SPEECH_RATE)
SPOILT_BY = {"says_the_text": "words", "dnsmos": "noise", "lip_sync": "late", "cpbd": "blur", "ssim": "blur"}


def spoilt(video: Path, text: str, how: str, folder: Path) -> Reply:
    name, samples = f"{video.stem}-{how}", read_speech(video)
    files = {"audio": folder / f"{name}.wav", "video": video}
    changed = {"noise": noise(Stimulus(as_wav(samples)), 10).samples, "late": np.pad(samples, (SHIFT, 0))}
    write_wav(files["audio"], changed.get(how, samples))
    if how == "blur":
        files["video"] = folder / f"{name}.mp4"
        ffmpeg.input(str(video)).output(str(files["video"]), vf="gblur=sigma=2").run(quiet=True)
    said = "The last train has left, so we shall have to walk." if how == "words" else text
    return Reply(name, said, "en", files, digests={kind: file_digest(file) for kind, file in files.items()})


def replies(predictions: Path, limit: int, models: Path | None, speech_model: str) -> None:
    """The first replies with a video. Each is its own reference."""
    lines = [line for line in map(json.loads, predictions.read_text("utf-8").splitlines()) if line.get("video")]
    read = ((line["video"], read_text_answer(line["response"])) for line in lines[:limit])
    texts = {predictions.parent / video: words[0] for video, words in read if words}
    with tempfile.TemporaryDirectory() as scratch:
        versions = {
            how: [spoilt(video, text, how, Path(scratch)) for video, text in texts.items()]
            for how in {"whole", *SPOILT_BY.values()}
        }
        cache, references = Cache(Path(scratch)), {f"{video.stem}-{how}": video for video in texts for how in versions}
        for measure in measures(speech_model, models, cache, references):
            how = SPOILT_BY[measure.name]
            outcomes = measure.take(versions["whole"] + versions[how], cache, 1).values()
            found = np.array([np.nan if isinstance(o, ClipError) else o[measure.name] for o in outcomes], float)
            pairs = found.reshape(2, -1)
            whole, worse = pairs[:, ~np.isnan(pairs).any(axis=0)]
            print(f"{measure.name}: {whole.mean():.2f}; {how}: {compared(worse, whole)}", flush=True)


def faces(videos: list[Path], models: Path | None) -> None:
    fetch_face_model(models)
    scores, lags, other = [], [], read_speech(videos[-1])
    for video in videos:
        try:
            samples, mouth = read_speech(video), mouth_openings(face_model_path(models), video)
        except ClipError as fault:
            print(f"{video.name}: {fault.detail}")
            continue
        found = [synchrony(*mouth, sound) for sound in (samples, np.pad(samples, (SHIFT, 0)), samples[SHIFT:], other)]
        scores.append([one["lip_sync"] for one in found])
        lags.append([one["lag"] for one in found])
        other = samples
    (whole, *others), medians = np.array(scores).T, np.nanmedian(np.array(lags, float), axis=0)
    print(f"{len(whole)} faces of {len(videos)} clips: {whole.mean():.2f}; median lag {medians[0]:.2f} s")
    for name, worse, lag in zip(["300 ms late", "300 ms early", "another clip's"], others, medians[1:], strict=True):
        print(f"sound {name}: {compared(worse, whole)}; median lag {lag:.2f} s")


def compared(worse: np.ndarray, whole: np.ndarray) -> str:
    return f"{worse.mean():.2f}, lower in {(worse < whole).sum()} of {len(whole)}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["replies", "faces"])
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--limit", type=int, default=10, help="of replies")
    parser.add_argument("--models-folder", type=Path)
    parser.add_argument("--speech-model", default="openai/whisper-small")
    given = parser.parse_args()
    if given.what == "faces":
        faces(given.files, given.models_folder)
    else:
        replies(given.files[0], given.limit, given.models_folder, given.speech_model)
