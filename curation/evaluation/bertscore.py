"""BERTScore F1, where its library and model can be had."""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from curation.core.engine.cache import Cache
from curation.core.engine.models import find_model
from curation.core.errors import MachineError
from curation.core.workspace.manifest import BertScore
from curation.tasks.kinds.base import Answer


def bertscores(references: Sequence[list[str]], given: Sequence[Answer | None], settings: BertScore) -> list[float]:
    """Unrescaled F1 against the nearest reference; 0 for no answer. Raises `MachineError` where it cannot be had."""
    answered = [(answer[0], gold) for answer, gold in zip(given, references, strict=True) if answer]
    scorer = _scorer(settings)
    scores = iter(scorer.score(*map(list, zip(*answered, strict=True)), batch_size=16)[2].tolist() if answered else [])
    return [min(1.0, next(scores)) if answer else 0.0 for answer in given]


@cache
def _scorer(settings: BertScore) -> Any:
    if not find_spec("bert_score"):
        raise MachineError("it needs the `build` extra, which brings bert-score and torch")
    from bert_score import BERTScorer
    from platformdirs import user_cache_path

    model = find_model(settings.model, Path(), None, Cache(user_cache_path("mme-emotion")))
    return BERTScorer(model_type=str(model.fetch()), num_layers=settings.layer)
