"""What the curator approves for the Hub: these items, this much of each source, for these readers."""

from typing import Literal, Self

from pydantic import BaseModel, Field

from curation.core.digests import digest
from curation.core.workspace.settings import ReleaseSettings
from curation.core.workspace.sources import Sharing
from curation.release.info import ReleaseInfo

Audience = Literal["private", "public, gated by hand", "public, gated", "public"]
_PUBLIC: dict[str | bool, Audience] = {"manual": "public, gated by hand", "auto": "public, gated", False: "public"}


class Terms(BaseModel):
    fingerprint: str
    shares: dict[str, Sharing]
    public_ids: list[str] = Field(default_factory=list)  # of the sources that share only ids
    repository: str
    audience: Audience

    @classmethod
    def of(cls, info: ReleaseInfo, settings: ReleaseSettings) -> Self:
        return cls(
            fingerprint=info.fingerprint,
            shares={name: source.license.share for name, source in info.sources.items()},
            public_ids=[name for name in info.closed_sources if name not in info.coded_sources],
            repository=str(settings.repository),
            audience="private" if settings.private else _PUBLIC[settings.gated],
        )

    @property
    def code(self) -> str:
        """For `release.approve`."""
        return f"{self.fingerprint}-{digest(self.model_dump(exclude_defaults=True))[:8]}"
