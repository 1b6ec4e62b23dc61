"""The toolkit's own metrics. Importing each family registers it, and a result lists them in that order."""

from curation.evaluation.metrics import actions, classification, open_vocabulary, probabilities, ratings, texts

__all__ = ["actions", "classification", "open_vocabulary", "probabilities", "ratings", "texts"]
