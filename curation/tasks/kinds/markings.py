"""Find what a response marks as its answer: with a tag, a box, a JSON key or a heading."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise

from curation.core.characters import whole_characters

_LONGEST_LEAD = 60  # letters of a heading before its name, as in "## Step 3: my final"
_JOINT = re.compile(r"[ ,;/$]*+(?:(?:and|or)\b[ $]*+)?")
_BOX = re.compile(r"\\boxed\{((?:[^{}]|\{[^{}]*+\})*+)\}?")
_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+')
# A string ends at a quotation mark that the object's next part follows, because models forget to escape the others.
_STRING = re.compile(r"""(["'])((?:\\.|(?!\1\s*+(?:\}|,\s*+(?:["'}]|\w++\s*+:|$)|\n\s*+["']|$)).)*+)""", re.DOTALL)


def markings(text: str, names: str) -> Iterator[tuple[str, str]]:
    """Each name, of those that the pattern `names` matches, and what it marks. The one that counts comes first."""
    key = (
        rf"(?:(?:final|predicted|overall|primary|dominant|main|the|my)[ _]|最终的?|最終的?|主要){{0,3}}(?:{names})"
        r"(?:[ _](?:labels?|answer)|标签|类别)?"
    )
    named = re.search(names.lower(), text.replace("İ", "I").lower())  # most responses are spared the searches below
    tags = re.finditer(rf"(?is)<((?:final_?)?(?:{names}))>((?:(?!</?\1>).)*+)(?:</\1>)?", text) if named else []
    found = [("tag", _last_run(text, list(tags)))]
    # A box holds an answer and no topic, and a section titled "Emotion" is mostly analysis.
    is_answer = bool(re.fullmatch(names, "answer"))
    headings = _headings(text, key, names, with_title=is_answer)[::-1] if named else []
    if is_answer and (boxes := list(_BOX.finditer(text))):
        # A box may hold a step of the working, with the answer on a later line.
        found += [(name, marked) for start, name, marked in headings if start >= boxes[-1].end() and _is_final(name)]
        found.append(("box", re.sub(r"\\\w+|[{}\\]", " ", _last_run(text, boxes))))
    found.append(("key", (named and json_value(text, key)) or ""))
    found += [(name, marked) for _, name, marked in headings]
    return ((name.lower(), marked.strip()) for name, marked in found if marked.strip())


def _is_final(name: str) -> bool:
    return "answer" in name.lower() or "答案" in name


def _last_run(text: str, matches: list[re.Match[str]]) -> str:
    """What the last match holds, and those that are listed with it: two boxes joined by "or" are one answer."""
    parts = [match.groups()[-1] for match in matches[-1:]]
    for later, earlier in pairwise(reversed(matches)):
        if not _JOINT.fullmatch(between := text[earlier.end() : later.start()]):
            break
        parts += [between or ", ", earlier.groups()[-1]]
    return "".join(reversed(parts))


def _headings(text: str, key: str, names: str, with_title: bool) -> list[tuple[int, str, str]]:
    """A name and a colon mark the rest of the line, or a list below. A name alone on its line marks its section."""
    first = re.search(rf"(?:{names.lower()})[^\n:：=]{{0,24}}(?:[\n:：=]|$)", text.replace("İ", "I").lower())
    if not first:
        return []
    start = max(first.start() - _LONGEST_LEAD, 0)
    name = rf"[^\w\n]{{0,8}}(?:(?:step )?\d{{1,3}}\W{{1,4}})?({key})"
    line = r"((?:[-*•] .*+\s*+)++|.*+(?:(?<=:)\s*+.*)?)"
    headed = re.compile(rf"(?im)(?:^|[.!?,;>。，；]){name}[ *_]*+(?:(?:is|是|为)[ *]*+)?[:：=][ *_]*+\s*+{line}")
    found = [(match.start(), match[1], match[2]) for match in headed.finditer(text, start)]
    titles = list(re.compile(rf"(?im)^{name}[ *_\]】]*+\r?$").finditer(text, start)) if with_title else []
    found += [(title.start(), title[1], text[title.end() :].partition("\n#")[0]) for title in titles[-1:]]
    return sorted(found)


def json_value(text: str, key: str) -> str | None:
    """What stands under `key` in the last object that has it, nearest to the top, however loose the JSON is.

    One pass and no recursion: a library that repairs JSON stalls on a long string and overflows on deep brackets.
    """
    keys: list[re.Match[str]] = []
    depth = nearest = 0
    is_new = False
    tokens = re.compile(rf"""(?i)\}}\s*+,\s*+(?=\{{)|[{{}}]|(?<![\w\\])(["']?)(?:{key})\1\s*+:\s*+""")
    for token in tokens.finditer(text, text.find("{")) if "{" in text else ():
        if token[0] == "{":
            depth += 1
        elif token[0].startswith("}"):
            depth = max(depth - 1, 0)
            is_new |= depth == 0 and token[0] == "}"  # objects in a list are one answer
        elif depth and (token[1] or text[max(token.start() - 20, 0) : token.start()].rstrip().endswith(("{", ","))):
            if is_new or not keys or depth < nearest:
                keys, nearest, is_new = [], depth, False
            if depth == nearest:
                keys.append(token)
    keys = [found for found in keys if found[1]] or keys  # a bare name may be a word inside a string
    ends = [*(found.start() for found in keys[1:]), len(text)]
    values = [_value(text[found.end() : end]) for found, end in zip(keys, ends, strict=False)]
    return ", ".join(values) or "none" if keys else None


def _value(text: str) -> str:
    """The value that `text` begins with: a string's content, or else as it is written."""
    if string := _STRING.match(text):
        written = string[2]
    elif text.startswith(("[", "{")):
        written = _bracketed(text)
    else:
        written = re.split(r"[,}\n]", text, maxsplit=1)[0]
    return whole_characters(_ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), written))


def _bracketed(text: str) -> str:
    depth = 0
    for bracket in re.finditer(r"[\[\]{}]", text):
        depth += 1 if bracket[0] in "[{" else -1
        if depth == 0:
            return text[: bracket.end()]
    return text
