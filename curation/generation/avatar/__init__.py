"""A voice and a face for a line of text, for `generate` and for `run --reply`."""
