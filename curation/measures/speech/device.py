"""Where the speech models run, and with which numbers."""

from functools import cache
from typing import Any


@cache
def best_device() -> str:
    """A GPU where there is one. `CUDA_VISIBLE_DEVICES=""` keeps the models on the CPU."""
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def in_groups(inputs: list[Any], on_cpu: int = 1) -> list[list[Any]]:
    """For each call of a model. A GPU takes all at once. On a CPU, an encoder gains nothing from more than one."""
    size = len(inputs) if best_device() == "cuda" else on_cpu
    return [inputs[start : start + size] for start in range(0, len(inputs), size)]


def has_fast_bfloat16() -> bool:
    """Whether the models run on a CPU that multiplies bfloat16 itself. Others emulate it, slower than float32."""
    import torch

    return best_device() == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())
