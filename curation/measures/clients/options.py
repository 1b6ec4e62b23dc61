"""The options of every command that asks a model."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from curation.core.options import Options, option


class EndpointOptions(Options):
    model: str | None = option(None, "The model's name.", metavar="NAME")
    endpoint: str | None = option(None, "An OpenAI-compatible server, such as http://localhost:8000/v1.", metavar="URL")
    approve: tuple[str, ...] = option(
        (),
        "Let a host that is not this machine get what these sources do not share. It is remembered.",
        metavar="SOURCE,SOURCE@HOST",
    )
    max_tokens: int = option(1024, "The most tokens in one reply.", ge=1)
    options: Mapping[str, Any] = option(
        {},
        "Another field of each request, such as temperature=0.7 (by default 0). The value null leaves a field out.",
        flag="--option",
        metavar="KEY=VALUE",
    )
    key_variable: str = option(
        "OPENAI_API_KEY", "The environment variable that holds the endpoint's key.", metavar="NAME"
    )
    concurrency: int | None = option(None, "Items at a time: by default 4 for an endpoint, and else 1.", ge=1, le=256)
    timeout: float = option(300, "Seconds to wait for an endpoint's reply.", gt=0)
    retries: int = option(5, "Further tries of a failed request.", ge=0)
    check_media: bool = option(True, "Stop if the endpoint's token counts show that it drops the sound or the picture.")
    cache: Path = option(Path(".cache"), "The folder that keeps each reply, so that none is asked for twice.")
    fresh: bool = option(False, "Forget the model's stored replies first, as for a new checkpoint.")

    @property
    def request_fields(self) -> dict[str, Any]:
        fields = {"temperature": 0, "max_tokens": self.max_tokens, **self.options}
        return {key: value for key, value in fields.items() if value is not None}


class ModelOptions(EndpointOptions):
    local: bool = option(False, "Load the model here with Transformers, from the Hub or a folder.")
    function: str | Callable[..., Any] | None = option(
        None, "Call this function in place of a model.", metavar="FILE.py:NAME"
    )
