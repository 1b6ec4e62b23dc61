"""Which clips are fit for use: gates, duplicates and the curator's decisions."""
