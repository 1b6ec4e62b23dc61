"""A Transformers chat model in this process."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import snapshot_download

from curation.core.engine.models import Checkpoint
from curation.core.errors import InputError, MachineError
from curation.measures.clients.exchange import Client, LacksMediaError, NoReplyError, Reply, Request
from curation.measures.clients.local_inputs import Inputs

# Of an omni model, only the part that writes is loaded. No Auto class knows it.
_THINKERS = {
    "qwen2_5_omni": "Qwen2_5OmniThinkerForConditionalGeneration",
    "qwen3_omni_moe": "Qwen3OmniMoeThinkerForConditionalGeneration",
}
# Phi-4-multimodal sees and hears only through these. With both media, it wants the first.
_PHI_ADAPTERS = {"video": "vision-lora", "audio": "speech-lora"}


class LocalModel(Client):
    def __init__(self, checkpoint: Checkpoint, options: Mapping[str, Any]) -> None:
        self._found = checkpoint
        name = checkpoint.folder.resolve().name if checkpoint.folder else checkpoint.name
        self.about = {"model": name, "revision": checkpoint.revision, "options": dict(options)}
        self.place = "local 2"  # raise it when the same request gives a model other tensors
        self._location = str(checkpoint.folder or checkpoint.name)
        self._pinned: dict[str, Any] = {} if checkpoint.folder else {"revision": checkpoint.revision}

    def require(self, media: Collection[str]) -> None:
        """Its weights are not loaded for this."""
        if lacking := [kind for kind in media if kind not in self._inputs.takes]:
            raise LacksMediaError(f"'{self._found.label}' takes no {' and no '.join(lacking)}", media, lacking)

    def answer(self, request: Request) -> Reply:
        self.require(request.media)
        model = self._model
        try:
            tensors, told = self._inputs.of(request)
        except ValueError as error:  # such as a corpus's text that holds the model's own image token
            raise NoReplyError(str(error).splitlines()[0], passing=False) from error
        self._choose_adapter(request)
        options = dict(self.about["options"])
        most, temperature = options.pop("max_tokens", 1024), options.pop("temperature", 0)
        torch.manual_seed(options.pop("seed", 0))
        sampling = {"do_sample": True, "temperature": float(temperature)} if temperature else {"do_sample": False}
        try:
            tensors = transformers.BatchFeature(dict(tensors)).to(model.device, model.dtype)
            output = model.generate(**tensors, **{"max_new_tokens": most, **sampling, **told, **options})[0]
        except ValueError as error:
            raise InputError(f"{self.about['model']} refuses its options: {error}") from error
        except torch.OutOfMemoryError as error:
            raise MachineError("The GPU is out of memory. Lower --frames or --frame-size and run again.") from error
        asked = tensors["input_ids"].shape[1]
        written = output if model.config.is_encoder_decoder else output[asked:]
        text = self._inputs.tokenizer.decode(written.tolist(), skip_special_tokens=True).strip()
        return Reply(text, asked, len(written), cut_off=len(written) >= most)

    @cached_property
    def _inputs(self) -> Inputs:
        with self._loading():
            config = self._pretrained(transformers.AutoConfig)
            is_multimodal = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING or any(
                hasattr(config, part) for part in ("audio_config", "thinker_config")
            )
            processor = self._pretrained(transformers.AutoProcessor if is_multimodal else transformers.AutoTokenizer)
            if not (inputs := Inputs(processor, config)).has_template:
                raise ValueError("it has no chat template; choose its instruction-tuned version")
        return inputs

    @cached_property
    def _model(self) -> Any:
        config = self._inputs.config
        family: Any = transformers.AutoModelForCausalLM
        if config.model_type in _THINKERS:
            family, config = getattr(transformers, _THINKERS[config.model_type]), config.thinker_config
        elif type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
            family = transformers.AutoModelForImageTextToText
        elif type(config) in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING:  # with the audio-language models
            family = transformers.AutoModelForSeq2SeqLM
        # `auto` spreads a model over every GPU that this process may use.
        placing = {"device_map": "auto", "dtype": "auto"} if torch.cuda.is_available() else {"dtype": torch.float32}
        with self._loading():
            model = self._pretrained(family, config=config, **placing)
            for kind, folder in self._adapters.items():
                model.load_adapter(str(folder), kind)
        if model.generation_config.eos_token_id is None:  # an omni model keeps it in the part that is not loaded
            model.generation_config.eos_token_id = self._inputs.tokenizer.eos_token_id
        return model.eval()

    @cached_property
    def _adapters(self) -> dict[str, Path]:
        """By medium. A tuned checkpoint may have them merged into its weights."""
        if self._inputs.config.model_type != "phi4_multimodal":
            return {}
        root = self._found.folder or Path(snapshot_download(self._location, allow_patterns="*-lora/*", **self._pinned))
        return {kind: root / name for kind, name in _PHI_ADAPTERS.items() if (root / name).is_dir()}

    def _choose_adapter(self, request: Request) -> None:
        if kind := next((kind for kind in self._adapters if kind in request.media), None):
            self._model.enable_adapters()
            self._model.set_adapter(kind)
        elif self._adapters:
            self._model.disable_adapters()

    def _pretrained(self, part: Any, **options: Any) -> Any:
        return part.from_pretrained(self._location, trust_remote_code=False, **self._pinned, **options)

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise InputError(
                f"'{self._found.name}' is no chat model that Transformers can load ({_first_line(error)}). "
                "Serve it and use --endpoint, or wrap it with --function."
            ) from error
        except (OSError, ImportError, torch.OutOfMemoryError) as error:
            raise MachineError(f"'{self._found.name}' could not be loaded: {_first_line(error)}") from error


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
