"""mme-emotion: build an emotion benchmark from corpora, and score answers to it.

Only the names in `__all__` are public. `__init__.pyi` lists them.
"""

import lazy_loader

from curation.core.registry import declare

# Loaded on first use, so that the command line and the workers start at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# What a plug-in can add, and the module that registers the toolkit's own.
declare("reader", "curation.corpora.readers")
declare("cue", "curation.measures.cues.builtin")
declare("gate", "curation.tasks.screening.gates")
declare("check", "curation.audit.checks")
declare("task kind", "curation.tasks.kinds.standard")
declare("metric", "curation.evaluation.metrics")
declare("condition", "curation.evaluation.stress.conditions")
