"""The settings that every way of asking a model shares."""

import math
from collections.abc import Mapping
from typing import Any

from curation.core.errors import InputError

_RANGES = {
    "alpha": (0, 1),
    "concurrency": (1, 256),
    "frame_size": (32, 4096),
    "frames": (0, 64),
    "limit": (1, math.inf),
    "max_tokens": (1, math.inf),
    "retries": (0, math.inf),
    "timeout": (0.001, math.inf),
}


def require_in_range(**settings: float | None) -> None:
    for name, value in settings.items():
        low, high = _RANGES[name]
        if value is not None and not low <= value <= high:
            allowed = f"at least {low}" if high == math.inf else f"from {low} to {high}"
            raise InputError(f"{name} is {value}. It must be {allowed}.")


def generation_options(max_tokens: int, options: Mapping[str, Any] | None) -> dict[str, Any]:
    """The fields of each request. One that `options` sets to None is left out."""
    fields = {"temperature": 0, "max_tokens": max_tokens, **(options or {})}
    return {key: value for key, value in fields.items() if value is not None}
