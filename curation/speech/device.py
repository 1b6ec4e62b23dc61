"""Where the speech models run."""

from functools import cache


@cache
def best_device() -> str:
    """A GPU where there is one. `CUDA_VISIBLE_DEVICES=""` keeps the models on the CPU."""
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"
