"""What the curator approves for the Hub: these items, this much of each source, for these readers."""

from pathlib import Path
from typing import Literal, Self, get_args

from pydantic import BaseModel, Field

from curation.core.digests import digest
from curation.core.files import write_json
from curation.core.workspace.layout import Workspace
from curation.core.workspace.settings import ReleaseSettings
from curation.core.workspace.sources import License, Sharing
from curation.release.hub import is_public_with
from curation.release.info import ReleaseInfo, read_stored
from curation.release.lock import Lock
from curation.release.versions import published_versions

FORMAT = 1
Audience = Literal["private", "public, gated by hand", "public, gated", "public"]  # from the fewest readers to the most
_PUBLIC: dict[str | bool, Audience] = {"manual": "public, gated by hand", "auto": "public, gated", False: "public"}


class Terms(BaseModel):
    fingerprint: str
    shares: dict[str, Sharing]
    repository: str
    audience: Audience

    @classmethod
    def of(cls, info: ReleaseInfo, settings: ReleaseSettings) -> Self:
        return cls(
            fingerprint=info.fingerprint,
            shares={name: source.license.share for name, source in info.sources.items()},
            repository=str(settings.repository),
            audience="private" if settings.private else _PUBLIC[settings.gated],
        )

    @property
    def code(self) -> str:
        """For `release.approve`."""
        return f"{self.fingerprint}-{digest(self.model_dump())[:8]}"

    def beyond(self, earlier: "Terms") -> list[str]:
        """The ways in which these terms share more, or more widely."""
        levels, audiences = get_args(Sharing), get_args(Audience)
        ways = [
            f"{name} now shares {share}"
            for name, share in self.shares.items()
            if levels.index(share) > levels.index(earlier.shares.get(name, "ids"))
        ]
        if self.repository != earlier.repository:
            ways.append(f"it now goes to {self.repository}, not {earlier.repository}")
        if audiences.index(self.audience) > audiences.index(earlier.audience):
            ways.append(f"it is now {self.audience}")
        return ways


class _Listings(BaseModel):
    format: int = FORMAT
    terms: dict[str, Terms] = Field(default_factory=dict)  # the last that were listed or sent, by fingerprint


def objection(workspace: Workspace, terms: Terms) -> str | None:
    """Why the edition may not be sent yet, or None. Up to version 0.3.0, an approval was the bare fingerprint."""
    approval, listings = workspace.settings.release.approve, _listings(workspace)
    if approval == terms.fingerprint:
        earlier = listings.terms.get(terms.fingerprint) or _last_published(workspace, terms)
        if earlier and (ways := terms.beyond(earlier)):
            # These terms are not noted, or the next run would take them for those that were approved.
            return f"not under the earlier approval, because {' and '.join(ways)}"
    listings.terms[terms.fingerprint] = terms
    write_json(_listings_file(workspace), listings.model_dump())
    return None if approval in (terms.code, terms.fingerprint) else "not yet"


def _listings_file(workspace: Workspace) -> Path:
    return workspace.build / "listings.json"


def _listings(workspace: Workspace) -> _Listings:
    path = _listings_file(workspace)
    return read_stored(path, _Listings, FORMAT) if path.exists() else _Listings()


def _last_published(workspace: Workspace, terms: Terms) -> Terms | None:
    """A lock does not say who can read its version, so the Hub is asked."""
    if not (versions := published_versions(workspace)):
        return None
    lock = Lock.read(workspace.lock_file(versions[-1])).header
    shares = {name: License.model_validate(source.get("license", {})).share for name, source in lock.sources.items()}
    public = terms.audience != "private" and is_public_with(lock.version, workspace.settings.release)
    return terms.model_copy(update={"shares": shares, "audience": terms.audience if public else "private"})
