"""BibTeX from the `citation` of each source."""

import re
from dataclasses import dataclass

import bibtexparser
from bibtexparser.middlewares.names import split_multiple_persons_names
from pylatexenc.latex2text import LatexNodes2Text

from curation.evaluation.report.latex import escape_latex

# "Cao, Cooper and Verma. Title. Venue 5(4), 2014. doi:...", as the shipped sources have it.
_CITATION = re.compile(
    r"(?P<authors>[^.]+ and [^.]{2,}|[\w-]{2,}(?: et al)?)\. (?P<title>[^.].*)\. "
    r"(?P<venue>(?:arXiv [\d.]+|[^.]+?)),? (?P<year>\d{4})\.(?: doi:(?P<doi>\S+))?"
)
_ARTICLE = re.compile(r"(?P<journal>.+?) (?P<volume>\d+)(?:\((?P<number>\d+)\))?(?:: (?P<pages>\S+))?")
_ADDRESSES = ("url", "doi")  # styles set these letter for letter
_LONGEST_PARSED = 2000  # letters


@dataclass(frozen=True)
class Reference:
    key: str
    kind: str
    fields: dict[str, str]  # as LaTeX

    @property
    def bibtex(self) -> str:
        fields = "".join(f"  {name} = {{{value}}},\n" for name, value in self.fields.items())
        return f"@{self.kind}{{{self.key},\n{fields}}}\n"


def reference(key: str, title: str, citation: str | None, url: str | None) -> Reference:
    """A citation that is neither BibTeX nor in our own form is kept whole, as a note: nothing in it is guessed."""
    text = " ".join((citation or "").split())
    if entries := bibtexparser.parse_string(text).entries if text.startswith("@") else []:
        kind = re.sub(r"[^a-z]", "", entries[0].entry_type.lower()) or "misc"
        given = {field.key.lower(): str(field.value) for field in entries[0].fields}
        return Reference(key, kind, {name: _rewritten(name, value) for name, value in given.items() if name.isalpha()})
    if found := _CITATION.fullmatch(text) if len(text) < _LONGEST_PARSED else None:
        kind, fields = _venue(found["venue"])
        fields = {"title": found["title"], **fields, "year": found["year"], "doi": found["doi"], "url": url}
        authors = {"author": _surnames(found["authors"])}
    else:
        kind, fields, authors = "misc", {"key": key, "title": title, "note": text, "url": url}, {}
    return Reference(key, kind, authors | {name: _field(name, value) for name, value in fields.items() if value})


def _venue(venue: str) -> tuple[str, dict[str, str | None]]:
    if venue.startswith("arXiv "):
        return "misc", {"howpublished": venue, "eprint": venue.removeprefix("arXiv "), "archiveprefix": "arXiv"}
    if article := _ARTICLE.fullmatch(venue):
        return "article", dict(article.groupdict())
    if re.search(r"Transactions|Journal", venue):
        return "article", {"journal": venue}
    return "inproceedings", {"booktitle": venue}


def _surnames(authors: str) -> str:
    names = re.split(r",? and |, ", authors.replace(" et al", " and others"))
    return " and ".join(name if name == "others" else f"{{{escape_latex(name)}}}" for name in names)


def _field(name: str, text: str) -> str:
    if name in _ADDRESSES:
        return re.sub(r"[\\{}^\s]", lambda mark: f"%{ord(mark[0]):02X}", text)
    # Further braces keep a style from changing a title's capitals.
    return f"{{{escape_latex(text)}}}" if name == "title" else escape_latex(text)


def _rewritten(name: str, value: str) -> str:
    """Read to plain text and written again, so that no command in someone else's release reaches TeX."""
    if name in _ADDRESSES:
        return _field(name, value)
    if name not in ("author", "editor"):
        return _field(name, _plain(value))
    people = ((escape_latex(_plain(person)), person) for person in split_multiple_persons_names(value))
    return " and ".join(f"{{{text}}}" if re.fullmatch(r"\{[^{}]*\}", person) else text for text, person in people)


def _plain(latex: str) -> str:
    return str(LatexNodes2Text().latex_to_text(re.sub(r"(?<!\\)([%&])", r"\\\1", latex)))
