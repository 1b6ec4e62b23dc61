"""Open the files in which corpora keep their labels, and say so when one has another shape than is documented."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ConfigDict, TypeAdapter, ValidationError

from curation.core.errors import InputError, some
from curation.core.io.user_files import parse_numbers, read_table, require_filled
from curation.core.progress import say
from curation.core.tables import Row

UNEDITED = "Use the authors' own, unedited file."
T = TypeVar("T")


def read_rows(path: Path, keys: Sequence[str], others: Sequence[str] = (), numbers: Iterable[str] = ()) -> list[Row]:
    """A table's rows. It must have the `others`, and the `keys` filled in. `numbers` are parsed where it has them."""
    table = read_table(path, [*keys, *others])
    require_filled(path, table, keys)
    return parse_numbers(path, table, [name for name in numbers if name in table.columns]).to_dicts()


def official_folds(tested: Sequence[Iterable[str] | None], corpus: object) -> dict[str, int]:
    """Each clip's fold, from the clips that each fold tests. There are none where a fold's list is missing."""
    if None in tested:
        return {}
    pairs = {(clip_id, fold) for fold, clip_ids in enumerate(tested, start=1) for clip_id in clip_ids or ()}
    folds = dict(sorted(pairs, reverse=True))
    if repeated := sorted({clip_id for clip_id, fold in pairs if folds[clip_id] != fold}):
        say(f"{corpus}: several folds test the clips {some(repeated)}. Each counts in the first of them.")
    return folds


def shaped(path: Path, content: Any, shape: type[T]) -> T:
    """The content of a JSON file or a pickle, checked against a type. Ids that are numbers become text."""
    try:
        # A model takes no config from outside, but a list of them does.
        adapter = TypeAdapter(list[shape], config=ConfigDict(coerce_numbers_to_str=True))  # type: ignore[valid-type]
        return adapter.validate_python([content])[0]
    except ValidationError as error:
        first = error.errors()[0]
        entry = f", entry {'/'.join(map(str, first['loc'][1:]))}" if first["loc"][1:] else ""
        raise InputError(f"{path}{entry}: {first['msg'].lower()}. {UNEDITED}") from error


def decoded(code: str, meanings: Mapping[str, str], where: str) -> str:
    """The label that a corpus's code stands for."""
    if code.lower() not in meanings:
        raise InputError(f"{where}: '{code}' is none of the corpus's codes ({some(meanings, 12)}). {UNEDITED}")
    return meanings[code.lower()]
