"""Three ways from sound to a talking face: our drawing, a user's program, and a user's function."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Any, Protocol

from curation.core.digests import digest, file_digest
from curation.core.errors import ClipError, InputError
from curation.core.terminal import printable
from curation.generation.avatar import drawing
from curation.generation.avatar.own_code import OwnFunction
from curation.generation.avatar.person import Person
from curation.generation.avatar.voices import Speech
from curation.media.mux import mux_frames, mux_video

_FIELDS = re.compile(r"\{(portrait|audio|emotion|out|folder)\}")
_TALKING = "talking.mp4"


class Face(Protocol):
    @property
    def about(self) -> dict[str, Any]:
        """For the record: `model`, and what else shapes the picture."""

    def animate(self, speech: Speech, audio: Path, person: Person, emotion: str, scratch: Path) -> Path:
        """An MP4 in `scratch`, with its sound. `audio` holds `speech` as a WAV file."""


class DrawnFace:
    def __init__(self) -> None:
        self.about: dict[str, Any] = {"model": "a drawn avatar", "revision": 1}

    def animate(self, speech: Speech, audio: Path, person: Person, emotion: str, scratch: Path) -> Path:
        frames = b"".join(drawing.frames(speech, person, emotion))
        return mux_frames(frames, drawing.SIDE, drawing.FRAME_RATE, audio, scratch / _TALKING)


class ProgramFace:
    """The command is split into arguments before anything is filled in, and no shell sees it."""

    def __init__(self, command: str, timeout: float) -> None:
        try:
            self._arguments, self._timeout = shlex.split(command), timeout
        except ValueError as error:
            raise InputError(f"--face: a quotation mark is never closed in {command}.") from error
        fields = set(_FIELDS.findall(command))
        if "audio" not in fields or not fields & {"out", "folder"}:
            raise InputError(
                "--face: write `drawn`, FILE.py:NAME, or a command with {audio} and with {out} or {folder} in it."
            )
        if not shutil.which(self._arguments[0]):
            raise InputError(f"--face: the program {self._arguments[0]} was not found. Write its whole path.")
        scripts = [Path(word) for word in self._arguments[:2] if Path(word).is_file()]
        name = (scripts[-1] if scripts else Path(self._arguments[0])).name
        revision = digest(self._arguments, [file_digest(script) for script in scripts])[:12]
        self.about: dict[str, Any] = {"model": f"the program {name}", "revision": revision}

    def animate(self, speech: Speech, audio: Path, person: Person, emotion: str, scratch: Path) -> Path:
        (folder := scratch / "results").mkdir()
        fields = {"portrait": _portrait(person, scratch), "audio": audio, "emotion": emotion}
        fields |= {"out": folder / "face.mp4", "folder": folder}
        command = [_FIELDS.sub(lambda field: str(fields[field[1]]), word) for word in self._arguments]
        try:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=self._timeout)
        except subprocess.TimeoutExpired as error:
            raise ClipError("not_animated", f"{self.about['model']} did not end within --timeout") from error
        made = list(folder.glob("*.mp4"))
        if done.returncode or len(made) != 1:
            said = printable(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])[:200]
            outcome = f"ended with status {done.returncode}, and wrote {len(made)} MP4 files"
            raise ClipError("not_animated", f"{self.about['model']} {outcome}. {said}".strip())
        return mux_video(made[0], audio, scratch / _TALKING)


class FunctionFace:
    def __init__(self, target: str) -> None:
        self._function = OwnFunction(target, "--face", ["portrait", "audio", "emotion", "person"], "not_animated")
        self.about = self._function.about

    def animate(self, speech: Speech, audio: Path, person: Person, emotion: str, scratch: Path) -> Path:
        given = {"portrait": _portrait(person, scratch), "audio": audio, "emotion": emotion, "person": person}
        return mux_video(self._function.make_file(scratch, **given), audio, scratch / _TALKING)


def _portrait(person: Person, scratch: Path) -> Path:
    if person.portrait:
        return person.portrait
    drawing.portrait(person).save(scratch / "portrait.png")
    return scratch / "portrait.png"
