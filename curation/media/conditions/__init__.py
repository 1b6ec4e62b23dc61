"""Conditions: seeded changes to an item, for `stress` and for a manifest's `variant`."""
