"""Transcribe the Mandarin, German, Spanish and French clips with no language declared.

python benchmarks/languages.py DATA_FOLDER
"""

import sys
from pathlib import Path

import jiwer

from curation.core.engine.quiet import quiet_libraries
from curation.core.workspace.layout import Workspace
from curation.measures.speech.languages import normalise
from curation.measures.steps.transcription import transcriber
from curation.media.probe import probe
from curation.media.sound import SPEECH_RATE, decode_sound


def clips_by_language(data: Path) -> dict[str, list[tuple[Path, str]]]:
    lines = (data / "aishell1" / "transcript.txt").read_text().splitlines()
    clips = {"zh": [(data / "aishell1" / f"{name}.wav", text) for name, text in (line.split(" ", 1) for line in lines)]}
    for language in ("de", "es", "fr"):
        files = sorted((data / "fleurs").glob(f"*-{language}-*.ogg"))
        clips[language] = [(file, file.with_suffix(".txt").read_text()) for file in files]
    return clips


def main(data: Path) -> None:
    quiet_libraries()
    speech = transcriber(Workspace.around(Path()))
    for language, clips in clips_by_language(data).items():
        sounds = [(file, sound) for file, _ in clips if (sound := probe(file).sound)]
        results = [speech.transcribe(decode_sound(*sound, 0, None, SPEECH_RATE), None, None) for sound in sounds]
        given = [normalise(text, language) for _, text in clips]
        heard = [normalise(result["transcript"] or "", language) for result in results]
        if language == "zh":
            given, heard = ([text.replace(" ", "") for text in texts] for texts in (given, heard))
            rate = f"character error rate {jiwer.cer(given, heard):.1%}"
        else:
            rate = f"word error rate {jiwer.wer(given, heard):.1%}"
        print(f"{language}: detected {' '.join(result['language'] for result in results)}; {rate}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
