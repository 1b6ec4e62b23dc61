import shutil
import sys

import pytest

from helpers import ROOT

# A tone whose pitch tells the person's gender, and which takes a moment for each word.
TONE = """
import io, numpy, soundfile

def speak(text, person):
    assert "unspeakable" not in text
    time = numpy.arange(4000 * len(text.split()) + 8000) / 16000
    wave = numpy.sin(2 * numpy.pi * (120 if person.gender == "male" else 220) * time) * numpy.sin(6 * time) / 2
    soundfile.write(file := io.BytesIO(), wave, 16000, format="WAV")
    return file.getvalue()
"""


@pytest.fixture
def lab(bench, monkeypatch):
    """A workspace with the examples' text in data/, and a voice that needs no model in tone.py."""
    for name in ("dialogues", "scenarios"):
        shutil.copytree(ROOT / "examples" / name, bench.root / "data" / name)
    (bench.root / "tone.py").write_text(TONE)
    monkeypatch.chdir(bench.root)
    monkeypatch.delitem(sys.modules, "tone", raising=False)
    quick = {"speech": {"model": None}, "cues": {"audio": False, "visual": False, "faces": False}}
    return bench.set(benchmark="dialogues", sources={"dialogues": "data/dialogues"}, **quick)
