"""`judge`: have a model rate the responses of another."""
