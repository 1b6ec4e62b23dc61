"""Readers for the published benchmarks' own downloads. They keep the authors' items exactly as they are."""
