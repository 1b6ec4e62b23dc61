"""The reference evaluator: check a release as an outsider would."""
