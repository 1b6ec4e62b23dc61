"""The readers, by the name that a source's file gives."""

from collections.abc import Callable

from curation.corpora import crema_d, meld, ravdess, table
from curation.corpora.benchmarks import avamerg, emobench_m, empathyagent, mme_emotion
from curation.corpora.corpus import Corpus

READERS: dict[str, Callable[[Corpus], None]] = {
    "crema-d": crema_d.read,
    "meld": meld.read,
    "ravdess": ravdess.read,
    "table": table.read,
    "mme-emotion": mme_emotion.read,
    "emobench-m": emobench_m.read,
    "avamerg": avamerg.read,
    "empathyagent": empathyagent.read,
}
