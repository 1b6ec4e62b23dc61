"""The stages of dvc.yaml. Each reads tables, calls the topic packages, and writes tables."""
