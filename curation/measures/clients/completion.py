"""What an OpenAI-compatible server sends back, whole or as a stream of events.

The OpenAI client checks nothing: it would hand on a proxy's error page as a completion.
"""

import json
from typing import Any, Self

from pydantic import AliasChoices, BaseModel, Field, model_validator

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
    reasoning: str | None = Field(None, validation_alias=AliasChoices("reasoning_content", "reasoning"))

    @property
    def thought(self) -> str:
        parts = self.content if isinstance(self.content, list) else []
        return (self.reasoning or "") + "".join(inner.text for part in parts for inner in part.thinking)

    @property
    def said(self) -> str:
        said = "".join(part.text for part in self.content) if isinstance(self.content, list) else self.content
        return said or self.refusal or ""


class _Choice(BaseModel):
    index: int | None = 0
    message: _Message | None = Field(None, validation_alias=AliasChoices("message", "delta"))
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Event(BaseModel):
    choices: list[_Choice]  # none in a stream's last event, which has the usage
    usage: _Usage | None = None
    system_fingerprint: Any = None


class Completion(BaseModel):
    events: list[_Event]
    streamed: bool

    @classmethod
    def read(cls, body: bytes, streamed: bool) -> "Completion":
        payloads = [body]
        if streamed:
            payloads = [line[5:].strip() for line in body.splitlines() if line.startswith(b"data:")]
        try:
            # Pydantic's own JSON reader refuses half an emoji.
            events = [json.loads(payload) for payload in payloads if payload != b"[DONE]"]
            return cls.model_validate({"events": events, "streamed": streamed})
        except (ValueError, RecursionError) as error:
            raise NoCompletionError from error

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        # A gateway has sent its 200 by the time the model fails.
        if self.finish_reason == "error" or (self.streamed and not self.finish_reason):
            raise ValueError("the model failed midway")
        if not (self._messages or self.is_filtered or self.is_cut_off):
            raise ValueError("it has no message")
        return self

    @property
    def _choices(self) -> list[_Choice]:
        return [choice for event in self.events for choice in event.choices[:1] if not choice.index]

    @property
    def _messages(self) -> list[_Message]:
        return [choice.message for choice in self._choices if choice.message]

    @property
    def text(self) -> str:
        thought = "".join(message.thought for message in self._messages)
        said = "".join(message.said for message in self._messages)
        return whole_characters(f"<think>{thought}</think>\n{said}" if thought else said)

    @property
    def finish_reason(self) -> str:
        return next((choice.finish_reason for choice in reversed(self._choices) if choice.finish_reason), "")

    @property
    def is_filtered(self) -> bool:
        return self.finish_reason.lower().startswith(_FILTERED)

    @property
    def is_cut_off(self) -> bool:
        return self.finish_reason == "length"

    @property
    def is_from_ollama(self) -> bool:
        return self.events[0].system_fingerprint == "fp_ollama"

    @property
    def usage(self) -> _Usage:
        return next((event.usage for event in reversed(self.events) if event.usage), _Usage())
