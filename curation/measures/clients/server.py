"""What a model's server tells of itself, beside its replies."""

from pathlib import Path
from typing import Any

import openai
from pydantic import BaseModel, Field

from curation.core.digests import digest
from curation.core.errors import InputError
from curation.measures.clients.approval import is_on_this_machine

_OLLAMA_TOKENS_AN_IMAGE = 768  # what it reckons when it decides which parts of a request to drop
_OLLAMA_CONTEXT = 4096  # its default, for versions that do not tell theirs
_BYTES_A_TOKEN = 3  # fewer than in most text, so that the estimate errs upwards


class _Model(BaseModel):
    id: str = ""
    owned_by: str | None = None
    root: str | None = None  # vLLM: the folder or repository of the weights
    meta: dict[str, Any] | None = None  # llama.cpp
    name: str = ""  # this and the rest are Ollama's
    digest: str | None = None
    context_length: int | None = None


class _Page(BaseModel):
    data: list[_Model] = Field(default_factory=list)
    models: list[_Model] = Field(default_factory=list)
    model_path: str | None = None  # llama.cpp


class Server:
    def __init__(self, client: openai.OpenAI, url: str, model: str) -> None:
        self._client, self._url, self._model = client, url, model
        self._root = url.removesuffix("/v1")

    def revision(self) -> str | None:
        """A digest that changes with the checkpoint behind the model's name, or None where the server does not tell.

        `created` is of no use: vLLM and llama.cpp give the time of the question.
        """
        listed = self._get(f"{self._url}/models").data
        if listed and listed[0].owned_by == "llamacpp":  # with one model, it answers to any name
            card = next((card for card in listed if card.id == self._model), listed[0])
            path = self._get(f"{self._root}/props").model_path
            sizes = [(card.meta or {}).get(key) for key in ("n_params", "size")]
            return digest(card.id, sizes, path, self._files(path))[:12]
        for card in listed:
            if card.id == self._model and card.root and (card.owned_by == "vllm" or card.root != card.id):
                return digest(card.root, self._files(card.root))[:12]
            if self._is_ollamas_name(card.id) and (tagged := self._in_ollama("tags")) and tagged.digest:
                return tagged.digest[:12]
        return None

    def require_ollama_room(self, text: str, frames: int, tokens_read: int | None) -> None:
        """Ollama drops the start of a request that is too long, says nothing, and takes no context length from us."""
        loaded = self._in_ollama("ps")
        context = (loaded and loaded.context_length) or _OLLAMA_CONTEXT
        needed = max(frames * _OLLAMA_TOKENS_AN_IMAGE + len(text.encode()) // _BYTES_A_TOKEN, tokens_read or 0)
        if needed >= context:
            enough = 2 ** (needed + 1024).bit_length()
            raise InputError(
                f"Ollama gives {self._model} a context of {context:,} tokens, and drops the start of a longer request. "
                f"This one needs about {needed:,}. Start a recent Ollama with "
                f"OLLAMA_CONTEXT_LENGTH={enough}{', or lower --frames' if frames else ''}."
            )

    def _is_ollamas_name(self, name: str) -> bool:
        """It lists every model with a tag."""
        return name.lower() == (self._model if ":" in self._model else f"{self._model}:latest").lower()

    def _in_ollama(self, page: str) -> _Model | None:
        models = self._get(f"{self._root}/api/{page}").models
        return next((model for model in models if self._is_ollamas_name(model.name)), None)

    def _get(self, url: str) -> _Page:
        try:
            return _Page.model_validate(self._client.get(url, cast_to=object))
        except (openai.APIError, ValueError):  # many servers have no such page, and a request will show any real fault
            return _Page()

    def _files(self, location: str | None) -> list[tuple[str, int, int]]:
        """The name, size and time of each file of the weights, where the server runs on this machine."""
        path = Path(location or "")
        if not is_on_this_machine(self._url) or not path.is_absolute():
            return []
        try:
            files = [path] if path.is_file() else sorted(path.iterdir())
            weights = [file for file in files if file.suffix in (".safetensors", ".bin", ".pt", ".gguf")]
            return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in weights]
        except OSError:  # the path is a container's, or another user's
            return []
