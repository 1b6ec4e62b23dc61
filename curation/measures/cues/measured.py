"""Collects a clip's numbers, the moments worth naming, and the reason for each number that is missing."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from curation.media.sound import Samples

_CLIPPED = 0.98  # resampling and lossy coding leave a flattened top a little under full scale


@dataclass
class Measured:
    measures: dict[str, float] = field(default_factory=dict)
    events: list[dict[str, Any]] = field(default_factory=list)
    unmeasured: dict[str, str] = field(default_factory=dict)

    def record(self, reason: str = "could not be measured", **values: Any) -> None:
        """Keep each value that is a number, and `reason` for each that is not."""
        for name, value in values.items():
            if value is not None and math.isfinite(value):
                self.measures[name] = float(f"{value:.5g}")
            else:
                self.unmeasured[name] = reason

    def skip(self, names: Iterable[str], reason: str) -> None:
        self.unmeasured.update(dict.fromkeys(names, reason))

    def event(self, kind: str, start: float, end: float) -> None:
        self.events.append({"kind": kind, "start": round(float(start), 2), "end": round(float(end), 2)})

    def result(self) -> dict[str, Any]:
        return asdict(self)


def sound_levels(samples: Samples) -> Measured:
    """The measures of a sound that cost almost nothing, and so are taken of every clip."""
    found, size = Measured(), np.abs(samples)
    found.record(peak_dbfs=20 * np.log10(max(float(size.max()), 2**-16)), clipped_share=np.mean(size >= _CLIPPED))
    return found
