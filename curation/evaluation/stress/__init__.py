"""`stress`: what a model relies on, what shakes it, and whom it fails."""
