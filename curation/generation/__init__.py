"""`generate`: have models make a corpus, in a form that our readers take."""
