"""Findings about a release, and the report that shows them."""
