"""What an OpenAI-compatible server sends back.

The OpenAI client checks nothing: it would hand on a proxy's error page as a completion.
"""

from typing import Any, Self

import openai
from openai.lib.streaming.chat import ChatCompletionStreamState
from openai.types.chat import ChatCompletionChunk
from pydantic import BaseModel, Field, model_validator

from curation.core.characters import whole_characters

# Gemini adds its cause, as in "content_filter: PROHIBITED_CONTENT", and some gateways pass on the cause alone.
_FILTERED = ("content_filter", "safety", "prohibited_content", "recitation", "blocklist", "spii", "image_safety")


class NoCompletionError(Exception):
    """The server answered, but not with a whole completion."""


class _Part(BaseModel):
    text: str = ""
    thinking: list["_Part"] = Field(default_factory=list)


class _Message(BaseModel):
    content: str | list[_Part] | None = None  # Mistral's reasoning models send parts
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None

    @property
    def text(self) -> str:
        parts = self.content if isinstance(self.content, list) else [_Part(text=self.content or "")]
        said = "".join(part.text for part in parts) or self.refusal or ""
        thought = "".join(inner.text for part in parts for inner in part.thinking)
        thought = self.reasoning_content or self.reasoning or thought
        return whole_characters(f"<think>{thought}</think>\n{said}" if thought else said)


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None
    system_fingerprint: Any = None

    @classmethod
    def read(cls, response: Any, client: openai.OpenAI) -> "Completion":
        """From an HTTP response, which holds it whole or as a stream of events."""
        try:
            if "event-stream" not in response.headers.get("content-type", ""):
                return cls.model_validate(response.json())
            stream: Any = ChatCompletionStreamState()
            for chunk in openai.Stream(cast_to=ChatCompletionChunk, response=response, client=client):
                stream.handle_chunk(chunk)
            completion = cls.model_validate(stream.current_completion_snapshot.to_dict(warnings=False))
        # The library fails in many ways on events that are no chunks.
        except (openai.APIError, ValueError, TypeError, AttributeError, AssertionError, RuntimeError) as error:
            raise NoCompletionError from error
        if not completion.finish_reason:
            raise NoCompletionError
        return completion

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.finish_reason == "error":  # a gateway has sent its 200 by the time the model fails
            raise ValueError("the model failed midway")
        if not (self.choices[0].message or self.is_filtered or self.is_cut_off):
            raise ValueError("it has no message")
        return self

    @property
    def text(self) -> str:
        return (self.choices[0].message or _Message()).text

    @property
    def tokens(self) -> tuple[int | None, int | None]:
        """In and out."""
        return (self.usage.prompt_tokens, self.usage.completion_tokens) if self.usage else (None, None)

    @property
    def finish_reason(self) -> str:
        return self.choices[0].finish_reason or ""

    @property
    def is_filtered(self) -> bool:
        return self.finish_reason.lower().startswith(_FILTERED)

    @property
    def is_cut_off(self) -> bool:
        return self.finish_reason == "length"

    @property
    def is_from_ollama(self) -> bool:
        return bool(self.system_fingerprint == "fp_ollama")
