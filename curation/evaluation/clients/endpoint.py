"""A model behind an OpenAI-compatible chat endpoint."""

import os
from base64 import b64encode
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

import openai
from pydantic import AliasChoices, BaseModel, Field, ValidationError, field_validator
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_random_exponential

from curation.core.errors import InputError, MachineError
from curation.core.terminal import printable
from curation.evaluation.clients.exchange import NoReplyError, Reply, Request

_CONNECTING = 15  # seconds; a host that is not there must not get the time that a reply may take
_REFUSED_FIELD = {
    "max_tokens": "--option max_tokens=null --option max_completion_tokens=4000",
    "temperature": "--option temperature=null",
}


class _Part(BaseModel):
    text: str = ""
    thinking: list["_Part"] = Field(default_factory=list)

    def __str__(self) -> str:
        return _thought("".join(map(str, self.thinking))) + self.text


class _Message(BaseModel):
    content: str | list[_Part] | None = None  # Mistral's reasoning models send parts
    refusal: str | None = None
    reasoning: str | None = Field(None, validation_alias=AliasChoices("reasoning_content", "reasoning"))

    @property
    def text(self) -> str:
        said = "".join(map(str, self.content)) if isinstance(self.content, list) else self.content
        return _thought(self.reasoning) + (said or self.refusal or "")


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None

    @field_validator("finish_reason")
    @classmethod
    def _finished(cls, reason: str | None) -> str | None:
        if reason == "error":  # a gateway has sent its 200 by the time the model fails
            raise ValueError("the model failed midway")
        return reason


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(BaseModel):
    """The client checks nothing: it would hand on a proxy's error page as a completion."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class Endpoint:
    def __init__(
        self, url: str, name: str, options: Mapping[str, Any], key_variable: str, timeout: float, retries: int
    ) -> None:
        if not url.startswith(("http://", "https://")):
            raise InputError("An endpoint is an address such as http://localhost:8000/v1. Begin it with http(s)://.")
        self.about: dict[str, Any] = {"model": name, "options": dict(options)}
        self.place = url.rstrip("/")
        self._host = urlsplit(url).netloc.rpartition("@")[2]
        self._key_variable, self._key, self._retries = key_variable, os.environ.get(key_variable, "").strip(), retries
        # The client itself backs off after a 429, a 5xx or a time-out, and keeps to Retry-After.
        limits = openai.Timeout(timeout, connect=min(timeout, _CONNECTING))
        self._client = openai.OpenAI(base_url=url, api_key=self._key or "none", timeout=limits, max_retries=retries)

    def answer(self, request: Request) -> Reply:
        body = dict(self.about["options"])
        if request.schema:
            held_to = {"name": "verdict", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": held_to}
        parts = [*_media_parts(request), {"type": "text", "text": request.text}]
        # Servers of text-only models may take nothing but a plain string.
        messages = [{"role": "user", "content": parts if len(parts) > 1 else request.text}]
        retrying = Retrying(
            retry=retry_if_exception_type(ValidationError),
            stop=stop_after_attempt(self._retries + 1),
            wait=wait_random_exponential(0.5, max=8),
            reraise=True,
        )
        try:
            completion = retrying(self._complete, messages, body)
        except ValidationError as error:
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
        choice, usage = completion.choices[0], completion.usage or _Usage()
        if not (text := choice.message.text) and choice.finish_reason == "content_filter":
            raise NoReplyError(f"the content filter of {self._host} withheld the reply", passing=False)
        return Reply(text, usage.prompt_tokens, usage.completion_tokens, choice.finish_reason == "length")

    def _complete(self, messages: Any, body: Mapping[str, Any]) -> _Completion:
        create = self._client.chat.completions.with_raw_response.create
        return _Completion.model_validate_json(
            create(model=self.about["model"], messages=messages, extra_body=body).content
        )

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


def _thought(reasoning: str | None) -> str:
    return f"<think>{reasoning}</think>\n" if reasoning else ""


def _media_parts(request: Request) -> Iterator[dict[str, Any]]:
    for frame in request.frames():
        yield {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{b64encode(frame).decode()}"}}
    if video := request.video_file():
        yield {"type": "video_url", "video_url": {"url": f"data:video/mp4;base64,{b64encode(video).decode()}"}}
    if request.audio:
        yield {"type": "input_audio", "input_audio": {"data": b64encode(request.audio).decode(), "format": "wav"}}
