"""mme-emotion: build an emotion benchmark from corpora, and score answers to it.

Only the names exported here are public.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from curation.core.errors import InputError
from curation.version import __version__

if TYPE_CHECKING:
    from curation.agreement.any_table import measure_agreement
    from curation.audit.benchmark import audit_benchmark
    from curation.audit.evidence import Evidence
    from curation.audit.finding import Fault, check
    from curation.corpora.corpus import Corpus, reader
    from curation.cues.clip import Clip
    from curation.cues.declaration import cue
    from curation.evaluation.leaderboard.rank import rank_models
    from curation.evaluation.metrics.answers import Answers
    from curation.evaluation.metrics.declaration import metric
    from curation.evaluation.run.run import run_model
    from curation.evaluation.scores import score
    from curation.kinds.base import TaskKind, task_kind
    from curation.release.dataset import open_release
    from curation.release.diff import diff_releases
    from curation.screening.gates import gate

__all__ = [
    "Answers",
    "Clip",
    "Corpus",
    "Evidence",
    "Fault",
    "InputError",
    "TaskKind",
    "__version__",
    "audit_benchmark",
    "check",
    "cue",
    "diff_releases",
    "gate",
    "measure_agreement",
    "metric",
    "open_release",
    "rank_models",
    "reader",
    "run_model",
    "score",
    "task_kind",
]
_HOMES = {
    "Answers": "evaluation.metrics.answers",
    "Clip": "cues.clip",
    "Corpus": "corpora.corpus",
    "Evidence": "audit.evidence",
    "Fault": "audit.finding",
    "TaskKind": "kinds.base",
    "audit_benchmark": "audit.benchmark",
    "check": "audit.finding",
    "cue": "cues.declaration",
    "diff_releases": "release.diff",
    "gate": "screening.gates",
    "measure_agreement": "agreement.any_table",
    "metric": "evaluation.metrics.declaration",
    "open_release": "release.dataset",
    "rank_models": "evaluation.leaderboard.rank",
    "reader": "corpora.corpus",
    "run_model": "evaluation.run.run",
    "score": "evaluation.scores",
    "task_kind": "kinds.base",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line and the workers start at once.
    if name not in _HOMES:
        raise AttributeError(f"module 'curation' has no attribute '{name}'")
    return getattr(import_module(f"curation.{_HOMES[name]}"), name)
