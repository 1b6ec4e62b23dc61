"""Text from users, corpora and models, as it may stand in Markdown."""

import re

from curation.core.terminal import printable

# An underscore inside a word is text already, and `>` is a mark only at the start of a line.
_MARKS = re.compile(r"[\\`*\[\]|#$~]|(?<![^\W_])_|_(?![^\W_])|^>")


def escape_markdown(text: str) -> str:
    """One line that shows `text` as it is, in a paragraph, a heading or a table's cell."""
    line = " ".join(printable(text).split())
    return _MARKS.sub(r"\\\g<0>", line).replace("&", "&amp;").replace("<", "&lt;")
