"""The common licences: their links, what they ask of those who pass a work on, and what they forbid."""

import re
from dataclasses import dataclass

import polars as pl

from curation.core.errors import InputError, some
from curation.core.workspace.sources import License
from curation.release.reader import Release

_CREDIT = "Credit the makers, link the licence, and say what you changed."
_NOTICE = "Keep the makers' copyright notice and the licence's text with every copy."
_ALIKE = "Pass anything that you derive from it on under the same licence."
_NO_SALE = "Do not use it commercially."
_NO_CHANGES = "Do not pass on an altered version."


@dataclass(frozen=True)
class KnownLicence:
    hub_name: str | None  # as the Hub's cards spell it, where the Hub lists it
    title: str
    url: str
    conditions: tuple[str, ...] = ()

    @property
    def forbids_changes(self) -> bool:
        return _NO_CHANGES in self.conditions


_COMMONS, _DATA, _SOURCE = "https://creativecommons.org", "https://opendatacommons.org", "https://opensource.org"
_BY_PATTERN = {  # of a name or a link, as `_squeezed` leaves it
    r"cc0|cczero|ccpublicdomainzero": KnownLicence("cc0-1.0", "CC0 1.0", f"{_COMMONS}/publicdomain/zero/1.0/"),
    r"pddl": KnownLicence("pddl", "Public Domain Dedication and License 1.0", f"{_DATA}/licenses/pddl/1-0/"),
    r"odbl|opendatabase": KnownLicence(
        "odbl", "Open Database License 1.0", f"{_DATA}/licenses/odbl/1-0/", (_CREDIT, _ALIKE)
    ),
    r"odcby": KnownLicence("odc-by", "Open Data Commons Attribution 1.0", f"{_DATA}/licenses/by/1-0/", (_CREDIT,)),
    r"mit$": KnownLicence("mit", "MIT License", f"{_SOURCE}/license/mit", (_NOTICE,)),
    r"bsd3": KnownLicence("bsd-3-clause", "BSD 3-Clause License", f"{_SOURCE}/license/bsd-3-clause", (_NOTICE,)),
    r"apache2": KnownLicence(
        "apache-2.0", "Apache License 2.0", "https://www.apache.org/licenses/LICENSE-2.0", (_NOTICE,)
    ),
    r"(gnu)?gplv?3": KnownLicence(
        "gpl-3.0", "GNU General Public License 3.0", "https://www.gnu.org/licenses/gpl-3.0.html", (_NOTICE, _ALIKE)
    ),
}
_CREATIVE_COMMONS = re.compile(r"ccby(?P<terms>(?:nc|sa|nd)*)v?(?P<version>[1-4][05]?)?")
_TERMS = {"nc": _NO_SALE, "sa": _ALIKE, "nd": _NO_CHANGES}
_SHORT_FOR = {
    r"^(https?)?(www)?|licen[cs]es?": "",
    "creativecommons(org)?": "cc",
    "opendatacommons(org)?": "odc",
    "^odc(?=odbl|pddl|opendatabase)|^cc(?=cc)": "",
    "attribution": "by",
    "noncommercial": "nc",
    "sharealike": "sa",
    "noderiv(s|atives?)(works)?": "nd",
}


def known_licence(stated: License) -> KnownLicence | None:
    """By its name in any usual spelling, such as `CC BY-NC-SA 4.0`, or else by its link."""
    for text in map(_squeezed, filter(None, [stated.name, stated.url])):
        if found := _CREATIVE_COMMONS.match(text):
            return _creative_commons(found["terms"], found["version"])
        for pattern, licence in _BY_PATTERN.items():
            if re.match(pattern, text):
                return licence
    return None


def _squeezed(text: str) -> str:
    text = re.sub(r"[^a-z0-9]", "", text.lower())
    for long, short in _SHORT_FOR.items():
        text = re.sub(long, short, text)
    return text


def _creative_commons(terms: str, digits: str | None) -> KnownLicence:
    parts = [part for part in _TERMS if part in re.findall("..", terms)]
    name, conditions = "-".join(["by", *parts]), (_CREDIT, *(_TERMS[part] for part in parts))
    if not digits:
        return KnownLicence(None, f"CC {name.upper()}", f"{_COMMONS}/licenses/", conditions)
    version = ".".join(digits.ljust(2, "0"))
    hub_name = f"cc-{name}-{version}" if version == "4.0" else None
    return KnownLicence(hub_name, f"CC {name.upper()} {version}", f"{_COMMONS}/licenses/{name}/{version}/", conditions)


def licence_url(stated: License) -> str | None:
    known = known_licence(stated)
    return stated.url or (known.url if known else None)


def require_permitted(release: Release) -> None:
    """Refuse to publish altered media under a licence that forbids it. An excerpt or another format is no change."""
    for name, source in release.info.sources.items():
        licence = known_licence(source.license)
        if not (licence and licence.forbids_changes and source.license.share == "media"):
            continue
        is_altered = pl.col("variant").is_not_null() | pl.col("crop").is_not_null()
        altered = release.items.filter(pl.col("media_sha256").is_not_null(), is_altered, source=name)
        if len(altered):
            raise InputError(
                f"sources/{name}.yaml: {licence.title} forbids passing on altered media, and {len(altered):,} items of "
                f"{some(altered['task'].unique().sort())} have a variant or a crop. Nothing is published. Take the "
                "source out of those tasks, or set `license.share: annotations`, so that readers alter their own copy."
            )
