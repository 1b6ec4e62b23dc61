"""A release as tasks for lmms-eval, inspect-ai or MTEB."""
