"""Votes in, labels and statistics out."""
