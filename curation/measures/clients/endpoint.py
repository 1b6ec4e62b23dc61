"""A model behind an OpenAI-compatible chat endpoint."""

import os
from base64 import b64encode
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import openai
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_random_exponential

from curation.core.digests import digest
from curation.core.engine.cache import Cache
from curation.core.errors import InputError, MachineError
from curation.core.terminal import printable
from curation.measures.clients.completion import Completion, NoCompletionError
from curation.measures.clients.exchange import NoReplyError, Reply, Request
from curation.measures.clients.server import Server

_CONNECTING = 15  # seconds; a host that is not there must not get the time that a reply may take
_REFUSED_FIELD = {
    "max_tokens": "--option max_tokens=null --option max_completion_tokens=4000",
    "temperature": "--option temperature=null",
}


@dataclass(frozen=True)
class _Dialect:
    """DashScope's Qwen-Omni wants both of these. vLLM and OpenAI take sound only as bare base64."""

    streams: bool
    audio_as_url: bool

    def after(self, complaint: str, request: Request) -> "_Dialect":
        """What a refusal asks for. Behind a gateway, nothing else tells which service this is."""
        if "stream" in complaint.lower() and not self.streams:
            return replace(self, streams=True)
        return replace(self, audio_as_url=True) if request.audio and "URL" in complaint else self


class Endpoint:
    def __init__(
        self,
        url: str,
        name: str,
        options: Mapping[str, Any],
        key_variable: str,
        timeout: float,
        retries: int,
        cache: Cache | None = None,
    ) -> None:
        """`cache` keeps the checkpoint last seen, so that stored replies are found while the server is down."""
        if not url.startswith(("http://", "https://")):
            raise InputError("An endpoint is an address such as http://localhost:8000/v1. Begin it with http(s)://.")
        self.place = url.rstrip("/")
        self._name, self._options, self._cache = name, dict(options), cache
        self._host = urlsplit(url).netloc.rpartition("@")[2]
        self._key_variable, self._key, self._retries = key_variable, os.environ.get(key_variable, "").strip(), retries
        # The client itself backs off after a 429, a 5xx or a time-out, and keeps to Retry-After.
        limits = openai.Timeout(timeout, connect=min(timeout, _CONNECTING))
        self._client = openai.OpenAI(base_url=url, api_key=self._key or "none", timeout=limits, max_retries=retries)
        self._server = Server(self._client.with_options(max_retries=0, timeout=_CONNECTING), self.place, name)
        is_dashscope = (urlsplit(url).hostname or "").endswith(".aliyuncs.com")
        self._dialect = _Dialect(streams=bool(options.get("stream", is_dashscope)), audio_as_url=is_dashscope)

    @cached_property
    def about(self) -> dict[str, Any]:
        revision, key = self._server.revision(), digest(self.place, self._name)
        if self._cache and revision:
            self._cache.put("revisions", key, revision)
        elif self._cache:
            revision = self._cache.get("revisions", key)
        return {"model": self._name, **({"revision": revision} if revision else {}), "options": self._options}

    def answer(self, request: Request) -> Reply:
        pictures = list(_picture_parts(request))
        retrying = Retrying(
            retry=retry_if_exception_type(NoCompletionError),
            stop=stop_after_attempt(self._retries + 1),
            wait=wait_random_exponential(0.5, max=8),
            reraise=True,
        )
        try:
            completion = retrying(self._complete, request, pictures, self._dialect)
        except NoCompletionError as error:
            raise NoReplyError(f"{self._host} sent something that is no chat completion", passing=True) from error
        except openai.APITimeoutError as error:
            raise NoReplyError(
                f"{self._host} took no connection, or gave no reply within --timeout", passing=True
            ) from error
        except openai.APIConnectionError as error:
            raise MachineError(
                f"{self._host} cannot be reached. Check the endpoint and run again; finished requests are kept."
            ) from error
        except openai.APIStatusError as error:
            raise self._refusal(error) from error
        if completion.is_filtered:  # any text is only what came before the filter struck
            raise NoReplyError(
                f"the content filter of {self._host} withheld the reply ({printable(completion.finish_reason)[:60]})",
                passing=False,
            )
        usage = completion.usage
        if completion.is_from_ollama:  # only now is the model sure to be loaded, with its context
            self._server.require_ollama_room(request.text, len(pictures), usage.prompt_tokens)
        return Reply(completion.text, usage.prompt_tokens, usage.completion_tokens, completion.is_cut_off)

    def _complete(self, request: Request, pictures: list[dict[str, Any]], dialect: _Dialect) -> Completion:
        body = dict(self._options)
        if request.schema:
            held_to = {"name": "verdict", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": held_to}
        if dialect.streams:
            body = {"stream_options": {"include_usage": True}, **body, "stream": True}
        media = [*pictures, *_sound_parts(request, dialect)]
        # Servers of text-only models may take nothing but a plain string.
        content: Any = [*media, {"type": "text", "text": request.text}] if media else request.text
        try:
            # The client is not told of a stream, so it reads it to the end and retries one that breaks.
            response = self._client.chat.completions.with_raw_response.create(
                model=self._name, messages=[{"role": "user", "content": content}], extra_body=body
            )
        except openai.BadRequestError as error:
            if (other := dialect.after(str(error.body), request)) == dialect:
                raise
            return self._complete(request, pictures, other)
        if dialect.streams > self._dialect.streams or dialect.audio_as_url > self._dialect.audio_as_url:
            self._dialect = dialect  # only one that has worked is kept
        return Completion.read(response.content, "event-stream" in response.headers.get("content-type", ""))

    def _refusal(self, error: openai.APIStatusError) -> Exception:
        said = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error.body)
        said = said.replace(self._key, "***") if self._key else said
        message = f"{self._host} answered {error.status_code}: {printable(said)[:300].rstrip('.')}"
        if error.status_code == 401:
            return InputError(f"{message}. Put a valid key in the environment variable {self._key_variable}.")
        if error.status_code == 402:
            return InputError(f"{message}. Add credit and run again; finished requests are kept.")
        if error.status_code == 403:  # gateways say this of one flagged request too, which must not bar the rest
            message += f" (or the key in {self._key_variable} may not use this model)"
        if error.code in ("unsupported_parameter", "unsupported_value") and error.param in _REFUSED_FIELD:
            return InputError(f"{message}. Add {_REFUSED_FIELD[error.param]}.")
        if error.status_code in (404, 405):
            return InputError(f"{message}. Check the model's name, and the endpoint, which mostly ends in /v1.")
        return NoReplyError(message, passing=error.status_code in (408, 409, 429) or error.status_code >= 500)


def _picture_parts(request: Request) -> Iterator[dict[str, Any]]:
    for frame in request.frames():
        yield {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{b64encode(frame).decode()}"}}
    if video := request.video_file():
        yield {"type": "video_url", "video_url": {"url": f"data:video/mp4;base64,{b64encode(video).decode()}"}}


def _sound_parts(request: Request, dialect: _Dialect) -> Iterator[dict[str, Any]]:
    if request.audio:
        prefix = "data:;base64," if dialect.audio_as_url else ""
        yield {
            "type": "input_audio",
            "input_audio": {"data": prefix + b64encode(request.audio).decode(), "format": "wav"},
        }
