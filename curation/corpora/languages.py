"""One code for each language, however a corpus names it."""

import re
from functools import cache

_SAME = {"fil": "tl", "iw": "he", "jw": "jv", "nb": "no"}  # two codes are in use for each of these


@cache
def language_code(written: str | None) -> str | None:
    """`zh` for zh-CN, ZH_Hans, cmn, Chinese, Mandarin or 中文. An unknown name stays, in lower case."""
    name = (written or "").strip(" .").lower()
    if name and not re.fullmatch("[a-z]{2}", name):
        name = _look_up(name)
    return _SAME.get(name, name) or None


def _look_up(name: str) -> str:
    import langcodes  # slow to load, and most corpora write the code

    try:
        tag = name if langcodes.tag_is_valid(name) else str(langcodes.find(name))
    except LookupError:
        return name
    return langcodes.standardize_tag(tag, macro=True).partition("-")[0]
