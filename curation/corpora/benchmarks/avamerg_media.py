"""Which utterance each of AvaMERG's media files holds.

The download counts utterances from 0, as in `dia00007utt0_28.wav`, where the last number is the avatar's. The authors'
`preprocess_dataset.py` renames that file to `dia7utt1.wav`.
"""

import re
from collections import defaultdict
from typing import NamedTuple

from curation.core.errors import counted
from curation.core.progress import say
from curation.corpora.corpus import Corpus
from curation.corpora.folder import File, best_first

UNCLEAR_NAME = "unclear_name"
_NAME = re.compile(r"dia(\d*)utt(\d+)(_\d+)?")
_PADDED_LENGTH = 5


class Take(NamedTuple):
    file: File
    utterance: int  # counted from 0
    renamed: bool


def find_takes(corpus: Corpus) -> dict[str, list[Take]]:
    """The files of each dialogue, best first, by its number without leading zeros."""
    names = {file: name for file in best_first(corpus.folder.media) if (name := _NAME.fullmatch(file.stem))}
    # The script renames one folder at a time, and drops the avatar's number.
    folders: dict[tuple[File, str], dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for file, name in names.items():
        if not name[3]:
            folders[file.parent, file.suffix][name[1]].add(int(name[2]))
    signs = {key: {_is_renamed(*dialogue) for dialogue in found.items()} - {None} for key, found in folders.items()}

    takes, unclear = defaultdict(list), []
    for file, name in names.items():
        folder = file.parent, file.suffix
        renamed = False if name[3] else _is_renamed(name[1], folders[folder][name[1]])
        if renamed is None and len(signs[folder]) == 1:
            (renamed,) = signs[folder]
        if renamed is None:
            unclear.append(file)
        else:
            takes[name[1].lstrip("0")].append(Take(file, int(name[2]) - (1 if renamed else 0), renamed))
    if unclear:
        why = "nothing tells whether the utterance is counted from 0 or from 1"
        corpus.set_aside(unclear, why, UNCLEAR_NAME)
        say(
            f"{corpus.folder.root}: {counted(len(unclear), 'file')} left out, such as {unclear[0]}: {why}. "
            "Use the download's own names, which end in the avatar's number."
        )
    return takes


def _is_renamed(dialogue: str, utterances: set[int]) -> bool | None:
    """None where the names do not tell: from dialogue 10000 on, a padded number looks like any other."""
    if dialogue.startswith("0") or 0 in utterances:
        return False
    return True if len(dialogue) < _PADDED_LENGTH or {1, 2} <= utterances else None
