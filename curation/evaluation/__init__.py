"""Read a model's answers, score them, and check a release as an outsider would."""
