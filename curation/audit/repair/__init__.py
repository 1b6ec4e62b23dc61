"""Write anybody's benchmark back without its flaws."""
