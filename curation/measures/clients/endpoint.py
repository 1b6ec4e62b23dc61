"""A model behind an OpenAI-compatible chat endpoint."""

import os
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import openai
from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential, wait_random

from curation.core.digests import digest
from curation.core.engine.cache import Cache
from curation.core.errors import InputError, MachineError
from curation.core.progress import say_once
from curation.core.terminal import printable
from curation.measures.clients.approval import is_on_this_machine
from curation.measures.clients.completion import Completion, NoCompletionError
from curation.measures.clients.exchange import Client, NoReplyError, Reply, Request
from curation.measures.clients.media_check import MediaCheck
from curation.measures.clients.options import EndpointOptions
from curation.measures.clients.refusals import BusyError, QuotaError, Refusals, no_credit
from curation.measures.clients.server import Server

_CONNECTING = 15  # seconds; a host that is not there must not get the time that a reply may take
_STATED_WAITS = 10  # further tries where a limit says when it passes, since the other requests may use it up again
_AFTER_FAULT = wait_exponential(0.5, max=8) + wait_random(0, 0.25)
_AFTER_LIMIT = wait_exponential(2, max=60) + wait_random(0, 1)  # five of these last over a minute


@dataclass(frozen=True)
class _Dialect:
    """DashScope's Qwen-Omni wants both of these. vLLM and OpenAI take sound only as bare base64."""

    streams: bool
    untyped_urls: bool  # sound and video go as `data:;base64,`

    def after(self, complaint: str, request: Request) -> "_Dialect":
        """What a refusal asks for. Behind a gateway, nothing else tells which service this is."""
        if "stream" in complaint.lower() and not self.streams:
            return replace(self, streams=True)
        return replace(self, untyped_urls=True) if request.media and "URL" in complaint else self


def open_client(url: str, key: str, timeout: float, retries: int) -> openai.OpenAI:
    """What is meant for this machine goes through no proxy, and follows no redirect."""
    direct = openai.DefaultHttpxClient(trust_env=False, follow_redirects=False) if is_on_this_machine(url) else None
    limits = openai.Timeout(timeout, connect=min(timeout, _CONNECTING))
    return openai.OpenAI(base_url=url, api_key=key or "none", timeout=limits, max_retries=retries, http_client=direct)


class Endpoint(Client):
    def __init__(self, options: EndpointOptions, cache: Cache | None = None) -> None:
        """`cache` keeps the checkpoint last seen, so that stored replies are found while the server is down."""
        url, key = str(options.endpoint), os.environ.get(options.key_variable, "").strip()
        if not url.startswith(("http://", "https://")):
            raise InputError("An endpoint is an address such as http://localhost:8000/v1. Begin it with http(s)://.")
        self.place, self._name, self._options, self._cache = url.rstrip("/"), str(options.model), options, cache
        self._host = urlsplit(url).netloc.rpartition("@")[2]
        self._client = open_client(url, key, options.timeout, retries=0)  # it would not see a delay in the body
        self._server = Server(self._client.with_options(timeout=_CONNECTING), self.place, self._name)
        self._refusals = Refusals(self._host, options.key_variable, key)
        self._media = MediaCheck(self._answer, self._name)
        is_dashscope = (urlsplit(url).hostname or "").endswith(".aliyuncs.com")
        self._dialect = _Dialect(streams=bool(options.options.get("stream", is_dashscope)), untyped_urls=is_dashscope)
        self._had_credit = is_dashscope

    @cached_property
    def about(self) -> dict[str, Any]:  # type: ignore[override]
        revision, key = self._server.revision(), digest(self.place, self._name)
        if self._cache and revision:
            self._cache.put("revisions", key, revision)
        elif self._cache:
            revision = self._cache.get("revisions", key)
        checkpoint = {"revision": revision} if revision else {}
        return {"model": self._name, **checkpoint, "options": self._options.request_fields}

    def must_check(self, request: Request) -> bool:
        return self._options.check_media and self._media.is_due(request)

    def answer(self, request: Request) -> Reply:
        if self._options.check_media:
            return self._media.ask(request)
        return replace(self._answer(request), unconfirmed=list(request.media) or None)

    def _answer(self, request: Request) -> Reply:
        frames, video = request.frames(), request.video_file()
        retrying = Retrying(retry=retry_if_exception_type(BusyError), stop=self._gives_up, wait=_pause, reraise=True)
        try:
            completion: Completion = retrying(lambda: self._complete(request, frames, video, self._dialect))
        except QuotaError as error:
            raise no_credit(str(error)) from error
        except BusyError as error:
            if isinstance(error.__cause__, openai.APIConnectionError):
                self._require_reachable(error.__cause__)
            raise
        self._had_credit = True
        if completion.is_filtered:  # any text is only what came before the filter struck
            cause = printable(completion.finish_reason)[:60]
            raise NoReplyError(f"the content filter of {self._host} withheld the reply ({cause})", passing=False)
        if completion.is_from_ollama:  # only now is the model sure to be loaded, with its context
            self._server.require_ollama_room(request.text, len(frames), completion.tokens[0])
        return Reply(completion.text, *completion.tokens, completion.is_cut_off)

    def _require_reachable(self, error: openai.APIConnectionError) -> None:
        if not isinstance(error, openai.APITimeoutError):
            raise MachineError(
                f"{self._host} cannot be reached. Check the endpoint and run again; finished requests are kept."
            ) from error

    def _gives_up(self, state: RetryCallState) -> bool:
        error, retries = _error_of(state), self._options.retries
        if isinstance(error, QuotaError) and not self._had_credit:  # a first request is over no passing limit
            return True
        if retries and error.is_limit:
            say_once(f"{self._host} limits the requests. Waiting for the limit to pass.")
            retries += 0 if error.delay is None else _STATED_WAITS
        return state.attempt_number > retries

    def _complete(self, request: Request, frames: list[bytes], video: bytes | None, dialect: _Dialect) -> Completion:
        body = self._options.request_fields
        if request.schema:
            held_to = {"name": "verdict", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": held_to}
        if dialect.streams:
            body = {"stream_options": {"include_usage": True}, **body, "stream": True}
        media = list(_media_parts(frames, video, None if request.sound_is_in_video else request.audio, dialect))
        # Servers of text-only models may take nothing but a plain string.
        content: Any = [*media, {"type": "text", "text": request.text}] if media else request.text
        try:
            # The client is not told of a stream, so it reads it to the end and reports one that breaks.
            response = self._client.chat.completions.with_raw_response.create(
                model=self._name, messages=[{"role": "user", "content": content}], extra_body=body
            )
            completion = Completion.read(response.http_response, self._client)
        except NoCompletionError as error:
            raise BusyError(f"{self._host} sent something that is no chat completion") from error
        except openai.APIConnectionError as error:
            raise BusyError(f"{self._host} took no connection, or gave no reply within --timeout") from error
        except openai.APIStatusError as error:
            if error.status_code == 400 and (other := dialect.after(str(error.body), request)) != dialect:
                return self._complete(request, frames, video, other)
            raise self._refusals.meaning(error) from error
        if dialect.streams > self._dialect.streams or dialect.untyped_urls > self._dialect.untyped_urls:
            self._dialect = dialect  # only one that has worked is kept
        return completion


def _error_of(state: RetryCallState) -> BusyError:
    error = state.outcome.exception() if state.outcome else None
    assert isinstance(error, BusyError)
    return error


def _pause(state: RetryCallState) -> float:
    error = _error_of(state)
    return error.delay or (_AFTER_LIMIT if error.is_limit else _AFTER_FAULT)(state)


def _media_parts(
    frames: list[bytes], video: bytes | None, audio: bytes | None, dialect: _Dialect
) -> Iterator[dict[str, Any]]:
    for frame in frames:
        yield {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{b64encode(frame).decode()}"}}
    if video:
        prefix = "data:;base64," if dialect.untyped_urls else "data:video/mp4;base64,"
        yield {"type": "video_url", "video_url": {"url": prefix + b64encode(video).decode()}}
    if audio:
        prefix = "data:;base64," if dialect.untyped_urls else ""
        yield {"type": "input_audio", "input_audio": {"data": prefix + b64encode(audio).decode(), "format": "wav"}}
