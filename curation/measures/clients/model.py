"""Reach a model where a command's options say that it runs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from curation.core.engine.cache import Cache
from curation.core.engine.models import find_model
from curation.core.errors import InputError
from curation.measures.clients.exchange import Client
from curation.measures.clients.function import FunctionModel


@dataclass(frozen=True)
class Model:
    name: str | None
    endpoint: str | None
    local: bool
    function: str | Callable[..., Any] | None

    def __post_init__(self) -> None:
        if sum(map(bool, (self.endpoint, self.local, self.function is not None))) != 1:
            raise InputError("Say where the model runs, with one of --endpoint, --local and --function.")
        if not self.name and self.function is None:
            raise InputError("Name the model with --model.")

    def client(
        self, fields: Mapping[str, Any], key_variable: str, timeout: float, retries: int, cache: Cache
    ) -> Client:
        if self.function is not None:
            return FunctionModel(self.function, self.name, fields)
        if self.endpoint:
            from curation.measures.clients.endpoint import Endpoint

            return Endpoint(self.endpoint, str(self.name), fields, key_variable, timeout, retries, cache)
        from curation.measures.clients.local import LocalModel

        return LocalModel(find_model(str(self.name), Path(), None, cache), fields)

    def at_once(self, concurrency: int | None) -> int:
        return 1 if self.local else concurrency or (4 if self.endpoint else 1)
