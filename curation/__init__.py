"""mme-emotion: build an emotion benchmark from corpora, and score answers to it.

Only the names exported here are public.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from curation.core.errors import InputError
from curation.version import __version__

if TYPE_CHECKING:
    from curation.corpora.corpus import Corpus, reader
    from curation.cues.clip import Clip
    from curation.cues.declaration import cue
    from curation.evaluation.scores import score

__all__ = ["Clip", "Corpus", "InputError", "__version__", "cue", "reader", "score"]
_HOMES = {
    "Clip": "cues.clip",
    "Corpus": "corpora.corpus",
    "cue": "cues.declaration",
    "reader": "corpora.corpus",
    "score": "evaluation.scores",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line and the workers start at once.
    if name not in _HOMES:
        raise AttributeError(f"module 'curation' has no attribute '{name}'")
    return getattr(import_module(f"curation.{_HOMES[name]}"), name)
