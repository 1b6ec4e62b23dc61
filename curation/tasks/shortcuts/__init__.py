"""`without_shortcuts`: choose the largest set of items on which blind guessers are at chance."""
