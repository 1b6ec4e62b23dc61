import json
import shlex
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import parselmouth
import pytest

from curation.core.errors import ClipError, InputError, MachineError
from curation.core.io.yaml_files import read_yaml
from curation.core.workspace.manifest import Manifest
from curation.generation.avatar import drawing
from curation.generation.avatar.avatar import Avatar
from curation.generation.avatar.manner import EMOTIONS, manner_named_in
from curation.generation.avatar.person import Person
from curation.generation.avatar.voices import PiperVoice, Speech, reshaped
from curation.generation.options import AvatarOptions
from curation.measures.clients.options import EndpointOptions
from curation.media.sound import read_wav
from helpers import ROOT, SAMPLE, ffmpeg

ANN = Person("ann")


def avatar(voice="tone.py:speak", face="none", voice_model=None):
    asking = EndpointOptions(timeout=60, retries=0, cache=Path("cache"))
    return Avatar.of(AvatarOptions(voice=voice, voice_model=voice_model, face=face), asking, unshared=[])


def test_a_creak_in_a_lively_voice_does_not_stop_praat():
    hertz = np.concatenate([np.full(12_000, 220), np.geomspace(220, 80, 6_000), np.full(3_000, 80)])
    phase = 2 * np.pi * np.cumsum(hertz) / 16_000
    voice = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 6)).astype(np.float32) / 3
    shaped = reshaped(voice, 16_000, formants=1, median_pitch=260, pitch_range=2)
    pitch = parselmouth.Sound(shaped, 16_000).to_pitch()
    assert pitch.get_value_at_time(0.4) == pytest.approx(260, rel=0.02) and 75 < pitch.get_value_at_time(1.2) < 140


def test_piper_carries_the_emotion_and_the_person_and_times_its_sounds(tmp_path):
    def measured(person, emotion):
        speech = PiperVoice().speak("Maybe we can mend it.", person, emotion, tmp_path)
        assert 0 < speech.phonemes[0][1] < speech.phonemes[-1][1] < len(speech.samples) / 16000
        pitch = parselmouth.Sound(speech.samples.astype(float), 16000).to_pitch().selected_array["frequency"]
        return np.array([np.median(pitch[pitch > 0]), speech.samples.std(), 1 / len(speech.samples)])

    sad = measured(ANN, "sad")
    assert (measured(ANN, "angry") > sad).all()  # higher, louder and faster
    assert measured(Person("bo", "child", timbre="high"), "sad")[0] > 1.3 * sad[0]


def test_the_mouth_opens_with_the_sound_and_closes_on_a_bilabial():
    hum = np.tile(np.float32([0.5, -0.5]), 4000)
    speech = Speech(np.concatenate([0 * hum, hum, hum, hum]), (("^", 0), ("ɑ", 0.5), ("m", 1), ("u", 1.5)))
    silent, wide, closed, rounded = drawing.mouth_shapes(speech)[[6, 18, 31, 44]]
    assert (silent[0], wide[0], closed[0]) == (0, 1, 0)
    assert rounded[1] < wide[1]


def test_a_face_goes_by_the_person_and_the_emotion():
    def picture(person, emotion):
        return next(drawing.frames(Speech(np.zeros(640, np.float32)), person, emotion))

    assert picture(ANN, "sad") == picture(Person("ann"), "sad")
    assert len({picture(ANN, "sad"), picture(ANN, "happy"), picture(Person("bo"), "sad")}) == 3


def test_every_emotion_of_the_manifest_has_a_manner():
    assert read_yaml(ROOT / "manifests/dialogues.yaml", Manifest).tasks["emotion"].labels == EMOTIONS
    assert all(map(manner_named_in, EMOTIONS))
    assert (manner_named_in("Not angry, only worried."), manner_named_in("hard to say")) == ("fearful", None)


def test_a_program_gets_its_arguments_whole_and_its_failure_is_that_lines(lab):
    Path("talk.py").write_text(
        "import json, shutil, sys\n"
        "json.dump(sys.argv[1:], open('arguments.json', 'w'))\n"
        "assert sys.argv[3] != 'angry', 'too angry'\n"
        f"shutil.copy({str(SAMPLE / 'media/picture-only.mp4')!r}, sys.argv[4])\n"
    )
    (portrait := Path("a; touch hacked $(id) {out}.png").absolute()).touch()
    talking = avatar(face=f"{shlex.quote(sys.executable)} talk.py {{portrait}} {{audio}} {{emotion}} {{folder}}")
    video = talking.video("Hello there.", Person("ann", portrait=portrait), "sad")
    assert json.loads(Path("arguments.json").read_text())[::2] == [str(portrait), "sad"]
    assert np.frombuffer(ffmpeg("-i", video, "-vn", "-f", "f32le", "-"), np.float32).max() > 0.3
    with pytest.raises(ClipError, match=r"status 1, .* too angry"):
        talking.video("Hello there.", ANN, "angry")
    with pytest.raises(InputError, match="program no-such-face was not found"):
        avatar(face="no-such-face {audio} {out}")


def test_a_function_can_be_the_face(lab):
    Path("own_face.py").write_text(
        "def talk(portrait, emotion):\n"
        "    assert portrait.read_bytes()[1:4] == b'PNG'\n"
        f"    return {str(SAMPLE / 'media/picture-only.mp4')!r} if emotion == 'sad' else b'no video'\n"
    )
    assert avatar(face="own_face.py:talk").video("Hello.", ANN, "sad").stat().st_size > 1000
    with pytest.raises(ClipError):
        avatar(face="own_face.py:talk").video("Hello.", ANN, "happy")


def test_a_speech_endpoint_is_asked_once_and_gets_only_its_own_key(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", "of-the-chat-model")
    monkeypatch.setenv("SPEECH_API_KEY", "of-the-voice")
    asked, sound = [], ffmpeg("-f", "lavfi", "-i", "sine=d=1:r=24000", "-f", "wav", "-")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            asked.append((self.path, self.headers["Authorization"], body))
            self.send_response(status := {"Refused.": 400, "Locked.": 401}.get(body["input"], 200))
            self.end_headers()
            self.wfile.write(sound if status == 200 else b"no, of-the-voice")

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        remote = avatar(f"http://127.0.0.1:{server.server_port}/v1", voice_model="kokoro")
        lengths = [len(read_wav(remote.audio("Hello.", ANN, "sad"))) for _ in range(2)]
        with pytest.raises(ClipError, match=r"400: no, \*\*\*"):
            remote.audio("Refused.", ANN, "sad")
        with pytest.raises(MachineError, match="SPEECH_API_KEY"):
            remote.audio("Locked.", ANN, "sad")
        server.shutdown()
    (path, key, body), _, _ = asked
    assert (lengths, path, key) == ([16000, 16000], "/v1/audio/speech", "Bearer of-the-voice")
    assert (body["model"], body["speed"] < 1, "sad" in body["instructions"]) == ("kokoro", True, True)
