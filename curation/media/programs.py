"""Run ffmpeg and ffprobe, and tell a bad file from a failing machine."""

import platform
import re
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

import ffmpeg

from curation.core.digests import digest
from curation.core.errors import ClipError, MachineError

# The package that gives `import decord`. Its successor has no build for Intel Macs.
DECORD = "decord" if (platform.system(), platform.machine()) == ("Darwin", "x86_64") else "decord2"
INSTALL_HINT = "Install ffmpeg (Debian: `apt-get install ffmpeg`; macOS: `brew install ffmpeg`), or run `make setup`."
_MACHINE_FAULTS = re.compile(
    "No space left|Disk quota|File too large|Cannot allocate memory|Permission denied|Input/output error|"
    "Read-only file system|Too many open files|Resource temporarily unavailable|Unknown encoder|Unrecognized option|"
    "error while loading shared|No such filter: '\\w+'"
)
# A codec that ffmpeg can name is a real one, which another build may decode. One that it cannot name is damage.
_NO_DECODER = re.compile(
    r"(?:Decoder \(codec|no decoder found for:) (?!none\b)(\w+)|hardware accelerated (AV1) decoding"
)
# Past a hole in these containers ffmpeg finds its place again, says so, and succeeds.
_HOLES = re.compile(r"(?m)^\[(?:matroska,webm|ogg|flv|asf) @ \w+\] (?!File ended prematurely)(.+)")


def address(path: Path) -> str:
    """A file's name as ffmpeg must get it, so that a leading dash or a colon is just a character."""
    return f"file:{path.absolute()}"


def open_input(path: Path, **options: Any) -> Any:
    # A playlist under a video's name must not make ffmpeg go to the network.
    return ffmpeg.input(address(path), protocol_whitelist="file", threads=1, **options)


def run_ffmpeg(graph: Any, feed: bytes | None = None, strict: bool = True) -> bytes:
    """Run an ffmpeg-python graph. With `strict`, the first damaged packet or frame stops it."""
    # Left to itself, ffmpeg restarts the clock at whichever streams are read, which parts sound from picture.
    program = [
        "ffmpeg",
        "-nostdin",
        "-v",
        "error",
        "-copyts",
        "-filter_complex_threads",
        "1",
        *(["-xerror"] if strict else []),
    ]
    return run(ffmpeg.compile(graph, cmd=program, overwrite_output=True), "damaged_media", feed)


def run(command: list[str], reason: str, feed: bytes | None = None) -> bytes:
    try:
        done = subprocess.run(command, input=feed or b"", capture_output=True)
    except FileNotFoundError as error:
        raise MachineError(f"{command[0]} was not found. {INSTALL_HINT}") from error
    complaint = done.stderr.decode(errors="replace")
    # Faults are cached and shared, so they hold no path and no memory address.
    for argument in command:
        if argument.startswith("file:"):
            complaint = complaint.replace(f"{argument}: ", "").replace(argument, "the file")
    files = [argument.removeprefix("file:") for argument in command if argument.startswith("file:")]
    if fault := _MACHINE_FAULTS.search(complaint):
        raise MachineError(f"{command[0]} failed on {' or '.join(files)}: {fault[0]}. Fix that and run again.")
    if lacking := _NO_DECODER.search(complaint):
        raise MachineError(
            f"This ffmpeg has no decoder for {lacking[1] or lacking[2]}, which {files[0]} needs. Install one that has, "
            "or convert the file, or move it out of the source."
        )
    if done.returncode in (-2, -9, -15, -25, 255):  # interrupted, killed, or over a file size limit
        raise MachineError(f"{command[0]} was stopped from outside (exit status {done.returncode}). Run again.")
    if "-xerror" in command and (hole := _HOLES.search(complaint)):
        raise ClipError(reason, hole[1])
    if done.returncode:
        lines = re.sub(r"\[[^\]]* @ 0x[0-9a-f]+\] ?", "", complaint).strip().splitlines()
        raise ClipError(reason, lines[0] if lines else f"{command[0]} ended with status {done.returncode}")
    return done.stdout


@cache
def ffmpeg_version() -> str:
    """The version, and a digest of the libraries and options that it was built with."""
    about = run(["ffmpeg", "-version"], "no_version").decode()
    return f"{about.split()[2]} ({digest(about)[:8]})"


def missing_encoders() -> list[str]:
    listed = run(["ffmpeg", "-hide_banner", "-encoders"], "no_encoders").decode().split()
    return [name for name in ("libx264", "aac") if name not in listed]
