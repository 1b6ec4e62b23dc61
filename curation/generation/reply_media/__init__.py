"""Measures of a spoken or filmed reply."""
