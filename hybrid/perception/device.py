"""Where networks run: on a GPU where there is one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch.backends import mkldnn

from hybrid.errors import HybridError


def best_device() -> torch.device:
    """$HYBRID_DEVICE if it is set, or else CUDA, Apple's GPU or the CPU."""
    if name := os.environ.get("HYBRID_DEVICE"):
        try:
            return torch.empty(0, device=name).device
        except (RuntimeError, AssertionError, ImportError) as error:
            cause = str(error).splitlines()[0]
            raise HybridError(f"HYBRID_DEVICE={name} cannot be used: {cause}") from error
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def fast_type(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
        # oneDNN may be missing, or be held to older instructions.
        native = native and mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def fast_training(device: torch.device) -> torch.autocast:
    """A context for forward passes in training, in the `fast_type`."""
    native = fast_type(device) == torch.bfloat16
    return torch.autocast(device.type if native else "cpu", torch.bfloat16, enabled=native)


def out_of_memory(error: BaseException | None) -> bool:
    """Only CUDA has a class for it; the CPU and Apple's GPU raise a plain RuntimeError."""
    said = any(words in str(error) for words in ("out of memory", "can't allocate memory"))
    return isinstance(error, torch.OutOfMemoryError) or (isinstance(error, RuntimeError) and said)


@contextmanager
def within_memory(advice: str) -> Iterator[None]:
    """A block in which running out of memory is a message, with what to do about it."""
    try:
        yield
    except (RuntimeError, HybridError) as error:
        if out_of_memory(error) or out_of_memory(error.__cause__):
            raise HybridError(f"Memory ran out. {advice}") from error
        raise
