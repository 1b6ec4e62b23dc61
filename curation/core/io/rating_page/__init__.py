"""A page on which one person rates clips in their browser, and the file of answers that they send back."""
