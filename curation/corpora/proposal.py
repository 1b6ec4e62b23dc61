"""A source file for a folder that none describes. It is a first draft, made from names alone."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path

import polars as pl

from curation.core.errors import InputError, some
from curation.core.io.table_formats import TABLE_SUFFIXES, readings
from curation.core.io.text_files import read_text
from curation.core.io.user_files import LINE, read_table
from curation.core.io.yaml_files import read_yaml
from curation.core.workspace.sources import Source
from curation.corpora import dataset
from curation.corpora.folder import File, Folder
from curation.corpora.pattern import matches
from curation.corpora.rows import OUR_COLUMNS
from curation.corpora.sources import shipped_sources
from curation.corpora.values import SPLIT_NAMES

_TITLES = {  # each of our columns, with the titles that corpora give it
    "speaker": r"(speaker|spk|actor|participant|subject)(_?(id|name))?",
    "sex": r"(speaker_)?(sex|gender)",
    "text": r"(raw_)?(text|transcript|transcription|sentence|utterance)",
    "language": r"lang|language|locale",
    "group": r"(dialog|dialogue|conversation|session)(_id)?",
    "split": r"split|partition|subset",
    "emotion": r"(emotion|emo|label)(_?(label|name|class))?",
}
_EMOTION = re.compile(r"ang(er|ry)|hap|joy|sad|neu|fear|disg|surpr|calm|bore|contempt|excit|frustr", re.IGNORECASE)
_SAMPLE = 500  # rows or files that are looked at
_TO_FILL_IN = """\
# language: xx        # its code or name. Else Whisper detects it
# origin: acted       # if the labels are what the speakers were asked for
license: {name: unknown, share: ids}
"""


def propose_source(root: Path) -> str | None:
    """The file's text, or None where the folder's names tell nothing."""
    folder = Folder(root)
    if known := _known_corpus(folder):
        remark = f"# The files are named as in {known.stem}. If this is another corpus, change its terms.\n"
        return remark + read_text(known)
    layout = _of_audformat(folder) or _of_dataset(folder) or _of_table(folder) or _of_paths(folder)
    return layout and layout + _TO_FILL_IN


def _known_corpus(folder: Folder) -> Path | None:
    media = _spread(folder.media)
    for path in shipped_sources().values():
        if media and len(list(matches(read_yaml(path, Source).pattern, media))) > 0.9 * len(media):
            return path
    return None


def _of_audformat(folder: Folder) -> str | None:
    return "reader: audformat\n" if folder.find("db.yaml") else None


def _of_dataset(folder: Folder) -> str | None:
    for path, schema in dataset.shard_schemas(folder).items():
        if media := list(dataset.media_columns(schema)):
            return "reader: dataset\n" + _columns(dataset.annotations(path, schema), media[0])
    return None


def _of_table(folder: Folder) -> str | None:
    """The tables with a column that names most media files."""
    found = {}
    for file in (file for file in folder.files if file.suffix.lower() in TABLE_SUFFIXES):
        if (table := _widest_reading(folder.root / file)) is None:
            continue
        named = {
            column: sum(bool(folder.named(cell.replace("\\", "/"))) for cell in table[column].drop_nulls().unique())
            for column in table.columns
        }
        if any(named.values()):
            found[file] = table, max(named, key=lambda column: named[column]), max(named.values())
    if not found or 2 * sum(count for _, _, count in found.values()) < len({file.stem for file in folder.media}):
        return None
    table, column, _ = max(found.values(), key=lambda candidate: candidate[2])
    alike = [file.name for file, (other, _, _) in found.items() if other.columns == table.columns]
    names = json.dumps(alike if len(alike) > 1 else alike[0], ensure_ascii=False)
    return f"reader: table\ntable: {names}\n" + _columns(table, column)


def _widest_reading(path: Path) -> pl.DataFrame | None:
    """No column is known that would tell the separator, so it is the one that gives the most columns."""
    try:
        first_rows = (next(reading.rows, (0, None))[1] or [] for reading in readings(path))
        return read_table(path, [title for title in max(first_rows, key=len, default=[]) if title]).drop(LINE)
    except InputError:
        return None


def _columns(table: pl.DataFrame, media: str) -> str:
    titles = [name for name in table.columns if name not in (media, LINE)]
    named = {"file": media}
    for ours, usual in _TITLES.items():
        if title := next((title for title in titles if re.fullmatch(usual, title)), None):
            named[ours] = title
    for title in titles:
        if title not in named.values() and _are_emotions(table[title].drop_nulls().head(_SAMPLE)):
            named.setdefault("emotion", title)
    lines = ["columns:", *(f"  {ours}: {title}" for ours, title in named.items())]
    if others := [title for title in titles if title not in named.values() and title not in OUR_COLUMNS]:
        lines.append(f"  # not used: {some(others, 12)}")
    if "speaker" not in named:
        lines.append("  # speaker: name its column, so that nobody is in both train and test")
    return "\n".join(lines) + "\n"


def _of_paths(folder: Folder) -> str | None:
    """A part for each folder and each piece of the name that differs between files."""
    files = _spread(folder.media)
    shapes = Counter(_separators(file) for file in files)
    separators = shapes.most_common(1)[0][0] if files else ()
    pieces = [re.split(r"[/_ .-]", str(file.with_suffix(""))) for file in files if _separators(file) == separators]
    pattern, notes = "", []
    for number, (values, separator) in enumerate(zip_longest(zip(*pieces, strict=True), separators, fillvalue="")):
        seen = sorted(set(values))
        if len(seen) == 1:
            part = re.escape(seen[0])
        elif _are_emotions(seen) and "<emotion>" not in pattern:
            part = r"\d*(?P<emotion>[A-Za-z]+)\d*"
        elif all(value.lower() in SPLIT_NAMES for value in seen) and "<split>" not in pattern:
            part = r"(?P<split>\w+)"
        else:
            part = rf"(?P<_{number + 1}>[^/_ .-]+)"
            notes.append(f"#   _{number + 1} has {len(seen)} values: {some(seen, 4)}\n")
        wraps_the_download = len(seen) == 1 and separator == "/" and not pattern
        if not wraps_the_download:
            pattern += part + separator.replace(".", r"\.")
    if "(?P<" not in pattern or (len(notes) < 2 and "<emotion>" not in pattern):
        return None
    advice = "# Rename the part that names the person to `speaker`, and any other to `emotion`, `sex` and so on:\n"
    quoted = pattern.replace("'", "''")
    return f"reader: pattern\npattern: '{quoted}'\n" + (advice + "".join(notes) if notes else "")


def _separators(file: File) -> tuple[str, ...]:
    return tuple(re.findall(r"[/_ .-]", str(file.with_suffix(""))))


def _are_emotions(values: Iterable[str]) -> bool:
    words = [value.strip("0123456789") for value in set(values)]
    return 2 * sum(len(word) < 20 and bool(_EMOTION.match(word)) for word in words) > len(words) > 1


def _spread(files: Sequence[File]) -> Sequence[File]:
    return files[:: len(files) // _SAMPLE + 1]
