"""A release as tasks for lmms-eval."""
