"""The per-clip cache, and the workers that fill it."""
