"""People's files: read as they are really saved, and replaced only where we wrote them."""
