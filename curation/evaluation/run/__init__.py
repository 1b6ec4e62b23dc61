"""`run`: ask a model the items of a release."""
