"""Text that can be written as UTF-8."""


def whole_characters(text: str) -> str:
    """A reply that is cut off inside an emoji ends in half a surrogate pair. That half becomes U+FFFD."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
