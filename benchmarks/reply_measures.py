"""Spoil replies, and see whether each measure falls. Then shift the sound of real faces.

python benchmarks/reply_measures.py MODELS_FOLDER replies REPLY.mp4... --text "What each one says."
python benchmarks/reply_measures.py MODELS_FOLDER faces CLIP.mp4...
"""

import argparse
import tempfile
from pathlib import Path

import ffmpeg
import numpy as np

from curation.core.digests import file_digest
from curation.core.errors import ClipError
from curation.engine.cache import Cache
from curation.evaluation.reply_media.lip_sync import mouth_openings, synchrony
from curation.evaluation.reply_media.measures import measures
from curation.evaluation.reply_media.playback import read_speech
from curation.evaluation.reply_media.replies import Reply
from curation.media.sound import SPEECH_RATE, add_noise, write_wav

SHIFT = round(0.3 * SPEECH_RATE)
SPOILT_BY = {"says_the_text": "words", "dnsmos": "noise", "lip_sync": "late", "cpbd": "blur", "ssim": "blur"}


def spoilt(video: Path, text: str, how: str, folder: Path) -> Reply:
    name, samples = f"{video.stem}-{how}", read_speech(video)
    files = {"audio": folder / f"{name}.wav", "video": video}
    changed = {"noise": add_noise(samples, 10, seed=0), "late": np.pad(samples, (SHIFT, 0))}
    write_wav(files["audio"], changed.get(how, samples))
    if how == "blur":
        files["video"] = folder / f"{name}.mp4"
        ffmpeg.input(str(video)).output(str(files["video"]), vf="gblur=sigma=2").run(quiet=True, overwrite_output=True)
    said = "The last train has left, so we shall have to walk." if how == "words" else text
    return Reply(name, said, "en", files, digests={kind: file_digest(file) for kind, file in files.items()})


def replies(models: Path, videos: list[Path], text: str, speech_model: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        cache, references = Cache(Path(scratch)), {f"{v.stem}-{how}": v for v in videos for how in ("whole", "blur")}
        for measure in measures(speech_model, models, cache, references):
            how = SPOILT_BY[measure.name]
            pairs = [spoilt(video, text, way, Path(scratch)) for video in videos for way in ("whole", how)]
            found = [o[measure.name] for o in measure.take(pairs, cache, 1).values() if not isinstance(o, ClipError)]
            whole, worse = np.array(found, float).reshape(len(videos), 2).T
            print(f"{measure.name}: {whole.mean():.2f}; {how}: {worse.mean():.2f}; lower in {(worse < whole).sum()}")


def faces(models: Path, videos: list[Path]) -> None:
    scores, lags, other = [], [], read_speech(videos[-1])
    for video in videos:
        samples = read_speech(video)
        try:
            mouth = mouth_openings(models / "face_landmarker.task", video)
        except ClipError as fault:
            print(f"{video.name}: {fault.detail}")
            continue
        found = [synchrony(*mouth, sound) for sound in (samples, np.pad(samples, (SHIFT, 0)), samples[SHIFT:], other)]
        scores.append([one["lip_sync"] for one in found])
        lags.append(found[0]["lag"] or 0)
        other = samples
    whole, *others = np.array(scores).T
    print(f"{len(whole)} faces: {whole.mean():.2f}, at a median lag of {np.median(lags):.2f} s")
    for name, worse in zip(["300 ms late", "300 ms early", "another clip's sound"], others, strict=True):
        print(f"{name}: {worse.mean():.2f}; lower in {(worse < whole).sum()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path)
    parser.add_argument("what", choices=["replies", "faces"])
    parser.add_argument("videos", type=Path, nargs="+")
    parser.add_argument("--text", default="")
    parser.add_argument("--speech-model", default="openai/whisper-small")
    given = parser.parse_args()
    if given.what == "faces":
        faces(given.models, given.videos)
    else:
        replies(given.models, given.videos, given.text, given.speech_model)
