"""Anybody's benchmark, read from its tables into the evidence that the checks take."""
