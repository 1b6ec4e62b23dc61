"""The aligner's wav2vec2 model: how likely each letter is at each moment."""

from functools import cache
from types import SimpleNamespace
from typing import Any

import torch

from curation.core.engine.models import Checkpoint
from curation.core.errors import InputError
from curation.measures.speech.device import best_device, has_fast_bfloat16
from curation.media.sound import Samples


@cache
def load(model: Checkpoint) -> tuple[Any, dict[str, Any]]:
    """The network, and WhisperX's description of it."""
    import whisperx.alignment
    from torch.nn.utils import parametrize

    # WhisperX would download a sentence splitter, and sentences play no part here.
    whisperx.alignment.nltk_load = lambda _: SimpleNamespace(span_tokenize=lambda text: [(0, len(text))])
    try:
        # Words arrive already split by spaces, so WhisperX is told English whatever the language.
        network, metadata = whisperx.alignment.load_align_model("en", best_device(), model_name=str(model.fetch()))
    except ValueError as error:
        raise InputError(f"params.yaml, speech.aligners: '{model.name}' is not a wav2vec2 CTC model.") from error
    for layer in filter(parametrize.is_parametrized, list(network.modules())):
        parametrize.remove_parametrizations(layer, "weight")  # or it is normalised again for every clip
    if best_device() == "cuda":
        return network.half().eval(), metadata
    if has_fast_bfloat16():
        for convolutions in (network.wav2vec2.feature_extractor, network.wav2vec2.encoder.pos_conv_embed):
            _use_bfloat16(convolutions)
    if torch.backends.quantized.engine == "x86":
        _use_eight_bits(network.wav2vec2.encoder)  # in the convolutions, they would move too many words
    return network.eval(), metadata


def _use_bfloat16(part: Any) -> None:
    part.bfloat16()
    part.register_forward_pre_hook(lambda _, given: given[0].bfloat16())
    part.register_forward_hook(lambda _, given, result: result.float())


def _use_eight_bits(encoder: Any) -> None:
    for parent in list(encoder.modules()):
        for name, layer in parent.named_children():
            # The input of `output_dense` has the largest outliers, and rounding it, even to bfloat16, moves words.
            if isinstance(layer, torch.nn.Linear) and name != "output_dense":
                setattr(parent, name, _EightBitLinear(layer))


class _EightBitLinear(torch.nn.Module):
    """Weights have a scale for each channel, and inputs one for each moment, since a few moments hold huge values."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        weight = layer.weight.detach()
        largest = 127 if torch.cpu._is_vnni_supported() else 63  # older CPUs add two products in 16 bits
        scales = (weight.abs().amax(dim=1) / largest).clamp(min=1e-9)
        rounded = torch.quantize_per_channel(weight, scales.double(), torch.zeros(len(scales)).long(), 0, torch.qint8)
        self._packed = torch.ops.quantized.linear_prepack(rounded, None)
        self._bias = layer.bias.detach()

    def forward(self, hidden: Any) -> Any:
        peaks = torch.maximum(hidden.amax(dim=-1, keepdim=True), -hidden.amin(dim=-1, keepdim=True)).clamp_(min=1e-9)
        multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
        product = multiply(hidden / peaks, 1 / 127, 128, self._packed)
        return torch.addcmul(self._bias, product, peaks, out=product)


def letter_scores(model: Checkpoint, samples: Samples) -> Any:
    """Float32 logits by moment and letter.

    One clip at a time and on one thread. Else sums are taken in another order, rounding to eight bits makes that
    difference large, and words move.
    """
    network, _ = load(model)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.inference_mode():
            level = _normalised(samples).to(network.device, network.lm_head.weight.dtype)
            return network(level).logits.float().cpu()
    finally:
        torch.set_num_threads(threads)


def _normalised(samples: Samples) -> Any:
    return torch.from_numpy((samples - samples.mean()) / (samples.std() + 1e-7))[None]  # as wav2vec2 was trained
