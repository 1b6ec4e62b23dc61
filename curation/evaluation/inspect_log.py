"""Read the model's replies out of a log of inspect-ai, as JSON or as an `.eval` archive."""

import json
import re
import struct
import zipfile
from pathlib import Path
from typing import Any

import pyarrow as pa

from curation.core.errors import InputError
from curation.core.io.records import Record
from curation.core.io.text_files import MAX_BYTES
from curation.core.tables import Row

_ZSTANDARD = 93  # zip's number for it. Python reads it only from 3.14 on
_LOCAL_HEADER = struct.Struct("<26x2H")  # ends with the lengths of the name and of the extra field
_JSON_LOG = re.compile(rb'\s*\{\s*"version":\s*\d+,\s*"status":')
_RECORDED = ("shown", "item_digest")


def is_inspect_log(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(_JSON_LOG.match(file.read(100)))


def read_eval_file(path: Path) -> Row:
    """In the form of a JSON log. A run that was stopped has only its first header."""
    try:
        with zipfile.ZipFile(path) as archive:
            parts = {part.filename: part for part in archive.infolist()}  # a sample that ran again is there twice
            header = _member(archive, parts.get("header.json") or parts["_journal/start.json"])
            samples = (_member(archive, part) for name, part in parts.items() if name.startswith("samples/"))
            kept = ("id", "epoch", "output", "metadata", "error")  # the rest holds the media
            return {"eval": header["eval"], "samples": [{key: one.get(key) for key in kept} for one in samples]}
    except (OSError, zipfile.BadZipFile, KeyError, ValueError, struct.error) as error:
        raise InputError(
            f"{path} cannot be read as a log of inspect-ai ({error}). Try `inspect log convert --to json`."
        ) from error


def _member(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> Any:
    if part.file_size > MAX_BYTES:
        raise ValueError(f"{part.filename} is past the limit of {MAX_BYTES // 1024**2:,} MiB")
    if part.compress_type != _ZSTANDARD:
        return json.loads(archive.read(part))
    with Path(str(archive.filename)).open("rb") as file:
        file.seek(part.header_offset)
        file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), 1)
        packed = file.read(part.compress_size)
    return json.loads(pa.decompress(packed, part.file_size, "zstd", asbytes=True))


def sample_records(path: Path, log: Row) -> list[Record]:
    """A sample that ended in an error has no prediction."""
    try:
        run = {"format": 1, "model": log["eval"]["model"], "harness": "inspect-ai"}
        samples = [sample for sample in log.get("samples") or [] if not sample.get("error")]
        if any(sample["epoch"] > 1 for sample in samples):
            raise InputError(f"{path} asks each item several times, and a result has one answer. Run with --epochs 1.")
        return [
            Record(
                f"{path}, sample {sample['id']}",
                {"id": sample["id"], "response": sample["output"]["completion"], "run": run}
                | {key: value for key, value in (sample["metadata"] or {}).items() if key in _RECORDED},
            )
            for sample in samples
        ]
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged, or a log of an inspect-ai that is not known here ({error}).") from error
