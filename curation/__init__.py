"""mme-emotion: build an emotion benchmark from corpora, and score answers to it.

Only the names exported here are public.
"""

from typing import TYPE_CHECKING, Any

from curation.core.errors import InputError
from curation.version import __version__

if TYPE_CHECKING:
    from curation.evaluation.scores import score

__all__ = ["InputError", "__version__", "score"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line and the workers start at once.
    if name == "score":
        from curation.evaluation.scores import score

        return score
    raise AttributeError(f"module 'curation' has no attribute '{name}'")
