"""A source's files, found by walking its folder, because the folders that wrap a download vary."""

import os
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path, PurePosixPath

from curation.core.errors import InputError, some
from curation.core.io.table_formats import TABLE_SUFFIXES
from curation.core.io.text_files import is_lfs_pointer
from curation.media.originals import holder_of

VIDEO_SUFFIXES = ".mp4 .m4v .mov .mkv .webm .avi .flv .wmv .mpg .mpeg .ts .mts .m2ts .3gp .ogv .mxf .vob .dv".split()
AUDIO_SUFFIXES = ".wav .flac .aiff .aif .sph .au .caf .m4a .ogg .opus .oga .aac .wma .amr .mp3".split()
MEDIA_SUFFIXES = VIDEO_SUFFIXES + AUDIO_SUFFIXES  # in order of preference
File = PurePosixPath  # relative to the source's folder


class Folder:
    def __init__(self, root: Path, exclude: Sequence[str] = ()) -> None:
        self.root = root
        self._exclude = exclude

    @cached_property
    def files(self) -> list[File]:
        """The files that are not excluded."""
        if not self._exclude:
            return self.all_files
        from pathspec import GitIgnoreSpec

        # The folders that wrap a download vary, so a line holds at any depth unless it begins with a slash.
        lines = (re.sub(r"^(!?)(?![!/])", r"\1**/", line.replace("\\", "/")) for line in self._exclude)
        excluded = GitIgnoreSpec.from_lines(line.lower() for line in lines)
        return [file for file in self.all_files if not excluded.match_file(str(file).lower())]

    @cached_property
    def all_files(self) -> list[File]:
        """Every file, in order, without the hidden ones that archives and editors leave behind."""
        found: list[File] = []
        visited = set()
        for parent, folders, names in os.walk(self.root, followlinks=True, onerror=_refuse):
            if (real := os.path.realpath(parent)) in visited:  # a link that leads back up
                folders.clear()
                continue
            visited.add(real)
            folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "__MACOSX")
            inside = File(Path(parent).relative_to(self.root))
            found += [inside / n for n in names if not n.startswith((".", "~$")) and Path(parent, n).is_file()]
        for file in found:
            if any("\ud800" <= letter <= "\udfff" for letter in str(file)):
                raise InputError(f"{self.root}: the name {str(file)!a} is not valid UTF-8. Rename that file.")
        return sorted(found)

    @cached_property
    def media(self) -> list[File]:
        return [file for file in self.files if file.suffix.lower() in MEDIA_SUFFIXES]

    def media_by(self, key: Callable[[File], str | None]) -> dict[str, list[File]]:
        """Media files grouped by `key`, each group best first: video, then lossless sound, then the rest."""
        groups = defaultdict(list)
        for file in best_first(self.media):
            if name := key(file):
                groups[name].append(file)
        return groups

    @cached_property
    def _by_suffix(self) -> dict[str, list[File]]:
        """So that a search for a table does not go through a million extracted frames."""
        groups = defaultdict(list)
        for file in self.files:
            groups[file.suffix.lower()].append(file)
        return groups

    @cached_property
    def _names(self) -> "MediaNames":
        return MediaNames(self, _without_padding)

    def named(self, name: str) -> list[File]:
        """Media whose path ends in `name`, best first, whatever the suffix, letter case or leading zeros."""
        return self._names.ending_in(name)

    def matching(self, pattern: str) -> list[Path]:
        """Files at any depth whose path ends in `pattern`, whatever its letter case. Shallowest first."""
        ending, suffix = f"*/{pattern.lower()}", File(pattern).suffix.lower() or "*"
        candidates = (file for key, files in self._by_suffix.items() if fnmatchcase(key, suffix) for file in files)
        matches = [file for file in candidates if fnmatchcase(f"/{file}".lower(), ending)]
        return [self.root / file for file in sorted(matches, key=lambda file: (len(file.parts), file))]

    def find(self, *patterns: str) -> Path | None:
        """The shallowest match of the first pattern that has any."""
        return next((path for pattern in patterns for path in self.matching(pattern)), None)

    def find_table(self, stem: str) -> Path | None:
        """The table of that name in any format."""
        found = [path for suffix in TABLE_SUFFIXES for path in self.matching(stem + suffix)]
        nearest = [path for path in found if len(path.parts) == min(len(other.parts) for other in found)]
        if len(nearest) > 1:
            raise InputError(f"{some(map(str, nearest))} could each be the table '{stem}'. Keep just one of them.")
        return next(iter(nearest), None)

    def find_tables(self, stems: Mapping[str, str], looked_for: str) -> dict[str, Path]:
        """Those of the tables that are there, under their keys. At least one must be."""
        if found := {key: path for key, stem in stems.items() if (path := self.find_table(stem))}:
            return found
        raise self.mismatch(looked_for)

    def mismatch(self, looked_for: str) -> InputError:
        top = sorted({f"{file.parts[0]}/" if len(file.parts) > 1 else file.name for file in self.files})
        return InputError(
            f"{self.root}: looked for {looked_for}, but found {some(top, 8) or 'an empty folder'}. "
            "Point `sources` in params.yaml at the unpacked corpus."
        )

    def is_lfs_pointer(self, file: File) -> bool:
        return is_lfs_pointer(holder_of(self.root / file))


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _without_padding(name: str) -> str:
    """Corpora pad their numbers in some places and not in others, and a spreadsheet drops the zeros."""
    return re.sub(r"(?<![^/])0+(?=\d)", "", _fold(name))


class MediaNames:
    """Finds a file as a person names it: in any case, with either slash, without its folders or its suffix."""

    def __init__(self, folder: Folder, fold: Callable[[str], str] = _fold) -> None:
        self._root, self._fold = folder.root, fold
        self._paths = {str(file): file for file in folder.files}
        self._by_ending: dict[str, list[File]] = defaultdict(list)
        for file in best_first(folder.media):
            for form in (file, file.with_suffix("")):
                for depth in range(len(form.parts)):
                    self._by_ending[fold("/".join(form.parts[depth:]))].append(file)

    def ending_in(self, name: str) -> list[File]:
        """Every file whose path ends in `name`, best first."""
        return self._by_ending.get(self._fold(posixpath.normpath(name)), [])

    def find(self, name: str, beside: Path, where: str) -> list[File]:
        """The copies of the one clip that a table in the folder `beside` means by `name`."""
        written = name.replace("\\", "/").removeprefix(f"{beside.absolute().as_posix()}/")
        path = posixpath.normpath(posixpath.join(beside.relative_to(self._root).as_posix(), written))
        if path.startswith(("/", "../")) or re.match(r"[A-Za-z]+:/", written):
            raise InputError(f"{where}: '{name}' is outside {self._root}. Name files relative to the table.")
        if path in self._paths:
            return [self._paths[path]]
        matches = self.ending_in(path) or self.ending_in(written)
        if len({file.with_suffix("") for file in matches}) > 1:
            raise InputError(f"{where}: '{name}' could be {some(map(str, matches))}. Write its whole path.")
        return matches


def best_first(files: Iterable[File]) -> list[File]:
    return sorted(files, key=lambda file: (MEDIA_SUFFIXES.index(file.suffix.lower()), len(file.parts), file))


def _refuse(error: OSError) -> None:
    raise error
